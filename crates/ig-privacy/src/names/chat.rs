//! Detects whether a candidate name is in a post or chat message, where most proper nouns are
//! people.

use std::ops::Range;

use super::entry::{Usage, WordKind};
use super::name::Name;
use super::setting;
use super::word::{Casing, Word};
use crate::text::{Text, is_one_of};

/// The most that [`Posts::odds`] adds.
pub(super) const MOST: i32 = IN_POST + setting::SWAY;
const IN_POST: i32 = 22;

/// A longer line is no post.
const LONGEST: usize = 400;

/// Remembers the last line that was judged, so that none is read twice.
#[derive(Default)]
pub(super) struct Posts {
    line: Range<usize>,
    is_post: bool,
}

impl Posts {
    /// Returns the score that `name` gains from the line that it is in.
    pub(super) fn odds(&mut self, text: &str, name: &Name<'_>) -> i32 {
        let word = &name.first;
        if word.entry.kind != WordKind::Plain {
            return 0;
        }
        if !self.line.contains(&word.start) {
            let from = self.line.end.min(word.start);
            let start = memchr::memrchr(b'\n', text.piece(from..word.start).as_bytes());
            let len = memchr::memchr(b'\n', text.bytes_from(word.start));
            self.line = start.map_or(from, |at| from + at + 1)
                ..len.map_or(text.len(), |len| word.start + len);
            self.is_post = is_post(text.piece(self.line.clone()));
        }
        if !self.is_post || is_owned(text, name) {
            return 0;
        }
        // Only a capital in the middle of a sentence sets an ordinary word apart.
        let is_addressed = text.byte(word.end()) == b',';
        match word.casing {
            Casing::Capitalised if word.entry.usage == Usage::Unlisted && has_more(text, name) => {
                MOST
            }
            _ if word.entry.usage <= Usage::Rare => IN_POST,
            Casing::Lower => IN_POST / 2,
            _ if name.is_alone() && !is_addressed && starts_sentence(text, word.start) => 0,
            _ => IN_POST,
        }
    }
}

/// Whether a pronoun is near, or the name only seemed to end a heading, as in "Poor Quillon".
fn has_more(text: &str, name: &Name<'_>) -> bool {
    let previous = name.range.start.checked_sub(1).and_then(|end| Word::ending_at(text, end));
    let follows_first_word = previous.is_some_and(|word| {
        word.casing == Casing::Capitalised
            && word.entry.usage >= Usage::Common
            && word.entry.kind == WordKind::Plain
            && word.entry.before.is_none()
            && text.byte(word.end()) == b' '
            && starts_sentence(text, word.start)
    });
    follows_first_word || setting::vocabulary(text, name) == setting::SWAY
}

/// Whether a word such as "my" comes first, which makes the name a thing, as in "my Netgear".
fn is_owned(text: &str, name: &Name<'_>) -> bool {
    let previous = text.before(name.range.start, 8).trim_end().rsplit(' ').next();
    name.first.is_unlisted() && previous.is_some_and(|word| is_one_of(word, "my his new old via"))
}

/// Whether nothing but the start of a sentence accounts for the capital at `start`.
fn starts_sentence(text: &str, start: usize) -> bool {
    let head = text.before(start, 32).trim_end();
    let last_word = head.rsplit(' ').next().unwrap_or(head);
    last_word.starts_with('@')
        || !head.ends_with(|last: char| last.is_alphanumeric() || last == ',')
}

/// A post is short and personal. It is not indented or a comment, and has no signs of a program.
pub(super) fn is_post(line: &str) -> bool {
    if line.len() > LONGEST || line.starts_with([' ', '/', '#', '-', '"']) {
        return false;
    }
    // Emoji start with this byte.
    let has_feeling = line.trim_end().ends_with(['!', '?'])
        || line.starts_with('@')
        || memchr::memchr(0xf0, line.as_bytes()).is_some();
    let mut words = line.as_bytes().split(|byte| !byte.is_ascii_alphabetic());
    (has_feeling || words.any(is_personal))
        && !line
            .bytes()
            .any(|byte| matches!(byte, b'=' | b'{' | b'}' | b'`' | b'\\' | b'|' | b'\t'))
}

/// Whether the word is typical of personal conversation, and rare in manuals and logs.
#[rustfmt::skip]
fn is_personal(word: &[u8]) -> bool {
    matches!(
        word,
        b"I" | b"i" | b"im" | b"Im" | b"me" | b"my" | b"My" | b"u" | b"ur" | b"ya"
            | b"he" | b"He" | b"she" | b"She" | b"him" | b"his" | b"His" | b"her" | b"Her"
            | b"himself" | b"herself" | b"bro" | b"dude" | b"guy" | b"guys" | b"girl" | b"boy"
            | b"lol" | b"Lol" | b"LOL" | b"lmao" | b"Lmao" | b"omg" | b"OMG" | b"Omg" | b"haha"
            | b"wow" | b"Wow" | b"yeah" | b"Yeah" | b"yea" | b"Oh" | b"oh" | b"hey" | b"Hey"
            | b"love" | b"Love" | b"hate" | b"funny" | b"cute" | b"cool" | b"awesome" | b"amazing"
            | b"damn" | b"Damn" | b"shit" | b"fuck" | b"Fuck" | b"fucking" | b"wtf" | b"stupid"
            | b"gonna" | b"wanna" | b"gotta" | b"kinda" | b"tbh" | b"btw" | b"imo" | b"idk"
            | b"pls" | b"plz" | b"xD" | b"RIP" | b"RT"
    )
}
