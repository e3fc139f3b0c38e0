// Finds what differs between two sequences of lines or words.

/** @typedef {{isSame: boolean, before: string[], after: string[]}} Run */

// A server chooses the size of its definitions. Past this, all that differs is shown as one change.
const MAX_CELLS = 4_000_000;

/**
 * Cuts both sequences into runs that are the same and runs that differ, in order.
 * @param {string[]} before
 * @param {string[]} after
 * @returns {Run[]}
 */
export function diff(before, after) {
  if (before.length * after.length > MAX_CELLS) {
    return [{ isSame: false, before, after }];
  }
  const common = commonLengths(before, after);
  /** @type {Run[]} */
  const runs = [];
  let left = 0;
  let right = 0;
  while (left < before.length || right < after.length) {
    const isSame = before[left] === after[right];
    if (runs.at(-1)?.isSame !== isSame) {
      runs.push({ isSame, before: [], after: [] });
    }
    const run = runs[runs.length - 1];
    const isRemoved =
      right === after.length ||
      (left < before.length && common[left + 1][right] >= common[left][right + 1]);
    if (isSame || isRemoved) {
      run.before.push(before[left++]);
    }
    if (isSame || !isRemoved) {
      run.after.push(after[right++]);
    }
  }
  return runs;
}

/**
 * For each pair of places, the length of the longest subsequence that the two rests share.
 * @param {string[]} before
 * @param {string[]} after
 */
function commonLengths(before, after) {
  const lengths = Array.from(
    { length: before.length + 1 },
    () => new Uint16Array(after.length + 1),
  );
  for (let left = before.length - 1; left >= 0; left--) {
    for (let right = after.length - 1; right >= 0; right--) {
      lengths[left][right] =
        before[left] === after[right]
          ? lengths[left + 1][right + 1] + 1
          : Math.max(lengths[left + 1][right], lengths[left][right + 1]);
    }
  }
  return lengths;
}
