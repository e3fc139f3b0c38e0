// The Tokens screen: who holds what, and the means to give and take it.

import { get } from "../lib/api.js";
import { h, showList, showOne } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { keepFresh, refreshAll } from "../lib/live.js";
import { command, empty, field, heading, select, table } from "../lib/widgets.js";
import { openMint } from "./issue.js";
import { engagedSwitch, halted, killSwitches, openKillSwitch } from "./kill-switch.js";
import { tokenRow } from "./row.js";

const PAGE = 50;
const PURPOSE = "Who holds what, until when, and with how much left.";

/** @param {Visit} visit */
export function tokensScreen({ operator, signal }) {
  if (operator.role !== "admin") {
    const advice = empty(
      "tokens",
      "This is for admins",
      "As a reviewer, you can see activity and decide approvals.",
    );
    return [heading("Tokens", PURPOSE), h("div", { class: "card" }, advice)];
  }

  const switches = h("div", { class: "stack" });
  keepFresh(signal, killSwitches, (engaged) => showList(switches, engaged, halted, engagedSwitch));

  /** Where the page on show starts, and where the next one does. */
  let after = "";
  let next = "";
  /** @param {string} start */
  function turnTo(start) {
    after = start;
    refreshAll();
  }

  const agent = h("input", { type: "search", placeholder: "Any", autocapitalize: "none" });
  const which = select({}, [
    ["", "All"],
    ["true", "Not expired or revoked"],
  ]);
  const filters = h(
    "div",
    { class: "filters", role: "search", oninput: () => turnTo("") },
    field("Agent", agent),
    field("Show", which),
  );
  const rows = h("tbody");
  const list = table(
    ["Holder", "Status", "Allows", "Expires", "Budget left", "Actions"],
    rows,
    "tokens",
  );
  const advice = h("div");
  const toOlder = h("button", { onclick: () => turnTo(next), hidden: true }, "Older");
  const toNewest = h("button", { onclick: () => turnTo(""), hidden: true }, "Back to the newest");

  /** @returns {Promise<{tokens: ListedToken[], next?: string}>} */
  const load = () =>
    get("tokens", { subject: agent.value.trim(), live: which.value, after, limit: PAGE });
  keepFresh(signal, load, (page) => {
    const lines = page.tokens.flatMap(({ children, ...root }) => [
      { token: { ...root, children: [] }, isChild: false },
      ...children.map((token) => ({ token, isChild: true })),
    ]);
    const isFiltered = Boolean(agent.value || which.value || after || page.next);
    next = page.next ?? "";
    showList(rows, lines, (line) => `${line.isChild} ${line.token.id}`, tokenRow);
    showOne(advice, lines.length === 0 && { isFiltered }, noTokens);
    list.hidden = lines.length === 0;
    filters.hidden = lines.length === 0 && !isFiltered && !filters.contains(document.activeElement);
    toOlder.hidden = !next;
    toNewest.hidden = !after;
  });

  const actions = h(
    "div",
    { class: "buttons" },
    h("button", { class: "caution", onclick: () => openKillSwitch(operator) }, "Kill switch"),
    h(
      "button",
      { class: "primary", onclick: () => openMint(operator) },
      icon("plus"),
      "Mint a token",
    ),
  );
  return [
    heading("Tokens", PURPOSE, actions),
    switches,
    filters,
    h("section", { class: "card flush", "aria-label": "Tokens" }, list, advice),
    h("div", { class: "pager" }, toNewest, toOlder),
  ];
}

/** @param {{isFiltered: boolean}} state */
function noTokens({ isFiltered }) {
  if (isFiltered) {
    return empty("tokens", "Nothing matches", "An agent's name must match exactly.");
  }
  return empty(
    "tokens",
    "No tokens yet",
    "An agent needs a token to call a tool. Mint one with the button above, or run:",
    command("igctl mint --subject bot --tools 'read_*' --max-calls 100 --ttl 1h"),
  );
}
