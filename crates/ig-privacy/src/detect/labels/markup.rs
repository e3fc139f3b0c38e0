//! XML and HTML, where an element's name or the cell before it labels its text.

use std::ops::Range;

use ig_privacy_traits::Detection;

use super::delimited::{LONGEST_VALUE, delimited};
use crate::detect::keys::{self, KeyMeaning};
use crate::text::{Text, is_alphanumeric, is_identifier, is_letter};

const LONGEST_TAG: usize = 128;

/// The text that ends at the closing tag whose `<` is at `end`.
pub(crate) fn element_text(text: &str, end: usize) -> Option<Detection> {
    let start = text.run_start(end, LONGEST_VALUE, |byte| !matches!(byte, b'>' | b'<'));
    if start == end || text.behind(start, 1) != b'>' {
        return None;
    }
    let tag_start = text.run_start(start, LONGEST_TAG, |byte| byte != b'<');
    let tag = text.piece(tag_start..start - 1);
    let name = tag_name(tag);
    let meaning = match name {
        "" => return None,
        "td" | "dd" => keys::meaning(previous_cell(text, tag_start.saturating_sub(1))),
        "item" | "value" | "string" | "number" => keys::meaning(parent(text, tag_start, name)),
        _ => keys::meaning(name),
    };
    let meaning = match meaning {
        KeyMeaning::Other => named_by_attribute(tag)?,
        meaning => meaning,
    };
    delimited(text, start..end, meaning)
}

fn tag_name(tag: &str) -> &str {
    tag.piece(0..tag.run_end(0, LONGEST_TAG, |byte| is_identifier(byte) || b":-.".contains(&byte)))
}

/// The name of the element around a list of `item`s, one of which has its name at `at`.
fn parent<'a>(text: &'a str, at: usize, item: &str) -> &'a str {
    let tags = text.before(at.saturating_sub(1), 2 * LONGEST_TAG).rsplit('<');
    tags.take(8).find(|tag| tag_name(tag.trim_start_matches('/')) != item).map_or("", tag_name)
}

/// As in `<field name="ssn">` and `<span class="phone">`.
fn named_by_attribute(tag: &str) -> Option<KeyMeaning> {
    let values = tag.split(['"', '\'']).skip(1).step_by(2).filter(|value| !value.contains('/'));
    match values.map(keys::meaning).find(|meaning| *meaning != KeyMeaning::Other)? {
        // Web pages use `password` as a CSS class for prompts, and `token` for syntax highlighting.
        KeyMeaning::Holds(entity)
            if entity.is_credential() && !tag.contains(" name=") && !tag.contains(" key=") =>
        {
            None
        }
        meaning => Some(meaning),
    }
}

/// Where the closing tag that ends at `end` starts.
pub(super) fn closing_tag_start(text: &str, end: usize) -> Option<usize> {
    let name = text.run_start(end.checked_sub(1)?, 8, is_alphanumeric);
    (text.before(name, 2) == "</").then(|| name - 2)
}

/// Passes the tags that stand between a label and its value, as in `<b>Name:</b> <span>`.
pub(super) fn past_tags(text: &str, mut at: usize) -> usize {
    if text.after(at, 2) != "</" {
        return at;
    }
    for _ in 0..4 {
        let Some(end) = tag_end(text, at) else { break };
        at = text.run_end(end, 32, |byte| byte.is_ascii_whitespace());
    }
    at
}

/// The text of each `th` or `td` in a row.
pub(super) fn cells(text: &str, row: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let offset = row.start;
    let openings = text.piece(row).match_indices("<t").map(move |(at, _)| offset + at);
    openings
        .filter(|&at| matches!(text.byte(at + 2), b'd' | b'h') && !is_letter(text.byte(at + 3)))
        .map(|at| {
            let start = tag_end(text, at).unwrap_or(at);
            start..text.run_end(start, LONGEST_VALUE, |byte| byte != b'<')
        })
}

fn tag_end(text: &str, start: usize) -> Option<usize> {
    if text.byte(start) != b'<' {
        return None;
    }
    let close = text.run_end(start, LONGEST_TAG, |byte| byte != b'>');
    (text.byte(close) == b'>').then_some(close + 1)
}

fn previous_cell(text: &str, cell_start: usize) -> &str {
    let end = text.run_start(cell_start, 32, |byte| byte.is_ascii_whitespace());
    let Some(end) = closing_tag_start(text, end) else { return "" };
    let end = closing_tag_start(text, end).unwrap_or(end);
    text.piece(text.run_start(end, 48, |byte| byte != b'>')..end)
}
