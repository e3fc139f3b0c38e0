//! The inside of a JSON string, with and without its escapes.

use std::borrow::Cow;

use crate::text::Text;

/// `text` as it is written inside `depth` JSON strings.
pub fn escape(text: &str, depth: u8) -> Cow<'_, str> {
    if depth == 0 || plain_len(text.as_bytes()) == text.len() {
        return text.into();
    }
    let mut quoted = serde_json::Value::from(escape(text, depth - 1)).to_string();
    quoted.pop();
    quoted.split_off(1).into()
}

/// How many of the first bytes stand for themselves in a string.
#[inline]
pub(super) fn plain_len(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // The subtraction's borrow marks the first byte below the bound, and no earlier byte.
    let below = |eight: u64, bound: u8| eight.wrapping_sub(ONES * u64::from(bound)) & !eight;
    let equal = |eight: u64, byte: u8| below(eight ^ (ONES * u64::from(byte)), 1);
    let marks = |eight: u64| {
        (below(eight, b' ') | equal(eight, b'"') | equal(eight, b'\\')) & (ONES * 0x80)
    };
    let (chunks, tail) = bytes.as_chunks();
    for (index, chunk) in chunks.iter().enumerate() {
        if let found @ 1.. = marks(u64::from_le_bytes(*chunk)) {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    chunks.len() * 8 + tail.iter().take_while(|byte| marks(u64::from(**byte)) & 0x80 == 0).count()
}

/// Returns the length of a prefix that has only plain bytes and the most common escapes.
///
/// Embedded files have such an escape on every line, so this skips whole blocks instead of stopping
/// at each one.
///
/// Neither `bytes` nor what follows the result starts inside an escape.
#[inline]
pub(super) fn ordinary_len(bytes: &[u8]) -> usize {
    const BLOCK: usize = 32;
    // It has no branches, so the compiler tests a whole block at once.
    let is_unusual = |byte: u8, next: u8| {
        let is_common = (next == b'n') | (next == b'"') | (next == b't') | (next == b'r');
        (byte < b' ') | (byte == b'\\') & !is_common | (byte != b'\\') & (next == b'"')
    };
    if bytes.first() == Some(&b'"') {
        return 0;
    }
    let mut len = 0;
    let mut is_in_escape = false;
    while let Some(window) = bytes.get(len..).and_then(<[u8]>::first_chunk::<{ BLOCK + 1 }>) {
        let [_, following @ ..] = window;
        let pairs = window.iter().zip(following);
        if pairs.fold(false, |has, (byte, next)| has | is_unusual(*byte, *next)) {
            break;
        }
        len += BLOCK;
        is_in_escape = matches!(window, [.., b'\\', _]);
    }
    len + usize::from(is_in_escape)
}

/// The text of a string that the parser has accepted.
pub fn unescape(mut source: &str) -> String {
    let mut text = String::with_capacity(source.len());
    while let Some((plain, escaped)) = split_at_escape(source) {
        let (character, len) = read_escape(escaped);
        text.push_str(plain);
        text.push(character);
        source = escaped.piece(len..escaped.len());
    }
    text + source
}

/// Turns offsets in a string's text into offsets in its source. They must come in rising order.
pub(crate) struct Offsets<'a> {
    source: &'a str,
    in_source: usize,
    in_text: usize,
}

impl<'a> Offsets<'a> {
    pub(crate) fn new(source: &'a str) -> Self {
        Self { source, in_source: 0, in_text: 0 }
    }

    pub(crate) fn in_source(&mut self, offset: usize) -> usize {
        while let Some(ahead @ 1..) = offset.checked_sub(self.in_text) {
            let rest = self.source.piece(self.in_source..self.source.len());
            let plain = rest.as_bytes().get(..ahead).map_or(ahead, plain_len);
            if plain == 0 {
                let (character, len) = read_escape(rest);
                self.in_source += len;
                self.in_text += character.len_utf8();
            } else {
                self.in_source += plain;
                self.in_text += plain;
            }
        }
        self.in_source
    }
}

fn split_at_escape(source: &str) -> Option<(&str, &str)> {
    source.split_at_checked(plain_len(source.as_bytes())).filter(|(_, rest)| !rest.is_empty())
}

/// The character that `source` starts with, and the length of its escape.
fn read_escape(source: &str) -> (char, usize) {
    let character = match source.byte(1) {
        b'u' => return read_code_units(source),
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        itself => itself.into(),
    };
    (character, 2)
}

fn read_code_units(source: &str) -> (char, usize) {
    const LEN: usize = r"\u0000".len();
    let unit = |at| u16::from_str_radix(source.get(at..at + LEN)?.strip_prefix(r"\u")?, 16).ok();
    match char::decode_utf16([0, LEN].into_iter().map_while(unit)).next() {
        Some(Ok(character)) => (character, character.len_utf16() * LEN),
        _ => (char::REPLACEMENT_CHARACTER, LEN),
    }
}
