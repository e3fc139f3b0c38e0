//! Looks up words and phrases in any spelling, reading backwards and without allocating.
//!
//! Only letters count, without case or accents, so `dateOfBirth`, `DATE_OF_BIRTH` and
//! `dateofbirth` are all the entry `date_of_birth`. Reading backwards suits labels, whose end is
//! known and whose start is not, and whose last word says the most.

use foldhash::fast::FixedState;
use hashbrown::HashMap;

use super::endings::Endings;
use crate::text::{Text, fold, is_letter, is_unspaced};

/// Phrases, each with a `T`.
pub(super) struct Lexicon<T: 'static> {
    /// Keyed by fingerprint. Each suffix of a phrase has an entry too, so most misses cost one
    /// probe.
    entries: HashMap<u64, LexiconEntry<T>, FixedState>,
    endings: Endings,
}

struct LexiconEntry<T: 'static> {
    value: Option<&'static T>,
    ends_longer_phrase: bool,
}

/// A word, or a known phrase.
pub(super) struct LexiconMatch<T: 'static> {
    pub(super) value: Option<&'static T>,
    /// The separator between it and the text that follows.
    pub(super) gap: Gap,
}

/// The strongest divider between two words.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    /// What may stand inside one key: spaces, `_`, `-`, `.`, `/`, an apostrophe, a digit or two.
    Joint,
    Punctuation,
    /// What ends a field: a double quote, a brace, a tag, `=`, `|`, `&`, `;` or a line break.
    Field,
    /// A number of three digits or more.
    Number,
    /// More than one cell's edge, or the rule under a table's header.
    Cells,
}

/// The phrases of a text, last first.
pub(super) struct LexiconMatches<'a, T: 'static> {
    lexicon: &'a Lexicon<T>,
    unread: &'a str,
}

impl<T> Lexicon<T> {
    /// In each list, white space separates phrases and `_` separates words. A phrase that ends in
    /// `+` also matches its plural in `s`.
    pub(super) fn new(lists: &'static [(T, &str)]) -> Self {
        let size = lists.iter().map(|(_, list)| list.len() / 6).sum();
        let entries = HashMap::with_capacity_and_hasher(size, FixedState::default());
        let mut lexicon = Self { entries, endings: Endings::default() };
        for (value, list) in lists {
            for phrase in list.split_ascii_whitespace() {
                lexicon.insert(phrase, Fingerprint::EMPTY, value);
                lexicon.endings.insert(phrase);
                if phrase.ends_with('+') {
                    lexicon.insert(phrase, Fingerprint::EMPTY.with('s'), value);
                }
            }
        }
        lexicon
    }

    /// The value of the phrase that `text` ends in.
    pub(super) fn last(&self, text: &str) -> Option<&'static T> {
        self.phrases(text).next()?.value
    }

    /// As [`last`](Self::last) for the text before `end`, but quick enough to ask at every word.
    /// It knows no plurals, and takes the last letters only as they are spelled here.
    #[inline]
    pub(super) fn ending_at(&self, text: &str, end: usize) -> Option<&'static T> {
        if !self.endings.has_one_at(text, end) {
            return None;
        }
        self.last(text.before(end, 32))
    }

    /// Where the phrase that ends at `end` starts.
    pub(super) fn start_of_last(&self, text: &str, end: usize) -> usize {
        let before = text.before(end, 32);
        let mut phrases = self.phrases(before);
        phrases.next();
        end - before.len() + phrases.unread.len()
    }

    pub(super) fn phrases<'a>(&'a self, text: &'a str) -> LexiconMatches<'a, T> {
        LexiconMatches { lexicon: self, unread: text }
    }

    fn insert(&mut self, mut phrase: &str, mut fingerprint: Fingerprint, value: &'static T) {
        while skip_gap(&mut phrase).is_some() {
            fingerprint = take_word(&mut phrase, fingerprint);
            let blank = LexiconEntry { value: None, ends_longer_phrase: false };
            let entry = self.entries.entry(fingerprint.0).or_insert(blank);
            if phrase.is_empty() {
                entry.value = Some(value);
            } else {
                entry.ends_longer_phrase = true;
            }
        }
    }
}

impl<T> Iterator for LexiconMatches<'_, T> {
    type Item = LexiconMatch<T>;

    /// Takes the longest known phrase, or else one word.
    fn next(&mut self) -> Option<LexiconMatch<T>> {
        let gap = skip_gap(&mut self.unread)?;
        let mut fingerprint = take_word(&mut self.unread, Fingerprint::EMPTY);
        let mut value = None;
        let mut ahead = self.unread;
        while let Some(entry) = self.lexicon.entries.get(&fingerprint.0) {
            if entry.value.is_some() {
                value = entry.value;
                self.unread = ahead;
            }
            if !entry.ends_longer_phrase || skip_gap(&mut ahead) != Some(Gap::Joint) {
                break;
            }
            fingerprint = take_word(&mut ahead, fingerprint);
        }
        Some(LexiconMatch { value, gap })
    }
}

/// A hash of a phrase's letters, wide enough that collisions can be ignored.
#[derive(Clone, Copy)]
struct Fingerprint(u64);

impl Fingerprint {
    const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    fn with(self, letter: char) -> Self {
        Self((self.0 ^ u64::from(letter)).wrapping_mul(0x0100_0000_01b3))
    }
}

/// Drops all that follows the last letter. `None` means that there is no letter.
#[inline]
fn skip_gap(text: &mut &str) -> Option<Gap> {
    let mut gap = Gap::Joint;
    let mut digits = 0;
    let mut bars = 0;
    let mut end = text.len();
    loop {
        let last = *text.as_bytes().get(end.checked_sub(1)?)?;
        let mut size = 1;
        match last {
            b'n' | b'r' | b't' if text.behind(end, 2) == b'\\' => gap = Gap::Field,
            _ if is_letter(last) => break,
            b' ' | b'_' | b'-' | b'.' | b'/' | b'\'' => {}
            b'0'..=b'9' => digits += 1,
            b'"' | b'{' | b'}' | b'<' | b'>' | b'=' | b'&' | b';' | b'\n' => gap = Gap::Field,
            b'|' => {
                gap = Gap::Field;
                bars += 1;
            }
            0x80.. => {
                let character = text.piece(0..end).chars().next_back()?;
                match character {
                    '’' | '\u{a0}' | 'º' | '°' => {}
                    _ if character.is_alphabetic() => break,
                    _ => gap = gap.max(Gap::Punctuation),
                }
                size = character.len_utf8();
            }
            _ => gap = gap.max(Gap::Punctuation),
        }
        end -= size;
    }
    *text = text.piece(0..end);
    if bars >= 2 {
        Some(Gap::Cells)
    } else if digits >= 3 {
        Some(Gap::Number)
    } else {
        Some(gap)
    }
}

/// Moves the last word, or the last hump of a camel-case one, into the fingerprint.
#[inline]
fn take_word(text: &mut &str, mut fingerprint: Fingerprint) -> Fingerprint {
    let mut start = text.len();
    let mut has_lower = false;
    let mut has_upper = false;
    loop {
        match text.behind(start, 1) {
            b'n' | b'r' | b't' if text.behind(start, 2) == b'\\' => break,
            letter @ b'a'..=b'z' if !has_upper => {
                fingerprint = fingerprint.with(letter.into());
                has_lower = true;
                start -= 1;
            }
            letter @ b'A'..=b'Z' => {
                fingerprint = fingerprint.with(letter.to_ascii_lowercase().into());
                start -= 1;
                has_upper = true;
                if has_lower {
                    break;
                }
            }
            0x80.. => {
                let last = text.piece(0..start).chars().next_back();
                let Some(letter) = last.filter(|last| last.is_alphabetic()) else { break };
                // In scripts without spaces, each character counts as a word.
                if is_unspaced(letter) && start < text.len() {
                    break;
                }
                fingerprint = fingerprint.with(fold(letter));
                start -= letter.len_utf8();
                if is_unspaced(letter) {
                    break;
                }
            }
            _ => break,
        }
    }
    *text = text.piece(0..start);
    fingerprint
}
