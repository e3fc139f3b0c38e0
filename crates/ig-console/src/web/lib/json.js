// JSON whose numbers stay as they were written. A reviewer must see the amount that the tool gets.

/**
 * @param {string} text
 * @returns {any}
 */
export function parseExactly(text) {
  return JSON.parse(text, (_key, value, context) => {
    const isRounded = typeof value === "number" && context?.source !== String(value);
    return isRounded && context?.source ? JSON.rawJSON(context.source) : value;
  });
}

/** @param {unknown} value */
export function pretty(value) {
  return JSON.stringify(value, null, 2);
}

/**
 * The value of `text`, or the text itself if it is not JSON, as when it was cut short.
 * @param {string} text
 * @returns {unknown}
 */
export function parseIfJson(text) {
  try {
    return parseExactly(text);
  } catch {
    return text;
  }
}
