// One record in full: what each stage made of the call, and what would allow it.

import { get } from "../lib/api.js";
import { openDialog } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { clock, holder } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { parseIfJson } from "../lib/json.js";
import { argumentList, callout, facts, pill } from "../lib/widgets.js";

/** @import { Child } from "../lib/dom.js" */

const OUTCOMES = /** @type {const} */ ({
  passed: { label: "Passed", tone: "good", mark: "check" },
  skipped: { label: "Nothing to check", tone: "plain", mark: "dash" },
  observed: { label: "Would refuse", tone: "warn", mark: "eye" },
  refused: { label: "Refused", tone: "bad", mark: "cross" },
  waiting: { label: "Waiting", tone: "warn", mark: "clock" },
  failed: { label: "Failed", tone: "bad", mark: "warning" },
  not_reached: { label: "Not reached", tone: "plain", mark: "dash" },
});

/** @param {AuditEvent} event */
export function decisionPill(event) {
  if (event.decision === "block") {
    return pill("bad", "Refused");
  }
  if (event.decision === "escalate") {
    return pill("warn", "Waiting");
  }
  if (event.observed?.length) {
    return pill("warn", "Would refuse");
  }
  // Only the record of a call names a check.
  return event.check ? pill("good", "Allowed") : pill("info", "Admin");
}

/** @param {number} id */
export async function openCall(id) {
  /** @type {{event: AuditEvent, stages: StageResult[]}} */
  const { event, stages } = await get(`audit/${id}`);
  const findings = event.decision === "allow" ? (event.observed ?? []) : [event];
  const content = [
    h(
      "p",
      { class: "verdict" },
      decisionPill(event),
      h("span", { class: "muted" }, clock(event.ts, { seconds: true })),
    ),
    ...findings.map(objection),
    stages.length > 0 && section("Personal data", personalData(event)),
    stages.length > 0 && section("Stages", h("ol", { class: "stages" }, stages.map(stage))),
    event.arguments ? section("Arguments", argumentList(parseIfJson(event.arguments))) : null,
    section("Details", details(event)),
  ];
  const dialog = openDialog(event.tool || "Request", content, "drawer");
  dialog.setAttribute("closedby", "any");
}

/**
 * @param {string} title
 * @param {Child} content
 */
function section(title, content) {
  return h("section", {}, h("h3", {}, title), content);
}

/** @param {{reason?: string, remedy?: string}} finding */
function objection({ reason, remedy }) {
  return h(
    "div",
    { class: "objection" },
    callout("plain", h("h3", {}, "Why"), h("p", {}, reason)),
    remedy ? callout("info", h("h3", {}, "What would allow it"), h("p", {}, remedy)) : null,
  );
}

/** @param {AuditEvent} event */
function personalData({ hidden = [], restored = [], origins = [] }) {
  /** @param {string[]} names */
  const types = (names) =>
    names.length > 0
      ? h(
          "span",
          { class: "chips" },
          names.map((name) => h("code", { class: "tag" }, name)),
        )
      : h("span", { class: "muted" }, "None");
  return facts([
    ["Hidden in the result", types(hidden)],
    ["Restored for the tool", types(restored)],
    ["Came from", origins.join("\n")],
  ]);
}

/** @param {StageResult} result */
function stage({ title, outcome, detail }) {
  const { label, tone, mark } = OUTCOMES[outcome];
  return h(
    "li",
    { class: tone },
    icon(mark),
    h("span", { class: "stage-name" }, title),
    h("span", { class: "stage-outcome" }, label),
    // An objection is spelled out above the stages.
    outcome === "passed" && detail !== "" && h("p", { class: "muted" }, detail),
  );
}

/** @param {AuditEvent} event */
function details(event) {
  const approval = `#/approvals/${encodeURIComponent(event.pending_id ?? "")}`;
  return facts([
    ["Agent", holder(event.tenant, event.agent_id)],
    ["Note", !event.check && event.reason],
    ["Intent", event.intent_summary],
    ["Argument names", event.arg_keys?.join(", ")],
    ["Token", event.capability_token_id && h("code", {}, event.capability_token_id)],
    ["Approval", event.pending_id && h("a", { href: approval }, event.pending_id)],
    ["Decided by", event.decided_by],
    ["Address", event.remote_ip],
    ["Time to decide", event.check && `${event.latency_ms} ms`],
    ["Record", String(event.id)],
  ]);
}
