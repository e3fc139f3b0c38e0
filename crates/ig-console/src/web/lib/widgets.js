// The small parts that several screens use.

import { explain } from "./api.js";
import { fill, h } from "./dom.js";
import { fromNow } from "./format.js";
import { icon } from "./icons.js";
import { pretty } from "./json.js";
import { refreshAll } from "./live.js";

/** @import { Attributes, Child } from "./dom.js" */
/** @typedef {"good" | "bad" | "warn" | "info" | "plain"} Tone */

const NOTICE_MS = 6000;

/** Where the outcome of an action is announced. */
export const notices = h("div", { class: "notices", role: "status" });

/**
 * @param {string} text
 * @param {Tone} tone
 */
export function notify(text, tone = "plain") {
  const notice = h("p", { class: `notice ${tone}` }, text);
  notices.replaceChildren(notice);
  setTimeout(() => notice.remove(), NOTICE_MS);
}

/**
 * @param {string} title
 * @param {string} purpose
 * @param {...Child} actions
 */
export function heading(title, purpose, ...actions) {
  const text = h("div", {}, h("h1", { tabindex: -1 }, title), h("p", { class: "muted" }, purpose));
  return h("header", { class: "heading" }, text, actions);
}

/**
 * @param {Tone} tone
 * @param {string} text
 */
export function pill(tone, text) {
  return h("span", { class: `pill ${tone}` }, text);
}

/**
 * @param {Tone} tone
 * @param {...Child} content
 */
export function callout(tone, ...content) {
  return h("div", { class: `callout ${tone}` }, content);
}

/**
 * What a screen shows in place of a list, with the first thing to do.
 * @param {import("./icons.js").IconName} name
 * @param {string} title
 * @param {...Child} advice
 */
export function empty(name, title, ...advice) {
  const parts = advice.map((part) => (typeof part === "string" ? h("p", {}, part) : part));
  return h("div", { class: "empty" }, icon(name), h("h2", {}, title), parts);
}

/** @param {string} text */
export function command(text) {
  return h("pre", { class: "command" }, h("code", {}, text));
}

/**
 * A time such as "5 minutes ago", which `updateTimes` keeps true.
 * @param {string} time
 */
export function timeFromNow(time) {
  const title = new Date(time).toLocaleString();
  return h("time", { class: "relative", datetime: time, title }, fromNow(time));
}

export function updateTimes() {
  for (const element of document.querySelectorAll("time.relative")) {
    fill(element, fromNow(element.getAttribute("datetime") ?? ""));
  }
}

/**
 * Labels and their values. A row with no value is left out.
 * @param {[string, Child][]} rows
 */
export function facts(rows) {
  const given = rows.filter(([, value]) => value);
  const items = given.flatMap(([label, value]) => [h("dt", {}, label), h("dd", {}, value)]);
  return h("dl", { class: "facts" }, items);
}

/**
 * A call's arguments, all of them and in full. Text is shown as the tool would read it.
 * @param {unknown} args
 */
export function argumentList(args) {
  const isObject = typeof args === "object" && args !== null && !Array.isArray(args);
  /** @type {[string, unknown][]} */
  const entries = isObject ? Object.entries(args) : [["arguments", args]];
  if (args === undefined || entries.length === 0) {
    return h("p", { class: "muted" }, "No arguments.");
  }
  const items = entries.flatMap(([name, value]) => {
    const isText = typeof value === "string" && value !== "";
    return [
      h("dt", {}, name),
      h("dd", { class: !isText && "json" }, isText ? value : pretty(value)),
    ];
  });
  return h("dl", { class: "arguments" }, items);
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  control.id = `field-${crypto.getRandomValues(new Uint32Array(1))[0]}`;
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control);
}

/**
 * @param {Attributes} attributes
 * @param {[string, string][]} options Each value and its label.
 * @param {string} [chosen]
 */
export function select(attributes, options, chosen) {
  const items = options.map(([value, label]) => {
    return h("option", { value, selected: value === chosen }, label);
  });
  return h("select", attributes, items);
}

/**
 * @param {string[]} columns
 * @param {HTMLElement} body
 * @param {string} className
 */
export function table(columns, body, className) {
  const head = h(
    "tr",
    {},
    columns.map((column) => h("th", { scope: "col" }, column)),
  );
  return h("table", { class: className }, h("thead", {}, head), body);
}

/**
 * A button that runs `action` once at a time, reports its failure, and then refreshes the screen.
 * @param {string} className
 * @param {Child | Child[]} label
 * @param {() => Promise<unknown>} action
 */
export function actionButton(className, label, action) {
  const button = h("button", { type: "button", class: className, onclick: run }, label);
  async function run() {
    // A disabled button would lose the keyboard's focus.
    if (button.ariaDisabled) {
      return;
    }
    button.ariaDisabled = "true";
    await action().catch((error) => notify(explain(error), "bad"));
    button.ariaDisabled = null;
    refreshAll();
  }
  return button;
}
