//! Tables with a row on each line: CSV, Markdown, what a database prints, and aligned columns.
//!
//! Ending a table at its first irregular line would leave all later rows unprotected. So reading
//! continues past blank lines, remarks, and rows with too few or too many cells.

use std::ops::Range;

use foldhash::HashSet;

use super::OpenTable;
use super::cells::{Row, Separator, is_rule};
use super::columns::{Extent, Visit};
use super::header::{Evidence, Header};
use crate::detect::keys::KeyMeaning;
use crate::text::Text;
use crate::text::csv::Dialect;
use crate::text::lines::Line;

/// Any of this many lines at the start of a text may be a header.
const LONGEST_PREAMBLE: usize = 6;
/// A table has ended after this many lines that are not rows, or this many with text on them.
const LONGEST_GAP: usize = 64;
const MOST_REMARKS: usize = 8;

/// Reads every table, and returns the one that the text ends in.
pub(super) fn read_all(text: &str, visit: Visit<'_>) -> Option<OpenTable> {
    let mut line = Line::at(text, 0).filter(|line| line.range.end < text.len())?;
    let mut follows_break = true;
    for number in 0.. {
        let next = Line::at(text, line.next);
        let evidence = match &next {
            Some(next) if is_rule(next.text(text)) => Some(Evidence::Rule),
            _ if number == 0 => Some(Evidence::FirstLine),
            _ => (follows_break || number < LONGEST_PREAMBLE).then_some(Evidence::Place),
        };
        if let Some(header) = evidence.and_then(|evidence| Header::read(text, &line, evidence)) {
            let Extent { end, open } = Table::new(text, header).read(visit);
            if open.is_some() {
                return open;
            }
            follows_break = true;
            line = Line::at(text, end)?;
        } else {
            follows_break = may_precede_header(line.text(text));
            line = next?;
        }
    }
    None
}

fn may_precede_header(line: &str) -> bool {
    line.trim_ascii_end().is_empty()
        || line.ends_with(':')
        || line.starts_with(['#', '`', '-', '=', '+'])
}

/// Whether a space follows each separator, as it does in a sentence.
pub(super) fn is_spaced(line: &str, separator: Separator) -> bool {
    let Separator::Quotable(separator) = separator else { return false };
    line.split(char::from(separator)).skip(1).all(|cell| cell.is_empty() || cell.starts_with(' '))
}

struct Table<'a> {
    text: &'a str,
    header: Header,
    /// The names of the columns that are of no interest.
    other_names: HashSet<&'a str>,
    /// Whether the header has a space after each separator.
    is_spaced: bool,
}

impl<'a> Table<'a> {
    fn new(text: &'a str, header: Header) -> Self {
        let other_names = header.other_names(text).collect();
        let is_spaced = is_spaced(header.line.text(text), header.separator);
        Self { text, header, other_names, is_spaced }
    }

    fn read(&self, visit: Visit<'_>) -> Extent {
        let Self { text, header, .. } = self;
        let rule = Line::at(text, header.line.next).filter(|line| is_rule(line.text(text)));
        let body = rule.map_or(header.line.next, |rule| rule.next);
        let mut open = OpenTable {
            header: header.line.range.start..body,
            last_row: body,
            unfinished_row: None,
        };
        let mut row = Row::default();
        let mut end = body;
        let mut at = body;
        let mut gap = 0;
        let mut remarks = 0;
        while let Some(line) = Line::at(text, at) {
            let words = line.text(text).trim();
            row.read(text, &line, header.separator);
            if row.is_unfinished && open.unfinished_row.is_none() {
                open.unfinished_row = Some(at);
            }
            let is_empty = words.is_empty() || is_rule(words);
            let has_ended = words.starts_with("```")
                || words == r"\."
                || gap >= LONGEST_GAP
                || remarks >= MOST_REMARKS
                || !is_empty && self.is_other_header(&line, &row, remarks > 0);
            if has_ended {
                return Extent { end, open: None };
            }
            if !is_empty && self.visit_row(&line, &row.cells, gap > 0, visit) {
                self.visit_joined_rows(at..row.next, visit);
                open.last_row = at;
                end = row.next;
                at = row.next;
                gap = 0;
                remarks = 0;
            } else {
                at = line.next;
                gap += 1;
                remarks += usize::from(!is_empty);
            }
        }
        Extent { end, open: Some(open) }
    }

    /// Whether a new table starts here. Data such as `email` also reads like a header, and
    /// mistaking it for one would leave the rest of this table unprotected, so more evidence is
    /// needed.
    fn is_other_header(&self, line: &Line, row: &Row, follows_remark: bool) -> bool {
        let Self { text, header, .. } = self;
        let names = || row.cells.iter().map(|cell| text.piece(cell.clone()).trim());
        if names().any(|name| {
            name.starts_with(|first: char| first.is_ascii_digit()) || name.contains('@')
        }) {
            return false;
        }
        let is_ruled = Line::at(text, line.next).is_some_and(|next| is_rule(next.text(text)));
        let follows_blank_line =
            text.before(line.range.start, 4).replace('\r', "").ends_with("\n\n");
        if is_ruled && (follows_remark || follows_blank_line) && row.cells.len() > 1 {
            return true;
        }
        let Some(other) = Header::read(text, line, Evidence::Place) else { return false };
        let names_data =
            |meaning: &&KeyMeaning| matches!(meaning, KeyMeaning::Holds(_) | KeyMeaning::Name);
        let known = other.columns.0.iter().filter(names_data).count();
        let has_other_width = row.cells.len() != header.columns.0.len();
        known * 2 > other.names.len()
            || other.other_names(text).any(|name| self.other_names.contains(name))
            || has_other_width && (follows_blank_line || known >= 2)
    }

    /// Hands out the cells, unless the line is no row of this table.
    fn visit_row(
        &self,
        line: &Line,
        cells: &[Range<usize>],
        is_after_gap: bool,
        visit: Visit<'_>,
    ) -> bool {
        let Self { text, header, .. } = self;
        let width = header.columns.0.len();
        let is_regular = cells.len() == width;
        let is_prose = || !self.is_spaced && is_spaced(line.text(text), header.separator);
        if (is_after_gap || !is_regular) && (cells.len() < 2 || is_prose()) {
            return false;
        }
        // Postgres writes a null as `\N`.
        let visit = &mut |cell: Range<usize>, meaning| {
            if text.piece(cell.clone()) != r"\N" {
                visit(cell, meaning);
            }
        };
        if is_regular {
            header.columns.visit(cells.iter().cloned(), visit);
        } else if is_after_gap && cells.len() * 2 <= width {
            return false;
        } else if header.separator == Separator::Spaces {
            self.visit_by_position(line, cells, visit);
        } else {
            // It is not known where the row lost or gained a cell, so match columns from both ends.
            header.columns.visit(cells.iter().cloned(), visit);
            for (cell, meaning) in cells.iter().rev().zip(header.columns.0.iter().rev()) {
                visit(cell.clone(), *meaning);
            }
        }
        true
    }

    /// Two stray quotes merge all the rows between them into one cell, so this reads those lines as
    /// rows too.
    fn visit_joined_rows(&self, row: Range<usize>, visit: Visit<'_>) {
        let Header { separator: Separator::Quotable(delimiter), columns, .. } = &self.header else {
            return;
        };
        let rows = Dialect::of_file(*delimiter).joined_rows(self.text, row, columns.0.len());
        let without_quotes = |cell: Range<usize>| {
            let start = self.text.run_end(cell.start, cell.len(), |byte| byte == b'"');
            start..self.text.run_start(cell.end, cell.end - start, |byte| byte == b'"')
        };
        for cells in rows.into_iter().flatten() {
            columns.visit(cells.into_iter().map(without_quotes), visit);
        }
    }

    /// Gives each cell to the column that it stands under, for a row in which some are empty or
    /// are only one space apart.
    fn visit_by_position(&self, line: &Line, cells: &[Range<usize>], visit: Visit<'_>) {
        let Self { text, header, .. } = self;
        // A placeholder is not as wide as its value, so it moves the cells after it.
        let fixed = line.text(text).split("[~").next().unwrap_or_default();
        let mut characters = fixed.char_indices().map(|(offset, _)| line.range.start + offset);
        let mut counted = header.line.range.start;
        let mut starts = Vec::new();
        for name in &header.names {
            let distance = text.piece(counted..name.start).chars().count();
            counted = text.ceil_char_boundary(name.start + 1);
            let Some(start) = characters.nth(distance) else { break };
            starts.push(start);
        }
        let mut visit_part = |part: Range<usize>| {
            let column = starts.partition_point(|start| *start < part.end).saturating_sub(1);
            if let Some(meaning) = header.columns.0.get(column) {
                visit(part.clone(), *meaning);
            }
        };
        for cell in cells.iter().take_while(|cell| cell.end <= line.range.start + fixed.len()) {
            let mut start = cell.start;
            let inner = starts.iter().skip(starts.partition_point(|start| *start <= cell.start));
            for &cut in inner.take_while(|cut| **cut < cell.end) {
                if text.behind(cut, 1) == b' ' {
                    visit_part(start..cut - 1);
                    start = cut;
                }
            }
            visit_part(start..cell.end);
        }
    }
}
