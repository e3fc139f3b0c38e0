// Builds elements. Every string becomes a text node, so nothing that a caller wrote is ever markup.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

// These characters hide text or change its order, so a reviewer would not see what a model sees.
const INVISIBLE = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** @param {string} text */
export function visible(text) {
  return text.replace(INVISIBLE, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/**
 * Makes an element. An attribute such as `onclick` whose value is a function adds a listener.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice("on".length), value);
    } else if (value !== undefined && value !== false) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  fill(element, ...children);
  return element;
}

/**
 * Replaces an element's children. Those that are `false`, `null` or `undefined` are left out.
 * @param {Element} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  const nodes = document.createDocumentFragment();
  for (const child of children.flat()) {
    if (child instanceof Node) {
      nodes.append(child);
    } else if (typeof child === "string" || typeof child === "number") {
      nodes.append(visible(String(child)));
    }
  }
  element.replaceChildren(nodes);
}

/** @type {WeakMap<Element, {key: string, state: string}>} */
const rendered = new WeakMap();

/**
 * Makes `parent` show `items`. An item that has not changed keeps its element, so a refresh takes
 * away nobody's focus, selection or typing.
 * @template Item
 * @param {Element} parent
 * @param {Item[]} items
 * @param {(item: Item) => string | number} keyOf
 * @param {(item: Item) => HTMLElement} render
 */
export function showList(parent, items, keyOf, render) {
  const before = new Map([...parent.children].map((child) => [rendered.get(child)?.key, child]));
  /** @type {Element[]} */
  const wanted = [];
  for (const item of items) {
    const key = String(keyOf(item));
    const state = JSON.stringify(item);
    const old = before.get(key);
    before.delete(key);
    const element = old && rendered.get(old)?.state === state ? old : render(item);
    if (old && element !== old) {
      replace(old, /** @type {HTMLElement} */ (element));
    }
    rendered.set(element, { key, state });
    wanted.push(element);
  }
  const kept = new Set(wanted);
  for (const child of [...parent.children].filter((it) => !kept.has(it))) {
    child.remove();
  }
  let next = parent.firstElementChild;
  for (const element of wanted) {
    if (element === next) {
      next = element.nextElementSibling;
    } else {
      parent.insertBefore(element, next);
    }
  }
}

/**
 * As `showList`, for one thing that may be absent.
 * @template Item
 * @param {Element} parent
 * @param {Item | false | undefined} item
 * @param {(item: Item) => HTMLElement} render
 */
export function showOne(parent, item, render) {
  showList(parent, item === false || item === undefined ? [] : [item], () => "", render);
}

/**
 * Swaps two elements. If the focus was in the old one, it goes to the control with the same text.
 * @param {Element} old
 * @param {HTMLElement} element
 */
function replace(old, element) {
  const focused = document.activeElement;
  const hadFocus = old.contains(focused);
  old.replaceWith(element);
  if (hadFocus) {
    const controls = [...element.querySelectorAll("a, button")];
    const twin = controls.find((control) => control.textContent === focused?.textContent);
    element.tabIndex = -1;
    (twin instanceof HTMLElement ? twin : element).focus({ preventScroll: true });
  }
}
