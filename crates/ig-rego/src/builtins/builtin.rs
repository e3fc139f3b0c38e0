//! One function or operator, and how it is called.

use std::ptr;

use super::context::{Context, Refusal};
use super::cost;
use crate::error::Failure;
use crate::value::Value;

pub(crate) struct Builtin {
    pub(crate) name: &'static str,
    function: Function,
}

/// A plain function gives `None` for an argument that it cannot take.
pub(super) enum Function {
    One(fn(&Value) -> Option<Value>),
    Two(fn(&Value, &Value) -> Option<Value>),
    Three(fn(&Value, &Value, &Value) -> Option<Value>),
    /// Picks a member of an array or a set, and is undefined if there is none.
    Pick(fn(&Value) -> Option<&Value>),
    /// Has many results, which it returns as an array.
    Relation(fn(&Value) -> Value),
    /// Takes this many arguments, plus the context that the builtins of one evaluation share.
    General(usize, fn(&[Value], &mut Context<'_>) -> Result<Value, Refusal>),
}

impl Builtin {
    pub(super) const fn new(name: &'static str, function: Function) -> Self {
        Self { name, function }
    }

    pub(crate) fn arity(&self) -> usize {
        match self.function {
            Function::One(_) | Function::Pick(_) | Function::Relation(_) => 1,
            Function::Two(_) => 2,
            Function::Three(_) => 3,
            Function::General(arity, _) => arity,
        }
    }

    pub(crate) fn is_relation(&self) -> bool {
        matches!(self.function, Function::Relation(_))
    }

    /// Gives `None` if the result is undefined.
    pub(crate) fn call(
        &self,
        arguments: &[Value],
        context: &mut Context<'_>,
    ) -> Result<Option<Value>, Failure> {
        let failure = |refusal| match refusal {
            Refusal::Argument => Failure::Builtin(self.name),
            Refusal::Inexact => Failure::Inexact,
            Refusal::Work => Failure::Work(self.name),
        };
        let cost = cost::of(self.name, arguments, context.literals, context.work_left);
        context.pay(cost).map_err(failure)?;

        let value = match (&self.function, arguments) {
            (Function::One(function), [a]) => function(a),
            (Function::Two(function), [a, b]) => function(a, b),
            (Function::Three(function), [a, b, c]) => function(a, b, c),
            (Function::Pick(function), [items @ (Value::Array(_) | Value::Set(_))]) => {
                return Ok(function(items).cloned());
            }
            (Function::Relation(function), [a]) => Some(function(a)),
            (Function::General(_, function), _) => {
                Some(function(arguments, context).map_err(failure)?)
            }
            _ => None,
        };
        value.map(Some).ok_or(Failure::Builtin(self.name))
    }
}

impl PartialEq for Builtin {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}
