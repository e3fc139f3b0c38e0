//! Tells the header of a table from the other lines of a text.

use std::ops::Range;

use super::cells::{Row, Separator};
use super::columns::Columns;
use crate::detect::keys::{self, KeyMeaning};
use crate::text::Text;
use crate::text::lines::Line;

const LONGEST_LINE: usize = 1 << 16;
const LONGEST_NAME: usize = 40;

pub(super) struct Header {
    pub(super) line: Line,
    pub(super) separator: Separator,
    pub(super) names: Vec<Range<usize>>,
    pub(super) columns: Columns,
}

/// The evidence, apart from its words, that a line is a header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    /// A rule is drawn under it.
    Rule,
    /// It is the first line of the text.
    FirstLine,
    /// It follows a title, a blank line or another table.
    Place,
}

impl Header {
    /// `None` unless `line` reads as a header, and names a column of interest.
    pub(super) fn read(text: &str, line: &Line, evidence: Evidence) -> Option<Self> {
        let words = line.text(text).trim_start_matches('\u{feff}').trim();
        if words.starts_with("COPY ") {
            return Self::of_copy(text, line);
        }
        // This rejects most lines of code or prose.
        let is_sentence_or_code = words.ends_with(['.', '{', ':'])
            || words.starts_with("//")
            || memchr::memchr3(b'=', b'{', b':', words.as_bytes()).is_some();
        if words.len() > LONGEST_LINE || is_sentence_or_code && evidence != Evidence::Rule {
            return None;
        }
        let separator = separator_of(words)?;
        let mut row = Row::default();
        row.read(text, line, separator);
        let names = || row.cells.iter().map(|cell| text.piece(cell.clone()).trim());
        let width = names().filter(|name| !name.is_empty()).count();
        if evidence != Evidence::Rule && (width < 2 || !names().all(could_be_name)) {
            return None;
        }
        let columns = Columns::new(names())?;
        if evidence != Evidence::Rule && is_numbered_row(names()) {
            return None;
        }
        let holds_data = |meaning: &KeyMeaning| matches!(meaning, KeyMeaning::Holds(_));
        let is_likely = match (evidence, separator) {
            (Evidence::Rule, _) => true,
            // Two such columns are more often labels and their values.
            (_, Separator::Plain(_)) => width >= 3 || columns.0.last().is_some_and(holds_data),
            (_, Separator::Spaces) => {
                names().all(|name| name.starts_with(char::is_alphabetic) || name == "#")
                    && columns.0.iter().skip(usize::from(width < 3)).any(holds_data)
            }
            // A list in a program or a sentence has a space after each comma.
            (_, Separator::Quotable(_)) if words.contains(", ") || words.contains("; ") => {
                !words.ends_with([',', ';']) && (width >= 3 || evidence == Evidence::FirstLine)
            }
            (_, Separator::Quotable(_)) => true,
        };
        is_likely.then(|| Self { line: line.clone(), separator, names: row.cells, columns })
    }

    /// The names of the columns that are of no interest.
    pub(super) fn other_names<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        let columns = self.names.iter().zip(self.columns.0.iter());
        let others = columns.filter(|(_, meaning)| **meaning == KeyMeaning::Other);
        others.map(|(name, _)| text.piece(name.clone()).trim()).filter(|name| !name.is_empty())
    }

    /// `COPY users (id, email) FROM stdin;`, which Postgres writes before rows with tabs.
    fn of_copy(text: &str, line: &Line) -> Option<Self> {
        let (_, names) = line.text(text).strip_suffix(") FROM stdin;")?.split_once('(')?;
        let columns = Columns::new(names.split(','))?;
        let separator = Separator::Plain('\t');
        Some(Self { line: line.clone(), separator, names: Vec::new(), columns })
    }
}

/// Returns the most frequent separator, since a name may contain another:
/// `Name, first;Email;Phone`.
pub(super) fn separator_of(line: &str) -> Option<Separator> {
    // A trailing `,` or `;` ends a statement or a list item, and is not a separator.
    let inner = line.trim_end_matches([',', ';']);
    let has_drawn_bars = !line.is_ascii() && (line.contains("│") || line.contains("┃"));
    // One pass is faster than a search for each, since most lines are short.
    let mut counts = [',', ';', '\t', '|', '│', '┃'].map(|separator| (0, separator));
    for byte in inner.bytes() {
        for (count, separator) in counts.iter_mut().take(4) {
            *count += usize::from(byte == *separator as u8);
        }
    }
    for (count, bar) in counts.iter_mut().skip(4).filter(|_| has_drawn_bars) {
        *count = inner.matches(*bar).count();
    }
    match counts.into_iter().max_by_key(|(count, _)| *count)? {
        (0, _) => line.contains("  ").then_some(Separator::Spaces),
        (_, separator @ (',' | ';' | '\t')) => Some(Separator::Quotable(separator as u8)),
        (_, bar) => Some(Separator::Plain(bar)),
    }
}

/// Whether it is data such as `1,gear,pass`, whose only keys have other senses too.
fn is_numbered_row<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    cells.next().is_some_and(|first| first.parse::<u64>().is_ok())
        && cells.all(|cell| keys::meaning(cell) == KeyMeaning::Other || keys::is_ambiguous(cell))
}

/// Whether it could be a column name. A piece of an argument list has an unbalanced bracket.
fn could_be_name(name: &str) -> bool {
    let is_question = name.ends_with('?');
    (name.len() <= LONGEST_NAME || is_question || !name.contains(' '))
        && name.contains('(') == name.contains(')')
        && !name.contains(['@', '<', '>'])
}
