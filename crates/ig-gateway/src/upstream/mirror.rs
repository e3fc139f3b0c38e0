//! The HTTP headers that repeat parts of a modern request's body.

use http::{HeaderMap, HeaderName, HeaderValue};
use ig_core::header::{decode_text, encode_text};
use serde_json::Value;

use crate::object::ObjectText;
use crate::protocol::{MODERN, header, named_by};

/// The arguments that a tool's schema marks with `x-mcp-header`, by their keys from the top.
#[derive(Clone, Default)]
pub(crate) struct Mirrors(Vec<(HeaderName, Vec<String>)>);

pub(super) fn standard_headers(method: &str, params: &ObjectText<'_>) -> HeaderMap {
    let name: Option<String> = named_by(method).and_then(|key| params.parse(key));
    let all = [
        (header::VERSION, Some(MODERN)),
        (header::METHOD, Some(method)),
        (header::NAME, name.as_deref()),
    ];
    all.into_iter()
        .filter_map(|(name, text)| Some((HeaderName::from_static(name), value(text?)?)))
        .collect()
}

impl Mirrors {
    pub(super) fn of(input_schema: &Value) -> Self {
        let (mut mirrors, mut unread) = (Vec::new(), vec![(input_schema, Vec::new())]);
        while let Some((schema, path)) = unread.pop() {
            let properties =
                schema.get("properties").and_then(Value::as_object).into_iter().flatten();
            unread.extend(
                properties.map(|(key, inner)| (inner, [path.clone(), vec![key.clone()]].concat())),
            );
            let name = schema.get("x-mcp-header").and_then(Value::as_str);
            mirrors.extend(
                name.and_then(|name| [header::PARAM, name].concat().parse().ok())
                    .map(|name| (name, path)),
            );
        }
        Self(mirrors)
    }

    /// The first of `headers` that is missing, or says something else than `arguments` do.
    pub(crate) fn mismatch(&self, arguments: &str, headers: &HeaderMap) -> Option<&HeaderName> {
        let agrees = |name: &HeaderName, path| {
            let mut values =
                headers.get_all(name).iter().map(|value| decode_text(value.as_bytes()));
            match (mirrored(arguments, path), values.next(), values.next()) {
                (None, None, _) => true,
                (Some(Value::String(text)), Some(Some(said)), None) => text == said,
                // Clients spell numbers in their own ways.
                (Some(Value::Number(number)), Some(Some(said)), None) => {
                    said.parse().ok() == number.as_f64()
                }
                (Some(other), Some(Some(said)), None) => said.parse().ok() == other.as_bool(),
                _ => false,
            }
        };
        self.0.iter().find(|(name, path)| !agrees(name, path)).map(|(name, _)| name)
    }

    /// Sets these headers from the arguments as the tool will get them.
    pub(crate) fn write(&self, arguments: &str, headers: &mut HeaderMap) {
        for (name, path) in &self.0 {
            headers.remove(name);
            let text = mirrored(arguments, path)
                .map(|it| it.as_str().map_or_else(|| it.to_string(), String::from));
            headers.extend(text.and_then(|text| value(&text)).map(|value| (name.clone(), value)));
        }
    }
}

/// The string, number or boolean at `path`.
fn mirrored(object: &str, path: &[String]) -> Option<Value> {
    let ((key, rest), object) = (path.split_first()?, ObjectText::read(object));
    match rest {
        [] => object.parse(key).filter(|it: &Value| !it.is_array() && !it.is_object()),
        _ => mirrored(object.get(key)?, rest),
    }
}

fn value(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(&encode_text(text)).ok()?;
    value.set_sensitive(true);
    Some(value)
}
