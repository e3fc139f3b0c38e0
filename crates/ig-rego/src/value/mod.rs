//! Rego's values.

mod fields;
pub(crate) mod float;
pub(crate) mod fractions;
pub(crate) mod json;
pub(crate) mod number;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) use self::fields::Fields;
use self::number::Number;

/// An object while it is built.
pub(crate) type Object = BTreeMap<Value, Value>;
pub(crate) type Set = BTreeSet<Value>;

/// A value that is cheap to clone. The variants are in the order in which Rego sorts the types.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Value {
    Null,
    Bool(bool),
    Number(Number),
    String(Arc<str>),
    Array(Arc<[Value]>),
    Object(Fields),
    Set(Arc<Set>),
}

impl Value {
    pub(crate) fn array<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }

    /// Of equal members, such as `1` and `1.0`, the first is kept.
    pub(crate) fn set(members: impl IntoIterator<Item = Self>) -> Self {
        let mut set = Set::new();
        set.extend(members);
        set.into()
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub(crate) fn as_number(&self) -> Option<&Number> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    pub(crate) fn as_i64(&self) -> Option<i64> {
        self.as_number()?.as_i64()
    }

    pub(crate) fn as_array(&self) -> Option<&[Self]> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    pub(crate) fn as_object(&self) -> Option<&Fields> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    pub(crate) fn as_set(&self) -> Option<&Set> {
        if let Self::Set(set) = self { Some(set) } else { None }
    }

    pub(crate) fn is_collection(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Object(_) | Self::Set(_))
    }

    /// The members of an array or a set.
    pub(crate) fn items(&self) -> Option<impl Iterator<Item = &Self>> {
        matches!(self, Self::Array(_) | Self::Set(_)).then(|| self.values())
    }

    /// The members of any collection. Other types have none.
    pub(crate) fn values(&self) -> impl Iterator<Item = &Self> {
        let items = self.as_array().into_iter().flatten();
        let fields = self.as_object().into_iter().flat_map(Fields::values);
        items.chain(fields).chain(self.as_set().into_iter().flatten())
    }

    /// The members of any collection, with their keys. A set's member is its own key.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (Self, &Self)> {
        let indexes = (0..self.as_array().map_or(0, <[_]>::len)).map(Self::from);
        let names = self.as_object().into_iter().flat_map(Fields::keys);
        let members = self.as_set().into_iter().flatten();
        indexes.chain(names.chain(members).cloned()).zip(self.values())
    }

    /// What `self[key]` refers to.
    pub(crate) fn get<'a>(&'a self, key: &'a Self) -> Option<&'a Self> {
        match self {
            Self::Array(items) => items.get(usize::try_from(key.as_i64()?).ok()?),
            Self::Object(object) => object.get(key),
            Self::Set(set) => set.contains(key).then_some(key),
            _ => None,
        }
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Number(Number::Integer(number))
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        i64::try_from(count).unwrap_or(i64::MAX).into()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl From<Object> for Value {
    fn from(object: Object) -> Self {
        Self::Object(object.into())
    }
}

impl From<Set> for Value {
    fn from(set: Set) -> Self {
        Self::Set(Arc::new(set))
    }
}
