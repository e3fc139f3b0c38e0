//! The types that are written in digits: one reading of the number, then a test for each.

mod card;
mod phone;
mod reader;
mod ssn;

use ig_privacy_traits::Detection;
use reader::Number;

use super::{
    cue::Cue,
    text::{Text, is_digit, is_identifier, is_letter},
};

const FEWEST_DIGITS: usize = 6;
const MOST_DIGITS: usize = 24;

/// What a number turned out to be.
pub(super) enum Reading {
    Personal(Detection),
    /// A long number that stands alone, but is none of the types here.
    Plain {
        end: usize,
        cue: Cue,
    },
    /// A piece of something longer.
    Fragment {
        end: usize,
    },
    /// A date, or too short or too long to be of interest.
    Other {
        end: usize,
    },
}

pub(super) fn at(text: &str, first_digit: usize) -> Reading {
    let number = Number::read(text, first_digit);
    let end = number.end;
    if !(FEWEST_DIGITS..=MOST_DIGITS).contains(&number.digits) || is_date(&number) {
        return Reading::Other { end };
    }
    if is_part_of_something(&number) {
        return Reading::Fragment { end };
    }
    if number.has_plus {
        return phone::international(&number).map_or(Reading::Other { end }, Reading::Personal);
    }
    let cue = Cue::before(text, number.start);
    card::check(&number, cue)
        .or_else(|| ssn::check(&number, cue))
        .or_else(|| phone::national(&number, cue))
        .map_or(Reading::Plain { end, cue }, Reading::Personal)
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
        ([1 | 2, 1 | 2, 2], _) => true,
        _ => false,
    }
}

/// Whether it is a fraction, or a piece of an identifier such as a UUID.
fn is_part_of_something(number: &Number<'_>) -> bool {
    let (text, start, end) = (number.text, number.start, number.end);
    let is_continued = match [text.byte(end), text.byte(end + 1)] {
        [b'x' | b'X' | b'e', _] => phone::extension_end(text, end) == end,
        [b'-', next] => is_digit(next) || is_letter(next) && number.sizes().len() == 1,
        [next, _] => is_identifier(next),
    };
    let is_continuation = match [text.behind(start, 2), text.behind(start, 1)] {
        [before, b'.' | b':'] => is_digit(before),
        [_, b'-'] => text.follows_identifier(start - 1) && !number.has_plus,
        [_, sign] => matches!(sign, b'$' | b'_'),
    };
    let is_fraction = number.joints() == b"." && !number.has_plus && number.leading(1) != 0
        || number.written().starts_with("0.");
    is_continued || is_continuation || is_fraction
}
