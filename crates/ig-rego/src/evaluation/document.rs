//! Builds sets and objects a piece at a time.

use std::collections::BTreeMap;

use crate::error::Failure;
use crate::value::{Fields, Object, Set, Value};

/// What the clauses of a partial rule have given so far.
pub(super) enum Document {
    Value(Value),
    Members(Set),
    Fields(BTreeMap<Value, Document>),
}

impl Document {
    /// Puts `value` at the end of `keys`, or with `is_member` into the set that is there.
    pub(super) fn add(
        &mut self,
        keys: &[Value],
        value: Value,
        is_member: bool,
    ) -> Result<(), Failure> {
        match (self, keys) {
            (Self::Fields(fields), [key, rest @ ..]) => {
                let empty = || match rest {
                    [] if is_member => Self::Members(Set::new()),
                    [] => Self::Value(value.clone()),
                    _ => Self::Fields(BTreeMap::new()),
                };
                fields.entry(key.clone()).or_insert_with(empty).add(rest, value, is_member)
            }
            (Self::Members(members), []) if is_member => {
                members.insert(value);
                Ok(())
            }
            (Self::Value(earlier), []) if !is_member && *earlier == value => Ok(()),
            _ => Err(Failure::Conflict),
        }
    }

    pub(super) fn into_value(self) -> Value {
        match self {
            Self::Value(value) => value,
            Self::Members(members) => members.into(),
            Self::Fields(fields) => {
                let fields = fields.into_iter().map(|(key, field)| (key, field.into_value()));
                fields.collect::<Object>().into()
            }
        }
    }
}

/// Fails if the key already has another value.
pub(super) fn insert_once(object: &mut Object, key: Value, value: Value) -> Result<(), Failure> {
    let kept = object.entry(key).or_insert_with(|| value.clone());
    if *kept == value { Ok(()) } else { Err(Failure::Conflict) }
}

/// Returns `original` with `value` set at `path`. Any non-object along the path becomes an object.
pub(super) fn replaced_at(original: Option<&Value>, path: &[Value], value: Value) -> Value {
    let Some((key, rest)) = path.split_first() else { return value };
    let mut object = original.and_then(Value::as_object).map(Fields::to_object).unwrap_or_default();
    let field = replaced_at(object.get(key), rest, value);
    object.insert(key.clone(), field);
    object.into()
}
