//! The policy's input: IntentGate's input document, the cited memories and the origins of values.

use std::borrow::Cow;

use ig_capability::{CaveatKind, VerifiedToken};
use ig_core::strict::Unambiguous;
use ig_mcp::{Arguments, check_unambiguous};
use ig_privacy::{JsonText, Occurrence};
use ig_provenance::Entry;
use ig_store_traits::{StepUpStore, StoreError};
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use super::restore::{self, Restored};
use super::{call::Call, intent::Intended, provenance::Sourced};
use crate::config::Limits;

/// What the earlier stages have established about a call.
#[derive(Clone, Copy)]
pub(super) struct Facts<'a> {
    pub(super) call: &'a Call<'a>,
    pub(super) intended: &'a Intended,
    pub(super) sourced: &'a Sourced,
    pub(super) occurrences: &'a [Occurrence],
    pub(super) limits: &'a Limits,
}

#[derive(Serialize)]
pub(super) struct PolicyInput<'a> {
    tool: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "str::is_empty")]
    agent_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    intent: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    capability: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    user: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    memory: Vec<Memory<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    origins: Vec<Value>,
}

#[derive(Serialize)]
struct Memory<'a> {
    id: &'a str,
    ts: i64,
    data: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    json: Option<Box<RawValue>>,
}

impl<'a> PolicyInput<'a> {
    /// Builds the input with the placeholders that the caller sent.
    pub(super) async fn new(
        Facts { call, intended, sourced, occurrences, .. }: Facts<'a>,
        step_ups: &dyn StepUpStore,
    ) -> Result<Self, StoreError> {
        let caller = call.caller;
        let mut capability = None;
        if let Some(token) = caller.token() {
            let header = token.header();
            let step_up_at = step_up_at(step_ups, token).await?;
            capability = Some(json!({
                "subject": header.subject,
                "tenant": header.tenant,
                "zone": header.zone,
                "step_up_at": step_up_at,
            }));
        }
        let intent = intended.intent().map(|it| {
            json!({
                "summary": it.summary,
                "allowed_tools": it.allowed_tools,
                "forbidden_tools": it.forbidden_tools,
                "confidence": it.confidence,
            })
        });
        Ok(Self {
            tool: call.request.name,
            args: unless_empty(call.request.arguments),
            agent_id: caller.agent(),
            intent: intent.map(without_empty),
            capability: capability.map(without_empty),
            user: caller
                .claims()
                .map(|claims| json!({"subject": caller.agent(), "attrs": claims.all()})),
            memory: sourced.entries().map(Memory::new).collect(),
            origins: occurrences.iter().flat_map(origins_of).collect(),
        })
    }

    /// Puts in the values that the tool will get. The memories are restored too, so that the policy
    /// can compare them with the arguments.
    pub(super) fn restored(self, call: &Call<'_>, restored: &'a Restored<'_>) -> Self {
        let Some(session) = restored.session().filter(|_| restored.holds_values()) else {
            return self;
        };
        let options = restore::granted(call).also(call.request.arguments.text());
        let restore = |memory: Memory<'a>| {
            let data = match memory.json {
                Some(_) => session.restore(&JsonText(&memory.data), &options),
                None => session.restore(&*memory.data, &options),
            };
            let data = data.map_or(memory.data, Cow::Owned);
            Memory { json: parsed(&data), data, ..memory }
        };
        Self {
            args: unless_empty(restored.arguments()),
            memory: self.memory.into_iter().map(restore).collect(),
            ..self
        }
    }
}

impl<'a> Memory<'a> {
    fn new(entry: &'a Entry) -> Self {
        let data = String::from_utf8_lossy(&entry.data);
        Self { id: &entry.id, ts: entry.timestamp, json: parsed(&data), data }
    }
}

/// An item for each origin of the value, or one with no `origin` if it has none.
fn origins_of(occurrence: &Occurrence) -> Vec<Value> {
    let placeholder = occurrence.placeholder();
    let item = |origin: Value| {
        without_empty(json!({
            "argument": occurrence.path(),
            "placeholder": placeholder.to_string(),
            "type": placeholder.entity().as_str(),
            "origin": origin,
        }))
    };
    if occurrence.origins().is_empty() {
        return vec![item(Value::Null)];
    }
    let origins = occurrence.origins().iter().map(|it| {
        if it.is_user() {
            return json!("user");
        }
        without_empty(json!({"server": it.server(), "tool": it.tool(), "key": it.key()}))
    });
    origins.map(item).collect()
}

fn parsed(text: &str) -> Option<Box<RawValue>> {
    // The input nests it three levels deeper.
    check_unambiguous(text, Unambiguous::READABLE_DEPTH - 3).ok()?;
    RawValue::from_string(text.into()).ok()
}

/// The time in the token's `step_up` caveat if the issuer put it there, or else zero. The issuer's
/// caveats come before any holder's, so only the first `step_up` caveat can be the issuer's.
async fn step_up_at(store: &dyn StepUpStore, token: &VerifiedToken) -> Result<i64, StoreError> {
    let token = token.token();
    let Some(index) = token.caveats().iter().position(|it| it.kind == CaveatKind::StepUp) else {
        return Ok(0);
    };
    match token.caveats().iter().zip(token.lineage()).nth(index) {
        Some((caveat, id)) if store.has_step_up(id).await? => Ok(caveat.step_up_at),
        _ => Ok(0),
    }
}

/// Removes empty and zero members. The Go gateway omits them, and policies test for that.
fn without_empty(mut object: Value) -> Value {
    let is_empty =
        |it: &Value| it.is_null() || it == "" || it.as_f64() == Some(0.0) || *it == json!([]);
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !is_empty(value));
    }
    object
}

/// Whether the valid `json` holds more than `most` values, at any depth and not counting itself.
pub(super) fn has_more_values(json: &str, most: usize) -> bool {
    // Each value takes at least one byte, and its separator takes another.
    if json.len() / 2 <= most {
        return false;
    }
    let mut values = 0;
    let mut is_in_string = false;
    let mut is_escaped = false;
    let mut expects_value = false;
    for byte in json.bytes().filter(|byte| !byte.is_ascii_whitespace()) {
        values += usize::from(expects_value && !matches!(byte, b']' | b'}'));
        is_in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        expects_value = !is_in_string && matches!(byte, b'[' | b'{' | b',');
    }
    values > most
}

fn unless_empty<'a>(arguments: &'a Arguments<'_>) -> Option<&'a RawValue> {
    arguments.as_raw().filter(|_| !arguments.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_counted_at_every_depth_and_not_inside_strings() {
        let json = r#"{"a": [1, {}, [ ]], "b,\"[{": {"c": "\\"}, "d": ",,,"}"#;
        assert!(has_more_values(json, 6) && !has_more_values(json, 7));
        assert!(has_more_values("[0,0]", 1) && !has_more_values("[0,0]", 2));
    }
}
