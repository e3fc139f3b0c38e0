//! Finds a table's delimiter and its header, which may stand under a title.

use std::cmp::Reverse;

use super::row;
use crate::field::{Classifier, Field};
use crate::files::reader::line_end;

/// How many rows are read to decide.
pub(super) const SAMPLE_ROWS: usize = 20;

/// A tie goes to the later one. The zero, which no input has, is for a table of one column.
const DELIMITERS: [u8; 5] = *b"|\t;,\0";

pub(super) struct Layout {
    pub(super) delimiter: u8,
    pub(super) columns: Vec<Field>,
    /// Where the first row after the header starts.
    pub(super) body: usize,
}

/// A row, read as if it were the header.
struct Candidate {
    layout: Layout,
    known_columns: usize,
    /// Up to its last cell that is not empty.
    width: usize,
    has_several_names: bool,
}

pub(super) fn find(text: &str, classifier: &Classifier<'_>) -> Option<Layout> {
    let choices = DELIMITERS.iter().filter_map(|delimiter| {
        let mut rows = sample(text, *delimiter, classifier);
        let index = header_among(&rows)?;
        let rows_alike = rows_alike(&rows, index);
        let header = rows.swap_remove(index);
        let merit = (header.known_columns > 0, header.has_several_names, rows_alike > 0);
        Some(((merit, Reverse(index), rows_alike), header.layout))
    });
    choices.max_by_key(|(merit, _)| *merit).map(|(_, layout)| layout)
}

/// The header is the first likely row, since data such as `email` or `patient` reads like one too.
/// It gives way only as a title does: to a wider row that says as much.
fn header_among(rows: &[Candidate]) -> Option<usize> {
    let is_likely = |(_, row): &(usize, &Candidate)| row.known_columns > 0;
    let known = rows.iter().enumerate().filter(is_likely).reduce(|first, later| {
        let is_title =
            later.1.width > first.1.width && later.1.known_columns >= first.1.known_columns;
        if is_title { later } else { first }
    });
    let starts_a_table =
        |(index, row): &(usize, &Candidate)| row.has_several_names && rows_alike(rows, *index) > 0;
    let mut all = rows.iter().enumerate();
    known
        .or_else(|| all.clone().find(starts_a_table))
        .or_else(|| all.next())
        .map(|(index, _)| index)
}

/// How many of the rows after the one at `index` have as many cells.
fn rows_alike(rows: &[Candidate], index: usize) -> usize {
    let mut lengths = rows.iter().skip(index).map(|row| row.layout.columns.len());
    let first = lengths.next();
    lengths.filter(|length| Some(*length) == first).count()
}

/// The first rows that are not blank.
fn sample(text: &str, delimiter: u8, classifier: &Classifier<'_>) -> Vec<Candidate> {
    let root = classifier.root(Field::Open);
    let (mut rows, mut cells, mut start) = (Vec::new(), Vec::new(), 0);
    while start < text.len() && rows.len() < SAMPLE_ROWS {
        let row = row::read(text, start, delimiter, &mut cells);
        start = row.unwrap_or(line_end(text, start).1);
        let names: Vec<String> = cells.iter().map(|cell| cell.text(text).trim().into()).collect();
        let (Ok(_), Some(last)) = (row, names.iter().rposition(|name| !name.is_empty())) else {
            continue;
        };
        let siblings = names.iter().map(|name| (name.as_str(), ""));
        let field = |name: &String| classifier.member(&root, name, siblings.clone()).field;
        let columns: Vec<_> = names.iter().map(field).collect();
        rows.push(Candidate {
            known_columns: columns.iter().filter(|field| **field != Field::Open).count(),
            width: last + 1,
            has_several_names: names.iter().filter(|name| !name.is_empty()).count() > 1,
            layout: Layout { delimiter, columns, body: start },
        });
    }
    rows
}
