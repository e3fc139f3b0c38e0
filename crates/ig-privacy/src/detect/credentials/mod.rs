//! Secrets. They are blocked for good, so a false alarm costs as much as a miss.

pub(super) mod pem;
pub(super) mod phrases;
mod stand_ins;
pub(super) mod tokens;
pub(super) mod url;

pub(super) use stand_ins::{
    is_about_password, is_code, is_field_name, is_specimen, is_stand_in, is_type_name, is_version,
};

use super::text::{count_digits, is_alphanumeric};

/// Whether a word without quotes is a secret rather than a word of a sentence or of a program.
pub(super) fn looks_chosen(word: &str) -> bool {
    let has_digit = word.bytes().any(|byte| byte.is_ascii_digit());
    // An exclamation and the end of bold type are a sentence's.
    let unadorned = word.trim_end_matches("**").trim_end_matches('!');
    let has_symbol = unadorned.bytes().any(|byte| b"!@#$%^&*+".contains(&byte));
    // A date, or a range such as `8-64`.
    let is_measure = word.len() <= 10
        && word.contains('-')
        && word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    word.len() >= 4
        && (has_digit || has_symbol)
        && !is_measure
        && !is_code(word)
        && !is_stand_in(word)
}

/// Whether a value looks generated: long, and often changing between letters and digits or cases.
pub(super) fn looks_random(value: &str) -> bool {
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let changes = value.bytes().zip(value.bytes().skip(1)).filter(|&(left, right)| {
        // A capital followed by small letters is just a word.
        is_alphanumeric(left)
            && is_alphanumeric(right)
            && class(left) != class(right)
            && !(left.is_ascii_uppercase() && right.is_ascii_lowercase())
    });
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    // Names in camel case change as often, but have far fewer capitals.
    let is_unlike_name = count_digits(value) > 0 || capitals * 4 > value.len();
    let needed = value.len() / if is_unlike_name { 6 } else { 4 };
    value.len() >= 12 && changes.count() >= needed.clamp(3, 12)
}
