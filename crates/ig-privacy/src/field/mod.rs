//! What a field holds: by the policy's paths, by a schema, or by its key, in that order.

mod by_key;
mod kind;
mod prose;
mod rule;
mod schema;
pub(crate) mod table;
mod verdict;

use std::borrow::Cow;
use std::iter;

use self::by_key::meaning;
use self::schema::Schemas;
use crate::Action;
use crate::detect::keys::KeyMeaning;

pub(crate) use kind::Field;
pub(crate) use prose::is_prose_key;
pub(crate) use rule::FieldPath;
pub use rule::FieldRule;
pub use schema::Schema;

/// How many members of an object are read to understand one of them.
const MAX_SIBLINGS: usize = 64;

/// The position of a value in its document. An array's items share the array's place.
#[derive(Default)]
pub(crate) struct Place<'a, 'c> {
    pub(crate) field: Field,
    key: &'a str,
    /// `None` at the root.
    parent: Option<&'a Self>,
    schemas: Schemas<'c>,
}

pub(crate) struct Classifier<'c> {
    pub(crate) paths: &'c [(FieldPath, FieldRule)],
    pub(crate) schema: Option<&'c Schema>,
}

impl<'c> Classifier<'c> {
    #[inline]
    pub(crate) fn root(&self, field: Field) -> Place<'c, 'c> {
        let schemas = self.schema.map(Schema::roots).unwrap_or_default();
        let field = schema::rule(&schemas).map_or(field, |rule| rule.field(KeyMeaning::Other));
        Place { field, schemas, ..Place::default() }
    }

    /// The place of the member `key`. `siblings` are the object's keys and their string values.
    pub(crate) fn member<'a, 's>(
        &self,
        parent: &'a Place<'a, 'c>,
        key: &'a str,
        siblings: impl Iterator<Item = (&'s str, &'s str)> + Clone,
    ) -> Place<'a, 'c> {
        let schemas =
            self.schema.map(|schema| schema.members(&parent.schemas, key)).unwrap_or_default();
        let mut place = Place { field: Field::Open, key, parent: Some(parent), schemas };
        // A later rule is from a later layer.
        let by_path = self.paths.iter().rev().find(|(path, _)| path.matches(place.keys_upwards()));
        let rule = by_path.map(|(_, rule)| *rule).or_else(|| schema::rule(&place.schemas));
        place.field = match (rule, parent.field) {
            (Some(rule), _) => rule.field(meaning(key)),
            (None, Field::Public | Field::Declared(_, Some(Action::Block))) => parent.field,
            (None, Field::Declared(..)) => match meaning(key) {
                KeyMeaning::Holds(entity) if entity.is_credential() => Field::Keyed(entity),
                _ => parent.field,
            },
            (None, _) => by_key::field(key, parent.key, parent.field, siblings.take(MAX_SIBLINGS)),
        };
        place
    }

    /// The place of the cells under `name`, in a table whose header has these `names`.
    pub(crate) fn column<'a>(
        &self,
        table: &'a Place<'a, 'c>,
        name: &'a str,
        names: &[Cow<'_, str>],
    ) -> Place<'a, 'c> {
        self.member(table, name.trim(), names.iter().map(|name| (name.trim(), "")))
    }
}

impl<'a, 'c> Place<'a, 'c> {
    /// The place of the member `key`, of which nothing more is known.
    pub(crate) fn unclassified_member(&'a self, key: &'a str) -> Self {
        Self { key, parent: Some(self), ..Self::default() }
    }

    /// The key of the nearest member around the value. It is empty at the root.
    pub(crate) fn key(&self) -> &str {
        self.key
    }

    /// Returns the keys from the root down, joined by dots. The keys are untrusted input, so each
    /// is truncated and only the innermost are kept.
    pub(crate) fn path(&self) -> String {
        const MAX_KEYS: usize = 8;
        const MAX_KEY_BYTES: usize = 64;
        let short = |key| str::split_at(key, str::floor_char_boundary(key, MAX_KEY_BYTES)).0;
        let mut keys: Vec<_> = self.keys_upwards().take(MAX_KEYS).map(short).collect();
        keys.reverse();
        keys.join(".")
    }

    fn keys_upwards(&self) -> impl Iterator<Item = &str> {
        let places = iter::successors(Some(self), |place| place.parent);
        places.filter(|place| place.parent.is_some()).map(|place| place.key)
    }
}
