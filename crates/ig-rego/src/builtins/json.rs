//! Builtins that write and read JSON.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;

use super::context::{Context, Refusal};
use crate::error::Failure;
use crate::value::{Value, json};

/// Go treats JSON that is nested more deeply than this as invalid.
const GO_MAX_DEPTH: usize = 10_000;

pub(super) fn marshal(value: &Value) -> Option<Value> {
    // Go escapes these for the sake of HTML. In JSON they can stand only inside a string.
    let mut escaped = String::new();
    for symbol in to_json(value)?.chars() {
        match symbol {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                escaped += &format!("\\u{:04x}", u32::from(symbol))
            }
            _ => escaped.push(symbol),
        }
    }
    Some(escaped.into())
}

fn to_json(value: &Value) -> Option<String> {
    let mut text = String::new();
    write(value, &mut text).map(|()| text)
}

fn write(value: &Value, text: &mut String) -> Option<()> {
    match value {
        Value::Null => *text += "null",
        Value::Bool(value) => *text += &value.to_string(),
        // `to_number` takes spellings that JSON does not, such as `007`.
        Value::Number(number) => {
            *text += &Some(number.to_string()).filter(|number| parses(number))?
        }
        Value::String(string) => *text += &serde_json::to_string(&**string).ok()?,
        Value::Array(_) | Value::Set(_) => {
            text.push('[');
            for (index, item) in value.values().enumerate() {
                text.extend((index > 0).then_some(','));
                write(item, text)?;
            }
            text.push(']');
        }
        Value::Object(fields) => {
            let named = fields.iter().map(|(key, field)| Some((name_of(key)?, field)));
            let named = named
                .collect::<Option<BTreeMap<_, _>>>()
                .filter(|named| named.len() == fields.len())?;
            text.push('{');
            for (index, (name, field)) in named.into_iter().enumerate() {
                text.extend((index > 0).then_some(','));
                write(&name, text)?;
                text.push(':');
                write(field, text)?;
            }
            text.push('}');
        }
    }
    Some(())
}

/// A key that is not a string is named by its JSON.
fn name_of(key: &Value) -> Option<Value> {
    if matches!(key, Value::String(_)) { Some(key.clone()) } else { marshal(key) }
}

pub(super) fn unmarshal(arguments: &[Value], context: &mut Context<'_>) -> Result<Value, Refusal> {
    let [Value::String(text)] = arguments else { return Err(Refusal::Argument) };
    json::read(text, &mut |number| context.read_number(number)).map_err(|failure| match failure {
        Failure::Inexact => Refusal::Inexact,
        _ => Refusal::Argument,
    })
}

pub(super) fn is_valid(text: &Value) -> Option<Value> {
    let Some(text) = text.as_str().filter(|text| parses(text)) else { return Some(false.into()) };
    // Past this many brackets, parse the text in full, which fails at a depth well below Go's
    // limit.
    if text.matches(['[', '{']).count() > GO_MAX_DEPTH {
        json::read(text, &mut |_| Some(Value::Null)).ok()?;
    }
    Some(true.into())
}

fn parses(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}
