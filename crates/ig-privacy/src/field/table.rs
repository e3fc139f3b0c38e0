//! Tables in JSON, whose rows are arrays. Their cells have no keys, so a header must stand in.

use std::borrow::Cow;
use std::iter::successors;

use foldhash::HashSet;

use super::{Classifier, Field, Place};
use crate::json::{Node, NodeKind};
use crate::names;
use crate::text::{is_one_of, words_of_key};

/// The last words of the keys under which a reply lists its columns.
const HEADER_KEYS: &str =
    "columns cols fields header headers headings keys meta metadata names schema type";
/// A column that is described by an object has its name under one of these.
const NAME_KEYS: &str = "name label title field text column_name columnname";
/// Some APIs wrap each row, or each cell, in an object with one of these keys.
const ROW_KEYS: &str = "cells data f record row values";
const CELL_KEYS: &str = "v value varcharvalue stringvalue longvalue doublevalue formattedvalue";

/// How many objects the search for a header goes out and in, and how many members it reads in all.
const MOST_LEVELS: usize = 3;
const MOST_MEMBERS: usize = 128;
/// A title may stand above a header, which is among this many rows.
const HEADER_ROWS: usize = 6;
/// How many rows are read to see whether each starts with its own label.
const LABEL_ROWS: usize = 32;
/// A longer cell is a remark, whatever its last word is.
const MOST_WORDS_IN_NAME: usize = 6;

/// Many arrays may share one header, so each reads only this much of a column's description.
const LONGEST_NAME: usize = 1024;
const MOST_MEMBERS_OF_COLUMN: usize = 32;

/// The object around a value, and the objects directly around that.
pub(crate) struct Enclosing<'a> {
    pub(crate) object: Node<'a>,
    pub(crate) outer: Option<&'a Self>,
}

/// Where an array's cells get their labels from.
pub(crate) enum Table<'a> {
    /// The items from the index `body` on are rows under these names.
    Columns { names: Vec<Cow<'a, str>>, body: usize },
    /// The array is itself one row under these names.
    Row { names: Vec<Cow<'a, str>> },
    /// Each row starts with the label of its other cells.
    LabelledRows,
}

/// What a line of cells would say if it were a header.
#[derive(Clone, Copy, Default)]
struct Labels {
    width: usize,
    /// How many different cells say what a value is.
    telling: usize,
    starts_with_label: bool,
    has_data: bool,
}

impl<'a> Table<'a> {
    /// The table that `items` make, which stand at `place`.
    pub(crate) fn of(
        items: impl Iterator<Item = Node<'a>> + Clone,
        classifier: &Classifier<'_>,
        place: &Place<'_, '_>,
        enclosing: Option<&Enclosing<'a>>,
    ) -> Option<Self> {
        let first = items.clone().next()?;
        let Some(first_row) = cells_of(first) else {
            let may_be_row = first.kind() != NodeKind::Object && is_row_key(place.key());
            let names = may_be_row.then(|| header_near(enclosing?, items.count()))??;
            return place.may_hold_table().then_some(Self::Row { names });
        };
        if !place.may_hold_table() {
            return None;
        }
        let width = first_row.items().count();
        match enclosing.and_then(|enclosing| header_near(enclosing, width)) {
            Some(names) => Some(Self::Columns { names, body: 0 }),
            None => Self::with_own_labels(items.map_while(cells_of), classifier, place),
        }
    }

    fn with_own_labels(
        rows: impl Iterator<Item = Node<'a>> + Clone,
        classifier: &Classifier<'_>,
        place: &Place<'_, '_>,
    ) -> Option<Self> {
        rows.clone().nth(1)?;
        let mut header: Option<(usize, Node<'a>)> = None;
        let mut across = Labels::default();
        for (index, row) in rows.clone().take(HEADER_ROWS).enumerate() {
            let labels = Labels::of(row.items(), classifier, place);
            // Data such as `email` reads like a header too, so a later row must be plainly better.
            let is_wider = labels.width > across.width && labels.telling >= across.telling.max(1);
            let is_better = labels.telling > across.telling || is_wider;
            if is_better && (header.is_none() || !labels.has_data) {
                header = Some((index, row));
                across = labels;
            }
        }
        let (index, row) = header?;
        let first_cells = rows.take(LABEL_ROWS).filter_map(|row| row.items().next());
        let down = Labels::of(first_cells, classifier, place);
        let is_pair = across.has_data && across.width == 2;
        let has_row_labels =
            across.starts_with_label && across.telling == 1 && (down.telling > 1 || is_pair);
        if has_row_labels {
            return Some(Self::LabelledRows);
        }
        let starts_with_data = row.items().next().and_then(name_of).is_some_and(|it| is_data(&it));
        let is_header = !starts_with_data || across.telling > 1;
        is_header.then(|| Self::Columns { names: names_in(row), body: index + 1 })
    }
}

impl Labels {
    fn of<'a>(
        cells: impl Iterator<Item = Node<'a>>,
        classifier: &Classifier<'_>,
        place: &Place<'_, '_>,
    ) -> Self {
        let names: Vec<_> = cells.map(|cell| name_of(cell).unwrap_or_default()).collect();
        let mut labels = Self { width: names.len(), ..Self::default() };
        let mut telling = HashSet::default();
        for (index, name) in names.iter().enumerate() {
            let is_short = name.split(' ').nth(MOST_WORDS_IN_NAME).is_none();
            if is_data(name) {
                labels.has_data = true;
            } else if is_short && classifier.column(place, name, &names).field.is_telling() {
                labels.starts_with_label |= index == 0;
                telling.insert(name);
            } else {
                labels.has_data |= names::looks_like_name(name);
            }
        }
        labels.telling = telling.len();
        labels
    }
}

impl Place<'_, '_> {
    /// Whether its own key leaves open what the values inside it are.
    fn may_hold_table(&self) -> bool {
        matches!(self.field, Field::Open | Field::About(_) | Field::MaybeName | Field::Ambiguous(_))
    }
}

/// Whether a cell is a number, an address or a person's name, and so is no column's name.
pub(crate) fn is_data(cell: &str) -> bool {
    let is_figure =
        cell.contains(|it: char| it.is_ascii_digit()) && !cell.contains(char::is_alphabetic);
    is_figure || cell.contains('@') || cell.contains(' ') && names::looks_like_name(cell)
}

pub(crate) fn is_row_key(key: &str) -> bool {
    is_one_of(key, ROW_KEYS)
}

pub(crate) fn is_cell_key(key: &str) -> bool {
    is_one_of(key, CELL_KEYS)
}

/// The array of a row's cells.
pub(crate) fn cells_of(row: Node<'_>) -> Option<Node<'_>> {
    match row.kind() {
        NodeKind::Array => Some(row),
        NodeKind::Object => {
            let (key, cells) = row.members().next()?;
            (cells.kind() == NodeKind::Array && is_row_key(key.source())).then_some(cells)
        }
        _ => None,
    }
}

/// The text of a cell, or the name of the column that it describes.
pub(crate) fn name_of(cell: Node<'_>) -> Option<Cow<'_, str>> {
    match cell.kind() {
        NodeKind::String { .. } | NodeKind::Number => {
            (cell.source().len() <= LONGEST_NAME).then(|| cell.text())
        }
        NodeKind::Object => {
            let is_name = |(key, value): &(Node<'_>, Node<'_>)| {
                matches!(value.kind(), NodeKind::String { .. })
                    && (is_one_of(key.source(), NAME_KEYS) || is_cell_key(key.source()))
            };
            cell.members()
                .take(MOST_MEMBERS_OF_COLUMN)
                .find(is_name)
                .and_then(|(_, name)| name_of(name))
        }
        NodeKind::Array | NodeKind::Word => None,
    }
}

pub(crate) fn names_in(header: Node<'_>) -> Vec<Cow<'_, str>> {
    header.items().map(|cell| name_of(cell).unwrap_or_default()).collect()
}

/// The nearest list of columns that fits a row of `width` cells.
fn header_near<'a>(enclosing: &Enclosing<'a>, width: usize) -> Option<Vec<Cow<'a, str>>> {
    let mut members_left = MOST_MEMBERS;
    let mut objects = successors(Some(enclosing), |it| it.outer).take(MOST_LEVELS);
    objects.find_map(|it| header_in(it.object, width, MOST_LEVELS, &mut members_left)).map(names_in)
}

fn header_in<'a>(
    object: Node<'a>,
    width: usize,
    levels: usize,
    members_left: &mut usize,
) -> Option<Node<'a>> {
    for (key, value) in object.members() {
        *members_left = members_left.checked_sub(1)?;
        if value.kind() == NodeKind::Array && is_header(key.source(), value, width) {
            return Some(value);
        }
        if value.kind() == NodeKind::Object
            && levels > 1
            && let Some(header) = header_in(value, width, levels - 1, members_left)
        {
            return Some(header);
        }
    }
    None
}

/// A row may leave out its last cells if they are empty.
fn is_header(key: &str, array: Node<'_>, width: usize) -> bool {
    let columns = || array.items().take(2 * width + 1).count();
    key.len() <= LONGEST_NAME
        && words_of_key(key).last().is_some_and(|word| is_one_of(word, HEADER_KEYS))
        && (width..=2 * width).contains(&columns())
        && array.items().next().and_then(name_of).is_some()
}
