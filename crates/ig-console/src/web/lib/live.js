// Keeps what is on the screen up to date.

import { explain } from "./api.js";

const INTERVAL_MS = 2000;

/** It has `refresh` when something was changed, and `health` when a feed fails or recovers. */
export const feeds = new EventTarget();

/** @type {Map<object, string>} */
const failures = new Map();

/** Why the screen may be out of date, if it may be. */
export function feedFailure() {
  return [...failures.values()].at(0);
}

/** Has every feed load again now. */
export function refreshAll() {
  feeds.dispatchEvent(new Event("refresh"));
}

/**
 * Loads and shows something now, and again every two seconds while the tab is in view.
 * @template Data
 * @param {AbortSignal | undefined} signal Ends the feed.
 * @param {() => Promise<Data>} load
 * @param {(data: Data) => void} show
 */
export function keepFresh(signal, load, show) {
  let timer = 0;
  let latestRound = 0;

  async function refresh() {
    clearTimeout(timer);
    const round = ++latestRound;
    // A slow answer to an earlier question must not replace a later one.
    const isCurrent = () => round === latestRound && !signal?.aborted;
    try {
      const data = await load();
      if (isCurrent()) {
        show(data);
        report(undefined);
      }
    } catch (error) {
      if (isCurrent()) {
        report(explain(error));
      }
    }
    if (isCurrent()) {
      timer = setTimeout(refreshIfVisible, INTERVAL_MS);
    }
  }

  function refreshIfVisible() {
    if (!document.hidden) {
      refresh();
    }
  }

  /** @param {string | undefined} failure */
  function report(failure) {
    if (failure) {
      failures.set(refresh, failure);
    } else {
      failures.delete(refresh);
    }
    feeds.dispatchEvent(new Event("health"));
  }

  feeds.addEventListener("refresh", refresh, { signal });
  document.addEventListener("visibilitychange", refreshIfVisible, { signal });
  signal?.addEventListener("abort", () => {
    clearTimeout(timer);
    report(undefined);
  });
  refresh();
}
