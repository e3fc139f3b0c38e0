//! Scores whether a candidate name is in code or in text about people.

use super::entry::Rank;
use super::name::Name;
use crate::text::Text;

/// How far to look on each side, in bytes. It makes 48 pairs, which fill whole vectors.
const REACH: usize = 49;

/// The most that [`vocabulary`] adds or takes away.
pub(super) const SWAY: i32 = 16;

/// Returns a penalty for signs that the name is a type, a member or a library. Never above zero.
pub(super) fn code(text: &str, name: &Name<'_>) -> i32 {
    let (before, after) = surroundings(text, name);
    let is_member = match before {
        [.., b'.', b'.'] => false,
        [.., b'.'] => name.is_alone(),
        [.., b':', b':'] | [.., b'$' | b'\\' | b'%'] => true,
        _ => false,
    };
    if is_member {
        return -70;
    }
    if !name.is_alone() {
        return 0;
    }
    match (before, after) {
        // Penalise a quoted key, but not a whole quoted value, since names often occur in data.
        (_, [b'"' | b'\'', b':', ..]) => -35,
        ([.., b'"' | b'\''], [b'"' | b'\'', ..] | [b'\\', b'"', ..]) => 0,
        ([.., b'>'], [b'<', b'/' | b'b', ..]) => 0,
        ([.., b'*', b'*'], _) => symbols(before, after),
        ([.., b'/' | b'<' | b'&' | b'`' | b'{' | b'#' | b'-' | b'+' | b'!' | b'[' | b'*'], _)
        | (_, [b'(' | b'[' | b'{' | b'/' | b'`' | b'>' | b'+', ..])
        | (_, [b'.' | b'<', b'A'..=b'Z', ..] | [b' ', b'=' | b'{', ..]) => -40,
        _ => symbols(before, after),
    }
}

/// Scores the nearby words. Pronouns suggest a person. German words count against, since German
/// capitalises all nouns.
pub(super) fn vocabulary(text: &str, name: &Name<'_>) -> i32 {
    let (before, after) = surroundings(text, name);
    let words = [before, after].map(|side| side.split(|byte| !byte.is_ascii_alphabetic()));
    let mut score = 0;
    for word in words.into_iter().flatten() {
        match word {
            b"he" | b"He" | b"she" | b"She" | b"his" | b"His" | b"her" | b"Her" | b"him" => {
                score = SWAY
            }
            b"I" | b"me" | b"my" | b"My" => score = score.max(SWAY / 2),
            b"und" | b"oder" | b"ist" | b"wird" | b"nicht" | b"ein" | b"eine" | b"mit" | b"zu"
            | b"Sie"
                if name.first.entry.given < Rank::Known =>
            {
                return -SWAY;
            }
            _ => {}
        }
    }
    score
}

/// Counts what is common in programs and their manuals, and rare in letters and forms.
fn symbols(before: &[u8], after: &[u8]) -> i32 {
    let count = |side: &[u8]| {
        let pairs = side.iter().zip(side.iter().skip(1));
        let is_code = |(&byte, &next): (&u8, &u8)| {
            let is_lower = byte.is_ascii_lowercase();
            let is_symbol = (byte == b'`') | (byte == b'{') | (byte == b'}') | (byte == b'\\');
            let is_identifier = is_lower
                & ((next == b'_') | (next == b'(') | (next == b'=') | next.is_ascii_uppercase());
            let is_operator = (byte == b' ') & (next == b'=')
                | (byte == b';') & (next == b'\n')
                | (byte == b'\n') & (next == b'\t')
                | (byte == b':') & (next == b':')
                | (byte == b'/') & (next == b'*')
                | (byte <= b' ') & (next == b'/');
            u8::from(is_symbol | is_identifier | is_operator)
        };
        pairs.map(is_code).fold(0, u8::wrapping_add)
    };
    -9 * i32::from(count(before) + count(after)).min(3)
}

/// The bytes before and after the name.
fn surroundings<'a>(text: &'a str, name: &Name<'_>) -> (&'a [u8], &'a [u8]) {
    let head = text.bytes_up_to(name.range.start);
    let tail = text.bytes_from(name.range.end);
    let (_, before) = head.split_at(head.len().saturating_sub(REACH));
    let (after, _) = tail.split_at(tail.len().min(REACH));
    (before, after)
}
