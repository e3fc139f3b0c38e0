//! The main pass: it stops only at digits and a few signs, and asks the detectors that start there.

use ig_privacy_traits::Detection;

use super::{
    email, iban, ip, numbers,
    text::{Text, is_alphanumeric, is_digit, is_letter},
};

const IS_ANCHOR: [bool; 256] = {
    let mut table = [false; 256];
    let mut anchors = b"0123456789@:".as_slice();
    while let [anchor, rest @ ..] = anchors {
        if let (_, [slot, ..]) = table.split_at_mut(*anchor as usize) {
            *slot = true;
        }
        anchors = rest;
    }
    table
};

pub(super) fn scan(text: &str, found: &mut Vec<Detection>) {
    let mut at = 0;
    loop {
        at = text.run_end(at, text.len(), |byte| IS_ANCHOR.get(usize::from(byte)) != Some(&true));
        let (detection, next) = match text.byte(at) {
            b'0'..=b'9' => at_digit(text, at),
            b'@' => (email::around(text, at), at + 1),
            b':' => (ip::v6_around(text, at), at + 1),
            _ => return,
        };
        at = detection.as_ref().map_or(next, |detection| next.max(detection.range.end));
        found.extend(detection);
    }
}

/// What starts in the word whose first digit is at `digit`, and where to go on.
fn at_digit(text: &str, digit: usize) -> (Option<Detection>, usize) {
    let start = text.past_escape(text.run_start(digit, 16, is_letter));
    if start > digit {
        return (None, start);
    }
    if start < digit {
        let end = text.run_end(digit, text.len(), is_alphanumeric);
        let is_iban_like = digit - start == 2 && is_digit(text.byte(digit + 1));
        return (is_iban_like.then(|| iban::at(text, start)).flatten(), end);
    }
    if let Some(address) = ip::v4_at(text, digit) {
        return (Some(address), digit);
    }
    let (detection, end) = numbers::at(text, digit);
    (detection, text.run_end(end, text.len(), is_alphanumeric))
}
