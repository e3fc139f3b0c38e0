//! Gathers the words of one name, and scores them apart from their context.
//!
//! Every score is a rough log-odds in tenths: zero is even, and scores add up.

use std::ops::Range;

use super::{
    context::is_glued_to_next,
    entry::{After, Before, Entry, Kind, Rank, Usage},
    lexicon::likeness,
    word::{Shape, Word},
};

/// Rows are a [`Rank`] and columns a [`Usage`], both from unlisted upwards.
type Table = [[i32; 4]; 4];

const GIVEN_ALONE: Table =
    [[-24, -55, -70, -80], [2, -25, -40, -55], [14, -8, -22, -40], [28, 18, 4, -12]];
const SURNAME_ALONE: Table =
    [[-24, -55, -70, -80], [-6, -28, -42, -58], [2, -18, -32, -48], [14, 2, -12, -26]];
const FIRST_OF_SEVERAL: Table =
    [[-2, -35, -45, -55], [16, -4, -18, -32], [26, 12, 0, -14], [36, 32, 22, 10]];
const LAST_OF_SEVERAL: Table =
    [[0, -22, -34, -48], [14, 0, -12, -26], [20, 10, 0, -14], [28, 24, 16, 4]];

/// Two words with capitals are more often something else than a name.
const SEVERAL_WORDS: i32 = -15;
/// A word that scores less than this as a surname is left out of the name before it.
const WORST_SURNAME: i32 = -27;
/// Words, initials and particles in one name.
const MOST_PARTS: usize = 7;

/// Words that could be one person's name.
pub(super) struct Name<'a> {
    pub(super) range: Range<usize>,
    /// The first and last words that are neither initials nor particles.
    pub(super) first: Word<'a>,
    pub(super) last: Word<'a>,
    pub(super) words: usize,
    initials: usize,
}

impl<'a> Name<'a> {
    /// The longest name that starts with `start`.
    pub(super) fn starting_with(text: &'a str, start: Word<'a>) -> Option<Self> {
        let mut name: Option<Self> = None;
        let mut initials = 0;
        let mut next = Some(start);
        for _ in 0..MOST_PARTS {
            let Some(word) = next.filter(|word| !is_glued_to_next(text, word)) else { break };
            next = word_after(text, &word);
            if word.shape == Shape::Initial {
                let has_dot = text.as_bytes().get(word.end()) == Some(&b'.');
                match &mut name {
                    None if !has_dot => return None,
                    // "Ines O." is a whole name too.
                    Some(name) if has_dot && name.words == 1 => name.range.end = word.end() + 1,
                    _ => {}
                }
                initials += 1;
            } else if word.entry.kind == Kind::Particle && next.is_some_and(|next| joins(&next)) {
                continue;
            } else if let Some(name) = &mut name {
                if !name.takes(&word, initials > name.initials) {
                    break;
                }
                (name.range.end, name.last, name.initials) = (word.end(), word, initials);
                name.words += 1;
            } else if word.entry.kind == Kind::Never || word.shape == Shape::Mixed {
                return None;
            } else {
                let range = start.start..word.end();
                name = Some(Self { range, first: word, last: word, words: 1, initials });
            }
        }
        name
    }

    /// Whether it is one word with no initial, which needs more from its context.
    pub(super) fn is_alone(&self) -> bool {
        self.words == 1 && self.initials == 0
    }

    /// How much its words alone look like a name.
    pub(super) fn score(&self) -> i32 {
        let is_upper = self.first.shape == Shape::Upper;
        match (self.words, self.initials) {
            (1, 0) => alone(&self.first) - if is_upper { 32 } else { 0 },
            (1, _) => as_last(&self.last) - if is_upper { 30 } else { 10 },
            (words, initials) => {
                let more_parts = if words + initials > 2 { 6 } else { 0 };
                let shouting = if is_upper { 14 } else { 0 };
                SEVERAL_WORDS + as_first(&self.first) + as_last(&self.last) + more_parts - shouting
            }
        }
    }

    fn takes(&self, word: &Word<'_>, follows_initial: bool) -> bool {
        let Entry { surname, usage, kind, after, before, .. } = word.entry;
        let is_sure_surname = surname >= Rank::Known && usage == Usage::Unlisted;
        let fits = match (self.last.shape, word.shape) {
            (Shape::Capitalised, Shape::Capitalised) | (Shape::Upper, Shape::Upper) => true,
            (Shape::Lower, Shape::Lower) => usage < Usage::Common || surname == Rank::Popular,
            // "Jean DUPONT" and "DUPONT Jean", but not "Jean CEO".
            (Shape::Capitalised, Shape::Upper) => word.text.len() > 3 && usage < Usage::Common,
            (Shape::Upper, Shape::Capitalised) => word.entry.given >= Rank::Known,
            (Shape::Capitalised, Shape::Lower) => {
                is_sure_surname && self.words == 1 && self.first.entry.given == Rank::Popular
            }
            _ => false,
        };
        let is_cue = after.is_some() || before == Some(Before::Title);
        let least = if self.words == 1 || follows_initial { WORST_SURNAME } else { -8 };
        fits && kind != Kind::Never
            && after != Some(After::Suffix)
            && (!is_cue || surname == Rank::Popular)
            && as_last(word) >= least
    }
}

/// Whether a word with no cue before it is worth reading on from.
pub(super) fn may_start(word: &Word<'_>) -> bool {
    let Entry { given, surname, usage, kind, .. } = word.entry;
    match word.shape {
        Shape::Initial => true,
        Shape::Mixed | Shape::Lower => false,
        Shape::Capitalised | Shape::Upper => {
            kind != Kind::Never
                && match usage {
                    Usage::Unlisted => true,
                    Usage::Rare | Usage::Common => word.entry.rank() > Rank::Unlisted,
                    Usage::Everyday => {
                        given >= Rank::Known || surname == Rank::Popular || kind == Kind::Particle
                    }
                }
        }
    }
}

/// The word that one space, or the dot of an initial, parts from `word`.
pub(super) fn word_after<'a>(text: &'a str, word: &Word<'_>) -> Option<Word<'a>> {
    let is_initial = word.shape == Shape::Initial;
    let gap = match text.as_bytes().get(word.end()..)? {
        [b'.', b' ' | b'-', ..] if is_initial => 2,
        [b'.', ..] if is_initial => 1,
        [b' ', ..] => 1,
        // A no-break space.
        [0xc2, 0xa0, ..] => 2,
        _ => return None,
    };
    Word::at(text, word.end() + gap)
}

/// Whether a particle leads on to `next`. If not, it is a name itself: "Le", "Al".
fn joins(next: &Word<'_>) -> bool {
    next.shape != Shape::Lower || next.entry.kind == Kind::Particle
}

fn alone(word: &Word<'_>) -> i32 {
    let listed = cell(&GIVEN_ALONE, word.entry.given, word).max(cell(
        &SURNAME_ALONE,
        word.entry.surname,
        word,
    ));
    let brevity = match word.text.len() {
        ..=2 => 28,
        3 => 10,
        _ => 0,
    };
    listed - brevity - if word.entry.kind == Kind::Plain { 0 } else { 34 }
}

fn as_first(word: &Word<'_>) -> i32 {
    // Surnames serve as given names, and come first in much of the world.
    let as_surname = cell(&FIRST_OF_SEVERAL, word.entry.surname.min(Rank::Known), word) - 12;
    let listed = cell(&FIRST_OF_SEVERAL, word.entry.given, word).max(as_surname);
    listed - if word.entry.kind == Kind::Thing { 16 } else { 0 }
}

fn as_last(word: &Word<'_>) -> i32 {
    let as_given = cell(&LAST_OF_SEVERAL, word.entry.given, word) - 6;
    let listed = cell(&LAST_OF_SEVERAL, word.entry.surname, word).max(as_given);
    listed - if word.entry.kind == Kind::Thing { 12 } else { 0 }
}

fn cell(table: &Table, rank: Rank, word: &Word<'_>) -> i32 {
    let row = table.get(rank as usize);
    let listed = row.and_then(|row| row.get(word.entry.usage as usize)).map_or(0, |score| *score);
    listed + if word.is_unlisted() { (likeness(word.text) / 4).clamp(-24, 12) } else { 0 }
}
