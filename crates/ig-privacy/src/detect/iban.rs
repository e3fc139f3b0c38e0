//! International bank account numbers.

use ig_privacy_traits::{Detection, EntityType};

use super::cue::Cue;
use super::{checksum, confidence};
use crate::text::{
    Text, count_digits, is_alphanumeric, is_digit, is_hex, is_letter, typographic_separator,
};

const SHORTEST: usize = 15;
const LONGEST: usize = 34;
const FEWEST_DIGITS: usize = 8;

/// The IBAN whose two-letter country code is at `start`.
pub(super) fn at(text: &str, start: usize) -> Option<Detection> {
    let expected = length_in([start, start + 1].map(|at| text.byte(at).to_ascii_uppercase()));
    let (end, confidence) = match expected.and_then(|length| checked_end(text, start, length)) {
        Some(end) => (end, confidence::CERTAIN),
        None => mistyped(text, start, expected)?,
    };
    Some(Detection::new(EntityType::IBAN, start..end, confidence))
}

/// Returns the end of a valid IBAN. The country's length fixes the end, so the next word is never
/// included in the checksum.
fn checked_end(text: &str, start: usize, expected: usize) -> Option<usize> {
    let last = groups(text, start).find(|group| group.length_so_far >= expected)?;
    let written = text.piece(start..last.end);
    (last.length_so_far == expected && checksum::is_iban(written) && !is_hex_id(written))
        .then_some(last.end)
}

/// Whether it is a hex id rather than an IBAN. Of the countries with a hexadecimal code, only
/// Andorra has letters in its account numbers.
fn is_hex_id(written: &str) -> bool {
    let is_andorran = written.after(0, 2).eq_ignore_ascii_case("AD");
    is_hexadecimal(written) && !is_andorran
}

fn is_hexadecimal(written: &str) -> bool {
    written.bytes().all(|byte| is_hex(byte) || !is_letter(byte))
        && written.bytes().skip(2).any(is_letter)
}

/// Accepts an IBAN that fails its checksum, if a cue or its form shows that one was intended.
fn mistyped(text: &str, start: usize, expected: Option<usize>) -> Option<(usize, f32)> {
    let Group { end, length_so_far: length, .. } = last_plausible_group(text, start, expected)?;
    let written = text.piece(start..end);
    if count_digits(written) < FEWEST_DIGITS {
        return None;
    }
    let cue = Cue::before(text, start);
    let is_about_right = expected.is_some_and(|expected| expected.abs_diff(length) <= 4);
    if cue.suggests(EntityType::IBAN) || is_about_right && cue.suggests(EntityType::BANK_ACCOUNT) {
        return Some((end, confidence::CUED));
    }
    let has_form =
        is_about_right && !is_hexadecimal(written) && !written.contains(char::is_lowercase);
    (has_form && cue != Cue::Impersonal).then_some((end, confidence::SHAPED))
}

fn last_plausible_group(text: &str, start: usize, expected: Option<usize>) -> Option<Group<'_>> {
    let is_upper_case = text.byte(start).is_ascii_uppercase();
    let mut last = None;
    for (index, group) in groups(text, start).enumerate() {
        let has_digit = group.written.bytes().any(is_digit);
        let is_bank_code = index <= 2 && group.written.len() <= 4;
        if !has_digit && !is_bank_code
            || is_upper_case && group.written.contains(char::is_lowercase)
        {
            break;
        }
        if has_digit && group.length_so_far >= SHORTEST {
            // Near the expected end, only a full group of four leaves room for more.
            if group.written.len() != 4
                && expected.is_none_or(|expected| group.length_so_far + 2 >= expected)
            {
                return Some(group);
            }
            last = Some(group);
        }
    }
    last
}

struct Group<'a> {
    written: &'a str,
    end: usize,
    length_so_far: usize,
}

/// The runs of letters and digits that single spaces or hyphens join, while an IBAN has room.
fn groups(text: &str, start: usize) -> impl Iterator<Item = Group<'_>> {
    let mut next = Some(start);
    let mut length_so_far = 0;
    std::iter::from_fn(move || {
        let start = next?;
        let end = text.run_end(start, LONGEST + 1, is_alphanumeric);
        next = match text.byte(end) {
            b' ' | b'-' => Some(end + 1),
            _ => typographic_separator(text.after(end, 4)).map(|(_, size)| end + size),
        };
        length_so_far += end - start;
        (start < end && length_so_far <= LONGEST).then(|| Group {
            written: text.piece(start..end),
            end,
            length_so_far,
        })
    })
}

/// The length of a country's IBANs, by the ISO 13616 registry.
fn length_in(country: [u8; 2]) -> Option<usize> {
    Some(match &country {
        b"NO" => 15,
        b"BE" => 16,
        b"DK" | b"FI" | b"FK" | b"FO" | b"GL" | b"NL" | b"SD" => 18,
        b"MK" | b"SI" => 19,
        b"AT" | b"BA" | b"EE" | b"KZ" | b"LT" | b"LU" | b"MN" | b"XK" => 20,
        b"CH" | b"HR" | b"LI" | b"LV" => 21,
        b"BG" | b"BH" | b"CR" | b"DE" | b"GB" | b"GE" | b"IE" | b"ME" | b"RS" | b"VA" => 22,
        b"AE" | b"GI" | b"IL" | b"IQ" | b"OM" | b"SO" | b"TL" => 23,
        b"AD" | b"CZ" | b"ES" | b"MD" | b"PK" | b"RO" | b"SA" | b"SE" | b"SK" => 24,
        b"TN" | b"VG" => 24,
        b"LY" | b"PT" | b"ST" => 25,
        b"IS" | b"TR" => 26,
        b"BI" | b"DJ" | b"FR" | b"GR" | b"IT" | b"MC" | b"MR" | b"SM" => 27,
        b"AL" | b"AZ" | b"BY" | b"CY" | b"DO" | b"GT" | b"HN" | b"HU" | b"LB" | b"NI" => 28,
        b"PL" | b"SV" => 28,
        b"BR" | b"EG" | b"PS" | b"QA" | b"UA" => 29,
        b"JO" | b"KW" | b"MU" | b"YE" => 30,
        b"MT" | b"SC" => 31,
        b"LC" => 32,
        b"RU" => 33,
        _ => return None,
    })
}
