//! How much the words of a whole name look like one, in the units of [`odds`](super::odds).

use super::entry::Rank;
use super::name::Name;
use super::odds::{alone, as_first, as_last};
use super::word::Casing;

/// Two words with capitals are more often something else than a name.
const SEVERAL_WORDS: i32 = -15;

/// The score of the words of `name`.
pub(super) fn of(name: &Name<'_>) -> i32 {
    let words = match (name.words, name.initials) {
        (1, 0) => alone(&name.first),
        (1, _) => as_last(&name.last) - 8,
        _ => several(name),
    };
    // With capitals everywhere or nowhere, they no longer mark a proper noun.
    let case = match (name.first.casing, name.words) {
        (Casing::Upper, 1) => -34,
        // Acronyms.
        (Casing::Upper, _) if name.first.text.len().max(name.last.text.len()) <= 4 => -28,
        (Casing::Upper, _) => -14,
        (Casing::Lower, _) => -26,
        _ => 0,
    };
    words + case
}

/// Converts a score to a probability.
pub(super) fn confidence(score: i32) -> f32 {
    1.0 / (1.0 + (-score as f32 / 20.0).exp())
}

fn several(name: &Name<'_>) -> i32 {
    let middle = match (name.initials, name.words) {
        (1.., _) => 14,
        _ if name.has_particle && name.first.entry.given >= Rank::Known => 12,
        (0, 3..) => 6,
        _ => 0,
    };
    let whole = SEVERAL_WORDS + as_first(&name.first) + middle + as_last(&name.last);
    // An unusual word must not cancel one that is a name by itself: "Peter Zugspitze", "May Chen".
    match name.first.entry.given {
        Rank::Popular => whole.max(alone(&name.first) - 16),
        Rank::Known if name.last.entry.surname == Rank::Popular => whole.max(alone(&name.last) - 8),
        _ => whole,
    }
}
