//! Finds any of a growing set of phrases, in a time that does not depend on how many there are.
//!
//! A text is a series of tokens: words, and single characters between them. The index holds hashes
//! of token prefixes (runs) of each phrase, and not the phrases themselves. To stay small, it has
//! only a few runs per phrase, and each records how many tokens later the next one ends.

mod prefilter;

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;
use foldhash::fast::RandomState;

use self::prefilter::Prefilter;
use crate::encoded::EncodedSearch;

/// A run of this many tokens is a match even if the rest of its phrase does not follow. This bounds
/// backtracking, and also catches a long partial quotation.
const LONG_RUN: usize = 32;
const MAX_TOKENS: usize = 4096;

/// Shorter runs are indexed at each multiple of this length, so that a failing search ends early.
const STRIDE: usize = 8;

/// Phrases, each with a `T`. They match whole words only, in any case.
#[derive(Clone)]
pub(crate) struct PhraseSet<T> {
    runs: HashMap<u64, Run<T>>,
    len: usize,
    prefilter: Prefilter,
    encoded: EncodedSearch,
    seed: u64,
}

#[derive(Clone, Copy)]
struct Run<T> {
    tag: T,
    /// Bit `n` says that the index has a run which is `n` tokens longer. Bit 0 is [`WHOLE`].
    onward: u32,
}

/// The run is a whole phrase.
const WHOLE: u32 = 1;

impl<T> Default for PhraseSet<T> {
    fn default() -> Self {
        let seed = RandomState::default().hash_one(0);
        Self {
            runs: HashMap::default(),
            len: 0,
            prefilter: Prefilter::default(),
            encoded: EncodedSearch::default(),
            seed,
        }
    }
}

impl<T: Copy> PhraseSet<T> {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Adds `phrase`. If it is there already, it keeps its first tag.
    pub(crate) fn insert(&mut self, phrase: &str, tag: T) {
        if phrase.is_empty() {
            return;
        }
        self.prefilter.insert(phrase);
        self.encoded.include(phrase);
        // A sign such as a bracket is too common to be worth a search by itself.
        let opening = if phrase.starts_with(|it: char| it.is_ascii_alphanumeric()) { 1 } else { 2 };
        let (mut at, mut hash) = token(phrase, 0, self.seed);
        let mut last_run = hash;
        let mut distance = 0;
        for tokens in 2..=MAX_TOKENS {
            if at == phrase.len() {
                break;
            }
            (at, hash) = token(phrase, at, hash);
            distance += 1;
            if at == phrase.len() || tokens <= opening || tokens % STRIDE == 0 || tokens >= LONG_RUN
            {
                self.runs.entry(last_run).or_insert(Run { tag, onward: 0 }).onward |= 1 << distance;
                last_run = hash;
                distance = 0;
            }
        }
        let run = self.runs.entry(last_run).or_insert(Run { tag, onward: 0 });
        if at == phrase.len() {
            if run.onward & WHOLE != 0 {
                return;
            }
            *run = Run { tag, onward: run.onward | WHOLE };
        }
        self.len += 1;
    }

    /// Calls `found` for the longest phrase at each place, from left to right.
    #[inline]
    pub(crate) fn find(&self, text: &str, mut found: impl FnMut(Range<usize>, &T)) {
        if self.len == 0 {
            return;
        }
        let mut at = 0;
        while let Some(start) = self.prefilter.next(text, at) {
            at = match self.longest_at(text, start) {
                Some((end, tag)) => {
                    found(start..end, tag);
                    end
                }
                None => walk_token(text, start, drop),
            };
        }
    }

    /// As [`find`](Self::find), and then for each phrase that is written with escapes.
    #[inline]
    pub(crate) fn find_in_any_encoding(&self, text: &str, mut found: impl FnMut(Range<usize>, &T)) {
        if self.len == 0 {
            return;
        }
        self.find(text, &mut found);
        let encoded = self.encoded.find(text, |decoded, matches| {
            self.find(decoded, |range, tag| matches.push((range, *tag)));
        });
        encoded.into_iter().for_each(|(range, tag)| found(range, &tag));
    }

    fn longest_at(&self, text: &str, start: usize) -> Option<(usize, &T)> {
        let mut at = start;
        let mut hash = self.seed;
        let mut tokens = 0;
        let mut longest = None;
        // Bit `n` says that a run may end `n` tokens from here.
        let mut onward: u32 = 1 << 1;
        while onward > 1 && at < text.len() {
            (at, hash) = token(text, at, hash);
            tokens += 1;
            onward >>= 1;
            if onward & 1 != 0
                && let Some(run) = self.runs.get(&hash)
            {
                onward |= run.onward;
                if run.onward & WHOLE != 0 || tokens >= LONG_RUN {
                    longest = Some((at, &run.tag));
                }
            }
        }
        longest
    }
}

/// The end of the token at `start`, and `hash` with that token added.
#[inline]
fn token(text: &str, start: usize, mut hash: u64) -> (usize, u64) {
    let end = walk_token(text, start, |folded| {
        hash = (hash.rotate_left(26) ^ u64::from(folded)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    });
    (end, hash)
}

/// Gives each character of the token at `start` in lower case, and returns the token's end.
#[inline]
fn walk_token(text: &str, start: usize, mut each: impl FnMut(char)) -> usize {
    let mut at = start;
    loop {
        while let Some(byte) = text.as_bytes().get(at).filter(|byte| byte.is_ascii_alphanumeric()) {
            each(char::from(byte | 0x20));
            at += 1;
        }
        let Some(next) = text.get(at..).and_then(|rest| rest.chars().next()) else { return at };
        let in_word = joins_words(next);
        if !in_word && at > start {
            return at;
        }
        each(if in_word { next.to_lowercase().next().unwrap_or(next) } else { next });
        at += next.len_utf8();
        if !in_word {
            return at;
        }
    }
}

/// Letters and accents beyond ASCII. Scripts from Thai on do not reliably put spaces between words.
#[inline]
fn joins_words(character: char) -> bool {
    match character {
        '\u{300}'..='\u{36f}' => true,
        '\u{c0}'..='\u{dff}' | '\u{1e00}'..='\u{1fff}' => character.is_alphanumeric(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found<'a>(phrases: &[&str], text: &'a str) -> Vec<&'a str> {
        let mut index = PhraseSet::default();
        let mut found = Vec::new();
        phrases.iter().for_each(|phrase| index.insert(phrase, ()));
        index.find(text, |range, ()| found.push(text.get(range).unwrap()));
        found
    }

    #[test]
    fn the_longest_phrase_of_whole_words_is_found() {
        let phrases = ["Ann", "Ann Lee", "+1 555", "Émile", "张伟"];
        assert_eq!(found(&phrases, "Anna, Joann, Annè, Ann Leeds"), ["Ann"]);
        assert_eq!(found(&phrases, "ANN LEE (+1 555), éMILE"), ["ANN LEE", "+1 555", "éMILE"]);
        assert_eq!(found(&phrases, r"给张伟和Ann😀\nAnn"), ["张伟", "Ann", "Ann"]);
        assert_eq!(
            found(&phrases, "\u{1b}[1;32mAnn\u{1b}[0m éAnn 2mAnn averyverylongAnn"),
            ["Ann"]
        );
    }

    #[test]
    fn a_long_text_is_read_as_a_short_one_is() {
        let text = "Joann éAnn Annè Ann\\nAnn \u{1b}[1mAnn (+1 555) Alexandrina Alexandrinas -5 x";
        for phrases in [["Ann", "+1 555", "Alexandrina"], ["Ann", "-5", "Émile"]] {
            let expected = found(&phrases, text);
            assert_eq!(expected.iter().filter(|phrase| **phrase == "Ann").count(), 3);
            for (len, pad) in (0..150).flat_map(|len| [(len, " "), (len, "z")]) {
                let long = format!("{} {text} {}", pad.repeat(len), pad.repeat(99));
                assert_eq!(found(&phrases, &long), expected, "{long}");
            }
        }
    }

    #[test]
    fn phrases_of_any_length_that_start_alike_are_told_apart() {
        let phrase = |words: usize| format!("({}", vec!["la"; words].join(" "));
        for (short, long) in (1..15).flat_map(|short| (short + 2..17).map(move |it| (short, it))) {
            let [short, nearly, long] = [short, long - 1, long].map(phrase);
            let text = format!("{long}, {nearly}, {short}, (lo");
            assert_eq!(found(&[&short, &long], &text), [&long, &short, &short]);
            assert_eq!(found(&[&long, &short], &text), [&long, &short, &short]);
        }
    }

    #[test]
    fn the_long_start_of_a_phrase_is_found() {
        let start = "la ".repeat(20);
        assert_eq!(found(&[&format!("{start}end")], &format!("{start}other")), [&start]);
        assert!(found(&[&format!("{start}end")], "la la la end").is_empty());
    }
}
