//! Detects whether bytes are text, decodes them, and re-encodes changed text the same way.

use std::fmt;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// The decoded text of a file. A byte order mark is stripped, and is recorded in the encoding.
#[non_exhaustive]
pub struct FileText {
    /// The text.
    pub text: String,
    /// How to write it as bytes again.
    pub encoding: Encoding,
}

/// How a text is written as bytes.
#[derive(Clone, Copy, Debug)]
pub struct Encoding {
    charset: Charset,
    has_mark: bool,
}

#[derive(Clone, Copy, Debug)]
enum Charset {
    Utf8,
    Latin1,
    Utf16LittleEndian,
    Utf16BigEndian,
}

impl FileText {
    /// `None` if the bytes are binary data.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (text, charset) = match bytes {
            [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => {
                (utf16(bytes, u16::from_le_bytes)?, Charset::Utf16LittleEndian)
            }
            [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => {
                (utf16(bytes, u16::from_be_bytes)?, Charset::Utf16BigEndian)
            }
            _ => eight_bit(bytes)?,
        };
        let has_mark = text.starts_with(BYTE_ORDER_MARK);
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text).into();
        Some(Self { text, encoding: Encoding { charset, has_mark } })
    }
}

impl fmt::Debug for FileText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileText").field("encoding", &self.encoding).finish_non_exhaustive()
    }
}

impl Encoding {
    /// Encodes `changed` with the charset and byte order mark of the original.
    pub fn encode(self, changed: &str) -> Vec<u8> {
        let characters =
            self.has_mark.then_some(BYTE_ORDER_MARK).into_iter().chain(changed.chars());
        let text: String = characters.collect();
        match self.charset {
            Charset::Utf8 => text.into_bytes(),
            Charset::Latin1 => text.chars().map(|it| it.try_into().unwrap_or(b'?')).collect(),
            Charset::Utf16LittleEndian => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Charset::Utf16BigEndian => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

/// UTF-8, in which any byte that does not fit is taken for Latin-1.
fn eight_bit(bytes: &[u8]) -> Option<(String, Charset)> {
    // About one byte in nine of compressed data is a control code. Valid UTF-8 is not compressed
    // data, so it may have more, such as the NUL after each entry of a process's environment.
    let is_valid = str::from_utf8(bytes).is_ok();
    let allowed = bytes.len() / if is_valid { 8 } else { 100 };
    if bytes.iter().filter(|byte| is_control(char::from(**byte))).nth(allowed).is_some() {
        return None;
    }
    let mut text = String::with_capacity(bytes.len());
    let mut is_latin1 = !is_valid;
    for chunk in bytes.utf8_chunks() {
        is_latin1 &= chunk.valid().is_ascii();
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| char::from(*byte)));
    }
    Some((text, if is_latin1 { Charset::Latin1 } else { Charset::Utf8 }))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(unit).collect();
    let text = String::from_utf16_lossy(&units);
    let mut oddities =
        text.chars().filter(|it| is_control(*it) || *it == char::REPLACEMENT_CHARACTER);
    oddities.nth(1 + units.len() / 100).is_none().then_some(text)
}

/// Whether it is a control code that text has no use for.
fn is_control(character: char) -> bool {
    character < ' ' && !matches!(character, '\t' | '\n' | '\u{c}' | '\r' | '\u{1b}')
}
