// What is around every screen: the navigation, the warnings and who is signed in.

import { activityScreen } from "./activity/screen.js";
import { approvalsScreen, pendingApprovals } from "./approvals/screen.js";
import { endSession, get } from "./lib/api.js";
import { fill, h, showList } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { feedFailure, feeds, keepFresh } from "./lib/live.js";
import { actionButton, notices, updateTimes } from "./lib/widgets.js";
import { changedTools, serversScreen } from "./servers/screen.js";
import { halted, killSwitches } from "./tokens/kill-switch.js";
import { tokensScreen } from "./tokens/screen.js";

const SCREENS = /** @type {const} */ ([
  { name: "activity", title: "Activity", open: activityScreen },
  { name: "approvals", title: "Approvals", open: approvalsScreen },
  { name: "servers", title: "Servers", open: serversScreen },
  { name: "tokens", title: "Tokens", open: tokensScreen },
]);

/** @typedef {{tone: string, title: string, text: string}} Warning */

/** @type {Warning} */
const OBSERVING = {
  tone: "warn",
  title: "Observe mode is on.",
  text: "Rules, grants, destinations and the policy refuse nothing. Run igctl learn, then restart without --observe.",
};

/** @param {Operator} operator */
export function showShell(operator) {
  const tabs = SCREENS.map((screen) => {
    const badge = h("span", { class: "badge" });
    const link = h("a", { href: `#/${screen.name}` }, icon(screen.name), screen.title, badge);
    return { ...screen, badge, link };
  });
  const main = h("main");
  const warnings = h("div", { class: "warnings", role: "alert" });
  const toHeading = () => main.querySelector("h1")?.focus();
  fill(
    document.body,
    h("button", { class: "skip", onclick: toHeading }, "Skip to content"),
    h(
      "aside",
      { class: "sidebar" },
      h("p", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), "Gateway"),
      h(
        "nav",
        { "aria-label": "Screens" },
        tabs.map((tab) => tab.link),
      ),
      account(operator),
    ),
    h("div", { class: "content" }, warnings, main),
    notices,
  );

  let leaving = new AbortController();
  function openScreen() {
    leaving.abort();
    leaving = new AbortController();
    document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
    const [, name, item = "", query] = location.hash.match(/^#\/(\w+)\/?([\w-]*)\??(.*)/) ?? [];
    const current = tabs.find((tab) => tab.name === name) ?? tabs[0];
    for (const tab of tabs) {
      tab.link.ariaCurrent = tab === current ? "page" : null;
    }
    document.title = `${current.title} · Gateway console`;
    const params = new URLSearchParams(query);
    fill(main, current.open({ operator, item, params, signal: leaving.signal }));
  }
  addEventListener("hashchange", () => {
    openScreen();
    toHeading();
  });
  openScreen();

  /** @type {Warning[]} */
  let standing = [];
  function showWarnings() {
    const failure = feedFailure();
    const stale = failure
      ? [{ tone: "bad", title: "This page may be out of date.", text: failure }]
      : [];
    showList(warnings, [...stale, ...standing], (warning) => warning.title, banner);
  }
  feeds.addEventListener("health", showWarnings);
  keepFresh(
    undefined,
    () => loadSummary(operator),
    (summary) => {
      standing = summary.warnings;
      for (const tab of tabs) {
        fill(tab.badge, summary.counts[tab.name] || undefined);
      }
      updateTimes();
    },
  );
}

/**
 * What needs a person's attention, whichever screen they are on.
 * @param {Operator} operator
 */
async function loadSummary(operator) {
  const [approvals, changes, switches, { observing }] = await Promise.all([
    pendingApprovals(),
    operator.tenant === null ? changedTools() : [],
    killSwitches(),
    get("observe"),
  ]);
  const warnings = observing ? [OBSERVING] : [];
  if (switches.length > 0) {
    const text = `Every call is refused for ${switches.map(halted).join(", ")}.`;
    warnings.push({ tone: "bad", title: "The kill switch is engaged.", text });
  }
  /** @type {Record<string, number>} */
  const counts = { approvals: approvals.length, servers: changes.length };
  return { warnings, counts };
}

/** @param {Warning} warning */
function banner({ tone, title, text }) {
  const message = h("p", {}, h("strong", {}, title), " ", text);
  return h("div", { class: `banner ${tone}` }, icon("warning"), message);
}

/** @param {Operator} operator */
function account({ name, role, tenant }) {
  const standing = `${role === "admin" ? "Admin" : "Reviewer"} · ${tenant ?? "all tenants"}`;
  return h(
    "div",
    { class: "account" },
    h("p", {}, h("strong", {}, name ?? "This machine"), h("span", { class: "muted" }, standing)),
    actionButton("quiet", "Sign out", endSession),
  );
}
