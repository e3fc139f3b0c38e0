//! Tells one number that is grouped by spaces from the columns of a table or a log.

use super::reader::Number;
use crate::text::{Text, is_digit, is_one_of};

/// How far to look on each side, in bytes.
const REACH: usize = 40;

/// The words that lead to a number in a sentence.
const LEADS: &str = "at on is to or and was via au ou et o y e of en oder und";

/// Whether only white space separates it from other numbers, on its own line or on an adjacent line
/// of numbers.
pub(super) fn is_among_figures(number: &Number<'_>) -> bool {
    let (before, after) = surroundings(number);
    let is_figures = |piece: Option<&str>| {
        piece.is_some_and(|piece| {
            piece.bytes().any(is_digit)
                && piece.bytes().all(|byte| is_digit(byte) || b" \t\r.".contains(&byte))
        })
    };
    if before.is_empty() || before.ends_with('\n') {
        let lines = [before.rsplit('\n').nth(1), after.split('\n').nth(1)];
        if lines.into_iter().any(is_figures) {
            return true;
        }
    }
    is_figures(before.trim_end_matches([' ', '\t']).rsplit([' ', '\t', '\n']).next())
        || is_figures(after.trim_start_matches([' ', '\t']).split([' ', '\t', '\n']).next())
}

/// Whether punctuation, a small word or a line of its own shows it to be one value.
pub(super) fn is_set_off(number: &Number<'_>) -> bool {
    let (before, after) = surroundings(number);
    let line = before.rsplit('\n').next().unwrap_or_default().trim_end();
    let word = line.rsplit([' ', '\t']).next().unwrap_or_default();
    let is_name = word.starts_with(char::is_uppercase) && word.ends_with(char::is_lowercase);
    let is_led = word.is_empty()
        || is_name
        || word.ends_with([':', ',', '|', '(', '='])
        || !word.is_ascii()
        || is_one_of(word, LEADS);
    after.starts_with(['.', ',', ';', ')', '"', '\'', '<', '\\', '?', '!', '*'])
        || is_led && !is_among_figures(number)
}

fn surroundings<'a>(number: &Number<'a>) -> (&'a str, &'a str) {
    (number.text.before(number.start, REACH), number.text.after(number.end, REACH))
}
