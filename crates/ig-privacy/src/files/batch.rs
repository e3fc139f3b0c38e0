//! The passages of one piece of a file, and how to write them back into it.

use std::borrow::Cow;
use std::ops::Range;

use super::reader::Piece;
use super::{BadRow, FileError, Notice};
use crate::passage::{Passage, Syntax};
use crate::text::csv::Dialect;
use crate::text::lines::count_lines;
use crate::text::{BadRange, Text};

/// Splits the pieces of one file format into passages.
pub(super) trait Splitter {
    /// Adds the passages of the batch's piece, in order, and returns how many bytes they consume.
    /// The rest is passed again with the next piece. The last piece must be consumed whole.
    fn split(&mut self, batch: &mut Batch<'_>) -> Result<usize, FileError>;
}

pub(super) struct Batch<'a> {
    pub(super) piece: Piece<'a>,
    pub(super) passages: Vec<Passage<'a>>,
    pub(super) bad_rows: Vec<BadRow>,
    pub(super) notices: Vec<Notice>,
    places: Vec<(Range<usize>, Quoting)>,
    /// How far the lines were counted.
    counted_to: usize,
    /// The line at that offset.
    line: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Quoting {
    None,
    /// The passage is inside a cell's quotes.
    Quoted,
    /// The passage is an unquoted cell, in a table with this delimiter.
    Bare(u8),
}

impl<'a> Batch<'a> {
    pub(super) fn new(piece: Piece<'a>) -> Self {
        Self {
            piece,
            passages: Vec::new(),
            bad_rows: Vec::new(),
            notices: Vec::new(),
            places: Vec::new(),
            counted_to: 0,
            line: piece.first_line,
        }
    }

    pub(super) fn add(&mut self, range: Range<usize>, quoting: Quoting, passage: Passage<'a>) {
        self.places.push((range, quoting));
        self.passages.push(passage);
    }

    pub(super) fn leave_out(
        &mut self,
        row: Range<usize>,
        problem: impl ToString,
    ) -> Result<(), BadRange> {
        let bad_row = self.bad_row(row.start, problem)?;
        self.bad_rows.push(bad_row);
        let nothing = Passage { text: String::new().into(), syntax: Syntax::Text { lead_in: 0 } };
        self.add(row, Quoting::None, nothing);
        Ok(())
    }

    /// The error for a problem at `offset` that ends the file.
    pub(super) fn unreadable(&mut self, offset: usize, problem: impl ToString) -> FileError {
        match self.bad_row(offset, problem) {
            Ok(bad_row) => FileError::Unreadable(bad_row),
            Err(error) => error.into(),
        }
    }

    /// Offsets must come in rising order.
    fn bad_row(&mut self, offset: usize, problem: impl ToString) -> Result<BadRow, BadRange> {
        let between = self.piece.text.as_bytes().get(self.counted_to..offset).ok_or(BadRange)?;
        self.line += count_lines(between);
        self.counted_to = offset;
        Ok(BadRow { line: self.line, problem: problem.to_string() })
    }

    /// Where a range of the passage at `index` is in the piece.
    pub(super) fn in_piece(
        &self,
        index: usize,
        range: Range<usize>,
    ) -> Result<Range<usize>, BadRange> {
        let passage = self.passages.get(index).ok_or(BadRange)?;
        let (place, quoting) = self.places.get(index).ok_or(BadRange)?;
        let lead_in = if let Syntax::Text { lead_in } = passage.syntax { lead_in } else { 0 };
        let offset = |at: usize| {
            let before = passage.text.try_piece(lead_in..at)?;
            let doubled =
                if matches!(quoting, Quoting::Quoted) { before.matches('"').count() } else { 0 };
            Ok(place.start + before.len() + doubled)
        };
        Ok(offset(range.start)?..offset(range.end)?)
    }

    pub(super) fn write(&self, taken: usize, out: &mut String) -> Result<(), BadRange> {
        let mut copied = 0;
        for (passage, (range, quoting)) in self.passages.iter().zip(&self.places) {
            let Cow::Owned(text) = &passage.text else { continue };
            let lead_in = if let Syntax::Text { lead_in } = passage.syntax { lead_in } else { 0 };
            out.push_str(self.piece.text.try_piece(copied..range.start)?);
            quoting.write(text.try_piece(lead_in..text.len())?, out);
            copied = range.end;
        }
        out.push_str(self.piece.text.try_piece(copied..taken)?);
        Ok(())
    }
}

impl Quoting {
    fn write(self, text: &str, out: &mut String) {
        match self {
            Self::Quoted if text.contains('"') => out.push_str(&text.replace('"', "\"\"")),
            Self::Bare(delimiter) if !Dialect::of_file(delimiter).is_bare_cell(text) => {
                out.push('"');
                Self::Quoted.write(text, out);
                out.push('"');
            }
            _ => out.push_str(text),
        }
    }
}
