//! The fields of a finished object.

use std::sync::Arc;

use super::{Object, Value};

/// Fields in a slice sorted by key. Most objects are small, and a B-tree's first node alone would
/// take ten times the memory of one field.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fields(Arc<[(Value, Value)]>);

impl Fields {
    /// Gives `None` if a key is repeated.
    pub(crate) fn from_pairs(mut pairs: Vec<(Value, Value)>) -> Option<Self> {
        pairs.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        let repeats_a_key = pairs.array_windows().any(|[left, right]| left.0 == right.0);
        (!repeats_a_key).then(|| Self(pairs.into()))
    }

    pub(crate) fn get(&self, key: &Value) -> Option<&Value> {
        let place = self.0.binary_search_by(|(other, _)| other.cmp(key)).ok()?;
        self.0.get(place).map(|(_, value)| value)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Value, &Value)> {
        self.0.iter().map(|(key, value)| (key, value))
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &Value> {
        self.iter().map(|(key, _)| key)
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &Value> {
        self.iter().map(|(_, value)| value)
    }

    /// A copy that can be changed.
    pub(crate) fn to_object(&self) -> Object {
        self.0.iter().cloned().collect()
    }
}

impl From<Object> for Fields {
    fn from(object: Object) -> Self {
        Self(object.into_iter().collect())
    }
}
