//! Finds the places where a name could start, without reading the words between them.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::chat;
use super::word::is_letter;
use crate::text::Text;

/// The longest text that is taken for a chat message, in which every word is read.
const LONGEST_MESSAGE: usize = 400;

/// The one cue that is worth a search of its own: a name in lower case may follow it anywhere.
const INTRODUCTION: &str = " name is ";
static INTRODUCTIONS: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(INTRODUCTION));

/// The starts of the words in a stretch that are worth looking up.
pub(super) struct Starts<'a> {
    text: &'a str,
    is_message: bool,
    /// The next of each kind, kept so that no stretch is searched twice.
    capital: Option<usize>,
    introduced: Option<usize>,
}

impl<'a> Starts<'a> {
    pub(super) fn new(text: &'a str, stretch: &Range<usize>) -> Self {
        let is_message = is_message(text);
        let text = text.piece(0..stretch.end);
        Self {
            text,
            is_message,
            capital: next_capital(text, stretch.start),
            introduced: next_introduced(text, stretch.start),
        }
    }

    /// The first at or after `from`, which must never go back.
    pub(super) fn next(&mut self, from: usize) -> Option<usize> {
        if self.capital.is_some_and(|at| at < from) {
            self.capital = next_capital(self.text, from);
        }
        let other = if self.is_message {
            next_word(self.text, from)
        } else {
            if self.introduced.is_some_and(|at| at < from) {
                self.introduced = next_introduced(self.text, from);
            }
            self.introduced
        };
        self.capital.into_iter().chain(other).min()
    }
}

/// Whether `text` is one post or chat message.
fn is_message(text: &str) -> bool {
    text.len() <= LONGEST_MESSAGE
        && memchr::memchr(b' ', text.as_bytes()).is_some()
        && (is_typed_in_lower_case(text) || chat::is_post(text))
}

/// Whether `text` was typed with few or no capitals.
fn is_typed_in_lower_case(text: &str) -> bool {
    let count = |is_counted: fn(u8) -> bool| {
        text.bytes().map(|byte| u16::from(is_counted(byte))).fold(0, u16::wrapping_add)
    };
    text.as_bytes().first().is_some_and(u8::is_ascii_alphabetic)
        && !(text.starts_with(char::is_uppercase) && text.ends_with('.'))
        && count(|byte| byte.is_ascii_uppercase()) <= 2
        && count(|byte| (byte == b'=') | (byte == b'{') | (byte == b';') | (byte == b'`')) == 0
}

fn next_word(text: &str, from: usize) -> Option<usize> {
    if from == 0 {
        return Some(0);
    }
    let rest = text.as_bytes().get(from - 1..)?;
    Some(from + rest.iter().position(u8::is_ascii_whitespace)?)
}

fn next_introduced(text: &str, from: usize) -> Option<usize> {
    let rest = text.as_bytes().get(from..)?;
    // Shorter texts are searched slowly, and a short introduction is read as a message.
    if rest.len() < 24 {
        return None;
    }
    let at = INTRODUCTIONS.find(rest)?;
    Some(from + at + INTRODUCTION.len())
}

/// The first capital at or after `from` that is not inside a word or an identifier.
fn next_capital(text: &str, mut from: usize) -> Option<usize> {
    loop {
        let at = from + first_candidate(text.as_bytes().get(from..)?)?;
        let (before, rest) = text.split_at_checked(at)?;
        if !ends_in_word(before) && rest.starts_with(char::is_uppercase) {
            return Some(at);
        }
        // Skip the rest of a constant or a hash in one go.
        let is_inside = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        from = at + rest.bytes().take_while(is_inside).count().max(1);
    }
}

fn ends_in_word(text: &str) -> bool {
    match text.as_bytes() {
        // An escaped line break or tab.
        [.., b'\\', b'n' | b'r' | b't'] => false,
        [.., last @ ..0x80] => last.is_ascii_alphanumeric() || *last == b'_',
        _ => text.ends_with(is_letter),
    }
}

/// The first byte that is an ASCII capital, or may start a Latin, Greek or Cyrillic one.
fn first_candidate(bytes: &[u8]) -> Option<usize> {
    // Without branches, the compiler tests a whole chunk at once.
    let is_candidate = |byte: &u8| byte.is_ascii_uppercase() | matches!(byte, 0xc3..=0xe1);
    let (chunks, _) = bytes.as_chunks::<16>();
    let has_one = |chunk: &[u8; 16]| chunk.iter().fold(false, |has, byte| has | is_candidate(byte));
    let Some((index, chunk)) = chunks.iter().enumerate().find(|(_, chunk)| has_one(chunk)) else {
        let (head, tail) = bytes.split_at(chunks.len() * 16);
        return Some(head.len() + tail.iter().position(is_candidate)?);
    };
    let marks = chunk.map(|byte| if is_candidate(&byte) { 0xff } else { 0 });
    Some(index * 16 + u128::from_le_bytes(marks).trailing_zeros() as usize / 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_judged_alike_at_every_place() {
        for (byte, at) in (0..=u8::MAX).flat_map(|byte| (0..19).map(move |at| (byte, at))) {
            let mut bytes = [b'z'; 19];
            bytes[at] = byte;
            let expected = matches!(byte, b'A'..=b'Z' | 0xc3..=0xe1).then_some(at);
            assert_eq!(first_candidate(&bytes), expected);
        }
    }
}
