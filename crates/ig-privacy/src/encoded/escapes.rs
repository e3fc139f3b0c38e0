//! Decodes single escapes. A library decoder would not report the position of each.

use std::ops::Range;

use html_escape::NAMED_ENTITIES;

use crate::text::rendering::Rendering;
use crate::text::{Text, is_alphanumeric, is_digit, is_hex, is_letter, misread};

/// Each level of nested JSON doubles an escape's backslashes.
const MOST_BACKSLASHES: usize = 8;
const LONGEST_ENTITY: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    /// The zero bytes of UTF-16 that was read as UTF-8.
    Wide,
    /// `\u00e9`, `\ud83d\ude00`, `\u{e9}`, `\U000000e9`, `\xc3\xa9` and `\/`.
    Backslash,
    /// `=C3=A9`, and the `=` that joins two lines.
    QuotedPrintable,
    /// `&eacute;`, `&#233;` and `&#xe9;`.
    Html,
    /// The `+` of a form, and the `_` of an encoded mail header.
    Spaces,
    /// `%C3%A9`.
    Percent,
}

/// Where an escape stands, and the character that it stands for, if any.
pub(super) type DecodedEscape = (Range<usize>, Option<char>);

pub(super) fn is_sign(byte: u8) -> bool {
    matches!(byte, 0 | b'%' | b'=' | b'&' | b'\\' | b'+')
}

/// Whether an escape other than `+` can start with these bytes. It has no branches.
pub(super) fn may_start(sign: u8, next: u8) -> bool {
    let is_hex = (next.wrapping_sub(b'0') < 10) | ((next | 0x20).wrapping_sub(b'a') < 6);
    let ends_line = (next == b'\r') | (next == b'\n') | (next == b'\\');
    (sign == 0) & (next != 0)
        | (sign == b'%') & is_hex
        | (sign == b'=') & (is_hex | ends_line | (next == b'?'))
        | (sign == b'&') & (is_letter(next) | (next == b'#'))
        | (sign == b'\\') & ((next | 0x20 == b'u') | (next == b'x') | (next == b'/'))
}

/// The escape of any encoding whose sign is at `sign`.
pub(super) fn at(text: &str, sign: usize) -> Option<Range<usize>> {
    let encoding = match text.byte(sign) {
        0 => Encoding::Wide,
        b'\\' => Encoding::Backslash,
        // This opens an encoded mail header, whose only escapes may be underscores.
        b'=' if text.byte(sign + 1) == b'?' => return Some(sign..sign + 2),
        b'=' => Encoding::QuotedPrintable,
        b'&' => Encoding::Html,
        b'+' => Encoding::Spaces,
        _ => Encoding::Percent,
    };
    encoding.read(text, sign).map(|(range, _)| range)
}

impl Encoding {
    /// Whether ordinary text often looks like it, as `id=41` and `ann+bills@` do.
    pub(super) fn is_ambiguous(self) -> bool {
        matches!(self, Self::QuotedPrintable | Self::Spaces)
    }

    /// `None` if `text` has no escape of this encoding.
    pub(super) fn decode(self, text: &str) -> Option<Rendering> {
        let signs = match self {
            Self::Wide => [0, 0],
            Self::Backslash => *b"\\\\",
            Self::QuotedPrintable => *b"==",
            Self::Html => *b"&&",
            Self::Spaces if text.contains("?Q?") || text.contains("?q?") => *b"+_",
            Self::Spaces => *b"++",
            Self::Percent => *b"%%",
        };
        let signs = memchr::memchr2_iter(signs[0], signs[1], text.as_bytes());
        Rendering::replacing(text, signs.filter_map(|sign| self.read(text, sign)))
    }

    pub(super) fn read(self, text: &str, sign: usize) -> Option<DecodedEscape> {
        let (end, character) = match self {
            Self::Wide => {
                return misread::is_half_of_character(text, sign).then_some((sign..sign + 1, None));
            }
            Self::Backslash => {
                let start = text.run_start(sign, MOST_BACKSLASHES, |byte| byte == b'\\');
                let (end, character) = after_backslash(text, sign)?;
                return Some((start..end, Some(character)));
            }
            Self::QuotedPrintable if let Some(end) = soft_break_end(text, sign) => {
                return Some((sign..end, None));
            }
            Self::QuotedPrintable => escaped_bytes(text, sign, quoted_printable_byte)?,
            Self::Html => entity(text, sign)?,
            Self::Spaces => (sign + 1, ' '),
            Self::Percent => escaped_bytes(text, sign, |text, at| byte_after(text, at, "%"))?,
        };
        Some((sign..end, Some(character)))
    }
}

/// The character that the escaped bytes at `start` spell in UTF-8, or else in Latin-1.
fn escaped_bytes(
    text: &str,
    start: usize,
    read_byte: impl Fn(&str, usize) -> Option<(usize, u8)>,
) -> Option<(usize, char)> {
    let (first_end, first) = read_byte(text, start)?;
    let as_utf8 = || {
        let mut bytes = [first, 0, 0, 0];
        let bytes = bytes.get_mut(..first.leading_ones() as usize)?;
        let mut end = first_end;
        for byte in bytes.iter_mut().skip(1) {
            (end, *byte) = read_byte(text, end)?;
        }
        Some((end, str::from_utf8(bytes).ok()?.chars().next()?))
    };
    Some(as_utf8().unwrap_or((first_end, first.into())))
}

/// The two hex digits that follow `prefix` at `start`, with their end.
fn byte_after(text: &str, start: usize, prefix: &str) -> Option<(usize, u8)> {
    if !text.bytes_from(start).starts_with(prefix.as_bytes()) {
        return None;
    }
    let digits = start + prefix.len();
    Some((digits + 2, hex(text, digits..digits + 2)?.try_into().ok()?))
}

/// A line may be broken between the bytes of one character.
fn quoted_printable_byte(text: &str, start: usize) -> Option<(usize, u8)> {
    byte_after(text, soft_break_end(text, start).unwrap_or(start), "=")
}

/// The end of the `=` and line break at `sign`. Inside JSON, the break is itself escaped.
fn soft_break_end(text: &str, sign: usize) -> Option<usize> {
    let past = |at: usize, control: u8, letter: u8| {
        let after_backslashes = text.run_end(at, MOST_BACKSLASHES, |byte| byte == b'\\');
        let expected = if after_backslashes == at { control } else { letter };
        if text.byte(after_backslashes) == expected { after_backslashes + 1 } else { at }
    };
    let end = past(past(sign + 1, b'\r', b'r'), b'\n', b'n');
    (text.byte(sign) == b'=' && end > sign + 1).then_some(end)
}

fn after_backslash(text: &str, sign: usize) -> Option<(usize, char)> {
    let digits = sign + 2;
    let code_point = |end: usize| char::from_u32(hex(text, digits..end)?);
    match text.byte(sign + 1) {
        b'/' => Some((digits, '/')),
        b'x' => {
            escaped_bytes(text, sign, |text, at| byte_after(text, last_backslash(text, at), r"\x"))
        }
        b'U' => Some((digits + 8, code_point(digits + 8)?)),
        b'u' if text.byte(digits) == b'{' => {
            let end = text.run_end(digits + 1, 6, is_hex);
            let character = char::from_u32(hex(text, digits + 1..end)?)?;
            (text.byte(end) == b'}').then_some((end + 1, character))
        }
        b'u' => match code_point(digits + 4) {
            Some(character) => Some((digits + 4, character)),
            None => surrogate_pair(text, sign),
        },
        _ => None,
    }
}

fn surrogate_pair(text: &str, first: usize) -> Option<(usize, char)> {
    const LEN: usize = r"\u0000".len();
    let unit = |at: usize| -> Option<u16> {
        if text.after(at, 2) != r"\u" {
            return None;
        }
        hex(text, at + 2..at + LEN)?.try_into().ok()
    };
    let high = unit(first)?;
    let second = last_backslash(text, first + LEN);
    let character = char::decode_utf16([high, unit(second)?]).next()?.ok()?;
    Some((second + LEN, character))
}

fn last_backslash(text: &str, start: usize) -> usize {
    text.run_end(start, MOST_BACKSLASHES, |byte| byte == b'\\').saturating_sub(1).max(start)
}

fn entity(text: &str, sign: usize) -> Option<(usize, char)> {
    let (end, character) = if text.byte(sign + 1) != b'#' {
        let end = text.run_end(sign + 1, LONGEST_ENTITY, is_alphanumeric);
        if text.byte(end) != b';' {
            return None;
        }
        let name = text.piece(sign + 1..end).as_bytes();
        let index = NAMED_ENTITIES.binary_search_by_key(&name, |(name, _)| name).ok()?;
        (end, NAMED_ENTITIES.get(index)?.1.chars().next()?)
    } else if text.byte(sign + 2) | 0x20 == b'x' {
        let end = text.run_end(sign + 3, 8, is_hex);
        (end, char::from_u32(hex(text, sign + 3..end)?)?)
    } else {
        let end = text.run_end(sign + 2, 8, is_digit);
        (end, char::from_u32(text.piece(sign + 2..end).parse().ok()?)?)
    };
    // Browsers take a number without its semicolon, and pages join words with `&nbsp;`.
    let end = end + usize::from(text.byte(end) == b';');
    Some((end, if character == '\u{a0}' { ' ' } else { character }))
}

fn hex(text: &str, digits: Range<usize>) -> Option<u32> {
    let digits = text.get(digits).filter(|digits| digits.bytes().all(is_hex))?;
    u32::from_str_radix(digits, 16).ok()
}
