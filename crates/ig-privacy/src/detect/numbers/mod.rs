//! Detects the types that are written in digits. Each number is parsed once, then tested for each
//! type.

mod card;
mod phone;
mod reader;
mod row;
mod ssn;

use ig_privacy_traits::Detection;

use self::reader::Number;
use super::cue::Cue;
use crate::text::{Text, is_digit, is_identifier, is_letter};

const FEWEST_DIGITS: usize = 6;
const MOST_DIGITS: usize = 24;

/// What a number turned out to be.
pub(super) enum NumberKind {
    /// A card, an SSN or a phone.
    Personal(Detection),
    /// A long number that stands alone, but is none of the types here.
    Plain { end: usize, cue: Cue },
    /// A piece of something longer.
    Fragment { end: usize },
    /// A date, or too short or too long to be of interest.
    Other { end: usize },
}

/// Whether the digits at `start..end` are a number on their own, and too few for any type here.
#[inline]
pub(super) fn is_lone_and_short(text: &str, start: usize, end: usize) -> bool {
    let goes_on = match [text.byte(end), text.byte(end + 1)] {
        [b' ' | b'-' | b'.' | b'/' | b')', next] => {
            is_digit(next) || b" (-/.".contains(&next) || !next.is_ascii()
        }
        [next, _] => next == b'(' || !next.is_ascii(),
    };
    end - start < FEWEST_DIGITS && !goes_on
}

/// Reads and judges the number that starts at `first_digit`.
pub(super) fn at(text: &str, first_digit: usize) -> NumberKind {
    let number = Number::read(text, first_digit);
    let end = number.end;
    if !(FEWEST_DIGITS..=MOST_DIGITS).contains(&number.digits) || is_date(&number) {
        return NumberKind::Other { end };
    }
    if is_continued(&number) || is_continuation(&number) {
        return NumberKind::Fragment { end };
    }
    if is_fraction(&number) {
        return phone::like_fraction(&number)
            .map_or(NumberKind::Other { end }, NumberKind::Personal);
    }
    if number.has_plus {
        return phone::international(&number)
            .map_or(NumberKind::Other { end }, NumberKind::Personal);
    }
    // The cue search is the most expensive step, and a distant cue cannot affect these numbers.
    let cue = match number.sizes() {
        [0..=8 | 20..=255] => Cue::just_before(text, number.start),
        _ if number.is_unix_time() => Cue::just_before(text, number.start),
        _ => Cue::before(text, number.start),
    };
    card::check(&number, cue)
        .or_else(|| ssn::check(&number, cue))
        .or_else(|| phone::national(&number, cue))
        .map_or(NumberKind::Plain { end, cue }, NumberKind::Personal)
}

fn is_date(number: &Number<'_>) -> bool {
    let is_year = |year: &str| year.starts_with("19") || year.starts_with("20");
    let written = number.written();
    match (number.sizes(), number.joints()) {
        _ if number.has_plus || number.has_brackets => false,
        (_, [b' ', ..]) => false,
        ([4, 1 | 2, 1 | 2, ..] | [4, 4], _) if is_year(written) => {
            number.sizes().len() > 2 || is_year(written.after(5, 4))
        }
        ([day @ (1 | 2), month @ (1 | 2), 4, ..], _) => {
            is_year(written.after(usize::from(day + month) + 2, 4))
        }
        // With hyphens it may be a British sort code rather than a date.
        ([1 | 2, 1 | 2, 2], joints) => joints != b"--",
        _ => false,
    }
}

/// Whether an identifier, such as a UUID, or an amount goes on after it.
fn is_continued(number: &Number<'_>) -> bool {
    let text = number.text;
    let end = number.end;
    match [text.byte(end), text.byte(end + 1)] {
        [b'x' | b'X' | b'e', _] => phone::extension_end(text, end) == end,
        [b'-', b'a'..=b'f' | b'0'..=b'9'] => true,
        // The cents of `1 234 567,89 €`.
        [b',', b'0'..=b'9'] => {
            number.sizes().ends_with(&[3])
                && is_digit(text.byte(end + 2))
                && text.byte(end + 3) == b' '
        }
        [b'_', _] => !is_joined_to_label(number),
        [next, _] => is_identifier(next),
    }
}

/// Whether it is the rest of an identifier, a time or an amount.
fn is_continuation(number: &Number<'_>) -> bool {
    let text = number.text;
    let start = number.start;
    match [text.behind(start, 2), text.behind(start, 1)] {
        [before, b'.' | b':'] => is_digit(before),
        [b'0'..=b'9', b','] => {
            number.sizes().starts_with(&[3, 2]) && number.joints().starts_with(b".")
        }
        [_, b'-'] if number.has_plus || !text.follows_identifier(start - 1) => false,
        [_, b'-' | b'_'] => !is_joined_to_label(number),
        [_, sign] => sign == b'$',
    }
}

/// As in `SSN-078-05-1120`. A label before a timestamp is the name of a file.
fn is_joined_to_label(number: &Number<'_>) -> bool {
    let text = number.text;
    let start = number.start;
    matches!(text.behind(start, 1), b'-' | b'_')
        && is_letter(text.behind(start, 2))
        && !number.is_unix_time()
        && !number.is_compact_date()
        && Cue::is_joined_before(text, start)
}

/// Whether it is a decimal fraction, or a row of them.
fn is_fraction(number: &Number<'_>) -> bool {
    match number.joints() {
        _ if number.written().starts_with("0.") => true,
        _ if number.has_prefix() => false,
        b"." => true,
        joints => joints.contains(&b'.') && joints.contains(&b' '),
    }
}
