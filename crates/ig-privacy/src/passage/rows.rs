//! Walks a table in JSON, classifying each cell as if its column's name were its key.

use std::borrow::Cow;
use std::slice;

use super::{Edit, Leaf, Walk};
use crate::Error;
use crate::field::table::{self, Table};
use crate::field::{Classifier, Place};
use crate::json::{Node, NodeKind};

/// The places of a row's cells.
#[derive(Clone, Copy)]
struct Columns<'a, 'c> {
    named: &'a [Place<'a, 'c>],
    /// That of the cells after the named ones.
    further: &'a Place<'a, 'c>,
}

impl<'c, T, V> Walk<'c, T, V>
where
    V: FnMut(&mut Leaf<'_>, &mut Vec<Edit<T>>) -> Result<(), Error>,
{
    /// Walks the `items` of the array at `place`, which make `table`.
    #[inline(never)]
    pub(super) fn table(
        &mut self,
        table: &Table<'_>,
        items: Vec<Node<'_>>,
        classifier: &Classifier<'c>,
        place: &Place<'_, 'c>,
    ) -> Result<(), Error> {
        match table {
            Table::Row { names } => {
                let named = places(names, classifier, place);
                self.cells(items.into_iter(), Columns { named: &named, further: place })
            }
            Table::Columns { names, body } => {
                let named = places(names, classifier, place);
                for (index, row) in items.into_iter().enumerate() {
                    let named = if index < *body { &[] } else { named.as_slice() };
                    self.row(row, Columns { named, further: place }, place)?;
                }
                Ok(())
            }
            Table::LabelledRows => {
                let label = |row| table::name_of(table::cells_of(row)?.items().next()?);
                let labels: Vec<_> =
                    items.iter().map(|row| label(*row).unwrap_or_default()).collect();
                for (row, further) in items.iter().zip(&places(&labels, classifier, place)) {
                    self.row(*row, Columns { named: slice::from_ref(place), further }, place)?;
                }
                Ok(())
            }
        }
    }

    fn row(
        &mut self,
        row: Node<'_>,
        columns: Columns<'_, 'c>,
        place: &Place<'_, 'c>,
    ) -> Result<(), Error> {
        match row.kind() {
            NodeKind::Array => self.inside(|walk| walk.cells(row.items(), columns)),
            NodeKind::Object => self.members(row, place, |walk, value, member| {
                if value.kind() == NodeKind::Array && table::is_row_key(member.key()) {
                    walk.row(value, columns, place)
                } else {
                    walk.node(value, member, None)
                }
            }),
            _ => self.node(row, place, None),
        }
    }

    fn cells<'n>(
        &mut self,
        cells: impl Iterator<Item = Node<'n>>,
        columns: Columns<'_, 'c>,
    ) -> Result<(), Error> {
        for (index, cell) in cells.enumerate() {
            self.cell(cell, columns.named.get(index).unwrap_or(columns.further))?;
        }
        Ok(())
    }

    fn cell(&mut self, cell: Node<'_>, column: &Place<'_, 'c>) -> Result<(), Error> {
        let is_wrapper = cell.kind() == NodeKind::Object && cell.members().nth(1).is_none();
        if !is_wrapper {
            return self.node(cell, column, None);
        }
        self.members(cell, column, |walk, value, member| {
            let place = if table::is_cell_key(member.key()) { column } else { member };
            walk.node(value, place, None)
        })
    }
}

fn places<'a, 'c>(
    names: &'a [Cow<'_, str>],
    classifier: &Classifier<'c>,
    table: &'a Place<'a, 'c>,
) -> Vec<Place<'a, 'c>> {
    names.iter().map(|name| classifier.column(table, name, names)).collect()
}
