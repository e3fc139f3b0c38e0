//! Whether a value can stand in the middle of a text without changing what the text means.
//!
//! `O'Brien` in `WHERE name = '[PERSON_1]'` would end the SQL string early. The text's language is
//! unknown, so nothing is escaped. This module only tells safe positions from unsafe ones.

const QUOTES: [char; 3] = ['\'', '"', '`'];

/// How many characters on each side of a value make up its [`Context`].
const BEFORE: usize = 12;
const AFTER: usize = 4;

/// How many bytes on each side of a value are searched for quotes, which keeps the time linear.
const REACH: usize = 2048;

/// What follows the apostrophe in "it's", "don't" and the like.
const CONTRACTIONS: [&str; 7] = ["d", "ll", "m", "re", "s", "t", "ve"];

/// The text next to a placeholder on its line. A value is safe to restore in a context that it was
/// read in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Context<'a> {
    pub(crate) before: &'a str,
    pub(crate) after: &'a str,
}

/// Whether the value has a character that may end a quoted string, or a line.
fn has_special_character(value: &str) -> bool {
    value.bytes().any(|byte| matches!(byte, b'\'' | b'"' | b'`' | b'\\' | b'\n' | b'\r'))
}

/// Whether the value [needs care](needs_care) in some places.
pub(crate) fn may_need_care(value: &str) -> bool {
    has_special_character(value) || value.contains(',')
}

/// Whether the value could change the meaning of the text between `before` and `after`.
pub(crate) fn needs_care(value: &str, before: &str, after: &str) -> bool {
    has_special_character(value) || splits_cell(value, before, after)
}

/// Whether the value has a comma, and fills a cell of a CSV row that has no quotes.
fn splits_cell(value: &str, before: &str, after: &str) -> bool {
    let follows_cell = before.ends_with(',');
    let starts_cell = follows_cell || before.chars().next_back().is_none_or(ends_line);
    let is_last_cell = follows_cell && after.chars().next().is_none_or(ends_line);
    // In a sentence, white space follows a comma.
    let has_next_cell = after
        .strip_prefix(',')
        .is_some_and(|next| follows_cell || next.starts_with(|it: char| !it.is_whitespace()));
    starts_cell && (is_last_cell || has_next_cell) && value.contains(',')
}

impl<'a> Context<'a> {
    /// The context of what stands between `before` and `after`.
    pub(crate) fn between(before: &'a str, after: &'a str) -> Self {
        let near = before.char_indices().rev().take(BEFORE).take_while(|(_, it)| !ends_line(*it));
        let start = near.last().map_or(before.len(), |(start, _)| start);
        let near = after.chars().take(AFTER).take_while(|character| !ends_line(*character));
        let end = near.map(char::len_utf8).sum();
        // A line keeps its context when it is indented anew, or copied out of a diff.
        let before = before.split_at(start).1.trim_start_matches([' ', '\t', '+', '-']);
        Self { before, after: after.split_at(end).0 }
    }
}

/// Whether `value` is safe between `before` and `after`, in a text that is meant for people.
///
/// Such a text may still quote code, so the value must not hold what would end the quotes around it.
pub(crate) fn is_safe_in_prose(value: &str, before: &str, after: &str) -> bool {
    if splits_cell(value, before, after) {
        return false;
    }
    let (far, near) =
        before.split_at(before.floor_char_boundary(before.len().saturating_sub(REACH)));
    let before = near.rsplit(ends_line).next().unwrap_or(near);
    let sees_line_start = far.is_empty() || before.len() < near.len();
    let (after, _) = after.split_at(after.floor_char_boundary(REACH));
    let after = after.split(ends_line).next().unwrap_or(after);
    let breaks_any_string = value.contains(['\\', '\n', '\r']);
    QUOTES.into_iter().all(|quote| {
        let may_be_open = !sees_line_start || count(quote, before) % 2 == 1;
        let is_inside = may_be_open && count(quote, after) > 0;
        !is_inside || !(breaks_any_string || value.contains(quote))
    })
}

/// Whether `before` ends inside a string, on a line that reads as a member of a JSON object.
pub(crate) fn is_in_json_string(before: &str) -> bool {
    let (_, near) = before.split_at(before.ceil_char_boundary(before.len().saturating_sub(REACH)));
    let line = near.rsplit(ends_line).next().unwrap_or(near);
    let member = line.trim_start_matches([' ', '\t', '+', '-', '{', '[', ',']);
    let Some((_, rest)) = member.strip_prefix('"').and_then(|key| key.split_once('"')) else {
        return false;
    };
    let mut is_inside = false;
    let mut is_escaped = false;
    for byte in rest.bytes() {
        is_inside ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
    }
    is_inside && rest.trim_start().starts_with(':')
}

/// How many times `quote` opens or closes a string in `line`.
fn count(quote: char, line: &str) -> usize {
    let is_contraction = |start: usize| {
        let (before, rest) = line.split_at(start);
        let ending =
            rest.strip_prefix('\'').unwrap_or(rest).split(|it: char| !it.is_alphabetic()).next();
        quote == '\''
            && before.ends_with(|it: char| it.is_alphabetic() || it == ']')
            && ending.is_some_and(|ending| CONTRACTIONS.contains(&ending))
    };
    line.match_indices(quote).filter(|(start, _)| !is_contraction(*start)).count()
}

fn ends_line(character: char) -> bool {
    matches!(character, '\n' | '\r')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_safe(value: &str, text: &str) -> bool {
        let (before, after) = text.split_once("{}").unwrap();
        is_safe_in_prose(value, before, after)
    }

    #[test]
    fn a_quote_is_safe_only_outside_quotes_of_its_kind() {
        for text in ["Dear {},", "I'm told {} isn't in", "say \"hi {}\"", "the users' friend {}"] {
            assert!(is_safe("O'Brien", text), "{text}");
        }
        for text in ["name = '{}'", "f'Hello {}'", "LIKE '%{}%'", "('a', 'b {}')", "'{}'s file'"] {
            assert!(!is_safe("O'Brien", text), "{text}");
        }
        assert!(!is_safe("O'Brien", "VALUES ('Customer''s name: {}');"));
        assert!(!is_safe("O'Brien", &format!("'{} {{}}'", "long ".repeat(1000))));
        assert!(!is_safe("line\nline", "\"key\": \"{}\""));
    }
}
