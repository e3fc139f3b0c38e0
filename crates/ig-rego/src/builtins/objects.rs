//! Builtins on objects.

use std::collections::{BTreeMap, BTreeSet};

use crate::value::{Fields, Object, Value};

/// The fields whose keys are listed, or with `is_kept` false the others.
pub(super) fn select(object: &Value, keys: &Value, is_kept: bool) -> Option<Value> {
    let keys: BTreeSet<_> = match keys {
        Value::Object(fields) => fields.keys().collect(),
        _ => keys.items()?.collect(),
    };
    let mut selected = object.as_object()?.to_object();
    selected.retain(|key, _| keys.contains(key) == is_kept);
    Some(selected.into())
}

/// A key that is an array is a path.
pub(super) fn get(object: &Value, key: &Value, default: &Value) -> Option<Value> {
    let fields = object.as_object()?;
    let found = match key {
        Value::Array(path) => path.iter().try_fold(object, Value::get),
        _ => fields.get(key),
    };
    Some(found.unwrap_or(default).clone())
}

pub(super) fn keys(object: &Value) -> Option<Value> {
    Some(Value::set(object.as_object()?.keys().cloned()))
}

pub(super) fn subset(whole: &Value, part: &Value) -> Option<Value> {
    if let (Value::Array(items), Value::Set(members)) = (whole, part) {
        // OPA counts the items that are in the set, so one that is repeated counts twice.
        let hits = items.iter().filter(|item| members.contains(item)).count();
        let holds = if members.is_empty() { !items.is_empty() } else { hits >= members.len() };
        return Some(holds.into());
    }
    holds_part(whole, part).map(Value::from)
}

/// Gives `None` unless the two are collections of one type.
fn holds_part(whole: &Value, part: &Value) -> Option<bool> {
    match (whole, part) {
        (Value::Set(whole), Value::Set(part)) => Some(whole.is_superset(part)),
        (Value::Array(whole), Value::Array(part)) => {
            Some(part.is_empty() || whole.windows(part.len()).any(|run| run == &part[..]))
        }
        (Value::Object(whole), Value::Object(part)) => Some(part.iter().all(|(key, part)| {
            whole
                .get(key)
                .is_some_and(|whole| holds_part(whole, part).unwrap_or_else(|| whole == part))
        })),
        _ => None,
    }
}

pub(super) fn union(first: &Value, second: &Value) -> Option<Value> {
    let objects = [first.as_object()?, second.as_object()?];
    Some(if first == second { first.clone() } else { merged(&objects) })
}

pub(super) fn union_n(objects: &Value) -> Option<Value> {
    Some(merged(&objects.as_array()?.iter().map(Value::as_object).collect::<Option<Vec<_>>>()?))
}

/// A later field replaces an earlier one, unless both are objects, which are merged in turn.
fn merged(objects: &[&Fields]) -> Value {
    let mut versions = BTreeMap::<&Value, Vec<&Value>>::new();
    for (key, value) in objects.iter().flat_map(|fields| fields.iter()) {
        versions.entry(key).or_default().push(value);
    }
    let field = |(key, values): (&Value, Vec<&Value>)| {
        let mut objects: Vec<_> =
            values.iter().rev().map_while(|value| value.as_object()).collect();
        objects.reverse();
        let value = if objects.len() > 1 { merged(&objects) } else { (*values.last()?).clone() };
        Some((key.clone(), value))
    };
    versions.into_iter().filter_map(field).collect::<Object>().into()
}

pub(super) fn filter_paths(object: &Value, paths: &Value) -> Option<Value> {
    select_paths(object, paths, true)
}

pub(super) fn remove_paths(object: &Value, paths: &Value) -> Option<Value> {
    select_paths(object, paths, false)
}

fn select_paths(object: &Value, paths: &Value, is_kept: bool) -> Option<Value> {
    object.as_object()?;
    let paths = paths.items()?.map(path_keys).collect::<Option<Vec<_>>>()?;
    let paths: Vec<_> = paths.iter().map(Vec::as_slice).collect();
    Some(pruned(object, &paths, is_kept))
}

/// A path is a list of keys, or a JSON pointer whose first `/` is optional.
fn path_keys(path: &Value) -> Option<Vec<Value>> {
    let Value::String(pointer) = path else { return path.as_array().map(<[_]>::to_vec) };
    let key = |part: &str| part.replace("~1", "/").replace("~0", "~").into();
    let keys = pointer.trim_start_matches('/').split('/').map(key);
    Some(if pointer.is_empty() { Vec::new() } else { keys.collect() })
}

/// `value` with only what `paths` lead to, or with `is_kept` false without it.
fn pruned(value: &Value, paths: &[&[Value]], is_kept: bool) -> Value {
    let mut rests = BTreeMap::<&Value, Vec<&[Value]>>::new();
    for (key, rest) in paths.iter().filter_map(|path| path.split_first()) {
        rests.entry(key).or_default().push(rest);
    }
    let members = value.entries().filter_map(|(key, member)| {
        // A path names an item of an array by a string.
        let index = value.as_array().and(key.as_i64()).map(|index| Value::from(index.to_string()));
        let member = match rests.get(index.as_ref().unwrap_or(&key)) {
            None => (!is_kept).then(|| member.clone()),
            Some(rests) if rests.iter().any(|rest| rest.is_empty()) => {
                is_kept.then(|| member.clone())
            }
            Some(rests) => Some(pruned(member, rests, is_kept)),
        };
        Some((key, member?))
    });
    match value {
        Value::Object(_) => members.collect::<Object>().into(),
        Value::Array(_) => Value::array(members.map(|(_, member)| member)),
        Value::Set(_) => Value::set(members.map(|(_, member)| member)),
        _ => value.clone(),
    }
}
