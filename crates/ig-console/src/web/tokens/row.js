// One token in the list.

import { h } from "../lib/dom.js";
import { holder } from "../lib/format.js";
import { pill, timeFromNow } from "../lib/widgets.js";
import { openRenew, openRevoke } from "./issue.js";

const STATUSES = /** @type {const} */ ({
  active: { label: "Active", tone: "good" },
  expired: { label: "Expired", tone: "plain" },
  revoked: { label: "Revoked", tone: "bad" },
  halted: { label: "Halted", tone: "bad" },
});

const UNITS = {
  calls: "calls",
  calls_per_minute: "calls a minute",
  cents_per_minute: "cents a minute",
};

/** @typedef {{token: ListedToken, isChild: boolean}} TokenLine */

/** @param {TokenLine} line */
export function tokenRow({ token, isChild }) {
  const { label, tone } = STATUSES[token.status];
  const isOver = token.status === "expired" || token.status === "revoked";
  const expiry = token.expires_at
    ? timeFromNow(token.expires_at)
    : h("span", { class: "doubtful" }, "never");
  const budgets = isOver ? [] : token.budgets.map(budget);
  return h(
    "tr",
    { class: isChild && "child" },
    h("td", { class: "who" }, isChild ? childName(token) : rootName(token)),
    h("td", { class: "status" }, pill(tone, label)),
    h(
      "td",
      { class: "allows", "data-label": "Allows" },
      h(
        "ul",
        {},
        token.allows.map((limit) => h("li", {}, limit)),
      ),
    ),
    h("td", { class: "expiry", "data-label": "Expires" }, expiry),
    h(
      "td",
      { class: "budgets", "data-label": "Left" },
      h(
        "div",
        {},
        budgets.length > 0 ? budgets : h("span", { class: "muted" }, isOver ? "–" : "No limit"),
      ),
    ),
    h(
      "td",
      { class: "actions" },
      token.is_renewable &&
        h("button", { class: "small", onclick: () => openRenew(token) }, "Renew"),
      token.status !== "revoked" &&
        h("button", { class: "small", onclick: () => openRevoke(token, isChild) }, "Revoke"),
    ),
  );
}

/** @param {ListedToken} token */
function rootName(token) {
  const calls = `#/activity?${new URLSearchParams({ jti: token.jti, hours: "all" })}`;
  const origin = token.minted_by ? `By ${token.minted_by}, ` : "First seen ";
  return [
    h("a", { href: calls, title: "Show its calls" }, holder(token.tenant, token.subject)),
    h("p", { class: "muted" }, h("code", {}, token.jti)),
    h("p", { class: "muted" }, origin, timeFromNow(token.listed_at)),
  ];
}

/** @param {ListedToken} token */
function childName(token) {
  return [
    h("p", {}, "Child ", h("code", { class: "muted" }, token.fingerprint.slice(0, 12))),
    h("p", { class: "muted" }, "First seen ", timeFromNow(token.listed_at)),
  ];
}

/** @param {Budget} budget */
function budget({ kind, limit, left }) {
  // A number too large for JavaScript arrives as raw JSON.
  const [most, rest] = [limit, left].map((count) => Number(JSON.stringify(count)));
  if (left === null) {
    return h("p", { class: "budget" }, `up to ${most.toLocaleString()} ${UNITS[kind]}`);
  }
  const gauge = h("span", { class: rest > most / 5 ? "good" : "warn" });
  gauge.style.width = `${(100 * rest) / Math.max(most, 1)}%`;
  const text = `${rest.toLocaleString()} of ${most.toLocaleString()} ${UNITS[kind]}`;
  return h("p", { class: "budget" }, text, h("span", { class: "gauge" }, gauge));
}
