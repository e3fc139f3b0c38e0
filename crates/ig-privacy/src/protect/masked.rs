//! A text as the detectors see it: with one filler in place of each placeholder.
//!
//! This keeps `[PHONE_1]` from acting as a cue, and makes detections beside a placeholder
//! independent of its id. It also lets a search see the final text before the vault has issued any
//! placeholders.

use std::borrow::Cow;
use std::ops::Range;
use std::{iter, mem};

const FILLER: &[u8] = b"[~~~~~~~]";

pub(super) struct Masked<'a> {
    pub(super) text: Cow<'a, str>,
    fillers: Vec<Filler>,
}

struct Filler {
    range: Range<usize>,
    original_end: usize,
    /// Whether the last call of [`Masked::hide`] wrote it.
    is_new: bool,
}

impl<'a> Masked<'a> {
    /// `hidden` is sorted and disjoint. Ranges that start in the first `lead_in` bytes are not
    /// masked.
    #[inline]
    pub(super) fn new(original: Cow<'a, str>, hidden: &[Range<usize>], lead_in: usize) -> Self {
        let mut masked = Self { text: original, fillers: Vec::new() };
        if hidden.last().is_some_and(|range| range.start >= lead_in) {
            masked.hide(hidden.iter().filter(|range| range.start >= lead_in).cloned());
        }
        masked
    }

    pub(super) fn fillers(&self) -> impl Iterator<Item = Range<usize>> {
        self.fillers.iter().map(|filler| filler.range.clone())
    }

    /// The fillers that the last call of [`hide`](Self::hide) wrote.
    pub(super) fn new_fillers(&self) -> impl Iterator<Item = Range<usize>> {
        self.fillers.iter().filter(|filler| filler.is_new).map(|filler| filler.range.clone())
    }

    /// Hides more of this text. The ranges are apart from each other, and from the fillers.
    pub(super) fn hide(&mut self, ranges: impl Iterator<Item = Range<usize>>) {
        let filler = |range: Range<usize>| Filler {
            original_end: self.in_original(range.clone()).end,
            range,
            is_new: true,
        };
        let mut fillers: Vec<_> = ranges.map(filler).collect();
        fillers.extend(self.fillers.drain(..).map(|old| Filler { is_new: false, ..old }));
        fillers.sort_by_key(|filler| filler.range.start);
        self.text = fill(mem::take(&mut self.text), &mut fillers).into();
        self.fillers = fillers;
    }

    /// Maps `range` to the original text. It must not overlap a filler.
    pub(super) fn in_original(&self, range: Range<usize>) -> Range<usize> {
        let before = self.fillers.partition_point(|filler| filler.range.end <= range.start);
        let last = before.checked_sub(1).and_then(|index| self.fillers.get(index));
        let start =
            last.map_or(range.start, |filler| range.start - filler.range.end + filler.original_end);
        start..start + range.len()
    }
}

/// Replaces each filler's range with the filler text, and updates the range to its new position.
/// The text may be tens of megabytes, so an owned one is changed in place.
fn fill(text: Cow<'_, str>, fillers: &mut [Filler]) -> String {
    // With this much room in front, writing never overtakes reading.
    let room_for =
        |room: usize, filler: &Filler| (room + FILLER.len()).saturating_sub(filler.range.len());
    let room = fillers.iter().rfold(0, room_for);
    let mut bytes = text.into_owned().into_bytes();
    bytes.reserve_exact(room);
    bytes.splice(..0, iter::repeat_n(0, room));

    let mut read = room;
    let mut written = 0;
    for Filler { range, .. } in fillers {
        let kept = read..room + range.start;
        let start = written + kept.len();
        bytes.copy_within(kept, written);
        read = room + range.end;
        written = start + FILLER.len();
        *range = start..written;
        if let Some(slot) = bytes.get_mut(start..written) {
            slot.copy_from_slice(FILLER);
        }
    }
    bytes.drain(written..read);
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_and_long_values_are_hidden_in_any_order() {
        let original = "é 1 a very long value, and longer 2 3 end";
        let mut masked = Masked::new(original.into(), &[0..2, 3..4, 35..36], 2);
        masked.hide([13..42, 53..54].into_iter());
        assert_eq!(masked.text, "é [~~~~~~~] [~~~~~~~] [~~~~~~~] [~~~~~~~] end");
        assert_eq!(masked.in_original(43..46), 39..42);
    }
}
