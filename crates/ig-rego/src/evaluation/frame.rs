//! The variables of one clause, and the terms that read and set them.

use std::borrow::Cow;

use super::document::insert_once;
use crate::error::Failure;
use crate::plan::{Slot, Term};
use crate::value::{Object, Value};

/// The values of a clause's variables. Step ordering guarantees that each slot is set before it is
/// read, so backtracking undoes nothing: the next attempt overwrites the same slots.
pub(super) struct Frame(Vec<Value>);

impl Frame {
    pub(super) fn new(arguments: &[Value], slots: usize) -> Self {
        let mut values = Vec::with_capacity(slots);
        values.extend_from_slice(arguments);
        values.resize(slots, Value::Null);
        Self(values)
    }

    pub(super) fn set(&mut self, slot: Slot, value: Value) {
        if let Some(place) = self.0.get_mut(slot) {
            *place = value;
        }
    }

    /// The value of `term`, which is built only if it is a collection with variables in it.
    pub(super) fn read<'a>(
        &'a self,
        term: &'a Term,
        input: &'a Value,
    ) -> Result<Cow<'a, Value>, Failure> {
        Ok(match term {
            Term::Constant(value) => Cow::Borrowed(value),
            Term::Input => Cow::Borrowed(input),
            Term::Variable(slot) | Term::Binding(slot) => {
                Cow::Borrowed(self.0.get(*slot).ok_or(Failure::Crash)?)
            }
            Term::Array(items) => Cow::Owned(Value::array(self.values(items, input)?)),
            Term::Set(items) => Cow::Owned(Value::set(self.values(items, input)?)),
            Term::Object(fields) => {
                let mut object = Object::new();
                for (key, value) in fields {
                    insert_once(&mut object, self.value(key, input)?, self.value(value, input)?)?;
                }
                Cow::Owned(object.into())
            }
        })
    }

    pub(super) fn value(&self, term: &Term, input: &Value) -> Result<Value, Failure> {
        self.read(term, input).map(Cow::into_owned)
    }

    pub(super) fn values(&self, terms: &[Term], input: &Value) -> Result<Vec<Value>, Failure> {
        terms.iter().map(|term| self.value(term, input)).collect()
    }

    /// Whether `value` fits `pattern`, whose new variables are set on the way.
    pub(super) fn matches(
        &mut self,
        pattern: &Term,
        value: &Value,
        input: &Value,
    ) -> Result<bool, Failure> {
        match (pattern, value) {
            (Term::Binding(slot), _) => self.set(*slot, value.clone()),
            (Term::Array(patterns), Value::Array(items)) if patterns.len() == items.len() => {
                for (pattern, item) in patterns.iter().zip(items.iter()) {
                    if !self.matches(pattern, item, input)? {
                        return Ok(false);
                    }
                }
            }
            (Term::Object(patterns), Value::Object(fields)) => {
                let keys = patterns.iter().map(|(key, _)| self.value(key, input));
                let keys = keys.collect::<Result<Vec<_>, _>>()?;
                if fields.keys().any(|key| !keys.contains(key)) {
                    return Ok(false);
                }
                for (key, (_, pattern)) in keys.iter().zip(patterns) {
                    match fields.get(key) {
                        Some(field) if self.matches(pattern, field, input)? => {}
                        _ => return Ok(false),
                    }
                }
            }
            (Term::Array(_) | Term::Object(_), _) => return Ok(false),
            _ => return Ok(*self.read(pattern, input)? == *value),
        }
        Ok(true)
    }
}
