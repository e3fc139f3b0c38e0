//! What the words just before and after a candidate say about it.

use super::entry::{After, Before, Key, Rank, Usage, WordKind};
use super::lexicon::look_up;
use super::name::Name;
use super::word::{Casing, Word};
use crate::text::Text;

/// How many bytes of spaces and punctuation may separate a cue from its name.
const WIDEST_GAP: usize = 8;

/// The most that [`after`] adds.
pub(super) const MOST_AFTER: i32 = 36;
const TITLE: i32 = 62;
pub(super) const INTRODUCTION: i32 = 56;

/// Returns the score that the text before `name` adds.
pub(super) fn before(text: &str, name: &Name<'_>) -> i32 {
    let head = text.piece(0..name.range.start);
    let gap_len = head.bytes().rev().take(WIDEST_GAP).take_while(is_gap).count();
    // The gap is ASCII, so it starts at a character.
    let (head, gap) = head.split_at(head.len() - gap_len);
    let previous = Word::ending_at(text, head.len());
    if let Some(score) = previous.and_then(|previous| cue_before(text, &previous, gap, name)) {
        return score;
    }
    match previous.filter(|_| gap == " ") {
        // Mid-sentence, only a proper noun has a capital.
        Some(word) if word.casing == Casing::Lower || word.entry.kind == WordKind::Never => 4,
        // The tail of a heading or of a longer proper noun.
        Some(_) => by_length(name, -12, -4),
        // It stands for "at", or starts a handle.
        None if head.ends_with('@') => by_length(name, -26, -12),
        None if gap == " " && ends_in_house_number(head) => {
            match (name.last.entry.usage, name.last.entry.surname) {
                (Usage::Unlisted, _) => by_length(name, -26, -12),
                (_, Rank::Popular) => -32,
                _ => -50,
            }
        }
        None if name.first.entry.usage > Usage::Unlisted => by_length(name, -12, 0),
        None => 0,
    }
}

fn cue_before(text: &str, previous: &Word<'_>, gap: &str, name: &Name<'_>) -> Option<i32> {
    let mut entry = previous.entry;
    let mut start = previous.start;
    let mut cue = entry.before;
    while entry.in_phrase {
        let Some(word) = start.checked_sub(1).and_then(|end| Word::ending_at(text, end)) else {
            break;
        };
        start = word.start;
        entry = look_up(Key::of(text.get(start..previous.end())?));
        cue = entry.before.or(cue);
    }

    let cue = cue?;
    let is_adjacent = gap == " ";
    let is_abbreviation = matches!(gap, ". " | ".") && previous.text.len() <= 4;
    let same_sentence = !gap.contains(['.', '!']);
    let is_lower = name.first.casing == Casing::Lower;
    Some(match cue {
        Before::Title if is_adjacent || is_abbreviation => match previous.casing {
            // "MS" and "DR" are also a company and a debit, and "ms" and "miss" are words.
            Casing::Upper if name.first.casing != Casing::Upper => 10,
            _ if is_adjacent && matches!(previous.text, "ms" | "miss") => 18,
            _ => TITLE,
        },
        Before::Introduction if same_sentence => INTRODUCTION,
        Before::Greeting if same_sentence && is_lower => 18,
        Before::Greeting if same_sentence => 30,
        Before::Role if is_lower && is_adjacent => 8,
        Before::Role if is_lower => 0,
        Before::Role if same_sentence && !gap.contains('\n') => 18,
        Before::Role if is_abbreviation && previous.text.len() <= 3 => 12,
        // In much of Europe, "a" means "to".
        Before::Article if previous.text == "a" => by_length(name, -16, 0),
        Before::Article if is_adjacent => by_length(name, -30, -16),
        Before::Locative if is_adjacent => by_length(name, -26, -12),
        Before::Place if is_adjacent || is_abbreviation && previous.text.len() <= 2 => {
            // Not the adjective in "our new Ines".
            let is_word =
                previous.casing == Casing::Lower && previous.entry.usage == Usage::Everyday;
            if is_word && start == previous.start { 0 } else { by_length(name, -60, -50) }
        }
        _ => return None,
    })
}

/// Returns the score that the text after `name` adds.
pub(super) fn after(text: &str, name: &Name<'_>) -> i32 {
    let end = name.range.end;
    let gap_len = match text.bytes_from(end) {
        // A possessive, with either apostrophe, or as a tokeniser leaves it.
        [b'\'', b's', ..] | [0xe2, 0x80, 0x99, b's', ..] => return 10,
        [b' ', b'\'', b' ', b's', b' ', ..] => return 10,
        [b' ', b'<' | b'(', rest @ ..] if starts_with_email(rest) => return MOST_AFTER,
        [b' ', b'0'..=b'9', ..] => return by_length(name, -14, 0),
        // A label.
        [b':', ..] if name.first.entry.given < Rank::Known => return by_length(name, -16, -8),
        [b' ', b'&', b' ', ..] => return after_conjunction(Word::at(text, end + 3)),
        [b',', b' ', ..] => 2,
        [b' ', ..] => 1,
        _ => return 0,
    };
    let Some(next) = Word::at(text, end + gap_len) else { return 0 };
    let mut entry = next.entry;
    let mut last = next;
    let mut cue = entry.after;
    let needs_second =
        entry.in_phrase || matches!(cue, Some(After::Conjunction | After::Organisation));
    let second = if needs_second { next.next(text) } else { None };
    if let Some(second) = second.filter(|_| entry.in_phrase) {
        entry = text.get(next.start..second.end()).map_or(entry, |both| look_up(Key::of(both)));
        if entry.after.is_some() {
            cue = entry.after;
            last = second;
        }
    }

    let is_adjacent = gap_len == 1;
    let is_proper = next.casing != Casing::Lower;
    match cue {
        Some(After::Verb) if !is_proper && name.first.casing == Casing::Lower => 10,
        Some(After::Verb) if !is_proper => 18,
        Some(After::Auxiliary) if !is_proper && is_adjacent => 6,
        Some(After::Conjunction) if !is_proper => after_conjunction(second),
        Some(After::Suffix) if is_proper => by_length(name, 0, 22),
        // A job, as in "Software Engineer".
        Some(After::Organisation) if second.is_some_and(is_job) => 0,
        // After a comma, only a legal form belongs to the name: "Okafor, Inc."
        Some(After::Organisation) if !is_adjacent && next.entry.kind != WordKind::Never => 0,
        Some(After::Organisation) if last.casing != Casing::Lower => -70,
        // The head of a heading or of a longer proper noun.
        _ if is_adjacent && is_proper && next.entry.kind != WordKind::Never => {
            by_length(name, -16, -8)
        }
        _ => 0,
    }
}

fn is_job(word: Word<'_>) -> bool {
    word.casing == Casing::Capitalised && word.entry.before == Some(Before::Role)
}

/// Scores the word after a conjunction. A name there suggests that the candidate is a name too.
fn after_conjunction(word: Option<Word<'_>>) -> i32 {
    match word.filter(|word| word.casing == Casing::Capitalised).map(|word| word.entry) {
        Some(entry) if entry.after == Some(After::Organisation) => -70,
        Some(entry) if entry.given == Rank::Popular && entry.kind == WordKind::Plain => 14,
        _ => 0,
    }
}

fn by_length(name: &Name<'_>, alone: i32, several: i32) -> i32 {
    if name.is_alone() { alone } else { several }
}

/// A number that is no year, time, date or amount.
fn ends_in_house_number(text: &str) -> bool {
    let digits = text.bytes().rev().take(6).take_while(u8::is_ascii_digit).count();
    let (head, number) = text.split_at(text.len() - digits);
    let is_year = digits == 4 && (number.starts_with("19") || number.starts_with("20"));
    (1..6).contains(&digits) && !is_year && !head.ends_with([':', '-', '/', '.', '#'])
}

fn starts_with_email(bytes: &[u8]) -> bool {
    bytes.iter().take(64).take_while(|byte| **byte != b' ').skip(1).any(|byte| *byte == b'@')
}

fn is_gap(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b',' | b'.' | b':' | b'!' | b'*' | b'"')
}
