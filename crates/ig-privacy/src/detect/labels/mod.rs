//! Values that a label classifies: `key: value` in its many forms, elements and table cells.

mod bare;
mod delimited;
pub(super) mod markup;
mod quoted;
mod syntax;
pub(crate) mod tables;
mod variable;

use std::ops::Range;

use ig_privacy_traits::{Detection, EntityType};

use self::delimited::{LONGEST_VALUE, delimited};
use self::syntax::is_padding;
use super::credentials::cookies;
use super::email::is_generated_address;
use super::keys::{self, KeyMeaning, Topic};
use crate::text::{Text, is_alphanumeric, is_letter};

pub(super) use quoted::quoted;

const LONGEST_LABEL: usize = 64;

/// Adds the value that the `:` or `=` at `sign` gives to the label before it.
///
/// Returns the value's end if it is a long word, in which no more labels should be sought.
pub(super) fn at_sign(text: &str, sign: Range<usize>, found: &mut Vec<Detection>) -> Option<usize> {
    let label = label_before(text, sign.start)?;
    let meaning = match keys::meaning(label) {
        KeyMeaning::Other if label.ends_with("alue") => named_by_sibling(label)?,
        KeyMeaning::Other if label.ends_with("ookie") || label.ends_with("OOKIE") => {
            let start = value_start(text, sign.end, label);
            return cookies::find(text, quoted(text, start).map_or(start, |it| it.start), found);
        }
        KeyMeaning::Other => return None,
        meaning => meaning,
    };
    let start = value_start(text, sign.end, label);
    if is_homonym(label, text.after(start, 6)) || start == sign.end && is_in_resource_name(label) {
        return None;
    }
    if let KeyMeaning::Holds(entity @ (EntityType::PASSWORD | EntityType::API_KEY)) = meaning
        && let Some(secret) = variable::secret(text, sign.start, entity)
    {
        let end = secret.range.end;
        found.push(secret);
        return Some(end);
    }
    let may_be_word =
        meaning == KeyMeaning::Holds(EntityType::API_KEY) && keys::is_secret_variable(label);
    let as_password = may_be_word.then_some(KeyMeaning::Holds(EntityType::PASSWORD));
    let is_word = |detection: &Detection| keys::is_chosen_word(text.piece(detection.range.clone()));
    let Some(first) = quoted(text, start) else {
        let value = bare::BareValue::new(text, sign.start, start);
        found.extend(value.judge(meaning).or_else(|| value.judge(as_password?).filter(is_word)));
        return Some(value.word_end()).filter(|end| end - start > LONGEST_LABEL);
    };
    let is_list = text.piece(sign.end..start).contains('[');
    let items = std::iter::successors(Some(first), |item| {
        let comma = text.run_end(item.end, 8, |byte| matches!(byte, b'\\' | b'"' | b'\''));
        let next = text.run_end(comma + 1, 32, |byte| byte.is_ascii_whitespace());
        // Stop at a nested list, so that no item is read twice.
        let goes_on =
            is_list && text.byte(comma) == b',' && !text.piece(item.clone()).contains('[');
        if goes_on { quoted(text, next) } else { None }
    });
    found.extend(items.filter_map(|item| {
        delimited(text, item.clone(), meaning)
            .or_else(|| delimited(text, item, as_password?).filter(is_word))
    }));
    None
}

/// Whether the label before a detection says that it is something else: `city: Madison`.
pub(super) fn refutes(text: &str, detection: &Detection) -> bool {
    let Range { start, end } = detection.range;
    let topic_before = |is_passed: fn(u8) -> bool| {
        let sign = text.run_start(start, 256, is_passed).checked_sub(1)?;
        if !matches!(text.byte(sign), b':' | b'=') {
            return None;
        }
        keys::topic(label_before(text, sign)?)
    };
    match detection.entity {
        // A longer value may be a sentence.
        EntityType::PERSON if text.byte(end) != b' ' => {
            topic_before(|byte| b" \"'\\".contains(&byte)) == Some(Topic::Category)
        }
        EntityType::BANK_ACCOUNT | EntityType::PHONE if text.behind(start, 1) == b':' => {
            text.byte(end) == b':' && is_in_resource_name(text.before(start, LONGEST_LABEL))
        }
        // A header may list several ids.
        EntityType::EMAIL if is_generated_address(text.piece(start..end)) => {
            topic_before(|byte| !b":\n,".contains(&byte)) == Some(Topic::MessageId)
        }
        _ => false,
    }
}

/// The cell after the bar at `bar` in a row of two, such as `| Diagnosis | Asthma |`.
pub(super) fn cell_after_label(text: &str, bar: usize) -> Option<Detection> {
    let is_in_cell = |byte| !matches!(byte, b'|' | b'\n');
    let label = text.run_start(bar, 64, is_in_cell);
    if text.behind(label, 1) != b'|' || !matches!(text.behind(label, 2), 0 | b'\n') {
        return None;
    }
    let end = text.run_end(bar + 1, LONGEST_VALUE, is_in_cell);
    let is_last = text.byte(end) == b'|' && matches!(text.byte(end + 1), 0 | b'\n' | b'\r');
    let is_header = text.after(end + 1, 6).contains("--");
    if !is_last || is_header {
        return None;
    }
    delimited(text, bar + 1..end, keys::meaning(text.piece(label..bar)))
}

/// The text before a sign, if it ends like a label, without the quotes or markup that close it.
#[inline]
fn label_before(text: &str, sign: usize) -> Option<&str> {
    let is_closer = |byte| matches!(byte, b' ' | b'"' | b'\'' | b'\\' | b'*' | b']' | b'`' | b'#');
    let mut end = text.run_start(sign, 24, is_closer);
    if text.behind(end, 1) == b'>' {
        end = markup::closing_tag_start(text, end)?;
    }
    let label = text.before(end, LONGEST_LABEL);
    let is_label = match text.behind(end, 1) {
        b')' => label.rsplit_once('(').is_some_and(|(key, _)| {
            key.ends_with(' ') && key.trim_start().starts_with(char::is_uppercase)
        }),
        b'.' | b'0'..=b'9' => {
            is_letter(text.behind(end, 2))
                || matches!(text.behind(end, 2), b' ' | b'_') && is_letter(text.behind(end, 3))
        }
        last => is_letter(last) || !last.is_ascii(),
    };
    is_label.then_some(label)
}

/// Whether the label has another meaning: `PASS` as a test result, `PWD` as the shell's directory,
/// or `pin` as a hardware pin.
fn is_homonym(label: &str, value: &str) -> bool {
    let is_verdict = label.ends_with("PASS")
        && !label.ends_with("_PASS")
        && value.after(0, 4).eq_ignore_ascii_case("test");
    let value = value.trim_start_matches(['"', '\'', '\\']);
    let is_folder = label.ends_with("PWD") && !label.ends_with("_PWD") && value.starts_with('/');
    is_verdict || is_folder || value.starts_with("GPIO")
}

/// Whether the label is one part of a name such as `arn:aws:secretsmanager:…:secret:billing`.
fn is_in_resource_name(label: &str) -> bool {
    let is_in_name = |byte| is_alphanumeric(byte) || b":-".contains(&byte);
    let start = label.run_start(label.len(), LONGEST_LABEL, is_in_name);
    matches!(label.after(start, 4), "arn:" | "urn:")
}

/// In `<input name="ssn" value=` and `{"key": "ssn", "value":` an earlier string is the key.
fn named_by_sibling(label: &str) -> Option<KeyMeaning> {
    let fields = label.rsplit(['<', '{']).next().unwrap_or(label);
    let mut meanings = fields.rsplit(['"', '\'']).map(keys::meaning);
    meanings.find(|meaning| matches!(meaning, KeyMeaning::Holds(_)))
}

/// Returns where the value starts. It skips the rest of an operator, markup, a type, a list's
/// bracket and a heading's line break.
fn value_start(text: &str, after_sign: usize, label: &str) -> usize {
    let mut at = text.run_end(after_sign, 2, |byte| matches!(byte, b'=' | b'>'));
    if text.after(at, 3).trim_end() == "**" {
        at += 2;
    }
    at = markup::past_tags(text, text.run_end(at, 32, is_padding));
    let line = label.rsplit('\n').next().unwrap_or(label);
    // After `=`, the line break ends an empty setting.
    let is_heading = text.behind(after_sign, 1) != b'='
        && line.trim_start_matches([' ', '*', '#', '-']).starts_with(char::is_uppercase);
    if is_heading && matches!(text.byte(at), b'\r' | b'\n') {
        let next_line = text.run_end(at, 16, |byte| byte.is_ascii_whitespace() || byte == b'-');
        let is_label = text
            .after(next_line, LONGEST_LABEL)
            .lines()
            .next()
            .is_some_and(|line| line.contains(':'));
        return if is_label { at } else { next_line };
    }
    // `password: &str = "..."`, `["...", "..."]` and `b"..."`.
    let type_end = text.run_end(at, 16, |byte| is_alphanumeric(byte) || byte == b'&');
    let opening = match text.byte(at) {
        _ if text.after(type_end, 3) == " = " => type_end + 3,
        b'[' => text.run_end(at + 1, 32, |byte| byte.is_ascii_whitespace()),
        b'b' | b'u' | b'r' | b'N' => at + 1,
        _ => at,
    };
    if quoted(text, opening).is_some() { opening } else { at }
}
