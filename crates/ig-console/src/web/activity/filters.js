// The filters of the Activity screen. They live in the address, so a view can be shared.

import { fill, h, showList } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { refreshAll } from "../lib/live.js";
import { field, select } from "../lib/widgets.js";

const TYPING_PAUSE_MS = 250;

/** @type {[string, string][]} */
const PERIODS = [
  ["1", "Last hour"],
  ["24", "Last 24 hours"],
  ["168", "Last 7 days"],
  ["720", "Last 30 days"],
  ["all", "All time"],
];

/** @type {[string, string][]} */
const DECISIONS = [
  ["", "Any"],
  ["allow", "Allowed"],
  ["block", "Refused"],
  ["escalate", "Waiting"],
];

const FIELDS = ["agent_id", "tool", "decision", "tenant", "jti"];

/** @param {Visit} visit */
export function activityFilters({ params, operator }) {
  const agents = h("datalist", { id: "known-agents" });
  const tools = h("datalist", { id: "known-tools" });
  const chips = h("div", { class: "chips" });
  const period = select({ name: "hours" }, PERIODS, params.get("hours") ?? "24");
  let typing = 0;

  /**
   * @param {string} name
   * @param {string} [list]
   */
  function textInput(name, list) {
    const value = params.get(name) ?? "";
    return h("input", {
      type: "search",
      name,
      list,
      value,
      placeholder: "Any",
      autocomplete: "off",
      autocapitalize: "none",
    });
  }

  /** @param {Record<string, string | undefined>} changes */
  function change(changes) {
    // A page of older records belongs to the filters that it was reached with.
    for (const [name, value] of Object.entries({ before_id: "", ...changes })) {
      if (value) {
        params.set(name, value);
      } else {
        params.delete(name);
      }
    }
    period.value = params.get("hours") ?? "24";
    history.replaceState(null, "", `#/activity?${params}`);
    showChips();
    refreshAll();
  }

  /** @param {{target: HTMLInputElement}} event */
  function onInput({ target }) {
    if (target.name === "hours") {
      change({ hours: target.value, from: "", to: "" });
      return;
    }
    clearTimeout(typing);
    typing = setTimeout(() => {
      const entries = [...new FormData(form)].filter(([name]) => FIELDS.includes(name));
      if (form.isConnected) {
        change(Object.fromEntries(entries.map(([name, value]) => [name, String(value).trim()])));
      }
    }, TYPING_PAUSE_MS);
  }

  /** Shows the filters that have no control of their own, each as a button that removes it. */
  function showChips() {
    const from = params.get("from");
    const jti = params.get("jti");
    const to = Date.parse(params.get("to") ?? "") + 1;
    fill(
      chips,
      from ? chip(`${clock(from)} to ${clock(to)}`, () => change({ from: "", to: "" })) : null,
      jti ? chip(`Token ${jti}`, () => change({ jti: "" })) : null,
    );
  }

  const form = h(
    "form",
    {
      class: "filters",
      role: "search",
      oninput: onInput,
      onsubmit: (event) => event.preventDefault(),
    },
    field("Agent", textInput("agent_id", agents.id)),
    field("Tool", textInput("tool", tools.id)),
    operator.tenant === null && field("Tenant", textInput("tenant")),
    field("Decision", select({ name: "decision" }, DECISIONS, params.get("decision") ?? "")),
    field("Period", period),
  );
  showChips();

  return {
    element: h("div", {}, form, chips, agents, tools),
    change,

    /** The admin API's parameters for these filters. */
    query() {
      const hours = Number(period.value);
      const recent = hours ? new Date(Date.now() - hours * 3_600_000).toISOString() : undefined;
      const fields = Object.fromEntries(FIELDS.map((name) => [name, params.get(name)]));
      return { ...fields, from: params.get("from") ?? recent, to: params.get("to") };
    },

    /**
     * Offers the names in `events` as completions.
     * @param {AuditEvent[]} events
     */
    suggest(events) {
      addOptions(
        agents,
        events.map((event) => event.agent_id ?? ""),
      );
      addOptions(
        tools,
        events.map((event) => event.tool),
      );
    },
  };
}

/**
 * @param {string} label
 * @param {() => void} remove
 */
function chip(label, remove) {
  return h(
    "button",
    { class: "chip", title: "Remove this filter", onclick: remove },
    label,
    icon("cross"),
  );
}

/**
 * @param {HTMLDataListElement} list
 * @param {string[]} names
 */
function addOptions(list, names) {
  const known = new Set([...[...list.options].map((option) => option.value), ...names]);
  const shown = [...known].filter(Boolean).slice(0, 200).sort();
  showList(list, shown, String, (value) => h("option", { value }));
}
