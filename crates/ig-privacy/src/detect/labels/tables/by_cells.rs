//! Corrects what was found in a table that a text starts with, by what each column holds.
//!
//! Unlike the other readers, this one also removes detections, so it trusts only rows of the
//! expected width.

use std::ops::Range;

use ig_privacy_traits::{Detection, EntityType};

use super::cells::{Row, Separator, is_rule};
use super::header::separator_of;
use super::lines::is_spaced;
use crate::detect::contents::{Contents, JUDGED_ROWS, Sample};
use crate::text::Text;
use crate::text::lines::Line;

/// How many lines may come before the table, such as a title, a code fence or the end of a
/// truncated row.
const LONGEST_PREAMBLE: usize = 3;
const LONGEST_FIRST_CELL: usize = 64;

/// The cells of a table, row after row, without the spaces around them.
struct Grid {
    cells: Vec<Range<usize>>,
    width: usize,
}

/// Corrects `found` from the index `first` on.
pub(crate) fn review_columns(text: &str, found: &mut Vec<Detection>, first: usize) {
    if !found.iter().skip(first).any(depends_on_column) {
        return;
    }
    let lines = std::iter::successors(Line::at(text, 0), |line| Line::at(text, line.next));
    let Some(grid) = lines.take(LONGEST_PREAMBLE).find_map(|line| Grid::at(text, &line)) else {
        return;
    };
    let mut has_finding = vec![false; grid.width];
    for detection in found.iter().skip(first).filter(|it| depends_on_column(it)) {
        if let Some(has) = grid.cell_of(detection).and_then(|(it, _)| has_finding.get_mut(it)) {
            *has = true;
        }
    }
    if !has_finding.contains(&true) {
        return;
    }
    let texts = |row: &[Range<usize>]| row.iter().map(|cell| text.piece(cell.clone())).collect();
    let rows: Vec<Vec<_>> = grid.cells.chunks(grid.width).take(JUDGED_ROWS).map(texts).collect();
    let sample = Sample::new(&rows);
    let columns = sample.judge(|index| has_finding.get(index) == Some(&true));

    let is_refuted = |detection: &mut Detection| grid.refutes(text, &columns, detection).is_some();
    found.extract_if(first.., is_refuted).for_each(drop);
    let body = if sample.has_header() { grid.width } else { 0 };
    for (cell, contents) in grid.cells.iter().skip(body).zip(columns.iter().cycle()) {
        if let Some((entity, confidence)) =
            contents.and_then(|it| it.claim(text.piece(cell.clone())))
        {
            found.push(Detection::new(entity, cell.clone(), confidence));
        }
    }
}

fn depends_on_column(detection: &Detection) -> bool {
    matches!(
        detection.entity,
        EntityType::PERSON | EntityType::ADDRESS | EntityType::HEALTH | EntityType::PASSWORD
    )
}

impl Grid {
    /// The rows from `first` on that are as wide as it, if there are at least two.
    fn at(text: &str, first: &Line) -> Option<Self> {
        let words = first.text(text);
        if first.next >= text.len() || !starts_as_row(words) {
            return None;
        }
        let separator =
            separator_of(words).filter(|it| *it != Separator::Spaces && !is_spaced(words, *it))?;
        let mut row = Row::default();
        row.read(text, first, separator);
        let width = row.cells.len();
        let mut cells = Vec::new();
        while row.cells.len() == width {
            cells.extend(row.cells.iter().map(|cell| trimmed(text, cell)));
            let mut rest =
                std::iter::successors(Line::at(text, row.next), |it| Line::at(text, it.next));
            let Some(line) = rest.find(|line| !is_rule(line.text(text))) else { break };
            row.read(text, &line, separator);
        }
        (width > 1 && cells.len() > width).then_some(Self { cells, width })
    }

    /// The column and the cell that hold all of `detection`.
    fn cell_of(&self, detection: &Detection) -> Option<(usize, &Range<usize>)> {
        let Range { start, end } = detection.range;
        let index = self.cells.partition_point(|cell| cell.end <= start);
        let cell = self.cells.get(index).filter(|cell| cell.start <= start && end <= cell.end)?;
        Some((index % self.width, cell))
    }

    /// The contents of the column that refutes `detection`, if one does.
    fn refutes(
        &self,
        text: &str,
        columns: &[Option<Contents>],
        detection: &Detection,
    ) -> Option<Contents> {
        let (column, cell) = self.cell_of(detection)?;
        let range = detection.range.start - cell.start..detection.range.end - cell.start;
        let in_cell = Detection::new(detection.entity, range, detection.confidence);
        columns.get(column)?.filter(|it| it.refutes(&in_cell, text.piece(cell.clone())))
    }
}

/// Rules out most lines of prose cheaply, since in prose a space follows a comma.
fn starts_as_row(line: &str) -> bool {
    let end =
        line.run_end(0, LONGEST_FIRST_CELL, |byte| !matches!(byte, b',' | b';' | b'\t' | b'|'));
    line.starts_with('"')
        || matches!(line.bytes_from(end), [b'|' | b'\t', ..] | [b',' | b';', b'!'..=0xff, ..])
}

fn trimmed(text: &str, cell: &Range<usize>) -> Range<usize> {
    let value = text.piece(cell.clone()).trim_start();
    let start = cell.end - value.len();
    start..start + value.trim_end().len()
}
