//! Splits a row of CSV into cells, for files and for tables inside a text.
//!
//! The `csv` crate gives no positions, and silently accepts broken quoting.

use std::borrow::Cow;
use std::ops::Range;

use super::Text;
use super::lines::{Line, next_line};

/// How the rows of a table are written.
#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub(crate) delimiter: u8,
    /// Whether a backslash may escape a quote, as a second quote always may.
    pub(crate) has_backslash_escapes: bool,
    /// A quote that stays open for more bytes than this is taken for a mistake.
    pub(crate) longest_cell: usize,
}

pub(crate) struct Cell {
    /// Without its quotes.
    pub(crate) range: Range<usize>,
    pub(crate) is_quoted: bool,
}

/// How a row ended.
pub(crate) struct RowEnd {
    /// Where the next row starts.
    pub(crate) next: usize,
    /// The first fault in its quoting.
    pub(crate) fault: Option<Malformed>,
    /// Whether the text ended inside one of its quotes.
    pub(crate) is_unfinished: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
pub(crate) enum Malformed {
    #[error("a quote is never closed")]
    OpenQuote,
    #[error("a quote is not closed where its cell ends; a quote inside quotes is written twice")]
    TextAfterQuote,
}

impl Cell {
    /// What stands between its quotes.
    pub(crate) fn written<'a>(&self, source: &'a str) -> &'a str {
        source.piece(self.range.clone())
    }

    /// Its value, with each doubled quote as one.
    pub(crate) fn text<'a>(&self, source: &'a str) -> Cow<'a, str> {
        let written = self.written(source);
        if self.is_quoted && written.contains('"') {
            written.replace("\"\"", "\"").into()
        } else {
            written.into()
        }
    }
}

impl Dialect {
    pub(crate) fn of_file(delimiter: u8) -> Self {
        Self { delimiter, has_backslash_escapes: false, longest_cell: usize::MAX }
    }

    /// Whether `text` reads as one cell that is all of it, and so needs no quotes around it.
    pub(crate) fn is_bare_cell(self, text: &str) -> bool {
        match self.quoted_cell(text, 0) {
            Ok(cell) => cell.unwrap_or_else(|| self.bare_cell(text, 0)).range == (0..text.len()),
            Err(_) => false,
        }
    }

    /// Hands out the cells of the row at `start`. One with broken quoting is read as if its quotes
    /// were ordinary characters.
    pub(crate) fn split_row(self, text: &str, start: usize, mut visit: impl FnMut(Cell)) -> RowEnd {
        let mut fault = None;
        let mut is_unfinished = false;
        let mut at = start;
        loop {
            let cell = match self.quoted_cell(text, at) {
                Ok(Some(cell)) => cell,
                Ok(None) => self.bare_cell(text, at),
                Err(problem) => {
                    fault.get_or_insert(problem);
                    let rest = text.len() - (past_spaces(text, at) + 1);
                    is_unfinished |= problem == Malformed::OpenQuote && rest <= self.longest_cell;
                    self.bare_cell(text, at)
                }
            };
            at =
                if cell.is_quoted { past_spaces(text, cell.range.end + 1) } else { cell.range.end };
            visit(cell);
            if text.as_bytes().get(at) != Some(&self.delimiter) {
                return RowEnd { next: next_line(text, at), fault, is_unfinished };
            }
            at += 1;
        }
    }

    /// The rows that two stray quotes may have joined into the one at `row`: its lines, cut at every
    /// delimiter, if most of them then have the table's `width`.
    pub(crate) fn joined_rows(
        self,
        text: &str,
        row: Range<usize>,
        width: usize,
    ) -> Option<Vec<Vec<Range<usize>>>> {
        let first = Line::at(text, row.start).filter(|line| line.next < row.end && width > 1)?;
        let lines = std::iter::successors(Some(first), |line| Line::at(text, line.next));
        let lines = lines.take_while(|line| line.range.start < row.end);
        let cut = |line: Line| {
            let mut start = line.range.start;
            let cells = line.text(text).split(char::from(self.delimiter)).map(|cell| {
                let range = start..start + cell.len();
                start = range.end + 1;
                range
            });
            cells.collect::<Vec<_>>()
        };
        let rows: Vec<_> = lines.map(cut).collect();
        // A space follows each comma of a sentence or an address, which is one cell after all.
        let is_spaced = |cells: &Vec<Range<usize>>| {
            cells.iter().skip(1).all(|cell| text.byte(cell.start) == b' ')
        };
        let is_table_spaced = rows.first().is_some_and(is_spaced);
        let is_row =
            |cells: &&Vec<_>| cells.len() == width && (is_table_spaced || !is_spaced(cells));
        let whole = rows.iter().filter(is_row).count();
        (whole * 2 > rows.len()).then_some(rows)
    }

    /// Whether a cell may end before this byte. `None` is the end of the text.
    pub(crate) fn ends_cell(self, byte: Option<&u8>) -> bool {
        byte.is_none_or(|byte| [self.delimiter, b'\n', b'\r'].contains(byte))
    }

    fn bare_cell(self, text: &str, start: usize) -> Cell {
        let len = memchr::memchr3(self.delimiter, b'\n', b'\r', text.bytes_from(start));
        let end = len.map_or(text.len(), |len| start + len);
        Cell { range: start..end, is_quoted: false }
    }

    /// `None` if the cell at `start` opens with no quote.
    fn quoted_cell(self, text: &str, start: usize) -> Result<Option<Cell>, Malformed> {
        let opening = past_spaces(text, start);
        if text.byte(opening) != b'"' {
            return Ok(None);
        }
        let inside = opening + 1;
        let ahead = text.after(inside, self.longest_cell.min(text.len()));
        let mut quotes = memchr::memchr_iter(b'"', ahead.as_bytes()).map(|offset| inside + offset);
        while let Some(quote) = quotes.next() {
            if self.ends_cell(text.as_bytes().get(past_spaces(text, quote + 1))) {
                return Ok(Some(Cell { range: inside..quote, is_quoted: true }));
            }
            if self.has_backslash_escapes && text.behind(quote, 1) == b'\\' {
                continue;
            }
            if text.byte(quote + 1) != b'"' {
                // A quote that was left open has swallowed rows, or this one is a stray one.
                if text.piece(inside..quote).contains(['\n', '\r']) {
                    return Err(Malformed::TextAfterQuote);
                }
                // As in Excel, the cell then ends at the next delimiter. Its quotes are text.
                let end = self.bare_cell(text, quote).range.end;
                return Ok(Some(Cell { range: start..end, is_quoted: false }));
            }
            // The second quote of the pair closes nothing.
            quotes.next();
        }
        Err(Malformed::OpenQuote)
    }
}

fn past_spaces(text: &str, at: usize) -> usize {
    text.run_end(at, text.len(), |byte| byte == b' ')
}
