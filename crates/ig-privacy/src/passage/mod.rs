//! Takes an input apart into plain texts, and puts their replacements back into it.

mod rows;

use std::borrow::Cow;
use std::ops::Range;

use crate::field::table::{Enclosing, Table};
use crate::field::{Classifier, Field, Place};
use crate::json::{Node, NodeKind, Offsets, Tree};
use crate::text::{BadRange, Text};
use crate::{Content, Error};

/// JSON inside more strings than this is read as text.
const MAX_STRING_DEPTH: u8 = 8;

/// One input: a text, a JSON text or a table's cell.
pub(crate) struct Passage<'a> {
    /// Borrowed for as long as it is unchanged.
    pub(crate) text: Cow<'a, str>,
    pub(crate) syntax: Syntax,
}

#[derive(Clone, Copy)]
pub(crate) enum Syntax {
    /// Plain text. Its first `lead_in` bytes were already output, and are only read as context.
    Text {
        lead_in: usize,
    },
    Json,
    /// One JSON value, which stands in a column of a table.
    JsonCell(Field),
    /// JSON if it reads as that, or else text.
    Cell(Field),
}

/// Text with no structure inside it.
pub(crate) struct Leaf<'a> {
    /// Owned if it had escapes. A visitor may take it, to spare a copy.
    pub(crate) text: Cow<'a, str>,
    pub(crate) role: Role,
    pub(crate) field: Field,
    pub(crate) place: &'a Place<'a, 'a>,
    /// Whether it is in JSON that a member's string holds, and so is a part of that member's text.
    pub(crate) is_embedded: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Text { lead_in: usize },
    Key,
    String,
    Number,
}

/// A replacement. A visitor gives its range within a leaf, and the walk maps that to the passage.
pub(crate) struct Edit<T> {
    pub(crate) range: Range<usize>,
    /// How many JSON strings are around it.
    pub(crate) depth: u8,
    /// Whether the leaf's own quotes go too, which turns a string into a number.
    pub(crate) takes_quotes: bool,
    pub(crate) with: T,
}

impl Leaf<'_> {
    /// How many of its first bytes must not be edited.
    pub(crate) fn lead_in(&self) -> usize {
        if let Role::Text { lead_in } = self.role { lead_in } else { 0 }
    }
}

impl<T> Edit<T> {
    pub(crate) fn new(range: Range<usize>, with: T) -> Self {
        Self { range, depth: 0, takes_quotes: false, with }
    }
}

impl<'a> Passage<'a> {
    /// `source` is that of a `C`.
    pub(crate) fn of<C: Content + ?Sized>(source: &'a str) -> Self {
        let syntax = if C::IS_JSON { Syntax::Json } else { Syntax::Text { lead_in: 0 } };
        Self { text: source.into(), syntax }
    }

    /// Lets `visit` add edits for each leaf, from left to right. With no classifier, every field is
    /// [`Field::Open`].
    pub(crate) fn walk<T>(
        &self,
        classifier: Option<&Classifier<'_>>,
        visit: impl FnMut(&mut Leaf<'_>, &mut Vec<Edit<T>>) -> Result<(), Error>,
    ) -> Result<Vec<Edit<T>>, Error> {
        let mut walk = Walk {
            classifier,
            visit,
            edits: Vec::new(),
            depth: 0,
            containers: 0,
            is_embedded: false,
        };
        let root = |field| classifier.map(|classifier| classifier.root(field)).unwrap_or_default();
        match self.syntax {
            Syntax::Text { lead_in } => walk.leaf(
                Cow::Borrowed(&self.text),
                Role::Text { lead_in },
                Field::Open,
                &Place::default(),
            )?,
            Syntax::Json => walk.tree(&Tree::parse(&self.text)?, &root(Field::Open))?,
            Syntax::JsonCell(field) => walk.tree(&Tree::parse(&self.text)?, &root(field))?,
            Syntax::Cell(field) => {
                walk.maybe_json(
                    Cow::Borrowed(&self.text),
                    Role::Text { lead_in: 0 },
                    &root(field),
                )?;
            }
        }
        Ok(walk.edits)
    }

    /// Fails if a walk would.
    pub(crate) fn check_syntax(&self) -> Result<(), Error> {
        if matches!(self.syntax, Syntax::Json) { Tree::parse(&self.text).map(drop) } else { Ok(()) }
    }

    /// Replaces the range of each edit with what `write` writes for it.
    pub(crate) fn apply<T>(
        &mut self,
        edits: &[Edit<T>],
        mut write: impl FnMut(&Edit<T>, &mut String),
    ) -> Result<(), BadRange> {
        if edits.is_empty() {
            return Ok(());
        }
        let mut out = String::with_capacity(self.text.len() + 8 * edits.len());
        let mut copied = 0;
        for edit in edits {
            out.push_str(self.text.try_piece(copied..edit.range.start)?);
            write(edit, &mut out);
            copied = edit.range.end;
        }
        out.push_str(self.text.try_piece(copied..self.text.len())?);
        self.text = out.into();
        Ok(())
    }
}

struct Walk<'c, T, V> {
    classifier: Option<&'c Classifier<'c>>,
    visit: V,
    edits: Vec<Edit<T>>,
    /// How many strings, and how many objects and arrays, the walk is inside.
    depth: u8,
    containers: usize,
    is_embedded: bool,
}

impl<'c, T, V> Walk<'c, T, V>
where
    V: FnMut(&mut Leaf<'_>, &mut Vec<Edit<T>>) -> Result<(), Error>,
{
    #[inline]
    fn leaf(
        &mut self,
        text: Cow<'_, str>,
        role: Role,
        field: Field,
        place: &Place<'_, '_>,
    ) -> Result<(), Error> {
        let mut leaf = Leaf { text, role, field, place, is_embedded: self.is_embedded };
        (self.visit)(&mut leaf, &mut self.edits)
    }

    fn maybe_json(
        &mut self,
        text: Cow<'_, str>,
        role: Role,
        place: &Place<'_, 'c>,
    ) -> Result<(), Error> {
        if self.depth < MAX_STRING_DEPTH
            && let Some(tree) = Tree::nested_in(&text, self.containers)
        {
            let was_embedded = self.is_embedded;
            self.is_embedded |= !place.key().is_empty();
            self.tree(&tree, place)?;
            self.is_embedded = was_embedded;
            return Ok(());
        }
        self.leaf(text, role, place.field, place)
    }

    fn tree(&mut self, tree: &Tree<'_>, place: &Place<'_, 'c>) -> Result<(), Error> {
        self.items(tree.roots(), place, None)
    }

    fn node(
        &mut self,
        node: Node<'_>,
        place: &Place<'_, 'c>,
        enclosing: Option<&Enclosing<'_>>,
    ) -> Result<(), Error> {
        let first_edit = self.edits.len();
        match node.kind() {
            NodeKind::Object => {
                let around = Enclosing { object: node, outer: enclosing };
                return self
                    .members(node, place, |walk, value, at| walk.node(value, at, Some(&around)));
            }
            NodeKind::Array => {
                return self.inside(|walk| walk.items(node.items(), place, enclosing));
            }
            NodeKind::Word => {}
            NodeKind::Number => {
                self.leaf(node.source().into(), Role::Number, place.field, place)?
            }
            NodeKind::String { .. } => {
                self.depth += 1;
                self.maybe_json(node.text(), Role::String, place)?;
                self.depth -= 1;
            }
        }
        self.move_out(node, first_edit);
        Ok(())
    }

    /// Runs `walk` one level of objects or arrays deeper.
    #[inline]
    fn inside(&mut self, walk: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        self.containers += 1;
        walk(self)?;
        self.containers -= 1;
        Ok(())
    }

    /// Visits each key of `object`, and leaves its value and that value's place to `walk_value`.
    fn members(
        &mut self,
        object: Node<'_>,
        place: &Place<'_, 'c>,
        walk_value: impl Fn(&mut Self, Node<'_>, &Place<'_, 'c>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let siblings = object.members().map(|(key, value)| match value.kind() {
            NodeKind::String { .. } => (key.source(), value.source()),
            _ => (key.source(), ""),
        });
        let key_field = if place.field == Field::Public { Field::Public } else { Field::Open };
        for (key, value) in object.members() {
            let name = key.text();
            let first_edit = self.edits.len();
            self.leaf(Cow::Borrowed(&name), Role::Key, key_field, place)?;
            self.move_out(key, first_edit);
            let member = match self.classifier {
                Some(classifier) => classifier.member(place, &name, siblings.clone()),
                None => place.unclassified_member(&name),
            };
            self.inside(|walk| walk_value(walk, value, &member))?;
        }
        Ok(())
    }

    /// Walks the items of an array, or the lines of JSON Lines. They may be the rows of a table.
    fn items<'n>(
        &mut self,
        mut items: impl Iterator<Item = Node<'n>> + Clone,
        place: &Place<'_, 'c>,
        enclosing: Option<&Enclosing<'n>>,
    ) -> Result<(), Error> {
        if let Some(classifier) = self.classifier
            && let Some(table) = Table::of(items.clone(), classifier, place, enclosing)
        {
            return self.table(&table, items.collect(), classifier, place);
        }
        items.try_for_each(|item| self.node(item, place, None))
    }

    /// Maps the edits from `first_edit` on from offsets in `node`'s text to offsets in its source.
    #[inline]
    fn move_out(&mut self, node: Node<'_>, first_edit: usize) {
        if self.edits.len() == first_edit {
            return;
        }
        let mut offsets = Offsets::new(node.source());
        let start = node.range().start;
        for edit in self.edits.iter_mut().skip(first_edit) {
            if std::mem::take(&mut edit.takes_quotes) {
                edit.range = start - 1..node.range().end + 1;
                continue;
            }
            let Range { start: from, end: to } = edit.range;
            edit.range = start + offsets.in_source(from)..start + offsets.in_source(to);
            edit.depth += u8::from(node.kind() != NodeKind::Number);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_that_does_not_fit_is_an_error() {
        // Inside a character, past the end, and over the edit before.
        for second in [3..5, 4..9, 0..4] {
            let mut passage = Passage::of::<str>("a é b");
            let edits = [Edit::new(0..1, ()), Edit::new(second, ())];
            assert_eq!(passage.apply(&edits, |_, out| out.push('x')), Err(BadRange));
        }
    }
}
