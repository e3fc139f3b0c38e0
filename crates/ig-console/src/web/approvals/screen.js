// The Approvals screen: the calls that wait for a person, and the latest decisions.

import { get } from "../lib/api.js";
import { h, showList, showOne } from "../lib/dom.js";
import { keepFresh } from "../lib/live.js";
import { command, empty, heading, notify } from "../lib/widgets.js";
import { approvalCard, pastApproval } from "./card.js";

/** @returns {Promise<Approval[]>} */
export async function pendingApprovals() {
  return (await get("approvals", { status: "pending", limit: 200 })).approvals;
}

/** @param {Visit} visit */
export function approvalsScreen({ item, signal }) {
  const cards = h("div", { class: "stack" });
  const advice = h("div");
  const past = h("div", { class: "card flush" });
  const history = h("section", { class: "stack", hidden: true }, h("h2", {}, "Earlier"), past);

  // A card keeps its place once it is decided, and new ones go last. Otherwise another call's
  // Approve button could slide under the pointer just before a click.
  /** @type {Map<string, Approval>} */
  const queue = new Map();
  let isFirstLoad = true;

  async function load() {
    const [pending, latest] = await Promise.all([
      pendingApprovals(),
      get("approvals", { limit: 50 }),
    ]);
    return { pending, latest: /** @type {Approval[]} */ (latest.approvals) };
  }

  keepFresh(signal, load, ({ pending, latest }) => {
    const known = new Map([...pending, ...latest].map((it) => [it.pending_id, it]));
    for (const approval of [...pending].reverse()) {
      queue.set(approval.pending_id, approval);
    }
    for (const id of queue.keys()) {
      const approval = known.get(id);
      if (approval) {
        queue.set(id, approval);
      } else {
        queue.delete(id);
      }
    }
    const earlier = latest.filter((it) => !queue.has(it.pending_id) && it.status !== "pending");
    showList(cards, [...queue.values()], (it) => it.pending_id, approvalCard);
    showList(past, earlier, (it) => it.pending_id, pastApproval);
    showOne(advice, queue.size === 0 && { hasHistory: earlier.length > 0 }, nothingWaits);
    history.hidden = earlier.length === 0;
    if (isFirstLoad && item) {
      pointOut(item);
    }
    isFirstLoad = false;
  });

  return [
    heading("Approvals", "Calls that wait for a person. An approved call runs once."),
    advice,
    cards,
    history,
  ];
}

/**
 * Leads to the approval that a link named.
 * @param {string} id
 */
function pointOut(id) {
  const element = document.getElementById(`approval-${id}`);
  if (!element) {
    notify("That approval is no longer waiting, or belongs to another tenant.");
    return;
  }
  element.toggleAttribute("open", element instanceof HTMLDetailsElement);
  element.classList.add("linked");
  element.focus();
}

/** @param {{hasHistory: boolean}} state */
function nothingWaits({ hasHistory }) {
  const firstSteps = [
    "A call waits here when the policy escalates it. Put a rule like this in the file that igctl serve --policy names:",
    command(
      'decision := {"allow": false, "escalate": true, "reason": "a large refund"} if input.args.eur > 100',
    ),
  ];
  const advice = hasHistory ? ["New requests appear here at once."] : firstSteps;
  return h("div", { class: "card" }, empty("approvals", "Nothing is waiting", ...advice));
}
