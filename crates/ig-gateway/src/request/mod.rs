//! Reads a JSON-RPC message once, and refuses all that it does not fully understand.
//!
//! The body itself is never forwarded. A tool server gets a message that is built from the values
//! read here, so no parser of its own can find another call in it.

mod call;
mod fields;
mod method;

pub(crate) use call::{Access, Kind, ToolCall};
use fields::{Fields, Member};
use ig_core::ErrorCode::{InvalidRequest, Parse};
use ig_core::strict::{Members, Unambiguous};
pub(crate) use method::{Filter, Listing, Method};
use serde::de::DeserializeSeed;
use serde_json::value::RawValue;

use crate::{Limits, object::ObjectText, verdict::Denial};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Tools alone, and no key that is not known.
    V1,
    Mcp,
}

/// As much of a message as could be read.
pub(crate) struct Request<'a> {
    /// `None` for a notification.
    pub(crate) id: Option<&'a RawValue>,
    /// The method's name.
    pub(crate) name: String,
    pub(crate) meta: ObjectText<'a>,
    pub(crate) method: Result<Method<'a>, Denial>,
}

impl Request<'_> {
    /// A message that was refused before any of it was read.
    pub(crate) fn unread(denial: Denial) -> Self {
        Self { id: None, name: String::new(), meta: ObjectText::default(), method: Err(denial) }
    }

    /// The JSON of the id to reply under.
    pub(crate) fn reply_id(&self) -> &str {
        self.id.map_or("null", RawValue::get)
    }
}

pub(crate) fn too_long(limit: usize) -> String {
    format!("the request is longer than the limit of {limit} bytes")
}

/// Fails on a repeated key, or on nesting past `max_depth`. The error may quote a key.
pub(crate) fn unambiguous(json: &str, max_depth: usize) -> serde_json::Result<()> {
    let mut reader = serde_json::Deserializer::from_str(json);
    reader.disable_recursion_limit();
    Unambiguous::new(max_depth).deserialize(&mut reader).map(drop)
}

pub(crate) fn read<'a>(body: &'a [u8], limits: &Limits, dialect: Dialect) -> Request<'a> {
    let mut request = Request {
        id: None,
        name: String::new(),
        meta: ObjectText::default(),
        method: Ok(Method::Notification),
    };
    request.method = read_into(&mut request, body, limits, dialect);
    request
}

fn read_into<'a>(
    request: &mut Request<'a>,
    body: &'a [u8],
    limits: &Limits,
    dialect: Dialect,
) -> Result<Method<'a>, Denial> {
    let mut envelope = Fields::envelope(parse(body, limits.json_depth)?);
    request.id = match envelope.take("id") {
        Some(id) if id.get().starts_with(['{', '[', 't', 'f']) => {
            return Err(envelope.refuse("\"id\" must be a string or a number"));
        }
        id => id,
    };
    if envelope.string("jsonrpc")?.as_deref() != Some("2.0") {
        return Err(envelope.refuse("\"jsonrpc\" field must be \"2.0\""));
    }
    request.name = envelope.string("method")?.unwrap_or_default();
    if request.name.is_empty() {
        return match (dialect, request.id, envelope.object("result")?, envelope.object("error")?) {
            (Dialect::Mcp, Some(_), Some(result), None) => {
                envelope.finish().map(|()| Method::Response(Ok(result)))
            }
            (Dialect::Mcp, Some(_), None, Some(error)) => {
                envelope.finish().map(|()| Method::Response(Err(error)))
            }
            _ => Err(envelope.refuse("\"method\" field is required")),
        };
    }
    let params = envelope.take("params");
    envelope.finish()?;
    match request.id {
        Some(_) => method::read(request, params, limits, dialect),
        None if request.name.starts_with("notifications/") => {
            Ok(method::notification(&request.name, params))
        }
        None => Err(Denial::refused(InvalidRequest, "a request needs an \"id\"")),
    }
}

fn parse(body: &[u8], max_depth: usize) -> Result<Vec<Member<'_>>, Denial> {
    let invalid = |error: serde_json::Error| Denial::refused(Parse, error);
    let text = str::from_utf8(body).map_err(|error| Denial::refused(Parse, error))?;
    if text.trim_ascii_start().starts_with('[') {
        return Err(Denial::refused(Parse, "batches are not accepted; send one request at a time"));
    }
    unambiguous(text, max_depth).map_err(invalid)?;
    serde_json::from_str(text).map(|Members(members)| members).map_err(invalid)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
    use serde_json::Value;

    use super::*;

    const CALL: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read","arguments":{"a":[1,"b"]}}}"#;

    proptest! {
            #![proptest_config(ProptestConfig {
                cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
            })]

            #[test]
            fn a_damaged_call_is_refused_or_read_as_another_parser_reads_it(
                at: Index,
                removed in 0..3_usize,
                inserted in prop::collection::vec(any::<u8>(), 0..3),
            ) {
                let mut body = CALL.as_bytes().to_vec();
                let at = at.index(body.len());
                body.splice(at..body.len().min(at + removed), inserted);
                if let Ok(Method::CallTool(call)) = read(&body, &Limits::default(), Dialect::V1).method {
                    let other: Value = serde_json::from_slice(&body).unwrap();
                    let ours = serde_json::json!({"name": call.name, "arguments": call.arguments});
    prop_assert_eq!(&ours, &other["params"]);
                }
            }
        }
}
