// Modal dialogs. The browser keeps the focus inside them, and closes them on Escape.

import { explain } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { refreshAll } from "./live.js";

/** @import { Child } from "./dom.js" */

/**
 * @param {string} title
 * @param {Child[]} content
 * @param {string} className
 */
export function openDialog(title, content, className = "") {
  const close = h(
    "button",
    { type: "button", class: "quiet", "aria-label": "Close", onclick: () => dialog.close() },
    icon("cross"),
  );
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { class: className, "aria-label": title, onclose: () => dialog.remove() },
    h("header", {}, h("h2", {}, title), close),
    h("div", { class: "dialog-body" }, content),
  );
  document.body.append(dialog);
  dialog.showModal();
  const firstField = dialog.querySelector("input, select, textarea");
  if (firstField instanceof HTMLElement) {
    firstField.focus();
  }
  return dialog;
}

/**
 * Asks before an action. The dialog stays open, with the reason, if the action fails.
 * @param {object} form
 * @param {string} form.title
 * @param {Child[]} form.content
 * @param {string} form.confirm The label of the button.
 * @param {boolean} [form.isDangerous]
 * @param {(value: (name: string) => string) => Promise<unknown>} form.action
 */
export function openForm({ title, content, confirm, isDangerous, action }) {
  const problem = h("p", { class: "problem", role: "alert" });
  const submit = h("button", { class: isDangerous ? "danger" : "primary" }, confirm);
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = h("form", { onsubmit: run }, content, problem, h("footer", {}, cancel, submit));
  const dialog = openDialog(title, [form]);

  /** @param {SubmitEvent} event */
  async function run(event) {
    event.preventDefault();
    if (submit.ariaDisabled) {
      return;
    }
    submit.ariaDisabled = "true";
    const values = new FormData(form);
    try {
      await action((name) => String(values.get(name) ?? "").trim());
      dialog.close();
      refreshAll();
    } catch (error) {
      fill(problem, explain(error));
      submit.ariaDisabled = null;
    }
  }
}
