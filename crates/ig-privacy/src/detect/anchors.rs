//! The main detection pass. It stops only at digits and a few symbols, and runs the detectors for
//! values that can occur there.

use std::cmp::Ordering;
use std::ops::Range;

use ig_privacy_traits::Detection;

use super::credentials::{pgpass, url};
use super::cue::Cue;
use super::labels::tables::Statements;
use super::labels::{self, markup};
use super::numbers::{self, NumberKind};
use super::searches::Searches;
use super::{address, email, iban, identifiers, ip, skip, vcard};
use crate::encoded::new_values::is_mail_escape;
use crate::text::marks::Marks;
use crate::text::{Text, is_alphanumeric, is_digit, is_hex, is_letter};

const FULL_WIDTH_COLON: &str = "：";

/// What the pass saw of encoded text, which must be decoded and scanned again.
#[derive(Default)]
pub(super) struct Signs {
    /// Where each `=` of quoted-printable or of a MIME word stands.
    pub(super) of_mail: Vec<usize>,
    pub(super) has_vcard: bool,
    /// Whether the text has a replacement character, which may stand for a letter.
    pub(super) has_lost_letter: bool,
}

struct Pass<'a> {
    text: &'a str,
    searches: Searches,
    found: &'a mut Vec<Detection>,
    signs: Signs,
    /// How far labelled values have been read. Reading them once keeps the pass linear.
    values_end: usize,
    /// Where the last address ends, so that its flat number and postcode do not start another.
    address_end: usize,
    tables: Statements<'a>,
}

pub(super) fn scan(
    text: &str,
    stretches: &[Range<usize>],
    searches: Searches,
    found: &mut Vec<Detection>,
) -> Signs {
    let mut pass = Pass {
        text,
        searches,
        found,
        signs: Signs::default(),
        values_end: 0,
        address_end: 0,
        tables: Statements::new(text),
    };
    let mut read = 0;
    for stretch in stretches {
        pass.skim(read..stretch.start);
        read = pass.read(read.max(stretch.start)..stretch.end);
    }
    pass.skim(read..text.len());
    pass.signs
}

impl Pass<'_> {
    /// Returns how far it has read, which is past the end of `stretch` if a value reaches out of it.
    fn read(&mut self, stretch: Range<usize>) -> usize {
        let text = self.text;
        let mut anchors = Marks::new(text.piece(0..stretch.end), is_anchor);
        let mut next = stretch.start;
        while let Some(at) = anchors.first_from(next) {
            let read_up_to = match text.byte(at) {
                b'0'..=b'9' => Some(self.at_digit(at)),
                b'@' => self.report(email::around(text, at)),
                b':' => {
                    self.signs.has_vcard |= vcard::is_delimiter(text, at);
                    self.at_colon(at)
                }
                b'/' => self.at_closing_tag(at - 1),
                b'|' => self.at_bar(at),
                b'=' => {
                    if is_mail_escape(text, at) {
                        self.signs.of_mail.push(at);
                    }
                    self.at_sign(at, 1)
                }
                b'u' | b'U' => self.at_sql_values(at),
                0xbf => {
                    self.signs.has_lost_letter |= text.byte(at + 1) == 0xbd;
                    None
                }
                _ if text.after(at - 1, 3) == FULL_WIDTH_COLON => self.at_sign(at - 1, 3),
                _ if matches!(text.byte(at + 1), 0x90..=0x99) => self.at_wide_digit(at - 1),
                _ => None,
            };
            next = read_up_to.unwrap_or(0).max(at + 1);
        }
        next.max(stretch.end)
    }

    /// Scans `gap`, which lies between stretches, only for the start of a table or vCard. The rest
    /// of one may lie inside a stretch.
    #[inline]
    fn skim(&mut self, gap: Range<usize>) {
        let mut anchors = Marks::new(self.text.piece(0..gap.end), |previous, byte| {
            is_table_anchor(previous, byte) | (previous == b':') & (byte | 0x20 == b'v')
        });
        let mut next = gap.start;
        while let Some(at) = anchors.first_from(next) {
            match self.text.byte(at) {
                b'/' => self.tables.at_closing_tag(at - 1, self.found),
                b'v' | b'V' => self.signs.has_vcard |= vcard::is_delimiter(self.text, at - 1),
                _ => _ = self.at_sql_values(at),
            }
            next = at + 1;
        }
    }
}

fn is_anchor(previous: u8, byte: u8) -> bool {
    let is_sign = (byte == b'@') | (byte == b':') | (byte == b'=') | (byte == b'|');
    let starts_number = is_digit(byte) & !is_digit(previous);
    // These start the full-width signs and the replacement character.
    let is_wide = (previous == 0xef) & ((byte == 0xbc) | (byte == 0xbf));
    is_sign & (byte != previous) | starts_number | is_wide | is_table_anchor(previous, byte)
}

fn is_table_anchor(previous: u8, byte: u8) -> bool {
    let closes_tag = (previous == b'<') & (byte == b'/');
    // `lu` is the rarest pair of letters in SQL's `VALUES`.
    let is_in_values = (previous | 0x20 == b'l') & (byte | 0x20 == b'u');
    closes_tag | is_in_values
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
        match [self.text.byte(colon + 1), self.text.byte(colon + 2)] {
            [b'/', b'/'] => {
                let (secret, next) = url::secret(self.text, colon)?;
                self.report(secret);
                Some(next)
            }
            [b'5' | b'6', b'4'] | [b'*', b':']
                if let Some(it) = pgpass::password(self.text, colon) =>
            {
                self.report(Some(it))
            }
            [b':', _] => self.report(ip::v6_around(self.text, colon)),
            [next, _] if is_hex(next) => {
                self.report(ip::v6_around(self.text, colon)).or_else(|| self.at_sign(colon, 1))
            }
            _ => self.at_sign(colon, 1),
        }
    }

    fn at_sign(&mut self, sign: usize, size: usize) -> Option<usize> {
        if sign >= self.values_end {
            self.values_end =
                labels::at_sign(self.text, sign..sign + size, self.found).unwrap_or(0);
        }
        None
    }

    fn at_bar(&mut self, bar: usize) -> Option<usize> {
        self.report(labels::cell_after_label(self.text, bar));
        None
    }

    fn at_sql_values(&mut self, letter_u: usize) -> Option<usize> {
        self.tables.at_values(letter_u.saturating_sub("VAL".len()), self.found);
        None
    }

    fn at_closing_tag(&mut self, tag: usize) -> Option<usize> {
        self.tables.at_closing_tag(tag, self.found);
        self.report(markup::element_text(self.text, tag))
    }

    fn at_digit(&mut self, digit: usize) -> usize {
        let text = self.text;
        let word = text.past_escape(text.run_start(digit, 16, is_letter));
        let end = match word.cmp(&digit) {
            Ordering::Less => self.in_word(word, digit).unwrap_or(digit),
            Ordering::Equal => self.at_number(digit),
            // The digit was in an escape, which a number may follow.
            Ordering::Greater if is_digit(text.byte(word)) => self.at_number(word),
            Ordering::Greater => return word,
        };
        let end = text.run_end(end, text.len(), is_alphanumeric);
        skip::uuid(text, end).unwrap_or(end)
    }

    /// Letters lead up to the digit.
    fn in_word(&mut self, word: usize, digit: usize) -> Option<usize> {
        let text = self.text;
        let is_iban_like = digit - word == 2 && is_digit(text.byte(digit + 1));
        if is_iban_like && let Some(end) = self.report(iban::at(text, word)) {
            return Some(end);
        }
        if let Some(end) = self.report(ip::v4_in_host_name(text, digit)) {
            return Some(end);
        }
        if let Some(end) = self.in_identifier(digit) {
            return Some(end);
        }
        // As in `card4111…`.
        let is_long = text.run_end(digit, 9, is_digit) == digit + 9;
        (is_long && Cue::is_joined_before(text, digit)).then(|| self.at_number(digit))
    }

    fn at_number(&mut self, digit: usize) -> usize {
        let text = self.text;
        let first_group_end = text.run_end(digit, 6, is_digit);
        match text.byte(first_group_end) {
            b'-' | b':' if let Some(end) = skip::timestamp(text, digit) => return end,
            b'.' if let Some(end) = self.report(ip::v4_at(text, digit)) => return end,
            b'-' if let Some(end) = self.report(ip::v4_in_host_name(text, digit)) => return end,
            _ => {}
        }
        if self.searches.addresses {
            self.in_address(digit..first_group_end);
        }
        if numbers::is_lone_and_short(text, digit, first_group_end) {
            return first_group_end;
        }
        match numbers::at(text, digit) {
            NumberKind::Personal(detection) => self.report(Some(detection)).unwrap_or(digit),
            NumberKind::Plain { end, cue } if self.searches.identifiers => {
                self.report(identifiers::number(text, digit..end, cue)).unwrap_or(end)
            }
            NumberKind::Fragment { end } => self.in_identifier(digit).unwrap_or(end),
            NumberKind::Plain { end, .. } | NumberKind::Other { end } => end,
        }
    }

    fn in_address(&mut self, digits: Range<usize>) {
        // This may reach further back than the address that was read from the house number.
        if let Some(end) = self.report(address::before_postcode(self.text, &digits)) {
            self.address_end = self.address_end.max(end);
        }
        if digits.start >= self.address_end {
            self.address_end = self.report(address::around(self.text, digits)).unwrap_or(0);
        }
    }

    fn at_wide_digit(&mut self, digit: usize) -> Option<usize> {
        if self.searches.addresses && digit >= self.address_end {
            self.address_end =
                self.report(address::around_wide_digit(self.text, digit)).unwrap_or(0);
        }
        None
    }

    fn in_identifier(&mut self, digit: usize) -> Option<usize> {
        if !self.searches.identifiers {
            return None;
        }
        self.report(identifiers::around(self.text, digit))
    }
}
