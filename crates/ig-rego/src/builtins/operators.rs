//! The infix operators.

use super::builtin::Builtin;
use super::builtin::Function::{Three, Two};
use super::numbers;
use crate::value::Value;

pub(crate) static EQUAL: Builtin = Builtin::new("==", Two(|a, b| Some((a == b).into())));

/// Each operator, and the name that it has as a function in OPA.
static OPERATORS: &[(&Builtin, &str)] = &[
    (&EQUAL, "equal"),
    (&Builtin::new("!=", Two(|a, b| Some((a != b).into()))), "neq"),
    (&Builtin::new("<", Two(|a, b| Some((a < b).into()))), "lt"),
    (&Builtin::new("<=", Two(|a, b| Some((a <= b).into()))), "lte"),
    (&Builtin::new(">", Two(|a, b| Some((a > b).into()))), "gt"),
    (&Builtin::new(">=", Two(|a, b| Some((a >= b).into()))), "gte"),
    (&Builtin::new("+", Two(numbers::add)), "plus"),
    (&Builtin::new("-", Two(subtract)), "minus"),
    (&Builtin::new("*", Two(numbers::multiply)), "mul"),
    (&Builtin::new("/", Two(numbers::divide)), "div"),
    (&Builtin::new("%", Two(numbers::remainder)), "rem"),
    (&Builtin::new("&", Two(intersect)), "and"),
    (&Builtin::new("|", Two(|a, b| Some((a.as_set()? | b.as_set()?).into()))), "or"),
    (&Builtin::new("in", Two(is_member)), "internal.member_2"),
    (&Builtin::new(", in", Three(is_member_at)), "internal.member_3"),
];

/// The operator with this symbol, and the name that it has as a function in OPA.
pub(crate) fn operator(symbol: &str) -> Option<(&'static Builtin, &'static str)> {
    OPERATORS.iter().copied().find(|(operator, _)| operator.name == symbol)
}

fn subtract(left: &Value, right: &Value) -> Option<Value> {
    match left {
        Value::Set(members) => Some((&**members - right.as_set()?).into()),
        _ => numbers::subtract(left, right),
    }
}

/// Of equal members, such as `1` and `1.0`, OPA keeps the one from the smaller set.
fn intersect(left: &Value, right: &Value) -> Option<Value> {
    let mut sets = [left.as_set()?, right.as_set()?];
    sets.sort_by_key(|set| set.len());
    let [smaller, larger] = sets;
    Some(Value::set(smaller.iter().filter(|member| larger.contains(member)).cloned()))
}

fn is_member(value: &Value, collection: &Value) -> Option<Value> {
    Some(Value::Bool(match collection {
        Value::Set(members) => members.contains(value),
        _ => collection.values().any(|member| member == value),
    }))
}

fn is_member_at(key: &Value, value: &Value, collection: &Value) -> Option<Value> {
    Some((collection.get(key) == Some(value)).into())
}
