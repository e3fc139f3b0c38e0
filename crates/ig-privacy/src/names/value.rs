//! Judges a whole value, such as a JSON string, when its key hints at a person.

use super::{
    context::end_with_suffix,
    entry::{Before, Key, Kind},
    lexicon::look_up,
    name::Name,
    word::{Shape, Word},
};

const MOST_BYTES: usize = 160;
const MOST_WORDS: usize = 8;
/// What a key like `author` is worth, in the units of [`Name::score`].
const WEAK_KEY: i32 = 8;

/// What forms and programs write where there is no name.
const BLANKS: [&str; 16] = [
    "anonymous",
    "false",
    "name",
    "nan",
    "nil",
    "none",
    "null",
    "optional",
    "redacted",
    "required",
    "str",
    "string",
    "tbd",
    "true",
    "undefined",
    "unknown",
];

/// Whether a value under a key like `first_name` should be hidden. Any script and case will do.
pub(crate) fn could_be_name(value: &str) -> bool {
    let value = value.trim();
    let is_syntax = |symbol: char| "<>{}[]=$%@\\|~*#;:\n".contains(symbol);
    value.len() <= MOST_BYTES
        && value.contains(char::is_alphabetic)
        && !value.contains(is_syntax)
        && value.split_whitespace().count() <= MOST_WORDS
        && !BLANKS.iter().chain(&["n/a"]).any(|blank| value.eq_ignore_ascii_case(blank))
}

/// Whether a value under a key like `name`, which things have too, is a person's name.
pub(crate) fn looks_like_name(value: &str) -> bool {
    let value = without_title(value.trim());
    match value.split_once(", ") {
        _ if value.len() > MOST_BYTES => false,
        _ if is_one_name(value) => true,
        Some((surname, given)) => is_one_name(&format!("{given} {surname}")),
        None => false,
    }
}

fn without_title(value: &str) -> &str {
    match value.split_once(' ') {
        Some((first, rest))
            if look_up(Key::of(first.trim_end_matches('.'))).before == Some(Before::Title) =>
        {
            rest
        }
        _ => value,
    }
}

fn is_one_name(value: &str) -> bool {
    let name = Word::at(value, 0).and_then(|word| Name::starting_with(value, word));
    name.is_some_and(|name| {
        // Packages, hosts and accounts are often a name in lower case.
        let least = match (name.first.shape, name.is_alone()) {
            (Shape::Lower, true) => return false,
            (Shape::Lower, false) => 20,
            (_, true) => 0,
            (_, false) => -WEAK_KEY,
        };
        end_with_suffix(value, name.range.end) == value.len()
            && (name.words > 1 || name.first.entry.kind != Kind::Thing)
            && name.score() >= least
    })
}
