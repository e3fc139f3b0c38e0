//! What the lists say about a word, and how a word is hashed.
//!
//! The build script compiles this file too, so that it writes the tables as they are read.

/// All that the lists say about one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
// Copied as one machine word.
#[repr(align(8))]
pub(crate) struct WordEntry {
    pub(crate) given: Rank,
    pub(crate) surname: Rank,
    pub(crate) usage: Usage,
    pub(crate) kind: WordKind,
    pub(crate) before: Option<Before>,
    pub(crate) after: Option<After>,
    /// A longer cue starts or ends with it.
    pub(crate) in_phrase: bool,
}

impl WordEntry {
    pub(crate) const UNLISTED: Self = Self {
        given: Rank::Unlisted,
        surname: Rank::Unlisted,
        usage: Usage::Unlisted,
        kind: WordKind::Plain,
        before: None,
        after: None,
        in_phrase: false,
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

/// A category of word that overrules its rank as a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum WordKind {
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
    /// What only people do, or are asked.
    Verb,
    /// Makes it the subject of a sentence.
    Auxiliary,
    Conjunction,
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
        // The usual word needs no folding but that of its case.
        if word.len() <= 16 && word.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            let letters = word.bytes().rev().map(|letter| u128::from(letter | 0x20));
            return Self::of_packed(letters.fold(0, |packed, letter| packed << 8 | letter));
        }
        let mut packed = 0_u128;
        for (index, letter) in folded(word).enumerate() {
            // Shift each further group of sixteen letters by one bit, so that groups do not cancel
            // out.
            packed ^= u128::from(letter).rotate_left((index * 8 + index / 16) as u32);
        }
        Self::of_packed(packed)
    }

    /// The key of up to sixteen lower-case ASCII letters, the first in the lowest byte.
    pub(crate) fn of_packed(letters: u128) -> Self {
        let low = letters as u64;
        let high = (letters >> 64) as u64;
        let product = u128::from(low ^ MULTIPLIER) * u128::from(high ^ !MULTIPLIER);
        Self((product as u64 ^ (product >> 64) as u64).wrapping_mul(MULTIPLIER))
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
pub(crate) const GRAM_BUCKETS: usize = 1 << 17;

/// The bucket of each run of three and of four letters in `word`. Its two ends count as letters.
pub(crate) fn grams(word: &str) -> impl Iterator<Item = [usize; 2]> {
    let bucket = |run: u64| Key(run.wrapping_mul(MULTIPLIER)).home(GRAM_BUCKETS);
    folded(word).chain([b'$']).scan(0, move |window: &mut u32, letter| {
        *window = *window << 8 | u32::from(letter);
        Some([bucket(u64::from(*window << 8)), bucket(u64::from(*window))])
    })
}

/// 2^64 over the golden ratio, which spreads nearby values far apart.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// One byte for each letter. Letters of different alphabets may share one; whole words rarely do.
fn folded(word: &str) -> impl Iterator<Item = u8> {
    word.chars().filter_map(|letter| match letter {
        // The lists have each name without its accents too, for those that are written apart.
        '\'' | '’' | '\u{300}'..='\u{36f}' => None,
        _ if letter.is_ascii() => Some(letter.to_ascii_lowercase() as u8),
        _ => letter.to_lowercase().next().map(|lower| lower as u8 | 0x80),
    })
}
