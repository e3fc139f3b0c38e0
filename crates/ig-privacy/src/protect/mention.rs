//! Whether a text that equals a known value is a mention of it.

use std::ops::Range;

use ig_privacy_traits::EntityType;

use crate::text::Text;
use crate::vault::{KnownValue, Ledger};

/// A name shorter than this often occurs in identifiers by chance, as in `sha1_smol`.
const LONG_NAME: usize = 6;

/// Airports, currencies and countries have codes of up to this many letters.
const LONGEST_CODE: usize = 3;

/// How far to look on each side for the rest of a path.
const NEARBY_CHARS: usize = 128;

pub(super) fn is_mention(
    ledger: &Ledger,
    known: KnownValue,
    text: &str,
    range: Range<usize>,
) -> bool {
    // A user name has a test of its own, which also finds its ends.
    if known.entity == EntityType::USERNAME {
        return known.is_written;
    }
    if known.is_written || !matches!(known.entity, EntityType::PERSON | EntityType::ADDRESS) {
        return true;
    }
    let value = text.piece(range.clone());
    // A person called Will does not make "will" a name, nor one called Mia the airport MIA.
    let is_lower_case = value.chars().all(char::is_lowercase);
    if (is_lower_case || is_code(ledger, text, range.clone()))
        && ledger.entry_for(value, |_| true).is_none()
    {
        return false;
    }
    let is_short_word = value.len() < LONG_NAME && value.bytes().all(|it| it.is_ascii_alphabetic());
    let before = text.piece(0..range.start);
    let after = text.piece(range.end..text.len());
    !(is_short_word && is_in_identifier_or_path(before, after, is_lower_case))
}

/// Whether it is a few capitals that are no part of a name or a sentence in capitals.
fn is_code(ledger: &Ledger, text: &str, range: Range<usize>) -> bool {
    let is_capital = |byte: u8| byte.is_ascii_uppercase();
    if range.len() > LONGEST_CODE || !text.piece(range.clone()).bytes().all(is_capital) {
        return false;
    }
    let is_gap = |byte| matches!(byte, b' ' | b'/' | b',');
    let end = text.run_start(range.start, 2, is_gap);
    let start = text.run_end(range.end, 2, is_gap);
    let neighbours = [
        text.piece(text.run_start(end, NEARBY_CHARS, is_capital)..end),
        text.piece(start..text.run_end(start, NEARBY_CHARS, is_capital)),
    ];
    let is_word =
        |word: &str| word.len() > LONGEST_CODE || ledger.known_values.name_parts.contains(word);
    !neighbours.into_iter().any(is_word)
}

fn is_in_identifier_or_path(before: &str, after: &str, is_lower_case: bool) -> bool {
    let is_part = |character: &char| character.is_alphanumeric() || "_-./\\:".contains(*character);
    let left: String = before.chars().rev().take(NEARBY_CHARS).take_while(is_part).collect();
    let right: String = after.chars().take(NEARBY_CHARS).take_while(is_part).collect();
    // Both sides now read outwards from the name.
    let joins_by = |joiner: &str| {
        let mut beyond = [&left, &right].into_iter().filter_map(|side| side.strip_prefix(joiner));
        beyond.any(|rest| rest.starts_with(char::is_alphanumeric))
    };
    if joins_by("_") || joins_by("::") {
        return true;
    }
    if is_lower_case {
        return ["/", "\\", "-", "."].into_iter().any(joins_by);
    }
    // "Mia/Noah" and "Lee-Smith" are people. A path has a file's extension, or starts at the root.
    let has_extension = right.split('.').skip(1).any(|it| it.starts_with(char::is_lowercase));
    let is_from_root = left.ends_with('/') && left.len() > 1;
    (joins_by("/") || joins_by("\\")) && (has_extension || is_from_root)
}
