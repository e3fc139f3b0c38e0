//! The encoded words of a mail header: `=?UTF-8?Q?Jos=C3=A9?=` and `=?UTF-8?B?Sm9zw6k=?=`.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::escapes::{DecodedEscape, Encoding};
use crate::text::Text;

/// The longest encoded word. Mailers exceed the standard's limit of 75 bytes.
const LONGEST: usize = 1024;

pub(super) struct MimeWord {
    pub(super) range: Range<usize>,
    pub(super) is_base64: bool,
    payload: Range<usize>,
}

impl MimeWord {
    pub(super) fn at(text: &str, start: usize) -> Option<Self> {
        let is_inside = |byte: u8| byte.is_ascii_graphic() && byte != b'?';
        let [b'=', b'?', ..] = text.bytes_from(start) else { return None };
        let charset_end = text.run_end(start + 2, 40, is_inside);
        let is_base64 = match text.bytes_from(charset_end) {
            [b'?', b'B' | b'b', b'?', ..] => true,
            [b'?', b'Q' | b'q', b'?', ..] => false,
            _ => return None,
        };
        let payload = charset_end + 3..text.run_end(charset_end + 3, LONGEST, is_inside);
        let [b'?', b'=', ..] = text.bytes_from(payload.end) else { return None };
        Some(Self { range: start..payload.end + 2, is_base64, payload })
    }

    pub(super) fn all(text: &str) -> Vec<Self> {
        text.match_indices("=?").filter_map(|(start, _)| Self::at(text, start)).collect()
    }

    /// Adds what turns the word into its text.
    pub(super) fn decode(&self, text: &str, escapes: &mut Vec<DecodedEscape>) {
        escapes.push((self.range.start..self.payload.start, None));
        let mut rest = self.payload.end;
        if self.is_base64 {
            // Decoded characters have no exact source positions, so map each to one source byte.
            rest = self.payload.start;
            for character in base64_text(text.piece(self.payload.clone())).chars() {
                escapes.push((rest..rest + 1, Some(character)));
                rest += 1;
            }
        } else {
            escapes.extend(self.payload.clone().filter_map(|at| match text.byte(at) {
                b'_' => Encoding::Spaces.read(text, at),
                b'=' => Encoding::QuotedPrintable.read(text, at),
                _ => None,
            }));
        }
        // The space between two words is not part of the text.
        let next = text.run_end(self.range.end, 16, |byte| byte.is_ascii_whitespace());
        let end = if Self::at(text, next).is_some() { next } else { self.range.end };
        escapes.push((rest..end, None));
    }
}

/// Decodes the payload as UTF-8, or else as Latin-1.
fn base64_text(payload: &str) -> String {
    let Ok(bytes) = STANDARD_NO_PAD.decode(payload.trim_end_matches('=')) else {
        return payload.into();
    };
    String::from_utf8(bytes)
        .unwrap_or_else(|error| error.as_bytes().iter().copied().map(char::from).collect())
}
