//! The HTTP headers that repeat a tool's arguments.

use http::{HeaderMap, HeaderName, HeaderValue};
use ig_core::header::{decode_text, encode_text};
use serde_json::Value;

use super::schema::HEADER_KEY;
use crate::header;
use crate::json::{Fields, Json};

/// The arguments that a tool's schema marks with `x-mcp-header`.
#[derive(Debug)]
pub(super) struct Mirrors(Vec<Mirror>);

#[derive(Debug)]
struct Mirror {
    header: HeaderName,
    /// The keys that lead to the argument, from the top.
    path: Vec<String>,
}

impl Mirrors {
    pub(super) fn of(input_schema: &Value) -> Self {
        let mut mirrors = Vec::new();
        let mut unread = vec![(input_schema, Vec::new())];
        while let Some((schema, path)) = unread.pop() {
            let properties = schema.get("properties").and_then(Value::as_object);
            for (key, inner) in properties.into_iter().flatten() {
                let mut inner_path = path.clone();
                inner_path.push(key.clone());
                unread.push((inner, inner_path));
            }
            if let Some(name) = schema.get(HEADER_KEY).and_then(Value::as_str)
                && let Ok(header) = [header::PARAM, name].concat().parse()
            {
                mirrors.push(Mirror { header, path });
            }
        }
        Self(mirrors)
    }

    /// The first of these headers that is missing from `headers`, or does not match `arguments`.
    pub(super) fn mismatch(
        &self,
        arguments: &Json<'_>,
        headers: &HeaderMap,
    ) -> Option<&HeaderName> {
        let mismatch = self.0.iter().find(|mirror| !mirror.agrees(arguments, headers));
        mismatch.map(|mirror| &mirror.header)
    }

    /// Sets these headers from the arguments, in place of any that were there.
    pub(super) fn write(&self, arguments: &Json<'_>, headers: &mut HeaderMap) {
        for Mirror { header, path } in &self.0 {
            headers.remove(header);
            let text = match scalar_at(arguments, path) {
                Some(Value::String(text)) => text,
                Some(other) => other.to_string(),
                None => continue,
            };
            if let Some(value) = header_value(&text) {
                headers.insert(header, value);
            }
        }
    }
}

impl Mirror {
    fn agrees(&self, arguments: &Json<'_>, headers: &HeaderMap) -> bool {
        let mut values = headers.get_all(&self.header).iter();
        let Some(argument) = scalar_at(arguments, &self.path) else {
            return values.next().is_none();
        };
        let Some(said) = values.next().and_then(|value| decode_text(value.as_bytes())) else {
            return false;
        };
        let is_equal = match argument {
            Value::String(text) => text == said,
            // Compare numbers by value, since clients format them differently.
            Value::Number(number) => said.parse().ok() == number.as_f64(),
            other => said.parse().ok() == other.as_bool(),
        };
        is_equal && values.next().is_none()
    }
}

/// The string, number or boolean at `path`.
fn scalar_at(object: &Json<'_>, path: &[String]) -> Option<Value> {
    let (key, rest) = path.split_first()?;
    let fields = Fields::parse(object.text()).ok()?;
    if rest.is_empty() {
        fields.get_as(key).filter(|value: &Value| !value.is_array() && !value.is_object())
    } else {
        scalar_at(fields.get(key)?, rest)
    }
}

/// Encodes any text as a header value. It may be a user's data, so `Debug` hides it.
pub(super) fn header_value(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(&encode_text(text)).ok()?;
    value.set_sensitive(true);
    Some(value)
}
