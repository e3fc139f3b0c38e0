//! Finds user names that reveal a hidden name, such as `ines_okafor_61`.

use std::ops::Range;

use ig_privacy_traits::EntityType;

use crate::names;
use crate::text::{Text, is_alphanumeric, is_digit};
use crate::vault::{KnownValue, NameParts};

/// How many words on each side of a name may belong to it, and how long each may be.
const MOST_WORDS: usize = 4;
const LONGEST_WORD: usize = 24;

/// The whole user name that the known value at `range` is a part of.
pub(super) fn around(
    parts: &NameParts,
    known: KnownValue,
    text: &str,
    range: Range<usize>,
) -> Option<Range<usize>> {
    if known.is_written || !matches!(known.entity, EntityType::PERSON | EntityType::USERNAME) {
        return None;
    }
    let whole = extent(parts, text, range.clone());
    if whole == range && known.entity == EntityType::PERSON || starts_email(text, whole.end) {
        return None;
    }
    let word = text.piece(whole.clone());
    let has_digit = word.bytes().any(is_digit);
    // "Lee-Smith" is a name and `mark_price` is a field, even if Mark and Price are known names.
    let is_name = !has_digit && !word.contains('_') && word.starts_with(char::is_uppercase);
    let has_two_names = parts.within(word).nth(1).is_some()
        && (has_digit || !parts.within(word).all(names::is_ordinary_word));
    let is_built = known.entity == EntityType::USERNAME || has_two_names && !is_name;
    (is_built && !word.contains(' ')).then_some(whole)
}

/// Whether an email's domain follows. The rule for email addresses then decides, not this module.
fn starts_email(text: &str, end: usize) -> bool {
    let label_end = text.run_end(end + 1, 64, |byte| is_alphanumeric(byte) || byte == b'-');
    text.byte(end) == b'@'
        && text.byte(label_end) == b'.'
        && is_alphanumeric(text.byte(label_end + 1))
}

/// Takes in the words that are joined to `range`. A dot or a hyphen also leads to a file's
/// extension or a host's domain, so it joins only names and numbers.
fn extent(parts: &NameParts, text: &str, mut range: Range<usize>) -> Range<usize> {
    let joins = |joint: u8, word: &str| {
        let letters = word.trim_matches(|character: char| character.is_ascii_digit());
        !word.is_empty() && (joint == b'_' || letters.is_empty() || parts.contains(letters))
    };
    for _ in 0..MOST_WORDS {
        let joint @ (b'_' | b'.' | b'-') = text.byte(range.end) else { break };
        let end = text.run_end(range.end + 1, LONGEST_WORD, is_alphanumeric);
        if !joins(joint, text.piece(range.end + 1..end)) {
            break;
        }
        range.end = end;
    }
    for _ in 0..MOST_WORDS {
        let joint @ (b'_' | b'.' | b'-') = text.behind(range.start, 1) else { break };
        let start =
            text.past_escape(text.run_start(range.start - 1, LONGEST_WORD, is_alphanumeric));
        if !joins(joint, text.piece(start..range.start - 1)) {
            break;
        }
        range.start = start;
    }
    range
}
