//! Check digits. Each function skips whatever separates the groups.

/// The values of the digits in `text`.
pub(super) fn digits(text: &str) -> impl DoubleEndedIterator<Item = u32> + Clone {
    text.bytes().filter(u8::is_ascii_digit).map(|digit| u32::from(digit - b'0'))
}

pub(super) fn is_luhn(text: &str) -> bool {
    let weighted = digits(text).rev().zip([1, 2].into_iter().cycle()).map(|(digit, by)| digit * by);
    weighted.map(|product| product / 10 + product % 10).sum::<u32>().is_multiple_of(10)
}

/// ISO 7064 mod 97-10, with the first four characters moved to the end.
pub(super) fn is_iban(text: &str) -> bool {
    let values = text.chars().filter_map(|character| character.to_digit(36));
    let rotated = values.clone().skip(4).chain(values.take(4));
    rotated.fold(0, |rest, value| (rest * if value < 10 { 10 } else { 100 } + value) % 97) == 1
}
