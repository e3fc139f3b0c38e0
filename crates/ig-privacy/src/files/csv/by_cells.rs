//! Lets the cells of a column say what it holds, where its header says little or is missing.

use ig_privacy_traits::EntityType;

use super::layout::Layout;
use super::row;
use crate::detect::contents::{Contents, JUDGED_ROWS, Sample};
use crate::detect::keys::Topic;
use crate::field::Field;
use crate::text::lines::next_line;

pub(super) fn judge_columns(layout: &mut Layout, text: &str) {
    let mut rows: Vec<Vec<_>> = Vec::new();
    let mut cells = Vec::new();
    let mut start = if layout.has_header { layout.header } else { 0 };
    for _ in 0..JUDGED_ROWS {
        let row = row::read(text, start, layout.delimiter, &mut cells);
        if row.is_ok() && cells.len() == layout.columns.len() {
            rows.push(cells.iter().map(|cell| cell.written(text).trim()).collect());
        }
        start = row.unwrap_or(next_line(text, start));
        if start >= text.len() {
            break;
        }
    }
    let sample = Sample::new(&rows);
    layout.starts_with_data = !sample.has_header();
    for (column, contents) in layout.columns.iter_mut().zip(sample.judge(|_| true)) {
        if let Some(contents) = contents.filter(|contents| gives_way(*column, *contents)) {
            *column = Field::Column(contents);
        }
    }
}

/// Whether the cells' contents overrule the header. They never overrule a policy's rule.
fn gives_way(field: Field, contents: Contents) -> bool {
    match field {
        Field::Open | Field::MaybeName | Field::UnlikelyName => true,
        // A cell such as `12 Oak Street` reads like the header of such a column.
        Field::Keyed(EntityType::ADDRESS) if contents == Contents::Addresses => true,
        Field::Keyed(_) | Field::Ambiguous(_) => contents == Contents::Categories,
        Field::About(Topic::Thing) => contents != Contents::MostlyThings,
        // The row that was taken for the header may be data, such as the surname `Town`.
        Field::About(Topic::Category) => matches!(contents, Contents::People | Contents::Addresses),
        _ => false,
    }
}
