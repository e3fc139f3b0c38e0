// Minting, renewing and revoking a token.

import { post } from "../lib/api.js";
import { openDialog, openForm } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { clock, holder } from "../lib/format.js";
import { actionButton, field, notify, select } from "../lib/widgets.js";

/** @type {[string, string][]} */
const LIFETIMES = [
  ["3600", "1 hour"],
  ["28800", "8 hours"],
  ["86400", "1 day"],
  ["604800", "7 days"],
  ["2592000", "30 days"],
];

/** @param {Operator} operator */
export function openMint(operator) {
  const name = { autocomplete: "off", autocapitalize: "none" };
  const limit = { type: "number", min: 1, max: Number.MAX_SAFE_INTEGER, placeholder: "No limit" };
  const content = [
    field(
      "Agent",
      h("input", { ...name, name: "subject", required: true, placeholder: "support-bot" }),
    ),
    field(
      "Tools",
      h("input", {
        ...name,
        name: "tools",
        required: true,
        placeholder: "read_*, crm.lookup, or * for all",
      }),
    ),
    h(
      "div",
      { class: "columns" },
      field("Lifetime", select({ name: "ttl" }, [...LIFETIMES, ["0", "Never expires"]])),
      operator.tenant === null &&
        field("Tenant", h("input", { ...name, name: "tenant", placeholder: "default" })),
      field("Calls in all", h("input", { ...limit, name: "max_calls" })),
      field("Calls a minute", h("input", { ...limit, name: "rate" })),
    ),
  ];
  openForm({
    title: "Mint a token",
    content,
    confirm: "Mint",
    async action(value) {
      const request = {
        subject: value("subject"),
        tenant: value("tenant") || undefined,
        // A glob's * stops at a slash, so "all" is sent as no list.
        tools: value("tools") === "*" ? undefined : value("tools").split(","),
        ttl_seconds: Number(value("ttl")),
        max_calls: Number(value("max_calls")) || undefined,
        rate_per_min: Number(value("rate")) || undefined,
      };
      showToken(await post("mint", request));
    },
  });
}

/** @param {ListedToken} token */
export function openRenew(token) {
  const effect =
    "The new token has the same limits and placeholders, and fresh budgets. The old one works until it expires.";
  openForm({
    title: `Renew the token of ${holder(token.tenant, token.subject)}`,
    content: [
      h("p", { class: "muted" }, effect),
      field("Lifetime", select({ name: "ttl" }, LIFETIMES)),
    ],
    confirm: "Renew",
    async action(value) {
      const route = `tokens/${encodeURIComponent(token.id)}/renew`;
      showToken(await post(route, { ttl_seconds: Number(value("ttl")) }));
    },
  });
}

/**
 * @param {ListedToken} token
 * @param {boolean} isChild
 */
export function openRevoke(token, isChild) {
  const { jti, tenant, fingerprint, renewal_id } = token;
  const effect = isChild
    ? "This ends the child and all that derive from it. Its parent keeps working."
    : `This ends every token with the id ${jti}, with all children and renewals.`;
  openForm({
    title: `Revoke the token of ${holder(tenant, token.subject)}`,
    content: [
      h("p", { class: "muted" }, `${effect} It cannot be undone.`),
      field("Reason", h("input", { name: "reason", placeholder: "For the record" })),
    ],
    confirm: "Revoke",
    isDangerous: true,
    async action(value) {
      const child = isChild ? { fingerprint, renewal_id } : {};
      await post("revoke", { jti, tenant, reason: value("reason"), ...child });
      notify("The token is revoked.");
    },
  });
}

/** @param {{token: string, subject: string, expires_at: string}} minted */
function showToken({ token, subject, expires_at }) {
  const text = h(
    "textarea",
    { readonly: true, rows: 6, onfocus: (event) => event.target.select() },
    token,
  );
  const expiry = expires_at ? `It expires at ${clock(expires_at)}.` : "It never expires.";
  const copy = actionButton("primary", "Copy", async () => {
    await navigator.clipboard.writeText(token);
    copy.textContent = "Copied";
  });
  openDialog(`The token for ${subject}`, [
    h(
      "p",
      { class: "muted" },
      `Copy it now, because it is not shown again. The agent sends it as a bearer token. ${expiry}`,
    ),
    field("Token", text),
    h("footer", {}, copy),
  ]);
}
