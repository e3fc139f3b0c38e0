//! Text that a tool has decoded as UTF-8, although its file was in another encoding.
//!
//! UTF-16 then has a zero byte beside each letter. In Windows-1252, each accented letter becomes
//! the replacement character. A model reads both with ease, so the detectors must too.

use std::ops::Range;

use super::rendering::Rendering;
use super::{Text, is_letter};

const LOST: &str = "\u{fffd}";

/// Whether the byte at `at` is the zero half of a character in UTF-16. A zero byte that separates
/// words, as `find -print0` writes it, has no other one so near.
pub(crate) fn is_half_of_character(text: &str, at: usize) -> bool {
    let is_zero = |at: Option<usize>| at.and_then(|at| text.as_bytes().get(at)) == Some(&0);
    let has_zero_at = |gap: usize| is_zero(at.checked_add(gap)) || is_zero(at.checked_sub(gap));
    is_zero(Some(at)) && (has_zero_at(2) || has_zero_at(1 + LOST.len()))
}

/// `text` without what is left of UTF-16. `None` if it has nothing of that.
pub(crate) fn without_zeros(text: &str) -> Option<Rendering> {
    let zeros = memchr::memchr_iter(0, text.as_bytes());
    let halves = zeros.filter(|at| is_half_of_character(text, *at));
    let unseen =
        halves.flat_map(|at| order_mark_near(text, at).into_iter().chain(Some(at..at + 1)));
    Rendering::replacing(text, unseen.map(|range| (range, None)))
}

/// The byte order mark before the first character of a file, whose zero is at `zero`.
fn order_mark_near(text: &str, zero: usize) -> Option<Range<usize>> {
    let mark = |end: usize| Some(end.checked_sub(2 * LOST.len())?..end);
    let mut places = [Some(zero), zero.checked_sub(1)].into_iter().filter_map(|end| mark(end?));
    places.find(|place| text.get(place.clone()) == Some("\u{fffd}\u{fffd}"))
}

/// `text` with some accented letter in place of each one that was lost from a word.
pub(crate) fn with_letters(text: &str) -> Option<Rendering> {
    let letters = text.match_indices(LOST).filter_map(|(start, _)| {
        let end = start + LOST.len();
        let before = text.before(start, 1 + LOST.len()).trim_end_matches(LOST);
        let letter = if before.bytes().next_back().is_some_and(is_letter) {
            'é'
        } else {
            text.byte(end).is_ascii_lowercase().then_some('É')?
        };
        Some((start..end, Some(letter)))
    });
    Rendering::replacing(text, letters)
}
