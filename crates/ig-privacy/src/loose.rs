//! Placeholders as models misspell them: with Markdown's escapes or emphasis, or without brackets.
//!
//! Ordinary text has such words too, so one counts only if the scope issued that placeholder.

use std::ops::Range;

use ig_privacy_traits::EntityType;

use crate::placeholder::{self, Id, MAX_LEN, Placeholder};
use crate::text::marks::Marks;
use crate::text::{Text, is_alphanumeric, is_digit, is_identifier};

/// No spelling of a placeholder has this many bytes, even with every sign escaped.
pub(crate) const SPELLING_LIMIT: usize = 2 * MAX_LEN;

/// Markdown puts up to this many underscores around what it stresses.
const MAX_EMPHASIS: usize = 3;

/// Such as `\[EMAIL_1\]`, `[EMAIL\_1]`, `EMAIL_1` or the middle of `_EMAIL_1_`,
/// but never `[EMAIL_1]` itself.
pub(crate) struct LooseSpelling {
    pub(crate) range: Range<usize>,
    pub(crate) placeholder: Placeholder,
    pub(crate) has_brackets: bool,
}

/// Every loose spelling in `text`, in order, whoever wrote it.
pub(crate) fn spellings(text: &str) -> impl Iterator<Item = LooseSpelling> {
    last_underscores(text).filter_map(|underscore| around(text, underscore))
}

/// The placeholders in `text`, however they are spelled.
pub(crate) fn all_placeholders(text: &str) -> impl Iterator<Item = Placeholder> {
    let exact = placeholder::placeholders(text).map(|(_, placeholder)| placeholder);
    exact.chain(spellings(text).map(|spelling| spelling.placeholder))
}

/// A quick check for a loose spelling, which also works when JSON has doubled the backslashes.
pub(crate) fn may_be_in(text: &str) -> bool {
    last_underscores(text).any(|underscore| id_after(text, underscore).is_some())
}

/// Returns the start of the suffix of `text` that more input could turn into a placeholder, or else
/// the end of `text`. A suffix without a bracket must start like one of `types`.
pub(crate) fn undecided_start(text: &str, types: &[EntityType]) -> usize {
    let is_inside = |byte| is_identifier(byte) || byte == b'\\';
    let word = text.run_start(text.len(), SPELLING_LIMIT - r"\[]".len(), is_inside);
    if text.behind(word, 1) == b'[' {
        return word - 1 - usize::from(text.behind(word, 2) == b'\\');
    }
    let starts_placeholder = |start: &usize| {
        let written = text.bytes_from(*start).iter().copied().filter(|byte| *byte != b'\\');
        let agrees_with = |entity: &EntityType| {
            let expected = entity.as_str().bytes().chain([b'_']);
            expected.zip(written.clone()).all(|(expected, written)| expected == written)
        };
        text.byte(*start).is_ascii_uppercase()
            && !follows_word(text, *start)
            && types.iter().any(agrees_with)
    };
    let last_backslash = text.len() - usize::from(text.ends_with('\\'));
    (word..text.len()).find(starts_placeholder).unwrap_or(last_backslash)
}

/// Whether a word runs up to `at`. The letter of `\n` is none, and neither are underscores alone.
pub(crate) fn follows_word(text: &str, at: usize) -> bool {
    let start = text.run_start(at, at, |byte| byte == b'_');
    let previous = text.behind(start, 1);
    if start < at && previous == b'\\' {
        // An escaped underscore is no emphasis.
        return true;
    }
    let is_escape = matches!(previous, b'n' | b'r' | b't') && text.behind(start, 2) == b'\\';
    is_identifier(previous) && !is_escape
}

/// The underscores that could end a type's name.
fn last_underscores(text: &str) -> impl Iterator<Item = usize> {
    let mut marks = Marks::new(text, |previous: u8, byte| {
        (byte == b'_') & (previous.is_ascii_uppercase() | is_digit(previous) | (previous == b'\\'))
    });
    let mut from = 0;
    std::iter::from_fn(move || {
        let underscore = marks.first_from(from)?;
        from = underscore + 1;
        Some(underscore)
    })
}

/// The id that ends a word after `underscore`, with its end.
fn id_after(text: &str, underscore: usize) -> Option<(Id, usize)> {
    let end = text.run_end(underscore + 1, MAX_LEN, is_alphanumeric);
    let past_emphasis = text.run_end(end, MAX_EMPHASIS, |byte| byte == b'_');
    if is_identifier(text.byte(past_emphasis)) || text.after(past_emphasis, 2) == r"\_" {
        return None;
    }
    Some((Id::parse(text.piece(underscore + 1..end))?, end))
}

/// The type whose name is the whole word before `underscore`, with its start.
fn type_before(text: &str, underscore: usize) -> Option<(EntityType, usize)> {
    let past_escape = |sign: usize| sign - usize::from(text.behind(sign, 1) == b'\\');
    let end = past_escape(underscore);
    let mut start = end;
    while end - start < SPELLING_LIMIT {
        match text.behind(start, 1) {
            b'A'..=b'Z' | b'0'..=b'9' => start -= 1,
            b'_' => start = past_escape(start - 1),
            _ => break,
        }
    }
    let start = text.run_end(start, end - start, |byte| byte == b'_');
    if follows_word(text, start) {
        return None;
    }
    let name = text.piece(start..end);
    let entity = if name.contains('\\') { name.replace('\\', "").parse() } else { name.parse() };
    Some((entity.ok()?, start))
}

fn around(text: &str, underscore: usize) -> Option<LooseSpelling> {
    let (id, end) = id_after(text, underscore)?;
    let (entity, start) = type_before(text, underscore)?;
    let placeholder = Placeholder { entity, id };
    let bare = LooseSpelling { range: start..end, placeholder, has_brackets: false };
    if text.behind(start, 1) != b'[' {
        return Some(bare);
    }
    let closing = end + usize::from(text.byte(end) == b'\\');
    if closing == text.len() {
        // The text was cut short, perhaps in the middle of the number of another value.
        return None;
    }
    if text.byte(closing) != b']' {
        return Some(bare);
    }
    if !text.piece(start..closing).contains('\\') {
        // This is the exact spelling, and a backslash before it belongs to a path.
        return None;
    }
    let opening = start - 1 - usize::from(text.behind(start, 2) == b'\\');
    Some(LooseSpelling { range: opening..closing + 1, placeholder, has_brackets: true })
}
