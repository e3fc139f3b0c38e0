// The Activity screen: a chart of calls, and the records behind it.

import { explain, get } from "../lib/api.js";
import { h, showList, showOne } from "../lib/dom.js";
import { clock, holder } from "../lib/format.js";
import { keepFresh } from "../lib/live.js";
import { command, empty, heading, notify, table } from "../lib/widgets.js";
import { decisionPill, openCall } from "./call.js";
import { activityChart } from "./chart.js";
import { activityFilters } from "./filters.js";

const PAGE = 50;

/** @param {Visit} visit */
export function activityScreen(visit) {
  const { params } = visit;
  const filters = activityFilters(visit);
  const chart = activityChart((from, to) => filters.change({ from, to }));
  const rows = h("tbody");
  const list = table(["Time", "Decision", "Agent", "Tool", "Detail"], rows, "records");
  const advice = h("div");
  /** @type {AuditEvent[]} */
  let shown = [];

  const older = () => filters.change({ before_id: String(shown.at(-1)?.id) });
  const toOlder = h("button", { onclick: older, hidden: true }, "Older");
  const toNewest = h(
    "button",
    { onclick: () => filters.change({}), hidden: true },
    "Back to the newest",
  );

  async function load() {
    const query = filters.query();
    /** @type {[Histogram, {events: AuditEvent[]}]} */
    const [histogram, { events }] = await Promise.all([
      get("audit/histogram", query),
      get("audit", { ...query, before_id: params.get("before_id"), limit: PAGE + 1 }),
    ]);
    const hasRecords = events.length > 0 || (await get("audit", { limit: 1 })).events.length > 0;
    return { histogram, events, hasRecords };
  }

  keepFresh(visit.signal, load, ({ histogram, events, hasRecords }) => {
    if (events.length === 0 && hasRecords && params.size === 0) {
      // A gateway that was quiet for a day should not look unused.
      filters.change({ hours: "all" });
      return;
    }
    shown = events.slice(0, PAGE);
    chart.show(histogram);
    filters.suggest(shown);
    showList(rows, shown, (event) => event.id, row);
    showOne(advice, shown.length === 0 && { hasRecords }, nothingToShow);
    list.hidden = shown.length === 0;
    chart.element.hidden = !hasRecords;
    filters.element.hidden = !hasRecords;
    toOlder.hidden = events.length <= PAGE;
    toNewest.hidden = !params.has("before_id");
  });

  return [
    heading("Activity", "Every call and admin action, as it is recorded."),
    filters.element,
    chart.element,
    h("section", { class: "card flush", "aria-label": "Records" }, list, advice),
    h("div", { class: "pager" }, toNewest, toOlder),
  ];
}

/** @param {AuditEvent} event */
function row(event) {
  const open = () => openCall(event.id).catch((error) => notify(explain(error), "bad"));
  return h(
    "tr",
    { onclick: open },
    h(
      "td",
      { class: "when" },
      h("time", { datetime: event.ts }, clock(event.ts, { seconds: true })),
    ),
    h("td", { class: "decision" }, decisionPill(event)),
    h("td", { class: "who" }, holder(event.tenant, event.agent_id) || "–"),
    // A click on the button reaches the row. It is here for the keyboard.
    h("td", { class: "what" }, h("button", { class: "link" }, event.tool || "(request)")),
    h("td", { class: "detail muted" }, summary(event)),
  );
}

/** @param {AuditEvent} event */
function summary(event) {
  if (event.decision !== "allow") {
    return event.reason;
  }
  if (event.observed?.length) {
    return event.observed[0].reason;
  }
  const parts = [
    event.decided_by && `${event.check ? "approved by" : "by"} ${event.decided_by}`,
    !event.check && event.reason,
    event.restored?.length &&
      `${event.check ? "restored" : "revealed"} ${event.restored.join(", ")}`,
    event.hidden?.length && `hid ${event.hidden.join(", ")}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** @param {{hasRecords: boolean}} state */
function nothingToShow({ hasRecords }) {
  if (hasRecords) {
    return empty(
      "activity",
      "Nothing matches",
      "Names must match exactly. Try a longer period, or fewer filters.",
    );
  }
  return empty(
    "activity",
    "No calls yet",
    "Start the gateway in front of a tool server:",
    command("igctl serve -- COMMAND"),
    h(
      "p",
      {},
      "Then ",
      h("a", { href: "#/tokens" }, "mint a token"),
      " for an agent. Its calls appear here at once.",
    ),
  );
}
