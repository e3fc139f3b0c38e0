//! Reads the tables that the build script made from `data/`.
//!
//! They hold fingerprints and no pointers, so a process pays only for the pages that it reads.

use super::entry::{After, Before, GRAM_BUCKETS, Key, Rank, Usage, WordEntry, WordKind, grams};

static ENTRIES: &[WordEntry] = &include!(concat!(env!("OUT_DIR"), "/entries.rs"));
static SLOTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/slots.bin"));
static GRAM_WEIGHTS: &[u8; GRAM_BUCKETS] = include_bytes!(concat!(env!("OUT_DIR"), "/grams.bin"));

/// What the lists say about a word or a phrase.
pub(super) fn look_up(key: Key) -> WordEntry {
    let (slots, _) = SLOTS.as_chunks();
    // The home slot is always less than the number of slots.
    let (wrapped, onwards) = slots.split_at(key.home(slots.len()));
    onwards
        .iter()
        .chain(wrapped)
        .map(|slot| u32::from_le_bytes(*slot))
        .take_while(|slot| *slot != 0)
        .find(|slot| slot >> Key::ENTRY_BITS == key.fingerprint())
        .and_then(|slot| ENTRIES.get(slot as usize % (1 << Key::ENTRY_BITS)))
        .map_or(WordEntry::UNLISTED, |entry| *entry)
}

/// Above zero if `word` is spelled more like the listed names than like the listed words.
pub(super) fn likeness(word: &str) -> i32 {
    let weight = |bucket| GRAM_WEIGHTS.get(bucket).map_or(0, |byte: &u8| byte.cast_signed().into());
    grams(word).map(|[three, four]| -> i32 { weight(three) + weight(four) }).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_surname_is_found() {
        let list = include_str!("../../data/surnames.txt");
        for name in list.lines().filter(|line| !line.starts_with(['#', '['])) {
            assert_ne!(look_up(Key::of(name)).surname, Rank::Unlisted, "{name}");
        }
    }

    #[test]
    fn case_and_apostrophes_do_not_matter() {
        for spelling in ["O'Brien", "O’BRIEN", "MÜLLER", "müller"] {
            assert!(look_up(Key::of(spelling)).surname >= Rank::Known, "{spelling}");
        }
    }

    #[test]
    fn unlisted_words_are_told_apart_by_spelling() {
        for (name, word) in [("Brzezowski", "Deserializing"), ("Takamizawa", "Rechnungsstellung")] {
            assert_eq!(look_up(Key::of(name)), WordEntry::UNLISTED);
            assert!(likeness(name) > 0 && likeness(word) < 0, "{name}, {word}");
        }
    }
}
