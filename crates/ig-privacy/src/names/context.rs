//! What the text around a candidate says about it.

use super::{
    entry::{After, Before, Entry, Key, Kind, Rank, Usage},
    lexicon::look_up,
    name::Name,
    word::{Shape, Word, is_letter},
};

/// How many bytes of spaces and punctuation may part a cue from its name.
const WIDEST_GAP: usize = 8;
/// No cue has a longer word.
const LONGEST_CUE: usize = 24;

/// Whether `word` is the head of an identifier, a path or an address.
pub(super) fn is_glued_to_next(text: &str, word: &Word<'_>) -> bool {
    match text.as_bytes().get(word.end()..).unwrap_or_default() {
        [b'0'..=b'9' | b'_' | b'@' | b'=', ..] | [b':', b':', ..] | [b'(', b')', ..] => true,
        [b'.', b'a'..=b'z' | b'_', ..] | [b'-', b'0'..=b'9', ..] => true,
        _ => false,
    }
}

/// How much the text on both sides speaks for `name`.
pub(super) fn score(text: &str, name: &Name<'_>) -> i32 {
    let before = text.get(..name.range.start).unwrap_or_default();
    let after = text.get(name.range.end..).unwrap_or_default();
    punctuation_score(before, after, name) + score_before(before, name) + score_after(after, name)
}

/// Where the name ends once a "Jr." or the like is added.
pub(super) fn end_with_suffix(text: &str, end: usize) -> usize {
    let rest = text.get(end..).unwrap_or_default();
    let (gap, after_gap) = split_gap(rest);
    let suffix = Word::at(after_gap, 0).filter(|word| {
        word.entry.after == Some(After::Suffix)
            && word.shape != Shape::Lower
            // After a comma, "MD" may be a state.
            && (gap == " " || gap == ", " && word.shape != Shape::Upper)
    });
    let Some(suffix) = suffix else { return end };
    let end = end + gap.len() + suffix.end();
    let has_dot = suffix.shape == Shape::Capitalised && text.as_bytes().get(end) == Some(&b'.');
    end + usize::from(has_dot)
}

/// Names in code are types and members.
fn punctuation_score(before: &str, after: &str, name: &Name<'_>) -> i32 {
    let is_member = match before.as_bytes() {
        [.., b'.', b'.'] => false,
        [.., b'.'] => name.is_alone(),
        [.., b':', b':'] | [.., b'$' | b'\\' | b'%'] => true,
        _ => false,
    };
    let opens_code = before.ends_with(['/', '<', '&', '`', '{', '#', '-', '+', '!', '[']);
    let closes_code = match after.as_bytes() {
        [b'<', b'/' | b'b', ..] => false,
        [b'(' | b'<' | b'[' | b'{' | b'/' | b'`' | b'>' | b'+', ..] => true,
        [b'.', b'A'..=b'Z', ..] | [b' ', b'=' | b'{', ..] | [b'"', b':', ..] => true,
        _ => false,
    };
    match (is_member, opens_code || closes_code) {
        (true, _) => -70,
        (_, true) if name.is_alone() => -35,
        _ => 0,
    }
}

fn score_before(before: &str, name: &Name<'_>) -> i32 {
    let by_length = |alone: i32, several: i32| if name.is_alone() { alone } else { several };
    let gap_len = before.bytes().rev().take(WIDEST_GAP).take_while(is_gap).count();
    let (head, gap) = before.split_at_checked(before.len() - gap_len).unwrap_or_default();
    let is_adjacent = gap == " ";
    let previous = last_word(head);
    let entry = look_up(Key::of(previous));
    let phrase = head.get(..head.len() - previous.len()).and_then(|head| head.strip_suffix(' '));
    let phrase = phrase.and_then(|rest| head.get(rest.len() - last_word(rest).len()..));
    let cue = phrase.and_then(|phrase| look_up(Key::of(phrase)).before).or(entry.before);

    let ends_sentence = gap.contains(['.', '!']);
    let is_abbreviation = gap == ". " && previous.len() <= 4;
    let is_word = name.first.entry.usage > Usage::Unlisted;
    match cue {
        // "MS" and "DR" are also a company and a debit.
        Some(Before::Title) if is_adjacent || is_abbreviation || gap == "." => {
            let is_acronym = !previous.contains(char::is_lowercase);
            if is_acronym && name.first.shape != Shape::Upper { 10 } else { 62 }
        }
        Some(Before::Introduction) if !ends_sentence => 48,
        Some(Before::Greeting) if !ends_sentence => 30,
        Some(Before::Role) if !ends_sentence && !gap.contains('\n') => 18,
        Some(Before::Role) if is_abbreviation && previous.len() <= 3 => 12,
        Some(Before::Article) if is_adjacent => by_length(-30, -16),
        Some(Before::Locative) if is_adjacent => by_length(-22, -10),
        Some(Before::Place) if is_adjacent || is_abbreviation && previous.len() <= 2 => {
            let is_proper =
                previous.starts_with(char::is_uppercase) || entry.usage < Usage::Everyday;
            if is_proper { by_length(-60, -40) } else { 0 }
        }
        // A house number.
        _ if is_adjacent && head.ends_with(|last: char| last.is_ascii_digit()) => {
            let digits = head.bytes().rev().take(8).take_while(u8::is_ascii_digit).count();
            let is_time = head.get(..head.len() - digits).is_some_and(|head| head.ends_with(':'));
            let ends_in_word = name.last.entry.usage > Usage::Unlisted;
            if is_time { 0 } else { by_length(-20, if ends_in_word { -26 } else { -4 }) }
        }
        // The tail of a heading or of a longer proper noun.
        _ if is_adjacent && previous.starts_with(char::is_uppercase) => {
            if entry.kind == Kind::Never { 0 } else { by_length(-12, -4) }
        }
        // Mid-sentence, only a proper noun has a capital.
        _ if is_adjacent && entry.usage > Usage::Unlisted => 4,
        _ if is_word => by_length(-14, 0),
        _ => 0,
    }
}

fn score_after(after: &str, name: &Name<'_>) -> i32 {
    let by_length = |alone: i32, several: i32| if name.is_alone() { alone } else { several };
    if ["'s", "’s", " 's", " ' s"].iter().any(|possessive| after.starts_with(possessive)) {
        return 10;
    }
    if starts_with_email(after) {
        return 36;
    }
    let (gap, rest) = split_gap(after);
    let is_adjacent = gap == " ";
    if is_adjacent && rest.starts_with(|next: char| next.is_ascii_digit()) {
        return by_length(-14, 0);
    }
    if !is_adjacent && gap != ", " {
        // A label.
        return if gap.starts_with(':') && name.first.entry.given < Rank::Known { -12 } else { 0 };
    }
    let next = Word::at(rest, 0);
    let first_len = next.map_or(usize::from(rest.starts_with('&')), |next| next.end());
    let second = rest.as_bytes().get(first_len).filter(|byte| **byte == b' ');
    let phrase = second.and_then(|_| rest.get(..Word::at(rest, first_len + 1)?.end()));
    let entry = next.map_or(Entry::UNLISTED, |next| next.entry);
    let phrase_cue = phrase.and_then(|phrase| look_up(Key::of(phrase)).after);
    let is_proper = next.is_some_and(|next| next.shape != Shape::Lower);
    let is_legal_form = entry.kind == Kind::Never;
    match phrase_cue.or(entry.after) {
        Some(After::Verb) if !is_proper => 18,
        Some(After::Suffix) if is_proper => by_length(0, 22),
        Some(After::Organisation) if phrase_cue.is_some() => -70,
        Some(After::Organisation) if is_proper && (is_adjacent || is_legal_form) => -70,
        // The head of a heading or of a longer proper noun.
        _ if is_adjacent && is_proper && entry.kind != Kind::Never => by_length(-16, -8),
        _ => 0,
    }
}

/// As in `Ines Okafor <ines@example.com>`.
fn starts_with_email(text: &str) -> bool {
    let address = text.strip_prefix(" <").or_else(|| text.strip_prefix(" ("));
    address.is_some_and(|address| {
        address.bytes().take(64).take_while(|byte| *byte != b' ').any(|byte| byte == b'@')
    })
}

fn is_gap(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b',' | b'.' | b':' | b'!' | b'*' | b'"')
}

fn split_gap(text: &str) -> (&str, &str) {
    let len = text.bytes().take(WIDEST_GAP).take_while(is_gap).count();
    text.split_at_checked(len).unwrap_or_default()
}

/// The letters and apostrophes that `text` ends with.
fn last_word(text: &str) -> &str {
    let letters = (text.char_indices().rev().take(LONGEST_CUE))
        .take_while(|(_, letter)| is_letter(*letter) || matches!(letter, '\'' | '’'));
    letters.last().and_then(|(start, _)| text.get(start..)).unwrap_or_default()
}
