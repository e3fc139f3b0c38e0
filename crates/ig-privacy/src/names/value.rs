//! Judges a whole value, such as a JSON string, when its key hints at a person.

use super::entry::{After, Before, Key, Rank, Usage, WordEntry, WordKind};
use super::lexicon::look_up;
use super::name::Name;
use super::word::{Casing, Word};
use super::{east_asian, score};

const MOST_BYTES: usize = 160;
/// The score that a key like `author` adds, in the units of [`score`].
const WEAK_KEY: i32 = 8;
/// The score of a confidence of 0.75.
const CONVINCING: i32 = 22;

/// Whether a value under a key like `name`, which things have too, is a person's name.
pub(crate) fn looks_like_name(value: &str) -> bool {
    // Most values of such keys are like `billing-worker`, and need no look-up.
    if value.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_')) {
        return false;
    }
    let value = without_title(value.trim());
    if value.len() > MOST_BYTES {
        return false;
    }
    if is_one_name(value) || east_asian::is_name(value) {
        return true;
    }
    value
        .split_once(", ")
        .is_some_and(|(surname, given)| is_one_name(&format!("{given} {surname}")))
}

/// Whether a value is clearly no person's name: `Express delivery`, `Acme Ltd`, `deploy[bot]`.
pub(crate) fn is_name_of_thing(value: &str) -> bool {
    if value.ends_with("[bot]") || east_asian::is_firm(value) {
        return true;
    }
    let words = value.split([' ', '-', '_', ',', '.', '&']).filter(|word| !word.is_empty());
    let mut entries = words.clone().map(|word| look_up(Key::of(word)));
    let Some(first) = entries.next() else { return false };
    let is_word = |entry: WordEntry| {
        let is_ordinary = entry.usage > Usage::Unlisted || entry.kind == WordKind::Thing;
        is_ordinary && entry.before != Some(Before::Role)
    };
    let Some(last) = entries.clone().next_back() else {
        return value.len() >= 4 && first.rank() == Rank::Unlisted && is_word(first);
    };
    if first.given >= Rank::Known || first.before == Some(Before::Title) {
        return false;
    }
    // The short legal forms are also syllables of names.
    let ends_firm = |word: &str| {
        let entry = look_up(Key::of(word));
        entry.after == Some(After::Organisation)
            && (entry.kind == WordKind::Never || word.len() > 3 && entry.surname < Rank::Known)
    };
    // The more ordinary words the value has, the less it matters that the last is also a surname.
    let most = match (words.clone().count(), last.usage) {
        (3.., _) => Rank::Known,
        (_, Usage::Everyday) => Rank::Rare,
        _ => Rank::Unlisted,
    };
    words.skip(1).any(ends_firm) || is_word(first) && entries.all(is_word) && last.rank() <= most
}

/// Whether a name-like value has weak evidence, like `Buick Riviera`: no common given name, and no
/// high score.
pub(crate) fn is_doubtful(value: &str) -> bool {
    let name = Word::at(value, 0).and_then(|word| Name::starting_with(value, word));
    name.is_some_and(|name| {
        let is_usual =
            |word: Word<'_>| word.entry.given >= Rank::Known && word.entry.kind == WordKind::Plain;
        name.words > 1 && !is_usual(name.first) && score::of(&name) < CONVINCING
    })
}

/// What a value is most like, with no key to go by.
pub(crate) enum Resemblance {
    FullName,
    /// One name, or a doubtful pair.
    Name,
    /// It starts with a listed place or brand.
    ListedThing,
    /// Ordinary words, or a code.
    Words,
    Nothing,
}

pub(crate) fn resemblance(value: &str) -> Resemblance {
    let is_name = looks_like_name(value);
    let is_one_word = !value.contains(' ');
    if is_name && !is_one_word && !is_doubtful(value) {
        return Resemblance::FullName;
    }
    let first = Word::at(value, 0).filter(|word| word.casing != Casing::Initial);
    let entry = first.map_or(WordEntry::UNLISTED, |word| word.entry);
    let is_frequent_name = entry.rank() >= Rank::Known;
    if entry.kind == WordKind::Thing || look_up(Key::of(value)).kind == WordKind::Thing {
        Resemblance::ListedThing
    } else if entry.kind == WordKind::Never && !is_name
        || value.contains(|it: char| it.is_ascii_digit() || it == '@')
    {
        Resemblance::Words
    } else if is_name || is_one_word && is_frequent_name && entry.usage <= Usage::Rare {
        Resemblance::Name
    } else if entry.usage > Usage::Unlisted && !is_frequent_name || is_name_of_thing(value) {
        Resemblance::Words
    } else {
        Resemblance::Nothing
    }
}

/// Whether a value is written as a given name or a surname is.
pub(crate) fn could_be_part(value: &str) -> bool {
    value.chars().all(|letter| letter.is_alphabetic() || " -.'’".contains(letter))
        && (!value.starts_with(char::is_lowercase) || look_up(Key::of(value)).rank() >= Rank::Known)
        && !is_name_of_thing(value)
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
        let least = match name.first.casing {
            Casing::Lower if name.is_alone() => return false,
            Casing::Lower => 4,
            _ if name.is_alone() => 0,
            _ => -WEAK_KEY,
        };
        name.end_with_suffix(value) == value.len()
            && look_up(Key::of(value)).kind != WordKind::Thing
            && name.first.entry.before != Some(Before::Place)
            && score::of(&name) >= least
    })
}
