//! Reads a JSON-RPC request once, and refuses all that it does not fully understand.
//!
//! The body itself is never forwarded. A tool server gets a message that is built from the values
//! read here, so no parser of its own can find another call in it.

use std::borrow::Cow;

use ig_core::ErrorCode::{self, InvalidParams, InvalidRequest, MethodNotFound, Parse};
use ig_core::strict::{Members, Unambiguous};
use serde::Serialize;
use serde::de::{DeserializeSeed, IgnoredAny};
use serde_json::value::RawValue;

use crate::{Limits, verdict::Denial};

#[derive(Debug)]
pub(crate) enum Method<'a> {
    Initialize { protocol_version: Option<String> },
    Ping,
    ListTools { cursor: Option<String> },
    CallTool(ToolCall<'a>),
    Notification,
}

/// The `params` of `tools/call`. The objects keep their text, so that numbers stay exact.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct ToolCall<'a> {
    pub(crate) name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) arguments: Option<&'a RawValue>,
    #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
    pub(crate) meta: Option<&'a RawValue>,
}

impl Method<'_> {
    /// The tool's name, or else the method's.
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::CallTool(call) => &call.name,
            Self::ListTools { .. } => "tools/list",
            Self::Initialize { .. } => "initialize",
            Self::Ping => "ping",
            Self::Notification => "notifications/*",
        }
    }
}

impl<'a> ToolCall<'a> {
    pub(crate) fn argument_keys(&self) -> impl Iterator<Item = Cow<'a, str>> {
        let members = self.arguments.and_then(|it| serde_json::from_str(it.get()).ok());
        members.into_iter().flat_map(|Members::<IgnoredAny>(all)| all).map(|(key, _)| key)
    }
}

/// Fails on a repeated key, or on nesting past `max_depth`. The error may quote a key.
pub(crate) fn unambiguous(json: &str, max_depth: usize) -> serde_json::Result<()> {
    let mut reader = serde_json::Deserializer::from_str(json);
    reader.disable_recursion_limit();
    Unambiguous::new(max_depth).deserialize(&mut reader).map(drop)
}

/// The id to reply under, which is `null` if none could be read, and what is asked.
pub(crate) fn read<'a>(
    body: &'a [u8],
    limits: &Limits,
) -> (&'a RawValue, Result<Method<'a>, Denial>) {
    let mut envelope = match parse(body, limits.json_depth) {
        Ok(members) => Fields { members, code: InvalidRequest },
        Err(denial) => return (RawValue::NULL, Err(denial)),
    };
    match envelope.take("id") {
        Some(id) if id.get().starts_with(['{', '[', 't', 'f']) => {
            (RawValue::NULL, Err(envelope.refuse("\"id\" must be a string or a number")))
        }
        id => (id.unwrap_or(RawValue::NULL), method(envelope, id.is_some(), limits)),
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

fn method<'a>(
    mut envelope: Fields<'a>,
    has_id: bool,
    limits: &Limits,
) -> Result<Method<'a>, Denial> {
    if envelope.string("jsonrpc")?.as_deref() != Some("2.0") {
        return Err(envelope.refuse("\"jsonrpc\" field must be \"2.0\""));
    }
    let method = envelope.string("method")?.filter(|method| !method.is_empty());
    let method = method.ok_or_else(|| envelope.refuse("\"method\" field is required"))?;
    let params = envelope.take("params");
    envelope.finish()?;

    if !has_id {
        return match method.starts_with("notifications/") {
            true => Ok(Method::Notification),
            false => Err(Denial::refused(InvalidRequest, "a request needs an \"id\"")),
        };
    }
    match method.as_str() {
        "tools/call" => tool_call(Fields::params(params)?, limits).map(Method::CallTool),
        "tools/list" => {
            let mut params = Fields::params(params)?;
            let cursor = params.string("cursor")?;
            params.object("_meta")?;
            params.finish().map(|()| Method::ListTools { cursor })
        }
        // The gateway answers these itself, so the rest of their parameters goes nowhere.
        "initialize" => {
            let protocol_version = Fields::params(params)?.string("protocolVersion")?;
            Ok(Method::Initialize { protocol_version })
        }
        "ping" => Ok(Method::Ping),
        _ => Err(Denial::refused(MethodNotFound, format_args!("{method:?} is not served"))),
    }
}

fn tool_call<'a>(mut params: Fields<'a>, limits: &Limits) -> Result<ToolCall<'a>, Denial> {
    let name = params.string("name")?.unwrap_or_default();
    let call =
        ToolCall { name, arguments: params.object("arguments")?, meta: params.object("_meta")? };
    params.finish()?;

    let (name, limit) = (&call.name, limits.tool_name_bytes);
    let problem = if name.is_empty() {
        "is required".into()
    } else if name.len() > limit {
        format!("is longer than the limit of {limit} bytes")
    } else if name.trim() != name || name.contains(char::is_control) {
        // A server that trims a name, or stops at a NUL, would run a tool that was not checked.
        "has a control character or white space around it".into()
    } else {
        return Ok(call);
    };
    Err(Denial::refused(InvalidParams, format_args!("params.name {problem}")))
}

type Member<'a> = (Cow<'a, str>, &'a RawValue);

/// The members of an object that nothing has taken yet.
struct Fields<'a> {
    members: Vec<Member<'a>>,
    code: ErrorCode,
}

impl<'a> Fields<'a> {
    fn params(params: Option<&'a RawValue>) -> Result<Self, Denial> {
        let members: Option<Members<'a, _>> =
            serde_json::from_str(params.unwrap_or(RawValue::NULL).get())
                .map_err(|_| Denial::refused(InvalidParams, "\"params\" must be an object"))?;
        Ok(Self { members: members.map_or_else(Vec::new, |Members(all)| all), code: InvalidParams })
    }

    fn take(&mut self, key: &str) -> Option<&'a RawValue> {
        let position = self.members.iter().position(|(name, _)| name == key)?;
        Some(self.members.swap_remove(position).1)
    }

    fn string(&mut self, key: &str) -> Result<Option<String>, Denial> {
        serde_json::from_str(self.take(key).unwrap_or(RawValue::NULL).get())
            .map_err(|_| self.refuse(format_args!("{key:?} must be a string")))
    }

    fn object(&mut self, key: &str) -> Result<Option<&'a RawValue>, Denial> {
        match self.take(key).filter(|value| value.get() != "null") {
            Some(value) if !value.get().starts_with('{') => {
                Err(self.refuse(format_args!("{key:?} must be an object")))
            }
            value => Ok(value),
        }
    }

    /// Refuses what is left, which covers every other spelling of a key that was taken.
    fn finish(self) -> Result<(), Denial> {
        match self.members.first() {
            Some((key, _)) => Err(self.refuse(format_args!("unknown key {key:?}"))),
            None => Ok(()),
        }
    }

    fn refuse(&self, reason: impl ToString) -> Denial {
        Denial::refused(self.code, reason)
    }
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
            if let (_, Ok(Method::CallTool(call))) = read(&body, &Limits::default()) {
                let other: Value = serde_json::from_slice(&body).unwrap();
                prop_assert_eq!(&serde_json::to_value(call).unwrap(), &other["params"]);
            }
        }
    }
}
