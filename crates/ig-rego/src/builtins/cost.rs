//! Estimates a builtin's cost before it runs, since it cannot be interrupted.
//!
//! One unit is about a byte of memory or a nanosecond. A builtin that is linear in its arguments is
//! not charged, because the time limit is checked soon after it.

use super::literals::Literals;
use super::sprintf::MAX_WIDTH;
use crate::value::Value;

/// A value in a collection, with its allocation.
const NODE: f64 = 64.0;
/// The cost per byte of searching with a pattern that may come from the caller.
const FOREIGN_PATTERN: f64 = 1024.0;
const UNBOUNDED: f64 = f64::INFINITY;

/// The cost of a call. Once it is known to be over `limit`, it is counted no further.
pub(super) fn of(builtin: &str, arguments: &[Value], literals: &Literals, limit: u64) -> u64 {
    let size = |value| size(value, limit as f64);
    let search = |pattern: &str, text: &Value| {
        let per_byte = if literals.has_text(pattern) { 1.0 } else { FOREIGN_PATTERN };
        (pattern.len() as f64 + length(text)) * per_byte
    };
    let cost = match (builtin, arguments) {
        ("numbers.range", [from, to]) => distance(from, to) * NODE,
        ("numbers.range_step", [from, to, step]) => {
            distance(from, to) / step.as_number().map_or(1.0, |step| step.nearest().max(1.0)) * NODE
        }
        ("bits.lsh", [_, Value::Number(shift)]) => shift.nearest().powi(2),
        ("product", [numbers]) => (length(numbers) * NODE).powi(2),

        ("concat", [separator, parts]) => size(parts) + length(separator) * length(parts),
        ("split", [Value::String(text), Value::String(separator)]) => {
            text.matches(&**separator).count() as f64 * NODE
        }
        ("replace", [Value::String(text), Value::String(old), new]) => {
            text.matches(&**old).count() as f64 * length(new)
        }
        ("strings.replace_n", [Value::Object(pairs), text]) => {
            let comparisons: f64 = pairs.keys().map(|old| 1.0 + length(old) / NODE).sum();
            let longest = pairs.values().map(length).fold(0.0, f64::max);
            length(text) * (comparisons + longest)
        }
        ("sprintf", [Value::String(format), values]) => {
            let verbs = format.matches('%').count() as f64;
            let widths_are_fixed = literals.has_text(format);
            verbs * (size(values) + if widths_are_fixed { 0.0 } else { MAX_WIDTH as f64 })
        }
        ("indexof_n", [text, part]) => length(text) * (length(part) + NODE),
        ("trim" | "trim_left" | "trim_right", [text, other]) => length(text) * length(other),
        ("strings.any_prefix_match" | "strings.any_suffix_match" | "object.subset", [a, b]) => {
            size(a) * size(b) / (NODE * NODE)
        }

        ("regex.match" | "glob.match", [Value::String(pattern), .., text]) => search(pattern, text),
        ("regex.is_valid", [Value::String(pattern)]) => search(pattern, &Value::Null),
        ("regex.replace", [text, Value::String(pattern), new]) => {
            search(pattern, text) + (length(text) + 1.0) * length(new)
        }
        (
            "regex.split" | "regex.find_n" | "regex.find_all_string_submatch_n",
            [Value::String(pattern), text, ..],
        ) => search(pattern, text) + length(text) * NODE,

        ("json.filter" | "json.remove", [_, paths]) => size(paths) * NODE,
        ("json.unmarshal" | "urlquery.decode_object", [text]) => length(text) * NODE / 2.0,
        ("array.concat", [a, b]) => (length(a) + length(b)) * NODE,
        // These expand their argument, in which one large shared value may occur many times.
        ("json.marshal" | "sort" | "union" | "intersection" | "object.union_n", [value]) => {
            size(value)
        }
        // These repeat a path or a key for each value.
        ("walk", [value]) => size(value) * 16.0,
        ("urlquery.encode_object", [value]) => size(value).powi(2) / NODE,
        _ => 0.0,
    };
    // The conversion saturates.
    cost as u64
}

/// The bytes of a string, or the members of a collection.
fn length(value: &Value) -> f64 {
    let length = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.len(),
        Value::Set(items) => items.len(),
        Value::Object(members) => members.len(),
        _ => 0,
    };
    length as f64
}

/// What `value` would take if none of its parts were shared.
fn size(value: &Value, limit: f64) -> f64 {
    let mut size = NODE;
    let mut pending = vec![value];
    while let Some(value) = pending.pop().filter(|_| size <= limit) {
        let before = pending.len();
        match value {
            Value::String(text) => size += text.len() as f64,
            Value::Array(items) => pending.extend(items.iter()),
            Value::Set(items) => pending.extend(items.iter()),
            Value::Object(members) => pending.extend(members.iter().flat_map(<[_; 2]>::from)),
            _ => {}
        }
        size += (pending.len() - before) as f64 * NODE;
    }
    if size > limit { UNBOUNDED } else { size }
}

/// Returns the length of a range. It is unbounded past 2^53, where floats lose whole numbers.
fn distance(from: &Value, to: &Value) -> f64 {
    let countable = |end: &Value| match end {
        Value::Number(end) => Some(end.nearest()).filter(|end| end.abs() < 2_f64.powi(53)),
        // The builtin refuses it.
        _ => Some(0.0),
    };
    countable(from).zip(countable(to)).map_or(UNBOUNDED, |(from, to)| (to - from).abs())
}
