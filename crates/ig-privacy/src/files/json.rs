//! JSON and JSON Lines.

use std::ops::Range;

use super::FileError;
use super::batch::{Batch, Quoting, Splitter};
use crate::Error;
use crate::field::table::{self, is_data};
use crate::field::{Classifier, Field};
use crate::json::{Node, NodeKind, Tree};
use crate::passage::{Passage, Syntax};
use crate::text::Text;
use crate::text::lines::Line;

pub(super) struct JsonDocument;

pub(super) struct JsonLines<'a> {
    classifier: Classifier<'a>,
    /// What each column holds, if the first line is an array of names. `None` before that line.
    columns: Option<Vec<Field>>,
}

impl Splitter for JsonDocument {
    fn split(&mut self, batch: &mut Batch<'_>) -> Result<usize, FileError> {
        if !batch.piece.is_last {
            return Ok(0);
        }
        let text = batch.piece.text;
        if let Err(error @ Error::Json { offset, .. }) = Tree::parse(text) {
            return Err(batch.unreadable(offset, error));
        }
        batch.add(
            0..text.len(),
            Quoting::None,
            Passage { text: text.into(), syntax: Syntax::Json },
        );
        Ok(text.len())
    }
}

impl<'a> JsonLines<'a> {
    pub(super) fn new(classifier: Classifier<'a>) -> Self {
        Self { classifier, columns: None }
    }

    /// Adds the value of the line at `range`.
    fn add(&mut self, value: Node<'_>, range: Range<usize>, batch: &mut Batch<'_>) {
        let mut add = |range: Range<usize>, syntax| {
            let text = batch.piece.text.piece(range.clone()).into();
            batch.add(range, Quoting::None, Passage { text, syntax });
        };
        match &self.columns {
            Some(columns) if value.kind() == NodeKind::Array && !columns.is_empty() => {
                for (index, cell) in value.items().enumerate() {
                    let quote = usize::from(matches!(cell.kind(), NodeKind::String { .. }));
                    let start = range.start + cell.range().start - quote;
                    let end = range.start + cell.range().end + quote;
                    let field = columns.get(index).copied().unwrap_or_default();
                    add(start..end, Syntax::JsonCell(field));
                }
            }
            Some(_) => add(range, Syntax::Json),
            None => {
                self.columns = Some(self.columns_under(value));
                add(range, Syntax::Json);
            }
        }
    }

    fn columns_under(&self, header: Node<'_>) -> Vec<Field> {
        let names = table::names_in(header);
        if header.kind() != NodeKind::Array || names.iter().any(|it| it.is_empty() || is_data(it)) {
            return Vec::new();
        }
        let root = self.classifier.root(Field::Open);
        names.iter().map(|name| self.classifier.column(&root, name, &names).field).collect()
    }
}

impl Splitter for JsonLines<'_> {
    fn split(&mut self, batch: &mut Batch<'_>) -> Result<usize, FileError> {
        let mut start = 0;
        while let Some(Line { range, next }) = Line::at(batch.piece.text, start) {
            let line = batch.piece.text.try_piece(range.clone())?;
            match Tree::parse(line) {
                Ok(tree) => tree.roots().for_each(|value| self.add(value, range.clone(), batch)),
                Err(_) if line.trim_start_matches('\u{feff}').trim().is_empty() => {}
                Err(error) => batch.leave_out(start..next, error)?,
            }
            start = next;
        }
        Ok(start)
    }
}
