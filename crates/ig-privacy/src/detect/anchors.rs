//! The main pass: it stops only at digits and a few signs, and asks the detectors that start there.

use ig_privacy_traits::Detection;

use super::{
    Extras, address,
    credentials::url,
    cue::Cue,
    email, iban, identifiers, ip,
    labels::{self, markup},
    numbers::{self, Reading},
    text::{ByteSet, Text, is_alphanumeric, is_digit, is_letter},
};

const FULL_WIDTH_COLON: &str = "：";
/// The last is the first byte of the full-width colon.
static ANCHORS: ByteSet = ByteSet::of(b"@:=|<\xef").and_range(b'0', b'9');

struct Pass<'a> {
    text: &'a str,
    extras: Extras,
    found: &'a mut Vec<Detection>,
}

pub(super) fn scan(text: &str, extras: Extras, found: &mut Vec<Detection>) {
    let mut pass = Pass { text, extras, found };
    let mut at = 0;
    loop {
        at = text.run_end(at, text.len(), |byte| !ANCHORS.has(byte));
        let next = match text.byte(at) {
            0 => return,
            b'0'..=b'9' => Some(pass.at_digit(at)),
            b'@' => pass.report(email::around(text, at)),
            b':' => pass.at_colon(at),
            b'<' if text.byte(at + 1) == b'/' => pass.report(markup::element_text(text, at)),
            b'=' | b'|' => pass.at_sign(at, 1),
            0xef if text.after(at, 3) == FULL_WIDTH_COLON => {
                pass.at_sign(at, FULL_WIDTH_COLON.len())
            }
            _ => None,
        };
        at = next.unwrap_or(0).max(at + 1);
    }
}

/// Each method returns where the pass should go on, if not at the next byte.
impl Pass<'_> {
    fn report(&mut self, detection: Option<Detection>) -> Option<usize> {
        let detection = detection?;
        let end = detection.range.end;
        self.found.push(detection);
        Some(end)
    }

    fn at_colon(&mut self, colon: usize) -> Option<usize> {
        if self.text.after(colon, 3) == "://" {
            let (password, host) = url::login(self.text, colon)?;
            self.report(password);
            return Some(host);
        }
        self.report(ip::v6_around(self.text, colon)).or_else(|| match self.text.byte(colon + 1) {
            b':' => Some(colon + 2),
            _ => self.at_sign(colon, 1),
        })
    }

    fn at_sign(&mut self, sign: usize, size: usize) -> Option<usize> {
        labels::at_sign(self.text, sign..sign + size, self.found);
        None
    }

    fn at_digit(&mut self, digit: usize) -> usize {
        let text = self.text;
        let word = text.past_escape(text.run_start(digit, 16, is_letter));
        if word > digit {
            return word;
        }
        let end =
            if word < digit { self.in_word(word, digit) } else { Some(self.at_number(digit)) };
        text.run_end(end.unwrap_or(digit), text.len(), is_alphanumeric)
    }

    /// Letters lead up to the digit.
    fn in_word(&mut self, word: usize, digit: usize) -> Option<usize> {
        let text = self.text;
        let is_iban_like = digit - word == 2 && is_digit(text.byte(digit + 1));
        self.report(is_iban_like.then(|| iban::at(text, word)).flatten())
            .or_else(|| self.in_identifier(digit))
    }

    fn at_number(&mut self, digit: usize) -> usize {
        let text = self.text;
        if let Some(end) = self.report(ip::v4_at(text, digit)) {
            return end;
        }
        if self.extras.addresses {
            self.report(address::around(text, digit));
        }
        match numbers::at(text, digit) {
            Reading::Personal(detection) => self.report(Some(detection)).unwrap_or(digit),
            Reading::Plain { end, cue } if self.extras.identifiers => {
                self.report(identifiers::at(text, digit, end, || cue)).unwrap_or(end)
            }
            Reading::Fragment { end } => self.in_identifier(digit).unwrap_or(end),
            Reading::Plain { end, .. } | Reading::Other { end } => end,
        }
    }

    fn in_identifier(&mut self, digit: usize) -> Option<usize> {
        let text = self.text;
        let start = self.extras.identifiers.then(|| identifiers::start_of(text, digit))??;
        self.report(identifiers::at(text, start, digit, || {
            // The letters may be a cue themselves, as in `MRN-20441`.
            match Cue::before(text, digit) {
                cue @ Cue::Introduces(_) => cue,
                _ => Cue::before(text, start),
            }
        }))
    }
}
