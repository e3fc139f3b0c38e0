//! Finds a table's delimiter and its header, which may stand under a title.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::row;
use crate::field::table::is_data;
use crate::field::{Classifier, Field};
use crate::text::lines::next_line;

/// How many rows are read to decide.
const SAMPLE_ROWS: usize = 20;
/// How many lines of a single cell may come before them.
pub(super) const LONGEST_TITLE: usize = 200;

/// The candidate delimiters. A tie goes to the later one. NUL, which no input contains, stands for
/// a single-column table.
const DELIMITERS: [u8; 5] = *b"|\t;,\0";

pub(super) struct Layout {
    pub(super) delimiter: u8,
    pub(super) columns: Vec<Field>,
    /// What the next row says of each column, if that may be the real header.
    pub(super) rival_columns: Vec<Field>,
    /// Where the first row after that one starts.
    pub(super) rival_body: usize,
    /// Where the header starts.
    pub(super) header: usize,
    /// Where the first row after the header starts.
    pub(super) body: usize,
    /// Whether the row that was taken for the header reads like one.
    pub(super) has_header: bool,
    /// Whether that row, and any above it, are cells of the columns too.
    pub(super) starts_with_data: bool,
}

/// A row, read as if it were the header.
struct Candidate {
    layout: Layout,
    known_columns: usize,
    /// Up to its last cell that is not empty.
    width: usize,
    has_several_names: bool,
    /// Whether some cell is a number, an address or a person's name.
    has_data: bool,
    /// How many different names it has. Group headings repeat theirs, or leave gaps.
    distinct_names: usize,
    distinct_known: usize,
    /// Whether a space follows each delimiter, as after the commas of a title.
    is_sentence: bool,
}

/// How well a delimiter and its header fit the sample. Fields are compared in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    has_known_column: bool,
    has_several_names: bool,
    has_rows_alike: bool,
    header_index: Reverse<usize>,
    rows_alike: usize,
}

pub(super) fn find(text: &str, classifier: &Classifier<'_>) -> Option<Layout> {
    let choices = DELIMITERS.iter().filter_map(|delimiter| {
        let mut rows = sample(text, *delimiter, classifier);
        let index = header_among(&rows)?;
        let rows_alike = rows_alike(&rows, index);
        let rival = rows.get(index + 1).filter(|row| !row.has_data && row.distinct_known >= 2);
        let rival_columns = rival.map(|row| row.layout.columns.clone()).unwrap_or_default();
        let rival_body = rival.map_or(0, |row| row.layout.body);
        let has_known_column = rows.iter().any(|row| row.known_columns > 0);
        let mut header = rows.swap_remove(index);
        header.layout.rival_body = rival_body;
        header.layout.rival_columns = rival_columns;
        let fit = Fit {
            has_known_column,
            has_several_names: header.has_several_names,
            has_rows_alike: rows_alike > 0,
            header_index: Reverse(index),
            rows_alike,
        };
        Some((fit, header.layout))
    });
    choices.max_by_key(|(fit, _)| *fit).map(|(_, layout)| layout)
}

/// Picks the header row. It is the first likely row, since data such as `email` or `patient` also
/// reads like a header. A later row wins only if the first is a title or a row of group headings.
fn header_among(rows: &[Candidate]) -> Option<usize> {
    let mut likely = rows.iter().enumerate().filter(|(index, row)| {
        row.known_columns > 0 && !row.is_data_under(rows.iter().take(*index))
    });
    if let Some((mut header_index, mut header)) = likely.next() {
        for (index, row) in likely {
            let is_wider = row.width > header.width && row.known_columns >= header.known_columns;
            let is_title = header.is_sentence
                && header.width > row.width
                && rows_alike(rows, header_index) == 0;
            if is_wider || row.is_header_under(header, is_title) {
                header_index = index;
                header = row;
            }
        }
        return Some(header_index);
    }
    for (index, row) in rows.iter().enumerate() {
        if row.has_several_names && rows_alike(rows, index) > 0 {
            return Some(index);
        }
    }
    if rows.is_empty() { None } else { Some(0) }
}

impl Candidate {
    /// Whether it has figures, and one of the rows `above` gives each of its cells a name.
    fn is_data_under<'a>(&self, mut above: impl Iterator<Item = &'a Self>) -> bool {
        let names_each_cell = |row: &Self| {
            !row.has_data && !row.is_sentence && row.distinct_names == self.layout.columns.len()
        };
        !self.layout.has_header && above.any(names_each_cell)
    }

    /// Whether this row names the columns, and `above` is only a title or group headings.
    fn is_header_under(&self, above: &Self, is_title: bool) -> bool {
        let has_groups = above.distinct_names + 1 < self.distinct_names
            || above.distinct_known < above.known_columns
                && above.distinct_names < self.distinct_names;
        let says_more = self.distinct_known > above.distinct_known;
        let says_as_much = self.distinct_known >= above.distinct_known.min(2);
        !self.has_data && (says_more || says_as_much && has_groups || is_title)
    }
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
    let mut rows = Vec::new();
    let mut cells = Vec::new();
    let mut start = 0;
    let mut wide_rows = 0;
    while start < text.len() && wide_rows < SAMPLE_ROWS && rows.len() < LONGEST_TITLE {
        let header = start;
        let row = row::read(text, start, delimiter, &mut cells);
        start = row.unwrap_or(next_line(text, start));
        if row.is_err() {
            continue;
        }
        let names: Vec<String> = cells.iter().map(|cell| cell.text(text).trim().into()).collect();
        let Some(last) = names.iter().rposition(|name| !name.is_empty()) else { continue };
        let siblings = names.iter().map(|name| (name.as_str(), ""));
        let field = |name: &String| classifier.member(&root, name, siblings.clone()).field;
        let columns: Vec<_> = names.iter().map(field).collect();
        let named = names.iter().zip(&columns).filter(|(name, _)| !name.is_empty());
        let known = named.clone().filter(|(_, field)| field.is_telling());
        let known_columns = known.clone().count();
        let data_cells = names.iter().filter(|name| is_data(name)).count();
        let has_several_names = named.clone().count() > 1;
        wide_rows += usize::from(has_several_names);
        rows.push(Candidate {
            known_columns,
            has_data: data_cells > 0,
            is_sentence: cells.iter().skip(1).all(|cell| cell.text(text).starts_with(' ')),
            distinct_names: named.map(|(name, _)| name).collect::<HashSet<_>>().len(),
            distinct_known: known.map(|(name, _)| name).collect::<HashSet<_>>().len(),
            width: last + 1,
            has_several_names,
            layout: Layout {
                delimiter,
                columns,
                rival_columns: Vec::new(),
                rival_body: 0,
                header,
                body: start,
                starts_with_data: false,
                has_header: data_cells <= known_columns.saturating_sub(1),
            },
        });
    }
    rows
}
