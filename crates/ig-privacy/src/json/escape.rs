//! The inside of a JSON string, with and without its escapes.

use std::borrow::Cow;

/// `text` as it is written inside `depth` JSON strings.
pub(crate) fn escape(text: &str, depth: u8) -> Cow<'_, str> {
    if depth == 0 || !text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
        return text.into();
    }
    let mut quoted = serde_json::Value::from(escape(text, depth - 1)).to_string();
    quoted.pop();
    quoted.split_off(1).into()
}

/// The text of a string that the parser has accepted.
pub(crate) fn unescape(mut source: &str) -> String {
    let mut text = String::with_capacity(source.len());
    while let Some((plain, escaped)) = split_at_escape(source) {
        let (character, len) = read_escape(escaped);
        text.push_str(plain);
        text.push(character);
        source = escaped.get(len..).unwrap_or_default();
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
            let rest = self.source.get(self.in_source..).unwrap_or_default();
            let plain = rest.as_bytes().get(..ahead).and_then(|it| memchr::memchr(b'\\', it));
            let (in_source, in_text) = match plain.unwrap_or(ahead) {
                0 => {
                    let (character, len) = read_escape(rest);
                    (len, character.len_utf8())
                }
                plain => (plain, plain),
            };
            self.in_source += in_source;
            self.in_text += in_text;
        }
        self.in_source
    }
}

fn split_at_escape(source: &str) -> Option<(&str, &str)> {
    source.split_at_checked(memchr::memchr(b'\\', source.as_bytes())?)
}

/// The character that `source` starts with, and the length of its escape.
fn read_escape(source: &str) -> (char, usize) {
    let character = match source.as_bytes().get(1) {
        Some(b'u') => return read_code_units(source),
        Some(b'b') => '\u{8}',
        Some(b'f') => '\u{c}',
        Some(b'n') => '\n',
        Some(b'r') => '\r',
        Some(b't') => '\t',
        itself => itself.copied().unwrap_or_default().into(),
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
