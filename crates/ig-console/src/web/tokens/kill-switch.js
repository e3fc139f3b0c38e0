// The kill switch, which refuses every call of an agent, a tenant or everyone until it is released.

import { get, post } from "../lib/api.js";
import { openForm } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { holder } from "../lib/format.js";
import { actionButton, field, notify, pill, select, timeFromNow } from "../lib/widgets.js";

/** @returns {Promise<KillSwitch[]>} */
export async function killSwitches() {
  return (await get("kill-switch")).kill_switch;
}

/**
 * Whom a switch stops, such as "the agent bot".
 * @param {KillSwitch} entry
 */
export function halted({ type, tenant, value }) {
  const names = {
    global: "all agents",
    tenant: `the tenant ${tenant}`,
    agent: `the agent ${holder(tenant, value)}`,
  };
  return names[type];
}

/** @param {KillSwitch} entry */
export function engagedSwitch(entry) {
  async function release() {
    await post("kill-switch/release", {
      scope: entry.type,
      tenant: entry.tenant,
      value: entry.value,
    });
    notify(`Released ${halted(entry)}.`);
  }
  const origin = h(
    "p",
    { class: "muted" },
    `By ${entry.set_by}, `,
    timeFromNow(entry.set_at),
    entry.reason && `: ${entry.reason}`,
  );
  return h(
    "div",
    { class: "card switch" },
    pill("bad", "Halted"),
    h(
      "div",
      { class: "grow" },
      h("p", {}, h("strong", {}, `Calls are refused for ${halted(entry)}`)),
      origin,
    ),
    actionButton("", "Release", release),
  );
}

/** @param {Operator} operator */
export function openKillSwitch(operator) {
  /** @type {[string, string][]} */
  const scopes = [
    ["agent", "One agent"],
    ["tenant", "A whole tenant"],
  ];
  if (operator.tenant === null) {
    scopes.unshift(["global", "Everyone"]);
  }
  const scope = select({ name: "scope", onchange: showFields }, scopes);
  const tenant = h("input", {
    name: "tenant",
    required: true,
    value: operator.tenant ?? "default",
    readonly: operator.tenant !== null,
  });
  const agent = h("input", { name: "agent", required: true, autocapitalize: "none" });
  const content = [
    h(
      "p",
      { class: "muted" },
      "Their calls are refused at once, until you release the switch. No token is lost.",
    ),
    field("Halt", scope),
    field("Tenant", tenant),
    field("Agent", agent),
    field("Reason", h("input", { name: "reason", placeholder: "For the record" })),
  ];

  // The style sheet hides a field whose control is disabled, and a form does not send it.
  function showFields() {
    tenant.disabled = scope.value === "global";
    agent.disabled = scope.value !== "agent";
  }
  showFields();

  openForm({
    title: "Engage the kill switch",
    content,
    confirm: "Halt",
    isDangerous: true,
    action: (value) =>
      post("kill-switch", {
        scope: value("scope"),
        tenant: value("tenant"),
        value: value("agent"),
        reason: value("reason"),
      }),
  });
}
