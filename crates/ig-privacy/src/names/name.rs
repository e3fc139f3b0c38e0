//! Gathers the words of one name.

use std::ops::Range;

use super::entry::{After, Before, Rank, Usage, WordEntry, WordKind};
use super::odds;
use super::word::{Casing, Word};
use crate::text::Text;

/// Words, initials and particles in one name.
const MOST_PARTS: usize = 7;
/// The minimum surname score for a second word, and for a later word, to join the name.
const LEAST_SECOND: i32 = -27;
const LEAST_LATER: i32 = -12;

/// Words that could be one person's name.
#[derive(Clone)]
pub(super) struct Name<'a> {
    pub(super) range: Range<usize>,
    /// The first and last words that are neither initials nor particles.
    pub(super) first: Word<'a>,
    pub(super) last: Word<'a>,
    pub(super) words: usize,
    pub(super) initials: usize,
    pub(super) has_particle: bool,
}

impl<'a> Name<'a> {
    /// The longest name that starts with `start`.
    pub(super) fn starting_with(text: &'a str, start: Word<'a>) -> Option<Self> {
        let range = start.start..start.start;
        let mut name =
            Self { range, first: start, last: start, words: 0, initials: 0, has_particle: false };
        // Initials and particles count only once a word follows them.
        let mut initials = 0;
        let mut has_particle = false;
        let mut word = start;
        for _ in 0..MOST_PARTS {
            if word.is_glued_to_next(text) {
                break;
            }
            let has_dot = text.as_bytes().get(word.end()) == Some(&b'.');
            if is_initial(&word, &name) {
                if !has_dot && name.words == 0 {
                    return None;
                }
                // "Ines O." is a whole name too.
                if has_dot && name.words == 1 && name.first.entry.given >= Rank::Known {
                    name.range.end = word.end() + 1;
                }
                initials += 1;
            } else if is_particle(text, &word) {
                has_particle = true;
            } else if name.takes(&word, initials > name.initials, has_particle) {
                if name.words == 0 {
                    name.first = word;
                }
                name.range.end = word.end();
                name.last = word;
                name.words += 1;
                name.initials = initials;
                name.has_particle = has_particle;
            } else {
                break;
            }
            let Some(next) = word.next(text) else { break };
            word = next;
        }
        (name.words > 0).then_some(name)
    }

    /// Adds the given name in "Okafor, Ines".
    pub(super) fn inverted(&self, text: &'a str) -> Option<Self> {
        let WordEntry { given, surname, usage, kind, .. } = self.first.entry;
        let is_surname = surname > given || given == Rank::Unlisted && usage == Usage::Unlisted;
        if self.words > 1 || !is_surname || kind != WordKind::Plain {
            return None;
        }
        text.get(self.range.end..)?.strip_prefix(", ")?;
        let rest = Self::starting_with(text, Word::at(text, self.range.end + 2)?)?;
        let is_given = |word: &Word<'_>| {
            let WordEntry { given, surname, kind, .. } = word.entry;
            given >= Rank::Known.max(surname) && kind == WordKind::Plain
        };
        // With a surname of its own, what follows is the next name in a list.
        let has_surname = rest.words > 1 && rest.last.entry.surname >= rest.last.entry.given;
        (is_given(&rest.first) && !has_surname && rest.first.casing != Casing::Lower).then(|| {
            Self {
                range: self.range.start..rest.range.end,
                last: self.first,
                words: rest.words + 1,
                ..rest
            }
        })
    }

    /// Whether it is one word with no initial, which needs more from its context.
    pub(super) fn is_alone(&self) -> bool {
        self.words == 1 && self.initials == 0
    }

    /// Where it starts once the first word of a stage name is added.
    pub(super) fn start_with_prefix(&self, text: &str) -> usize {
        let start = self.range.start;
        match text.bytes_up_to(start) {
            [.., b'D', b'J', b' '] if !text.follows_identifier(start - 3) => start - 3,
            [.., b'L' | b'l', b'i', b'l', b' '] if !text.follows_identifier(start - 4) => start - 4,
            _ => start,
        }
    }

    /// Where it ends once a "Jr." or the like is added.
    pub(super) fn end_with_suffix(&self, text: &str) -> usize {
        let end = self.range.end;
        let has_comma = match text.as_bytes().get(end..) {
            Some([b' ', b'A'..=b'Z', ..]) => false,
            Some([b',', b' ', b'A'..=b'Z', ..]) => true,
            _ => return end,
        };
        let suffix = Word::at(text, end + 1 + usize::from(has_comma));
        match suffix.filter(|word| word.entry.after == Some(After::Suffix)) {
            Some(word) if word.casing == Casing::Capitalised => {
                word.end() + usize::from(text.as_bytes().get(word.end()) == Some(&b'.'))
            }
            // After a comma it is a degree, or the state of Maryland.
            Some(word) if !has_comma => word.end(),
            _ => end,
        }
    }

    fn takes(&self, word: &Word<'_>, follows_initial: bool, has_particle: bool) -> bool {
        let WordEntry { given, surname, usage, kind, after, before, .. } = word.entry;
        if kind == WordKind::Never || word.casing == Casing::Mixed {
            return false;
        }
        if self.words == 0 {
            return true;
        }
        let follows_given = self.words == 1 && self.first.entry.given == Rank::Popular;
        let fits = match (self.last.casing, word.casing) {
            (Casing::Capitalised, Casing::Capitalised) | (Casing::Upper, Casing::Upper) => true,
            (Casing::Lower, Casing::Lower | Casing::Capitalised) => {
                usage < Usage::Common || follows_given && surname == Rank::Popular
            }
            // "Jean DUPONT" and "DUPONT Jean", but not "Jean CEO".
            (Casing::Capitalised, Casing::Upper) => word.text.len() > 3 && usage < Usage::Common,
            (Casing::Upper, Casing::Capitalised) => {
                given >= Rank::Known && self.last.text.len() > 3
            }
            (Casing::Capitalised, Casing::Lower) => {
                follows_given && surname >= Rank::Known && usage == Usage::Unlisted
            }
            _ => false,
        };
        let is_cue = match after {
            Some(After::Suffix) => return false,
            // In "Van der Laan", "Laan" is a surname, not the Dutch for "lane".
            Some(After::Organisation) => !has_particle || surname < Rank::Known,
            _ => before == Some(Before::Title),
        };
        let follows_middle = self.last.entry.given > self.last.entry.surname;
        let is_second = follows_initial || self.words == 1 || follows_middle;
        fits && (!is_cue || surname == Rank::Popular && is_second)
            && (usage == Usage::Unlisted
                || odds::as_last(word) >= if is_second { LEAST_SECOND } else { LEAST_LATER })
    }
}

/// Whether a word with no title before it is worth reading on from.
pub(super) fn may_start(word: &Word<'_>) -> bool {
    let WordEntry { given, surname, usage, kind, .. } = word.entry;
    match (word.casing, usage) {
        _ if kind == WordKind::Never => false,
        (Casing::Initial, _) => true,
        (Casing::Mixed, _) => false,
        (Casing::Lower, _) if word.text.len() < 3 => false,
        // An acronym.
        (Casing::Upper, _) if word.text.len() <= 5 && word.entry.rank() == Rank::Unlisted => false,
        (_, Usage::Unlisted) => true,
        (Casing::Lower, _) => given == Rank::Popular,
        (_, Usage::Rare) => word.entry.rank() > Rank::Unlisted,
        (_, Usage::Common) => given > Rank::Unlisted || surname >= Rank::Known,
        (_, Usage::Everyday) => {
            given >= Rank::Known || surname == Rank::Popular || kind == WordKind::Particle
        }
    }
}

fn is_initial(word: &Word<'_>, name: &Name<'_>) -> bool {
    // In lower case, "a" and "i" are far more often words.
    let is_lower_initial = word.text.len() == 1 && !matches!(word.text, "a" | "i");
    word.casing == Casing::Initial || is_lower_initial && name.first.casing == Casing::Lower
}

/// Whether `word` is used as a particle. "Le" or "Al" with no name after it is itself a name.
fn is_particle(text: &str, word: &Word<'_>) -> bool {
    let leads_on = |next: Word<'_>| {
        let is_word = next.casing == Casing::Lower && next.entry.usage > Usage::Unlisted;
        !is_word || next.entry.kind == WordKind::Particle
    };
    word.entry.kind == WordKind::Particle
        && (word.casing == Casing::Lower || word.next(text).is_some_and(leads_on))
}
