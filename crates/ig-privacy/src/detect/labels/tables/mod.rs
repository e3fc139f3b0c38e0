//! Tables, whose headers label their columns.
//!
//! Each reader yields the cells of the relevant columns and reports where its table ends, so that
//! no row is read twice. If the text ends first, it also reports how to resume the table.

mod by_cells;
mod cells;
mod columns;
mod header;
mod html;
mod lines;
mod schema;
mod sql;
mod sql_syntax;

use std::ops::Range;

use ig_privacy_traits::{Detection, EntityType};

use self::columns::{Extent, Visit};
use super::delimited::delimited;
use crate::detect::confidence;
use crate::detect::keys::{self, KeyMeaning};
use crate::text::Text;

pub(crate) use by_cells::review_columns;
pub(crate) use columns::OpenTable;
pub(crate) use schema::definitions;

/// Reads the SQL and HTML tables of one text, from left to right.
pub(crate) struct Statements<'a> {
    text: &'a str,
    schema: schema::Definitions<'a>,
    last: Extent,
}

impl<'a> Statements<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, schema: schema::Definitions::default(), last: Extent { end: 0, open: None } }
    }

    /// Reads an `INSERT`, if its `VALUES` is at `keyword`.
    pub(crate) fn at_values(&mut self, keyword: usize, found: &mut Vec<Detection>) {
        let text = self.text;
        self.read_sql(keyword, &mut |cell, meaning| found.extend(judge(text, cell, meaning)));
    }

    /// Reads an HTML table, if its first header cell closes at `tag`.
    pub(crate) fn at_closing_tag(&mut self, tag: usize, found: &mut Vec<Detection>) {
        let text = self.text;
        self.read_html(tag, &mut |cell, meaning| found.extend(judge(text, cell, meaning)));
    }

    fn read_sql(&mut self, keyword: usize, visit: Visit<'_>) {
        if keyword >= self.last.end
            && let Some(extent) = sql::read(self.text, keyword, &mut self.schema, visit)
        {
            self.last = extent;
        }
    }

    fn read_html(&mut self, tag: usize, visit: Visit<'_>) {
        if tag >= self.last.end && self.text.after(tag, 5) == "</th>" {
            self.last = html::read(self.text, tag, visit);
        }
    }
}

/// Finds the values in the tables that have a row on each line.
pub(crate) fn scan_lines(text: &str, found: &mut Vec<Detection>) {
    lines::read_all(text, &mut |cell, meaning| found.extend(judge(text, cell, meaning)));
}

/// The table, or the labelled list, that `text` ends in.
pub(crate) fn open_at_end(text: &str) -> Option<OpenTable> {
    let mut inserts = Statements::new(text);
    for letter in memchr::memchr2_iter(b'v', b'V', text.as_bytes()) {
        inserts.read_sql(letter, &mut |_, _| ());
    }
    let mut markup = Statements::new(text);
    for tag in memchr::memmem::find_iter(text.as_bytes(), "</th>") {
        markup.read_html(tag, &mut |_, _| ());
    }
    // Check `INSERT` first, because its rows can look like CSV. Otherwise take the earliest table,
    // since a later one may be inside its cell.
    inserts.last.open.or_else(|| {
        let in_lines = lines::read_all(text, &mut |_, _| ());
        let others = [in_lines, markup.last.open, schema::unfinished(text), open_list(text)];
        others.into_iter().flatten().min_by_key(|table| table.header.start)
    })
}

/// A list with a string on each line is a table of one column, whose header is its label.
fn open_list(text: &str) -> Option<OpenTable> {
    let is_item = |line: &str| line.starts_with(['"', '\'']) && line.ends_with(',');
    let mut end = text.len();
    let mut last_row = None;
    for line in text.split_inclusive('\n').rev() {
        let start = end - line.len();
        if line.trim_end().ends_with('[') {
            let last_row = last_row.unwrap_or(end);
            return Some(OpenTable { header: start..end, last_row, unfinished_row: None });
        }
        if !is_item(line.trim()) {
            break;
        }
        last_row.get_or_insert(start);
        end = start;
    }
    None
}

/// Classifies one cell. A column of passwords holds data far more often than code, so any word in
/// it counts.
fn judge(text: &str, cell: Range<usize>, meaning: KeyMeaning) -> Option<Detection> {
    let padded = text.piece(cell.clone());
    let value = padded.trim();
    if meaning == KeyMeaning::Holds(EntityType::PASSWORD)
        && value.len() >= 4
        && keys::could_be(EntityType::PASSWORD, value)
        && !value.contains(' ')
        && !is_slot(value)
    {
        let start = cell.end - padded.trim_start().len();
        let range = start..start + value.len();
        return Some(Detection::new(EntityType::PASSWORD, range, confidence::LABELLED));
    }
    delimited(text, cell, meaning)
}

/// Whether it is like `$password`, `{pw}` or `<your-password>`, which a program or a reader fills in.
fn is_slot(value: &str) -> bool {
    let name = value.to_ascii_lowercase();
    value.starts_with(['$', '{', '<', '%', '#', '"', '`'])
        && (name.contains("pass") || name.contains("pw"))
        && !name.contains(|character: char| character.is_ascii_digit())
}
