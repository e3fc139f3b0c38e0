//! Tables, whose headers label their columns: Markdown, HTML, CSV and SQL's `INSERT`.
//!
//! A reader returns where its table ends, so that no row is read twice.

use std::ops::Range;

use ig_privacy_traits::Detection;

use super::{LONGEST_VALUE, delimited, markup, quoted};
use crate::detect::{
    keys::{self, KeyMeaning},
    text::Text,
};

const LONGEST_HEADER: usize = 1024;
/// In lines.
const LONGEST_PREAMBLE: usize = 6;
const LONGEST_HTML_ROW: usize = 4096;

/// What each column holds.
struct Columns(Vec<KeyMeaning>);

impl Columns {
    /// `None` if no column is of interest.
    fn new<'a>(headers: impl Iterator<Item = &'a str>) -> Option<Self> {
        let meanings: Vec<_> = headers.map(|header| keys::meaning(header.trim())).collect();
        meanings.iter().any(|meaning| *meaning != KeyMeaning::Other).then_some(Self(meanings))
    }

    fn judge(
        &self,
        text: &str,
        cells: impl Iterator<Item = Range<usize>>,
        found: &mut Vec<Detection>,
    ) {
        found.extend(
            cells.zip(&self.0).filter_map(|(cell, &meaning)| delimited(text, cell, meaning)),
        );
    }

    /// Judges lines from `start` on, for as long as they have a cell for each column.
    fn judge_lines(
        &self,
        text: &str,
        mut start: usize,
        delimiter: u8,
        found: &mut Vec<Detection>,
    ) -> usize {
        while start < text.len() {
            let end = line_end(text, start);
            if split(text, start..end, delimiter).count() != self.0.len() {
                break;
            }
            self.judge(text, split(text, start..end, delimiter), found);
            start = end + 1;
        }
        start
    }
}

/// A CSV table at the start of a text, or after a short preamble that ends in a blank line or a fence.
pub(in crate::detect) fn csv(text: &str, found: &mut Vec<Detection>) {
    let head = text.after(0, LONGEST_HEADER);
    let (mut start, mut may_be_header) = (0, true);
    for end in memchr::memchr_iter(b'\n', head.as_bytes()).take(LONGEST_PREAMBLE) {
        if may_be_header && csv_under(text, start..end, found).is_some() {
            return;
        }
        may_be_header = end - start <= 1 || text.after(start, 3) == "```";
        start = end + 1;
    }
}

/// The table under `line`, if that is a header of comma-, semicolon- or tab-separated keys.
fn csv_under(text: &str, line: Range<usize>, found: &mut Vec<Detection>) -> Option<usize> {
    let header = text.piece(line.clone());
    let delimiter = header.bytes().find(|byte| b",;\t".contains(byte))?;
    let headers = || split(text, line.clone(), delimiter).map(|cell| text.piece(cell));
    if headers().any(|key| key.len() > 40 || key.contains([':', '=', '{']))
        || header.trim_end().ends_with([',', ';', '.'])
        // Further down, that is more often a sentence or an address.
        || line.start > 0 && headers().count() < 3
    {
        return None;
    }
    Some(Columns::new(headers())?.judge_lines(text, line.end + 1, delimiter, found))
}

/// The table that has the rule under its header at `rule`.
pub(in crate::detect) fn markdown(text: &str, rule: usize, found: &mut Vec<Detection>) -> usize {
    let rule_end = line_end(text, rule);
    let header_end = text.run_start(rule, 64, |byte| byte != b'\n').saturating_sub(1);
    let header_start = text.run_start(header_end, LONGEST_HEADER, |byte| byte != b'\n');
    let columns =
        Columns::new(split(text, header_start..header_end, b'|').map(|cell| text.piece(cell)));
    columns.map_or(rule_end, |columns| columns.judge_lines(text, rule_end + 1, b'|', found))
}

/// The cell after the bar at `bar` in a row of two, such as `| Diagnosis | Asthma |`.
pub(in crate::detect) fn cell_after_label(text: &str, bar: usize) -> Option<Detection> {
    let is_in_cell = |byte| !matches!(byte, b'|' | b'\n');
    let label = text.run_start(bar, 64, is_in_cell);
    if text.behind(label, 1) != b'|' || !matches!(text.behind(label, 2), 0 | b'\n') {
        return None;
    }
    let end = text.run_end(bar + 1, LONGEST_VALUE, is_in_cell);
    let is_last = text.byte(end) == b'|' && matches!(text.byte(end + 1), 0 | b'\n' | b'\r');
    let is_header = text.after(end + 1, 6).contains("--");
    (is_last && !is_header)
        .then(|| delimited(text, bar + 1..end, keys::meaning(text.piece(label..bar))))?
}

/// The table whose first header cell closes at `header`.
pub(in crate::detect) fn html(text: &str, header: usize, found: &mut Vec<Detection>) -> usize {
    let row_from = |start: usize| {
        let ahead = text.after(start, LONGEST_HTML_ROW);
        start..start + ahead.find("</tr>").map_or(ahead.len(), |end| end + "</tr>".len())
    };
    let mut row = row_from(text.run_start(header, 256, |byte| byte != b'<').saturating_sub(1));
    // A row with both kinds of cell is a label and its value.
    let columns = Columns::new(markup::cells(text, row.clone()).map(|cell| text.piece(cell)));
    let Some(columns) = columns.filter(|_| !text.piece(row.clone()).contains("<td")) else {
        return row.end;
    };
    loop {
        let end = row.end;
        row = row_from(end);
        if row.is_empty()
            || ["</table", "<th>"].iter().any(|tag| text.piece(row.clone()).contains(tag))
        {
            return end;
        }
        columns.judge(text, markup::cells(text, row.clone()), found);
    }
}

/// The rows of `INSERT INTO t (columns) VALUES`, if the last word is at `keyword`.
pub(in crate::detect) fn sql(
    text: &str,
    keyword: usize,
    found: &mut Vec<Detection>,
) -> Option<usize> {
    let keyword_end = keyword + "VALUES".len();
    if !text.piece(keyword..keyword_end).eq_ignore_ascii_case("VALUES") {
        return None;
    }
    let close = text.run_start(keyword, 16, |byte| byte.is_ascii_whitespace()).checked_sub(1)?;
    let open = (text.byte(close) == b')')
        .then(|| text.run_start(close, LONGEST_HEADER, |byte| !matches!(byte, b'(' | b')')))?;
    let columns = Columns::new(text.piece(open..close).split(','))?;
    let mut at = keyword_end;
    loop {
        let open = text.run_end(at, 32, |byte| byte.is_ascii_whitespace() || byte == b',');
        if text.byte(open) != b'(' {
            return Some(at);
        }
        let mut cells = Vec::new();
        at = open;
        while cells.len() < columns.0.len() && matches!(text.byte(at), b'(' | b',') {
            let (cell, end) = sql_value(text, at + 1);
            cells.push(cell);
            at = end;
        }
        columns.judge(text, cells.into_iter(), found);
        at += 1;
    }
}

/// A literal, and where the comma or bracket after it is. An expression or a parameter is empty.
fn sql_value(text: &str, start: usize) -> (Range<usize>, usize) {
    let start = text.run_end(start, 32, |byte| byte.is_ascii_whitespace());
    let string = quoted(text, start);
    let mut depth = 0;
    let rest = string.as_ref().map_or(start, |string| string.end);
    let length = text.after(rest, LONGEST_VALUE).bytes().position(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth < 0 || depth == 0 && byte == b','
    });
    let end = rest + length.unwrap_or(LONGEST_VALUE);
    let number = if text.byte(start).is_ascii_digit() { start..end } else { start..start };
    (string.unwrap_or(number), end)
}

fn line_end(text: &str, start: usize) -> usize {
    let rest = text.as_bytes().get(start..).unwrap_or_default();
    start + memchr::memchr(b'\n', rest).unwrap_or(rest.len())
}

/// The cells of a line. One in double quotes may hold the delimiter.
fn split(text: &str, line: Range<usize>, delimiter: u8) -> impl Iterator<Item = Range<usize>> {
    let mut start = line.start;
    std::iter::from_fn(move || {
        let reach = line.end.checked_sub(start)?;
        let string = (text.byte(start) == b'"').then(|| quoted(text, start)).flatten();
        let from = string.as_ref().map_or(start, |string| string.end.min(line.end));
        let end = text.run_end(from, reach - (from - start), |byte| byte != delimiter);
        let cell = string.unwrap_or(start..end);
        start = end + 1;
        Some(cell)
    })
}
