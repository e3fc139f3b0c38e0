//! Finds a table's delimiter and its header, which may stand under a title.

use std::cmp::Reverse;

use super::row;
use crate::field::{Classifier, Field};
use crate::files::reader::line_end;

/// How many rows are read to decide.
pub(super) const SAMPLE_ROWS: usize = 20;

const DELIMITERS: [u8; 4] = *b",;\t|";

pub(super) struct Layout {
    pub(super) delimiter: u8,
    pub(super) columns: Vec<Field>,
    /// Where the first row after the header starts.
    pub(super) body: usize,
}

/// How much a row looks like the header. Earlier fields count for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likelihood {
    has_known_column: bool,
    has_several_names: bool,
    /// Whether a later row has as many cells.
    starts_a_table: bool,
    has_no_numbers: bool,
    names: usize,
    earliness: Reverse<usize>,
    rows_alike: usize,
}

pub(super) fn find(text: &str, classifier: &Classifier<'_>) -> Option<Layout> {
    let candidates = DELIMITERS.iter().rev().flat_map(|it| candidates(text, *it, classifier));
    candidates.max_by(|(left, _), (right, _)| left.cmp(right)).map(|(_, layout)| layout)
}

fn candidates(text: &str, delimiter: u8, classifier: &Classifier<'_>) -> Vec<(Likelihood, Layout)> {
    let rows = sample(text, delimiter);
    let root = classifier.root(Field::Open);
    let judge = |(index, (names, body)): (usize, &(Vec<String>, usize))| {
        let siblings = names.iter().map(|name| (name.as_str(), ""));
        let field = |name: &String| classifier.member(&root, name, siblings.clone()).field;
        let columns: Vec<_> = names.iter().map(field).collect();
        let later = rows.iter().skip(index + 1);
        let rows_alike = later.filter(|(cells, _)| cells.len() == names.len()).count();
        let filled = names.iter().filter(|name| !name.is_empty()).count();
        let is_number = |name: &String| name.starts_with(|first: char| first.is_ascii_digit());
        let likelihood = Likelihood {
            has_known_column: columns.iter().any(|field| *field != Field::Open),
            has_several_names: filled > 1,
            starts_a_table: rows_alike > 0,
            has_no_numbers: !names.iter().any(is_number),
            names: filled,
            earliness: Reverse(index),
            rows_alike,
        };
        (likelihood, Layout { delimiter, columns, body: *body })
    };
    rows.iter().enumerate().map(judge).collect()
}

/// The first rows that are not blank: their cells, and where the next row starts.
fn sample(text: &str, delimiter: u8) -> Vec<(Vec<String>, usize)> {
    let (mut rows, mut cells, mut start) = (Vec::new(), Vec::new(), 0);
    while start < text.len() && rows.len() < SAMPLE_ROWS {
        let row = row::read(text, start, delimiter, &mut cells);
        start = row.unwrap_or(line_end(text, start).1);
        let names: Vec<String> = cells.iter().map(|cell| cell.text(text).trim().into()).collect();
        if row.is_ok() && names.iter().any(|name| !name.is_empty()) {
            rows.push((names, start));
        }
    }
    rows
}
