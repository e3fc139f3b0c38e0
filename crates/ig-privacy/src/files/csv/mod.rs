//! Tables, whose header says what each column holds.

mod by_cells;
mod layout;
mod row;

use std::ops::Range;

use self::layout::{LONGEST_TITLE, Layout};
use self::row::MAX_BROKEN_LEN;
use super::batch::{Batch, Quoting, Splitter};
use super::reader::Piece;
use super::{FileError, Notice};
use crate::detect::contents::JUDGED_ROWS;
use crate::field::{Classifier, Field};
use crate::passage::{Passage, Syntax};
use crate::text::csv::{Cell, Dialect, Malformed};
use crate::text::lines::count_lines;
use crate::text::{BadRange, Text};

/// A quote that is open for longer than this is taken for a mistake.
const MAX_ROW_LEN: usize = 64 << 20;

pub(super) struct Csv<'a> {
    classifier: Classifier<'a>,
    layout: Option<Layout>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RowKind {
    /// The header, or a row above it.
    Heading,
    Body,
    /// A line of a row that two stray quotes seem to have joined to others.
    Joined,
}

impl<'a> Csv<'a> {
    pub(super) fn new(classifier: Classifier<'a>) -> Self {
        Self { classifier, layout: None }
    }

    /// Decides the layout, unless more lines are needed to find the header or classify the columns.
    fn settle_layout(&mut self, batch: &mut Batch<'_>) {
        let Piece { text, is_last, .. } = batch.piece;
        let lines = count_lines(text.as_bytes());
        if !is_last && lines <= JUDGED_ROWS as u64 {
            return;
        }
        let is_final = is_last || lines > LONGEST_TITLE as u64;
        self.layout =
            layout::find(text, &self.classifier).filter(|it| is_final || it.columns.len() > 1);
        let Some(layout) = &mut self.layout else { return };
        by_cells::judge_columns(layout, text);
        if !layout.has_header {
            batch.notices.push(Notice::NoHeader);
        }
    }
}

impl Splitter for Csv<'_> {
    fn split(&mut self, batch: &mut Batch<'_>) -> Result<usize, FileError> {
        let text = batch.piece.text;
        let is_last = batch.piece.is_last;
        if self.layout.is_none() {
            self.settle_layout(batch);
        }
        let Some(layout) = &mut self.layout else { return no_layout(batch) };

        let mut start = 0;
        let mut cells = Vec::new();
        while start < text.len() {
            let is_body = start >= layout.body;
            let mut row = row::read(text, start, layout.delimiter, &mut cells);
            if row.is_ok() && row::goes_on(text, &cells, layout.delimiter) {
                row = Err(Malformed::TextAfterQuote);
            }
            start = match row {
                Ok(next)
                    if is_body && let Some(rows) = layout.joined(text, start..next, &cells) =>
                {
                    rows.iter().for_each(|cells| layout.add_row(batch, cells, RowKind::Joined));
                    next
                }
                Ok(next) if is_body && layout.is_too_long(&cells, text) => {
                    let cells = cells.len();
                    let columns = layout.columns.len();
                    batch
                        .leave_out(start..next, format!("{cells} cells under {columns} headers"))?;
                    next
                }
                Ok(next) => {
                    let kind = if is_body { RowKind::Body } else { RowKind::Heading };
                    layout.add_row(batch, &cells, kind);
                    next
                }
                Err(Malformed::OpenQuote) if !is_last && text.len() - start < MAX_ROW_LEN => break,
                Err(_) if !is_last && text.len() - start < MAX_BROKEN_LEN => break,
                Err(problem) if is_body => {
                    let next = row::after_broken(text, start, layout.delimiter);
                    layout.add_broken_row(batch, start..next, &mut cells, problem)?;
                    next
                }
                // This may be the real header, and without it no column would be protected.
                Err(problem) => return Err(batch.unreadable(start, problem)),
            };
        }
        layout.body = layout.body.saturating_sub(start);
        layout.rival_body = layout.rival_body.saturating_sub(start);
        Ok(start)
    }
}

fn no_layout(batch: &mut Batch<'_>) -> Result<usize, FileError> {
    if !batch.piece.is_last {
        return Ok(0);
    }
    if batch.piece.text.contains(char::is_alphanumeric) {
        return Err(batch.unreadable(0, "no row can be read as a header; check its quotes"));
    }
    Ok(batch.piece.text.len())
}

impl Layout {
    fn is_too_long(&self, cells: &[Cell], text: &str) -> bool {
        cells.iter().skip(self.columns.len()).any(|cell| !cell.text(text).trim().is_empty())
    }

    /// Adds a row with broken quoting. An unclosed quote is treated as text, if the line then fits
    /// the header.
    fn add_broken_row(
        &self,
        batch: &mut Batch<'_>,
        row: Range<usize>,
        cells: &mut [Cell],
        problem: Malformed,
    ) -> Result<(), BadRange> {
        let text = batch.piece.text;
        let lines = 1 + count_lines(text.try_piece(row.clone())?.trim_end().as_bytes());
        if lines > 1 {
            return batch.leave_out(row, format!("{problem} (the row has {lines} lines)"));
        }
        // A delimiter after the quote may have moved the later cells into the wrong columns.
        if cells.len() != self.columns.len() || cells.iter().any(|cell| cell.range.end > row.end) {
            return batch.leave_out(row, problem);
        }
        // The quote stays outside its cell, or else the changed cell would be written in quotes.
        for cell in cells.iter_mut().filter(|cell| !cell.is_quoted) {
            let is_opening = |byte| matches!(byte, b' ' | b'"');
            cell.range.start = text.run_end(cell.range.start, cell.range.len(), is_opening);
        }
        self.add_row(batch, cells, RowKind::Body);
        Ok(())
    }

    /// The rows inside the one at `row`, if two stray quotes have joined some. Read as one cell,
    /// their values would lose their columns.
    fn joined(&self, text: &str, row: Range<usize>, cells: &[Cell]) -> Option<Vec<Vec<Cell>>> {
        let rows = Dialect::of_file(self.delimiter).joined_rows(text, row, self.columns.len())?;
        // It may also be one cell after all, such as an address over two lines.
        let is_hidden_whole = |(cell, column): (&Cell, &Field)| {
            let value = cell.text(text);
            !value.contains(['\n', '\r']) || column.claim(value.trim()).is_some()
        };
        if cells.len() == self.columns.len() && cells.iter().zip(&self.columns).all(is_hidden_whole)
        {
            return None;
        }
        // The quotes stay where they are, so each piece is written as the cell around it is.
        let in_its_cell = |piece: Range<usize>| {
            let around = cells.get(cells.partition_point(|cell| cell.range.end < piece.start))?;
            let start = piece.start.max(around.range.start);
            let end = piece.end.min(around.range.end).max(start);
            Some(Cell { range: start..end, is_quoted: around.is_quoted })
        };
        rows.into_iter().map(|row| row.into_iter().map(in_its_cell).collect()).collect()
    }

    fn add_row(&self, batch: &mut Batch<'_>, cells: &[Cell], kind: RowKind) {
        let is_body = kind != RowKind::Heading;
        let missing = self.columns.len().saturating_sub(cells.len());
        for (index, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.range.is_empty()) {
            let text = cell.text(batch.piece.text);
            let field = match self.columns.get(index..=index + missing) {
                Some([column]) if is_body => match self.rival_columns.get(index) {
                    Some(rival)
                        if cell.range.start >= self.rival_body && *column != Field::Public =>
                    {
                        likeliest(&[*column, *rival], &text)
                    }
                    _ => *column,
                },
                Some(columns) if is_body => likeliest(columns, &text),
                Some([column @ Field::Column(_)]) if self.starts_with_data => *column,
                _ => Field::Open,
            };
            // The piece may be a part of another column's cell, which no rule made public.
            let is_unsure = kind == RowKind::Joined && field == Field::Public;
            let field = if is_unsure { Field::Open } else { field };
            let quoting =
                if cell.is_quoted { Quoting::Quoted } else { Quoting::Bare(self.delimiter) };
            batch.add(cell.range.clone(), quoting, Passage { text, syntax: Syntax::Cell(field) });
        }
    }
}

/// Picks a column for a cell of a short row, which may belong to any later column. It is hidden if
/// any of them would hide it.
fn likeliest(columns: &[Field], value: &str) -> Field {
    let hides = |field: &&Field| match field {
        Field::Declared(..) => true,
        _ => field.claim(value.trim()).is_some(),
    };
    columns.iter().find(hides).copied().unwrap_or(Field::MaybeName)
}
