// One approval: what is asked, by whom and why, and the reviewer's choices.

import { post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { holder } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { parseIfJson } from "../lib/json.js";
import { actionButton, argumentList, facts, notify, pill, timeFromNow } from "../lib/widgets.js";

const STATUSES = /** @type {const} */ ({
  pending: { label: "Waiting", tone: "warn" },
  approved: { label: "Approved", tone: "good" },
  rejected: { label: "Rejected", tone: "bad" },
  timeout: { label: "Expired", tone: "plain" },
});

/** @param {Approval} approval */
export function approvalCard(approval) {
  const args = h("div", { class: "stack" }, argumentList(approval.args));
  const isPending = approval.status === "pending";
  return h(
    "article",
    { class: "card approval", id: `approval-${approval.pending_id}`, tabindex: -1 },
    h("header", {}, h("h3", {}, request(approval)), statusPill(approval)),
    context(approval),
    args,
    isPending && choices(approval, args),
  );
}

/**
 * An approval that is over, folded to one line.
 * @param {Approval} approval
 */
export function pastApproval(approval) {
  const when = h(
    "span",
    { class: "muted" },
    timeFromNow(approval.decided_at ?? approval.created_at),
  );
  return h(
    "details",
    { class: "past", id: `approval-${approval.pending_id}`, tabindex: -1 },
    h("summary", {}, statusPill(approval), h("span", { class: "grow" }, request(approval)), when),
    h("div", { class: "stack" }, context(approval), argumentList(approval.args)),
  );
}

/** @param {Approval} approval */
function statusPill({ status }) {
  return pill(STATUSES[status].tone, STATUSES[status].label);
}

/** @param {Approval} approval */
function request({ tenant, agent_id, tool }) {
  const verb = h("span", { class: "muted" }, " asks to call ");
  return [h("bdi", {}, holder(tenant, agent_id)), verb, h("code", {}, tool)];
}

/** @param {Approval} approval */
function context(approval) {
  return facts([
    ["Why it waits", approval.reason],
    ["The user wants", approval.intent_summary],
    ["Asked", timeFromNow(approval.created_at)],
    ["Expires", approval.status === "pending" && timeFromNow(approval.expires_at)],
    ["Decided by", approval.decided_by],
    ["Note", approval.decide_note],
    [
      "The call",
      approval.status === "approved" &&
        (approval.used ? "has run" : "runs when the agent repeats it"),
    ],
  ]);
}

/**
 * @param {Approval} approval
 * @param {HTMLElement} args Where the arguments are shown.
 */
function choices(approval, args) {
  const route = `approvals/${encodeURIComponent(approval.pending_id)}`;
  const note = h("input", { "aria-label": "Note", placeholder: "Note for the record (optional)" });
  const revealLabel = h("span", {}, "Reveal values");
  let isRevealed = false;

  async function toggleValues() {
    if (isRevealed) {
      fill(args, argumentList(approval.args));
    } else {
      /** @type {{args: string, values: RevealedValue[]}} */
      const revealed = await post(`${route}/reveal`);
      fill(args, argumentList(parseIfJson(revealed.args)), origins(revealed.values));
    }
    isRevealed = !isRevealed;
    fill(revealLabel, isRevealed ? "Hide values" : "Reveal values");
  }

  /** @param {"approve" | "reject"} decision */
  async function decide(decision) {
    await post(`${route}/decide`, { decision, note: note.value });
    notify(`${decision === "approve" ? "Approved" : "Rejected"} the call to ${approval.tool}.`);
  }

  return h(
    "footer",
    {},
    actionButton("", [icon("eye"), revealLabel], toggleValues),
    note,
    actionButton("", "Reject", () => decide("reject")),
    actionButton("primary", "Approve", () => decide("approve")),
  );
}

/** @param {RevealedValue[]} values */
function origins(values) {
  if (values.length === 0) {
    return h(
      "p",
      { class: "muted" },
      "Nothing was hidden: the agent wrote these arguments itself.",
    );
  }
  const items = values.map(({ argument, type, value, origins }) => {
    const shown = value === null ? h("em", {}, "a secret, or expired") : h("strong", {}, value);
    const title = h(
      "p",
      {},
      h("code", { class: "tag" }, type),
      " ",
      shown,
      h("span", { class: "muted" }, " in the argument ", h("code", {}, argument)),
    );
    return h(
      "li",
      {},
      title,
      origins.length > 0
        ? origins.map(origin)
        : h("p", { class: "muted" }, "Its origin is not known."),
    );
  });
  return h(
    "section",
    { class: "origins" },
    h("h4", {}, "Where each value came from"),
    h("ul", {}, items),
  );
}

/** @param {RevealedValue["origins"][number]} place */
function origin({ server, tool, field }) {
  if (server === "@user") {
    return h("p", { class: "muted" }, "The user typed it");
  }
  const source = h("code", {}, tool);
  if (field === undefined) {
    return h(
      "p",
      { class: "doubtful" },
      "Free text from ",
      source,
      ", which anyone may have written",
    );
  }
  return h("p", { class: "muted" }, "The field ", h("code", {}, field), " of ", source);
}
