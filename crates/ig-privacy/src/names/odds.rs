//! How much a word looks like a name, apart from its context.
//!
//! Every score in this module and its siblings is a rough log-odds, and scores add up. Zero means
//! even odds, and adding twenty multiplies the odds of a name by `e`.

use super::entry::{Key, Rank, Usage, WordKind};
use super::lexicon::{likeness, look_up};
use super::word::Word;

/// Rows are a word's rank as a name and columns its usage as a word, both from unlisted upwards.
type ScoreTable = [[i32; 4]; 4];

#[rustfmt::skip]
const GIVEN_ALONE: ScoreTable = [
    [-22, -55, -70, -80],
    [  2, -25, -40, -55],
    [ 12,  -8, -22, -40],
    [ 28,  18,   6,  -8],
];
#[rustfmt::skip]
const SURNAME_ALONE: ScoreTable = [
    [-22, -55, -70, -80],
    [ -6, -28, -42, -58],
    [  0, -16, -30, -48],
    [ 14,   2, -10, -24],
];
#[rustfmt::skip]
const FIRST_OF_SEVERAL: ScoreTable = [
    [  5, -35, -45, -55],
    [ 16,  -4, -18, -32],
    [ 26,  12,   0, -14],
    [ 36,  32,  22,  10],
];
#[rustfmt::skip]
const LAST_OF_SEVERAL: ScoreTable = [
    [  6, -20, -34, -48],
    [ 14,   0, -12, -26],
    [ 20,  10,   0, -14],
    [ 28,  24,  16,   4],
];

const NO_NAME: i32 = -45;

/// The score of `word` as the end of a name of several words.
pub(super) fn as_last(word: &Word<'_>) -> i32 {
    let as_surname = cell(&LAST_OF_SEVERAL, word.entry.surname, word);
    let as_given = cell(&LAST_OF_SEVERAL, word.entry.given, word) - 6;
    as_surname.max(as_given) + spelling(word)
        - if word.entry.kind == WordKind::Thing { 10 } else { 0 }
}

pub(super) fn as_first(word: &Word<'_>) -> i32 {
    let as_given = cell(&FIRST_OF_SEVERAL, word.entry.given, word);
    // Surnames serve as given names, and come first in much of the world.
    let as_surname = cell(&FIRST_OF_SEVERAL, word.entry.surname.min(Rank::Known), word) - 12;
    as_given.max(as_surname) + spelling(word)
        - if word.entry.kind == WordKind::Thing { 16 } else { 0 }
}

pub(super) fn alone(word: &Word<'_>) -> i32 {
    let as_given = cell(&GIVEN_ALONE, word.entry.given, word);
    let as_surname = cell(&SURNAME_ALONE, word.entry.surname, word);
    let doubt = match word.text.len() {
        _ if word.entry.kind != WordKind::Plain => 34,
        ..=2 => 28,
        3 => 10,
        // Two surnames name a firm or an algorithm.
        _ if word.entry.given < word.entry.surname && word.text.contains('-') => 24,
        _ => 0,
    };
    as_given.max(as_surname) + spelling(word) - doubt
}

fn cell(table: &ScoreTable, rank: Rank, word: &Word<'_>) -> i32 {
    let row = table.get(rank as usize);
    row.and_then(|row| row.get(word.entry.usage as usize)).map_or(0, |score| *score)
}

fn spelling(word: &Word<'_>) -> i32 {
    if !word.is_unlisted() {
        0
    } else if is_derived_noun(word.text) || is_plural(word.text) || is_exclamation(word.text) {
        NO_NAME
    } else {
        (likeness(word.text) / 5).clamp(-26, 14)
    }
}

/// Whether it ends like a derived or compound noun. No list can hold all of those, but few names
/// end this way.
fn is_derived_noun(word: &str) -> bool {
    const ENDINGS: [&str; 22] = [
        "ung", "ungen", "keit", "schaft", "schrift", "nummer", "betrag", "vertrag", "kosten",
        "werke", "ción", "ciones", "miento", "idad", "zione", "zioni", "ção", "ções", "heid",
        "ningar", "ningen", "avtal",
    ];
    word.len() >= 9 && ENDINGS.iter().any(|ending| word.ends_with(ending))
}

/// Whether it is the plural of a listed word. The lists have few plurals of peoples, brands and
/// rare words.
fn is_plural(word: &str) -> bool {
    word.strip_suffix('s').is_some_and(|singular| {
        let entry = look_up(Key::of(singular));
        entry.kind == WordKind::Thing || entry.usage > Usage::Unlisted && entry.rank() < Rank::Known
    })
}

/// Whether it is laughter or a drawn-out word, whose spellings vary too much for a list.
fn is_exclamation(word: &str) -> bool {
    let letters = word.as_bytes();
    letters.array_windows().any(|[a, b, c]| a == b && b == c)
        // Two syllables are not enough, since names such as Shahadat have them.
        || letters.array_windows().any(|run| matches!(run, b"ahaha" | b"hahah" | b"ehehe" | b"heheh"))
        || letters.first_chunk().is_some_and(|start| matches!(start, b"Haha" | b"haha" | b"Hehe" | b"hehe"))
}
