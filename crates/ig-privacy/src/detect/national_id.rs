//! National ids whose form and check are distinctive enough to need no cue.

use std::ops::RangeInclusive;

use super::checksum::{digits, is_luhn};
use super::lazy_regex::LazyRegex;
use crate::text::Text;

struct Scheme {
    /// The possible lengths, which let most numbers skip the regex.
    lengths: RangeInclusive<usize>,
    form: LazyRegex,
    check: fn(&str) -> bool,
}

const fn scheme(
    lengths: RangeInclusive<usize>,
    form: &'static str,
    check: fn(&str) -> bool,
) -> Scheme {
    Scheme { lengths, form: LazyRegex::new(form), check }
}

static SCHEMES: [Scheme; 9] = [
    scheme(14..=14, r"\d{3} \. \d{3} \. \d{3} - \d\d", is_brazilian),
    scheme(18..=18, r"[1-8] \d{5} (19|20)\d\d [01]\d [0-3]\d \d{3} [\dX]", is_chinese),
    scheme(11..=11, r"[0-3]\d [01]\d \d\d [-A] \d{3} [\dA-Y]", is_finnish),
    scheme(21..=21, r"[12] \ \d\d \ [01]\d \ \d\d \ \d{3} \ \d{3} \ \d\d", is_french),
    scheme(9..=10, r"[XYZ\d] \d{7} -? [A-Z]", is_spanish),
    scheme(11..=13, r"(19|20)? \d\d (0[1-9]|1[0-2]) [0-3]\d - \d{4}", is_swedish),
    scheme(16..=16, r"756 \. \d{4} \. \d{4} \. \d\d", is_swiss),
    // The letter patterns of Italy's tax code and the UK's insurance number are distinctive enough
    // without a check.
    scheme(16..=16, r"[A-Z]{6} \d\d [A-EHLMPRST] [0-7]\d [A-Z] \d{3} [A-Z]", |_| true),
    scheme(9..=9, r"[A-CEGHJ-PR-TW-Z] [A-CEGHJ-NPR-TW-Z] \d{6} [A-D]", |_| true),
];

pub(super) fn is_valid(id: &str) -> bool {
    SCHEMES.iter().any(|scheme| {
        scheme.lengths.contains(&id.len()) && scheme.form.is_all_of(id) && (scheme.check)(id)
    })
}

fn is_brazilian(id: &str) -> bool {
    [9, 10].into_iter().all(|place| {
        let check = weighted_sum(id, (2..=place + 1).rev()) * 10 % 11 % 10;
        digits(id).nth(place as usize) == Some(check)
    })
}

fn is_chinese(id: &str) -> bool {
    let weights = (1..=17).rev().map(|place| (1 << place) % 11);
    ends_in_check(id, weighted_sum(id, weights).into(), "10X98765432")
}

fn is_finnish(id: &str) -> bool {
    ends_in_check(id, value(id.after(0, 10)), "0123456789ABCDEFHJKLMNPRSTUVWXY")
}

fn is_french(id: &str) -> bool {
    97 - value(id) / 100 % 97 == value(id) % 100
}

/// A foreigner's number starts with X, Y or Z, for 0, 1 or 2.
fn is_spanish(id: &str) -> bool {
    let lead = u64::from(id.byte(0).saturating_sub(b'X')) * 10_000_000;
    ends_in_check(id, lead + value(id), "TRWAGMYFPDXBNJZSQVHLCKE")
}

/// The century, where written, is not checked.
fn is_swedish(id: &str) -> bool {
    is_luhn(id.before(id.len(), 11))
}

fn is_swiss(id: &str) -> bool {
    weighted_sum(id, [1, 3].into_iter().cycle()).is_multiple_of(10)
}

fn value(id: &str) -> u64 {
    digits(id).fold(0, |value, digit| value * 10 + u64::from(digit))
}

fn weighted_sum(id: &str, weights: impl Iterator<Item = u32>) -> u32 {
    digits(id).zip(weights).map(|(digit, weight)| digit * weight).sum()
}

/// Whether the last character is the one that the remainder of `value` picks from `checks`.
fn ends_in_check(id: &str, value: u64, checks: &str) -> bool {
    checks.byte((value % checks.len() as u64) as usize) == id.behind(id.len(), 1)
}
