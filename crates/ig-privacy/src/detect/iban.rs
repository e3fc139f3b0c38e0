//! International bank account numbers.

use ig_privacy_traits::{Detection, EntityType};

use super::{
    checksum, confidence,
    cue::Cue,
    text::{
        Text, count_digits, is_alphanumeric, is_digit, is_hex, is_letter, typographic_separator,
    },
};

const SHORTEST: usize = 15;
const LONGEST: usize = 34;

/// The IBAN whose two-letter country code is at `start`.
pub(super) fn at(text: &str, start: usize) -> Option<Detection> {
    let country = [text.byte(start), text.byte(start + 1)];
    let expected = length_in(country.map(|letter| letter.to_ascii_uppercase()));
    let is_upper_case = country.iter().all(u8::is_ascii_uppercase);
    let found = |end, confidence| Some(Detection::new(EntityType::IBAN, start..end, confidence));

    // The longest reading that looks like an account number, in case the checksum fails.
    let (mut best, mut length, mut is_over) = (None, 0, false);
    for (index, (group, end)) in groups(text, start).enumerate() {
        length += group.len();
        if length > LONGEST {
            break;
        }
        if Some(length) == expected && checksum::is_iban(text.piece(start..end)) {
            return found(end, confidence::CERTAIN);
        }
        let has_digit = group.bytes().any(is_digit);
        let is_bank_code = index <= 2 && group.len() <= 4;
        is_over |= !has_digit && !is_bank_code
            || is_upper_case && group.bytes().any(|byte| byte.is_ascii_lowercase());
        if !is_over && has_digit && length >= SHORTEST - 1 {
            best = Some((end, length));
            // Only full groups of four leave room for more.
            is_over = group.len() != 4 && expected.is_none_or(|expected| length + 2 >= expected);
        }
    }
    let (end, length) = best.filter(|(end, _)| count_digits(text.piece(start..*end)) >= 8)?;
    let written = text.piece(start..end);
    let is_hexadecimal = written.bytes().all(|byte| is_hex(byte) || !is_letter(byte))
        && written.bytes().skip(2).any(is_letter);
    let cue = Cue::before(text, start);
    let is_about_right = expected.is_some_and(|expected| expected.abs_diff(length) <= 4);
    if cue.suggests(EntityType::IBAN) || is_about_right && cue.suggests(EntityType::BANK_ACCOUNT) {
        return found(end, confidence::CUED);
    }
    let is_likely = is_upper_case
        && is_about_right
        && length >= SHORTEST
        && !is_hexadecimal
        && cue != Cue::Impersonal;
    found(end, confidence::LIKELY).filter(|_| is_likely)
}

/// The runs of letters and digits that single spaces or hyphens join, each with its end.
fn groups(text: &str, start: usize) -> impl Iterator<Item = (&str, usize)> {
    let mut next = Some(start);
    std::iter::from_fn(move || {
        let start = next?;
        let end = text.run_end(start, LONGEST + 1, is_alphanumeric);
        next = match text.byte(end) {
            b' ' | b'-' => Some(end + 1),
            _ => typographic_separator(text.after(end, 4)).map(|(_, size)| end + size),
        };
        (start < end).then(|| (text.piece(start..end), end))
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
        b"AD" | b"CZ" | b"ES" | b"MD" | b"PK" | b"RO" | b"SA" | b"SE" | b"SK" | b"TN" | b"VG" => 24,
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
