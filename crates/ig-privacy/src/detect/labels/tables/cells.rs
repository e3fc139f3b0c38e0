//! Takes one line of a table apart.

use std::ops::Range;

use super::columns::LONGEST_CELL;
use crate::text::Text;
use crate::text::csv::Dialect;
use crate::text::lines::Line;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Separator {
    /// As in CSV, where a cell in double quotes may hold the separator and line breaks.
    Quotable(u8),
    /// As in Markdown and in what a database prints, where a quote is only a character.
    Plain(char),
    /// Two spaces or more.
    Spaces,
}

/// The cells of a row, and where it ends. One is reused for all the rows of a table.
#[derive(Default)]
pub(super) struct Row {
    pub(super) cells: Vec<Range<usize>>,
    pub(super) next: usize,
    /// Whether the text ended inside one of its quotes.
    pub(super) is_unfinished: bool,
}

/// Whether the line is drawn above or under a header: `|---|---|`, `+----+`, `====  ====`.
pub(super) fn is_rule(line: &str) -> bool {
    let is_stroke = |character: char| "-=─━═".contains(character);
    let is_joint = |character: char| {
        matches!(character, ' ' | '\t' | '|' | '+' | ':' | '>' | '\u{2500}'..='\u{257f}')
    };
    // Scanning from the end rejects an indented line of code at once.
    line.chars().rev().all(|character| is_joint(character) || character == '-' || character == '=')
        && line.chars().filter(|character| is_stroke(*character)).nth(1).is_some()
}

impl Row {
    pub(super) fn read(&mut self, text: &str, line: &Line, separator: Separator) {
        self.cells.clear();
        self.next = line.next;
        self.is_unfinished = false;
        match separator {
            Separator::Quotable(separator) => self.read_quotable(text, line, separator),
            Separator::Plain(separator) => self.read_plain(text, line, separator),
            Separator::Spaces => self.read_spaced(text, line),
        }
    }

    fn read_quotable(&mut self, text: &str, line: &Line, delimiter: u8) {
        let dialect =
            Dialect { delimiter, has_backslash_escapes: true, longest_cell: LONGEST_CELL };
        let end = dialect.split_row(text, line.range.start, |cell| self.cells.push(cell.range));
        self.next = end.next;
        self.is_unfinished = end.is_unfinished;
    }

    fn read_plain(&mut self, text: &str, line: &Line, separator: char) {
        let mut start = line.range.start;
        for (offset, _) in line.text(text).match_indices(separator) {
            let end = line.range.start + offset;
            let is_escaped = separator == '|' && text.behind(end, 1) == b'\\';
            if !is_escaped {
                self.cells.push(start..end);
                start = end + separator.len_utf8();
            }
        }
        self.cells.push(start..line.range.end);
    }

    fn read_spaced(&mut self, text: &str, line: &Line) {
        let mut start = line.range.start;
        for part in line.text(text).split("  ") {
            let end = start + part.trim_end().len();
            let cell = part.trim();
            if !cell.is_empty() {
                self.cells.push(end - cell.len()..end);
            }
            start += part.len() + 2;
        }
    }
}
