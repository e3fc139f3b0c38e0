//! What the lists say about a word, and how a word is hashed.
//!
//! The build script compiles this file too, so that it writes the tables as they are read.

/// All that the lists say about one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Entry {
    pub(crate) given: Rank,
    pub(crate) surname: Rank,
    pub(crate) usage: Usage,
    pub(crate) kind: Kind,
    pub(crate) before: Option<Before>,
    pub(crate) after: Option<After>,
}

impl Entry {
    pub(crate) const UNLISTED: Self = Self {
        given: Rank::Unlisted,
        surname: Rank::Unlisted,
        usage: Usage::Unlisted,
        kind: Kind::Plain,
        before: None,
        after: None,
    };

    /// Its better rank as a name.
    pub(crate) fn rank(self) -> Rank {
        self.given.max(self.surname)
    }
}

/// How many people have a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Unlisted,
    Rare,
    Known,
    Popular,
}

/// How often a word is used in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Usage {
    Unlisted,
    Rare,
    Common,
    Everyday,
}

/// What overrules a word's rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Plain,
    /// A place, a brand, a month.
    Thing,
    /// Joins the parts of a name: "van", "de".
    Particle,
    /// No part of any name: "the", "Monday".
    Never,
}

/// What a word says about the one that follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Before {
    Title,
    Introduction,
    Greeting,
    Role,
    Article,
    Locative,
    Place,
}

/// What a word says about the one that it follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum After {
    Verb,
    Suffix,
    /// Ends the name of a company, a street or the like.
    Organisation,
}

/// A word's hash, whatever its case and apostrophes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key(u64);

impl Key {
    /// A slot holds the number of an entry in this many low bits, under the key's fingerprint.
    pub(crate) const ENTRY_BITS: u32 = 10;

    pub(crate) fn of(word: &str) -> Self {
        Self(folded(word).fold(0, mix))
    }

    /// The slot, out of `slots`, where the search for this key starts.
    pub(crate) fn home(self, slots: usize) -> usize {
        (((self.0 >> 32) * slots as u64) >> 32) as usize
    }

    pub(crate) fn fingerprint(self) -> u32 {
        self.0 as u32 >> Self::ENTRY_BITS
    }
}

/// How many buckets the runs of letters are counted in.
pub(crate) const GRAM_BUCKETS: usize = 1 << 16;

/// The bucket of each run of four letters in `word`, with its start and end counted as letters.
pub(crate) fn grams(word: &str) -> impl Iterator<Item = usize> {
    folded(word).chain(['$']).scan(0, |window: &mut u64, letter| {
        *window = *window << 16 | u64::from(letter as u16);
        Some(Key(window.wrapping_mul(MULTIPLIER)).home(GRAM_BUCKETS))
    })
}

/// 2^64 over the golden ratio, which spreads nearby values far apart.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

fn mix(hash: u64, letter: char) -> u64 {
    (hash.rotate_left(26) ^ u64::from(letter)).wrapping_mul(MULTIPLIER)
}

fn folded(word: &str) -> impl Iterator<Item = char> {
    word.chars().filter_map(|letter| match letter {
        '\'' | '’' => None,
        _ if letter.is_ascii() => Some(letter.to_ascii_lowercase()),
        _ => letter.to_lowercase().next(),
    })
}
