// Allowed, refused and waiting calls over time, as stacked bars.

import { fill, h } from "../lib/dom.js";
import { clock } from "../lib/format.js";

const SERIES = /** @type {const} */ ([
  { decision: "allow", label: "Allowed", tone: "good" },
  { decision: "block", label: "Refused", tone: "bad" },
  { decision: "escalate", label: "Waiting", tone: "warn" },
]);

/** @type {Record<string, number>} */
const ARROWS = { ArrowLeft: -1, ArrowRight: 1 };

/** @param {(from: string, to: string) => void} onZoom Called with the times of a chosen bar. */
export function activityChart(onZoom) {
  /** @type {Histogram} */
  let histogram = { step_seconds: 60, buckets: [] };
  /** The bar under the pointer or the keyboard's cursor, or -1. */
  let cursor = -1;

  const totals = h("div", { class: "totals" });
  const readout = h("p", { class: "readout muted", "aria-live": "polite" });
  const scale = h("div", { class: "scale", "aria-hidden": "true" });
  const axis = h("div", { class: "axis", "aria-hidden": "true" });
  /** @type {HTMLElement} */
  const bars = h("div", {
    class: "bars",
    role: "group",
    tabindex: 0,
    "aria-label": "Calls over time. The arrow keys choose a bar, and Enter shows only its calls.",
    onpointermove: (event) => point(barAt(event)),
    onpointerleave: () => point(-1),
    onblur: () => point(-1),
    onclick: (event) => zoom(barAt(event)),
    onkeydown: onKey,
  });

  /** @param {MouseEvent} event */
  function barAt(event) {
    const { left, width } = bars.getBoundingClientRect();
    return Math.floor(((event.clientX - left) / width) * histogram.buckets.length);
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const last = histogram.buckets.length - 1;
    if (event.key === "Enter") {
      zoom(cursor);
    } else if (event.key in ARROWS) {
      event.preventDefault();
      point(cursor < 0 ? last : Math.max(0, Math.min(last, cursor + ARROWS[event.key])));
    }
  }

  /** @param {number} place */
  function point(place) {
    cursor = place;
    [...bars.children].forEach((bar, index) => bar.classList.toggle("chosen", index === place));
    const bucket = histogram.buckets[place];
    const counts = SERIES.map(
      (it) => `${bucket?.[it.decision].toLocaleString()} ${it.label.toLowerCase()}`,
    );
    const text = bucket ? `${clock(bucket.start)}: ${counts.join(", ")}` : "";
    if (readout.textContent !== text) {
      fill(readout, text);
    }
  }

  /** @param {number} place */
  function zoom(place) {
    const bucket = histogram.buckets[place];
    if (bucket) {
      const end = Date.parse(bucket.start) + histogram.step_seconds * 1000 - 1;
      onZoom(bucket.start, new Date(end).toISOString());
    }
  }

  /** @param {Histogram} latest */
  function show(latest) {
    histogram = latest;
    const { buckets } = latest;
    const top = roundUp(Math.max(...buckets.map((it) => it.allow + it.block + it.escalate), 2));
    fill(
      totals,
      SERIES.map((series) => total(series, buckets)),
    );
    fill(
      scale,
      [top, top / 2, 0].map((count) => h("span", {}, compact(count))),
    );
    fill(
      bars,
      buckets.map((bucket) => bar(bucket, top)),
    );
    const marks = new Set([buckets.at(0), buckets.at(buckets.length / 2), buckets.at(-1)]);
    fill(
      axis,
      [...marks].map((bucket) => bucket && h("span", {}, clock(bucket.start))),
    );
    point(cursor);
  }

  const element = h(
    "section",
    { class: "card chart", "aria-label": "Calls" },
    h("header", {}, totals, readout),
    h("div", { class: "plot" }, scale, bars, axis),
  );
  show(histogram);
  return { element, show };
}

/**
 * @param {(typeof SERIES)[number]} series
 * @param {Bucket[]} buckets
 */
function total({ decision, label, tone }, buckets) {
  const count = buckets.reduce((sum, bucket) => sum + bucket[decision], 0);
  return h(
    "p",
    { class: `total ${tone}` },
    h("span", {}, label),
    " ",
    h("strong", {}, count.toLocaleString()),
  );
}

/**
 * @param {Bucket} bucket
 * @param {number} top
 */
function bar(bucket, top) {
  const parts = SERIES.filter(({ decision }) => bucket[decision] > 0).map(({ decision, tone }) => {
    const part = h("span", { class: tone });
    part.style.height = `${(100 * bucket[decision]) / top}%`;
    return part;
  });
  return h("div", { class: "bar" }, parts);
}

/**
 * The next round number whose half is whole.
 * @param {number} count
 */
function roundUp(count) {
  const unit = 2 * 10 ** Math.floor(Math.log10(count / 2));
  return Math.ceil(count / unit) * unit;
}

/** @param {number} count */
function compact(count) {
  return count.toLocaleString(undefined, { notation: "compact" });
}
