//! Finds dates, which count as personal only when marked as a date of birth.

use std::ops::Range;

use ig_privacy_traits::{Detection, EntityType};

use super::confidence;
use super::lazy_regex::LazyRegex;
use crate::text::{Text, is_alphanumeric, is_letter};

const LONGEST: usize = 40;
/// How far after its cue a date may start.
const REACH: usize = 48;

static NUMERIC: LazyRegex = LazyRegex::new(
    r"(19|20)\d\d [-/.] \d\d? [-/.] \d\d? (T[\d:.]+Z?)?
    | \d\d? [-/.\ ]\ ? \d\d? [-/.\ ]\ ? (19|20)\d\d
    | \d\d? [-/.] \d\d? [-/.] \d\d \b
    | (19|20)\d\d [01]\d [0-3]\d \b
    | \d{4} 年 \d\d? 月 \d\d? 日",
);
/// Any word serves as the month, in any language: a day and a year around it are evidence enough.
static SPELLED: LazyRegex = LazyRegex::new(
    r"\d\d? (st|nd|rd|th|er|\.)? [-/\ ]? (of\ |de\ )? [A-Za-z\x80-\xff]{3,}
      \.?,? [-/\ ]? (del?\ )? (19|20)\d\d
    | \d\d? [-/] [A-Za-z]{3} [-/] \d\d \b
    | (?i: jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec) [a-z]* \.? [-/\ ]
      (\d\d? (st|nd|rd|th)? ,? [-/\ ] (19|20)\d\d | (19|20)\d\d | \d\d? (st|nd|rd|th)? \b)",
);

/// The date that starts at `start`.
pub(super) fn at(text: &str, start: usize) -> Option<Range<usize>> {
    let end = NUMERIC.end(text, start, LONGEST).or_else(|| SPELLED.end(text, start, LONGEST))?;
    Some(start..end)
}

/// The first date in the clause that goes on from a word about birth, which ends at `cue_end`.
pub(super) fn of_birth(text: &str, cue_end: usize) -> Option<Detection> {
    let clause = text.after(cue_end, REACH);
    let starts_word =
        |&at: &usize| is_alphanumeric(text.byte(at)) && !is_alphanumeric(text.behind(at, 1));
    for start in (cue_end..cue_end + clause.len()).filter(starts_word) {
        let passed = text.piece(cue_end..start);
        let has_words = passed.bytes().any(is_letter);
        let is_next_field =
            has_words && passed.trim_end_matches([' ', '"', '*']).ends_with(['\n', '.', ',', ';']);
        if is_next_field {
            return None;
        }
        if let Some(range) = at(text, start) {
            return Some(Detection::new(EntityType::DATE_OF_BIRTH, range, confidence::CUED));
        }
        if text.byte(start).is_ascii_digit() {
            return None;
        }
    }
    None
}
