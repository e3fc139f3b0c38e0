//! Runs the detectors on the decoded text around escapes.
//!
//! They also scan the source, so nothing is missed when an apparent escape is really part of a
//! password.

use std::ops::Range;

use ig_privacy_traits::Detection;

use super::escapes::{self, Encoding};
use super::mime_words::MimeWord;
use crate::text::rendering::Rendering;
use crate::text::{Text, is_alphanumeric, is_letter};

/// How far from an escape a value and its label may reach.
const REACH: usize = 96;
/// A value further than this from every escape reads the same in the source.
const NEAR: usize = 4;

/// A detector's pass over a text.
type Scan<'a> = &'a dyn Fn(&str, &mut Vec<Detection>);

/// Whether the `=` at `sign` is a mail's, and not that of `id=41`.
#[inline]
pub(crate) fn is_mail_escape(text: &str, sign: usize) -> bool {
    match text.bytes_from(sign + 1) {
        [b'?', ..] => MimeWord::at(text, sign).is_some(),
        // A soft line break ends a full line.
        [b'\r' | b'\n', ..] => {
            text.behind(sign, 1) != b' '
                || sign - text.run_start(sign, 72, |byte| byte != b'\n') == 72
        }
        [b'C'..=b'F', b'0'..=b'9' | b'A'..=b'F', next, ..] => {
            let is_in_word = is_letter(text.behind(sign, 1))
                && !next.is_ascii_uppercase()
                && !next.is_ascii_digit();
            *next == b'=' || next.is_ascii_lowercase() || is_in_word
        }
        [b'4', b'0', next, ..] => next.is_ascii_lowercase(),
        _ => false,
    }
}

/// Adds what `scan` finds once the escapes in `stretches` are decoded. `mail_signs` passed
/// [`is_mail_escape`].
pub(crate) fn find(
    text: &str,
    stretches: &[Range<usize>],
    mail_signs: &[usize],
    scan: Scan<'_>,
    found: &mut Vec<Detection>,
) {
    let mail_escapes = mail_signs.iter().filter_map(|&sign| {
        MimeWord::at(text, sign).map(|word| word.range).or_else(|| escapes::at(text, sign))
    });
    let signs_in = |stretch: &Range<usize>| {
        let start = stretch.start;
        let bytes = text.piece(stretch.clone()).as_bytes();
        memchr::memchr3_iter(b'%', b'&', b'+', bytes).map(move |offset| start + offset)
    };
    let mut web_signs = stretches.iter().flat_map(signs_in).peekable();
    if web_signs.peek().is_none() && mail_signs.is_empty() {
        return;
    }
    let mut escapes: Vec<_> =
        web_signs.filter_map(|sign| web_escape(text, sign)).chain(mail_escapes).collect();
    escapes.sort_unstable_by_key(|escape| escape.start);

    for group in escapes.chunk_by(|left, right| right.start <= left.end + 2 * REACH) {
        let (Some(first), Some(last)) = (group.first(), group.last()) else { continue };
        let start = text.floor_char_boundary(first.start.saturating_sub(REACH));
        let end = text.floor_char_boundary(last.end + REACH);
        let has = |sign: u8| group.iter().any(|escape| text.byte(escape.start) == sign);
        let mut layers = Vec::new();
        if has(b'=') {
            layers.push(Encoding::QuotedPrintable);
        }
        layers.push(Encoding::Html);
        if has(b'+') {
            layers.push(Encoding::Spaces);
        }
        layers.extend([Encoding::Percent, Encoding::Html, Encoding::Percent]);

        let mut inside = Vec::new();
        scan_mail_words(text.piece(start..end), &layers, scan, &mut inside);
        for mut detection in inside {
            let range = start + detection.range.start..start + detection.range.end;
            let is_at_cut =
                range.start == start && start > 0 || range.end == end && end < text.len();
            let next = group.partition_point(|escape| escape.end + NEAR < range.start);
            let is_near = group.get(next).is_some_and(|escape| escape.start <= range.end + NEAR);
            if is_near && !is_at_cut {
                detection.range = range;
                found.push(detection);
            }
        }
    }
}

/// The escape at `sign`, unless it hides nothing from the detectors.
fn web_escape(text: &str, sign: usize) -> Option<Range<usize>> {
    let is_of_use = match text.bytes_from(sign) {
        [b'%', b'2', b'F' | b'f', ..] => false,
        [b'%', next, ..] => next.is_ascii_hexdigit(),
        [b'&', next, ..] => is_letter(*next) || *next == b'#',
        // Only in a form's value is it a space.
        [b'+', next, ..] if is_alphanumeric(*next) || *next == b'%' => {
            let start =
                text.run_start(sign, 48, |byte| is_alphanumeric(byte) || b"+%.-".contains(&byte));
            start < sign && text.behind(start, 1) == b'='
        }
        _ => false,
    };
    if is_of_use { escapes::at(text, sign) } else { None }
}

fn scan_mail_words(text: &str, layers: &[Encoding], scan: Scan<'_>, found: &mut Vec<Detection>) {
    let words = MimeWord::all(text);
    let mut escapes = Vec::new();
    words.iter().for_each(|word| word.decode(text, &mut escapes));
    let Some(decoded) = Rendering::replacing(text, escapes.into_iter()) else {
        return scan_layers(text, layers, scan, found);
    };
    decoded.scan(found, |text, found| scan_layers(text, layers, scan, found));
    // Part of a base64 word cannot be replaced alone, so the detection covers the whole word.
    let base64_word_at = |at: usize| {
        let word = words.get(words.partition_point(|word| word.range.end <= at))?;
        (word.is_base64 && word.range.contains(&at)).then(|| word.range.clone())
    };
    for Detection { range, .. } in found {
        range.start = base64_word_at(range.start).map_or(range.start, |word| word.start);
        range.end = base64_word_at(range.end.saturating_sub(1)).map_or(range.end, |word| word.end);
    }
}

fn scan_layers(text: &str, layers: &[Encoding], scan: Scan<'_>, found: &mut Vec<Detection>) {
    let Some((encoding, inner)) = layers.split_first() else { return scan(text, found) };
    match encoding.decode(text) {
        Some(decoded) => decoded.scan(found, |text, found| scan_layers(text, inner, scan, found)),
        None => scan_layers(text, inner, scan, found),
    }
}
