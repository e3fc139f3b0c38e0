// A withheld tool, with its pinned and its new definition side by side.

import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { countOf } from "../lib/format.js";
import { parseIfJson, pretty } from "../lib/json.js";
import { actionButton, notify, pill, table } from "../lib/widgets.js";
import { diff } from "./diff.js";

/** @import { Run } from "./diff.js" */

// How many unchanged lines are shown on each side of a change.
const CONTEXT = 3;

/**
 * @param {ChangedTool} change
 * @param {Operator} operator
 */
export function changeCard(change, operator) {
  const name = change.server ? `${change.server}.${change.tool}` : change.tool;
  const isNew = change.pinned === "null";
  const runs = diff(isNew ? [] : linesOf(change.pinned), linesOf(change.seen));

  async function accept() {
    // The server accepts this very text, so a definition that has changed again stays withheld.
    await post("tools/accept", { ...change, pinned: "" });
    notify(`Accepted ${name}. Agents can call it again.`);
  }

  const advice =
    "Agents cannot see or call it until an admin accepts. A model will read this text as instructions.";
  return h(
    "article",
    { class: "card change" },
    h("header", {}, h("h3", {}, h("code", {}, name)), pill("warn", isNew ? "New" : "Changed")),
    table(["Pinned", "Now"], h("tbody", {}, runs.flatMap(rowsOf)), "diff"),
    h(
      "footer",
      {},
      h("p", { class: "muted grow" }, advice),
      operator.role === "admin" && actionButton("primary", "Accept", accept),
    ),
  );
}

/** @param {string} definition */
function linesOf(definition) {
  return pretty(parseIfJson(definition)).split("\n");
}

/** @param {Run} run */
function rowsOf({ isSame, before, after }) {
  if (!isSame) {
    const length = Math.max(before.length, after.length);
    return Array.from({ length }, (_, line) => changedRow(before[line], after[line]));
  }
  /** @param {string} line */
  const sameRow = (line) => h("tr", { class: "same" }, h("td", {}, line), h("td", {}, line));
  const folded = before.length - 2 * CONTEXT;
  if (folded < 2) {
    return before.map(sameRow);
  }
  const fold = h(
    "tr",
    { class: "fold" },
    h("td", { colspan: 2 }, countOf(folded, "unchanged line")),
  );
  return [...before.slice(0, CONTEXT).map(sameRow), fold, ...before.slice(-CONTEXT).map(sameRow)];
}

/**
 * @param {string | undefined} before
 * @param {string | undefined} after
 */
function changedRow(before, after) {
  const runs = diff(wordsOf(before), wordsOf(after));
  /**
   * @param {"before" | "after"} side
   * @param {"del" | "ins"} tag
   */
  const marked = (side, tag) =>
    runs
      .filter((run) => run[side].length > 0)
      .map((run) => (run.isSame ? run[side].join("") : h(tag, {}, run[side].join(""))));
  return h(
    "tr",
    {},
    h("td", { class: before !== undefined && "removed" }, marked("before", "del")),
    h("td", { class: after !== undefined && "added" }, marked("after", "ins")),
  );
}

/** @param {string | undefined} line */
function wordsOf(line) {
  return line?.match(/[\p{L}\p{N}]+\s*|./gsu) ?? [];
}
