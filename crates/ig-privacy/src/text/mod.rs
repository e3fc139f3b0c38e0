//! Text helpers that look around a byte position without panicking, within a given limit.

pub(crate) mod csv;
pub(crate) mod lines;
pub(crate) mod marks;
pub(crate) mod misread;
pub(crate) mod rendering;

use std::ops::Range;

/// A range is out of bounds or not on character boundaries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BadRange;

/// Access to a text by byte offsets.
///
/// A detector may look anywhere: outside the text, bytes are zero. Code that copies or replaces text
/// uses [`try_piece`](Self::try_piece), since there a bad range would lose or leak a value.
pub(crate) trait Text {
    fn byte(&self, at: usize) -> u8;
    /// The byte that lies `distance` before `at`.
    fn behind(&self, at: usize, distance: usize) -> u8;
    /// The bytes from `at` to the end.
    fn bytes_from(&self, at: usize) -> &[u8];
    /// The bytes from the start up to `at`.
    fn bytes_up_to(&self, at: usize) -> &[u8];
    /// Exactly the text in `range`.
    fn try_piece(&self, range: Range<usize>) -> Result<&str, BadRange>;
    /// Every whole character in `range`, which may reach past the end.
    fn piece(&self, range: Range<usize>) -> &str;
    /// The whole characters in the `limit` bytes that start at `at`.
    fn after(&self, at: usize, limit: usize) -> &str;
    /// The whole characters in the `limit` bytes that end at `at`.
    fn before(&self, at: usize, limit: usize) -> &str;
    /// Where the run of member bytes that starts at `at` ends. The limit cuts no character in two.
    fn run_end(&self, at: usize, limit: usize, is_member: impl Fn(u8) -> bool) -> usize;
    /// Where the run of member bytes that ends at `at` starts. The limit cuts no character in two.
    fn run_start(&self, at: usize, limit: usize, is_member: impl Fn(u8) -> bool) -> usize;
    /// Moves a word's start past the tail of an escape such as `\n` or `\u003c`.
    fn past_escape(&self, start: usize) -> usize;
    /// Whether an ASCII identifier runs up to `at`. The tail of an escape is not one.
    fn follows_identifier(&self, at: usize) -> bool;
}

impl Text for str {
    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.as_bytes().get(at).copied().unwrap_or(0)
    }

    #[inline]
    fn behind(&self, at: usize, distance: usize) -> u8 {
        self.byte(at.wrapping_sub(distance))
    }

    #[inline]
    fn bytes_from(&self, at: usize) -> &[u8] {
        self.as_bytes().split_at(at.min(self.len())).1
    }

    #[inline]
    fn bytes_up_to(&self, at: usize) -> &[u8] {
        self.as_bytes().split_at(at.min(self.len())).0
    }

    #[inline]
    fn try_piece(&self, range: Range<usize>) -> Result<&str, BadRange> {
        self.get(range).ok_or(BadRange)
    }

    #[inline]
    fn piece(&self, range: Range<usize>) -> &str {
        match self.get(range.clone()) {
            Some(piece) => piece,
            None => whole_characters(self, range),
        }
    }

    #[inline]
    fn after(&self, at: usize, limit: usize) -> &str {
        self.piece(at..self.floor_char_boundary(at + limit))
    }

    #[inline]
    fn before(&self, at: usize, limit: usize) -> &str {
        self.piece(self.ceil_char_boundary(at.saturating_sub(limit))..at)
    }

    #[inline]
    fn run_end(&self, at: usize, limit: usize, is_member: impl Fn(u8) -> bool) -> usize {
        let Some(bytes) = self.as_bytes().get(at..self.len().min(at + limit)) else {
            // No run starts past the end.
            return at;
        };
        match bytes.iter().position(|&byte| !is_member(byte)) {
            Some(len) => at + len,
            None => self.floor_char_boundary(at + limit).max(at),
        }
    }

    #[inline]
    fn run_start(&self, at: usize, limit: usize, is_member: impl Fn(u8) -> bool) -> usize {
        let farthest = at.saturating_sub(limit);
        let Some(bytes) = self.as_bytes().get(farthest..at) else {
            // No run ends past the end.
            return at;
        };
        match bytes.iter().rev().position(|&byte| !is_member(byte)) {
            Some(len) => at - len,
            None => self.ceil_char_boundary(farthest).min(at),
        }
    }

    #[inline]
    fn past_escape(&self, start: usize) -> usize {
        if self.behind(start, 1) != b'\\' {
            return start;
        }
        match self.byte(start) {
            b'n' | b'r' | b't' => start + 1,
            b'u' if self.run_end(start + 1, 4, is_hex) == start + 5 => start + 5,
            _ => start,
        }
    }

    #[inline]
    fn follows_identifier(&self, at: usize) -> bool {
        let start = self.run_start(at, 6, is_identifier);
        start < at && self.past_escape(start) != at
    }
}

#[cold]
fn whole_characters(text: &str, range: Range<usize>) -> &str {
    let (head, _) = text.split_at(text.floor_char_boundary(range.end));
    let (_, inside) = head.split_at(head.ceil_char_boundary(range.start));
    inside
}

pub(crate) fn is_digit(byte: u8) -> bool {
    byte.is_ascii_digit()
}

pub(crate) fn is_hex(byte: u8) -> bool {
    byte.is_ascii_hexdigit()
}

pub(crate) fn is_letter(byte: u8) -> bool {
    (byte | 0x20).wrapping_sub(b'a') < 26
}

pub(crate) fn is_alphanumeric(byte: u8) -> bool {
    is_letter(byte) | is_digit(byte)
}

pub(crate) fn is_identifier(byte: u8) -> bool {
    is_alphanumeric(byte) | (byte == b'_')
}

/// Whether it belongs to a script that is written without spaces, such as Chinese or Thai.
pub(crate) fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{eff}' | '\u{2e80}'..='\u{d7ff}' | '\u{f900}'..='\u{ffef}')
}

pub(crate) fn count_digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

/// Whether `word` is in the space-separated, lower-case `list`, in any ASCII case.
pub(crate) fn is_one_of(word: &str, list: &str) -> bool {
    let word = word.as_bytes();
    let list = list.as_bytes();
    let Some(first) = word.first().map(u8::to_ascii_lowercase) else { return false };
    memchr::memchr_iter(first, list).any(|start| {
        let is_edge = |at: usize| list.get(at).is_none_or(|&byte| byte == b' ');
        let end = start + word.len();
        is_edge(start.wrapping_sub(1))
            && is_edge(end)
            && list.get(start..end).is_some_and(|entry| entry.eq_ignore_ascii_case(word))
            && !word.contains(&b' ')
    })
}

/// The ASCII words of a key in any spelling: `lastChangedDate`, `last_changed_date`.
pub(crate) fn words_of_key(key: &str) -> impl Iterator<Item = &str> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = key.run_end(end, key.len(), |byte| !is_letter(byte));
        let capitals_end = key.run_end(start, key.len(), |byte| byte.is_ascii_uppercase());
        end = key.run_end(capitals_end, key.len(), |byte| byte.is_ascii_lowercase());
        (start < end).then(|| key.piece(start..end))
    })
}

/// The letter in lower case, and without a Western European accent.
pub(crate) fn fold(letter: char) -> char {
    match letter.to_lowercase().next().unwrap_or(letter) {
        'à'..='å' => 'a',
        'ç' => 'c',
        'è'..='ë' => 'e',
        'ì'..='ï' => 'i',
        'ñ' => 'n',
        'ò'..='ö' | 'ø' => 'o',
        'ù'..='ü' => 'u',
        other => other,
    }
}

/// If `text` starts with a typographic space or hyphen: the ASCII one, and the bytes it takes.
pub(crate) fn typographic_separator(text: &str) -> Option<(u8, usize)> {
    let character = text.chars().next()?;
    let plain = match character {
        '\u{a0}' | '\u{2002}'..='\u{200b}' | '\u{202f}' | '\u{3000}' => b' ',
        '\u{2010}'..='\u{2013}' | '\u{2212}' | '\u{ff0d}' => b'-',
        _ => return None,
    };
    Some((plain, character.len_utf8()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_cuts_no_character_in_two() {
        let text = "a漢字b";
        assert_eq!(text.run_end(0, 5, |_| true), 4);
        assert_eq!(text.run_start(8, 5, |_| true), 4);
        assert_eq!(text.after(0, 5), "a漢");
        assert_eq!(text.before(8, 5), "字b");
    }

    #[test]
    fn a_bad_range_is_an_error_or_keeps_its_whole_characters() {
        let text = "a漢字b";
        assert_eq!(text.try_piece(2..8), Err(BadRange));
        assert_eq!(text.try_piece(0..9), Err(BadRange));
        assert_eq!(text.piece(2..99), "字b");
        assert_eq!(text.piece(99..100), "");
    }
}
