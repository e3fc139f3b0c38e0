//! The policies for calling and for reading a surface, and their JSON form.

use serde::de::{Deserializer, Error};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The `{"scope": name}` value of either axis. The name is never empty.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ScopeValue {
    scope: String,
}

/// Who may call a surface. A binding's own scope and rate limit apply in addition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CallPolicy {
    /// No caller is allowed, and the surface appears not to exist.
    None,
    /// Anyone.
    Anonymous,
    /// Any principal that is not anonymous.
    Verified,
    /// A principal with this scope.
    #[serde(untagged)]
    Scope(ScopeValue),
}

/// Who may read a surface.
///
/// The first four variants only refuse crawlers that identify themselves. The others need a
/// credential.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ReadPolicy {
    /// Anyone.
    All,
    /// Anyone but training crawlers.
    Agents,
    /// Anyone but training crawlers and user fetchers.
    Search,
    /// Anyone but crawlers.
    None,
    /// Any principal that is not anonymous.
    Verified,
    /// A person with a session.
    Human,
    /// A principal with this scope.
    #[serde(untagged)]
    Scope(ScopeValue),
}

impl ScopeValue {
    /// `None` if `scope` is empty.
    pub fn new(scope: impl Into<String>) -> Option<Self> {
        let scope = scope.into();
        if scope.is_empty() { None } else { Some(Self { scope }) }
    }

    /// `None` unless `value` has the shape `{"scope": name}`.
    pub fn from_json(value: &Value) -> Option<Self> {
        Self::new(value.get("scope")?.as_str()?)
    }

    /// The scope's name.
    pub fn as_str(&self) -> &str {
        &self.scope
    }
}

impl CallPolicy {
    /// Requires `scope`. An empty name closes the surface.
    pub fn scope(scope: impl Into<String>) -> Self {
        ScopeValue::new(scope).map_or(Self::None, Self::Scope)
    }

    /// Reads the value of `call`. Whatever is malformed closes the surface.
    pub fn from_json(value: &Value) -> Self {
        match value.as_str() {
            Some("anonymous") => Self::Anonymous,
            Some("verified") => Self::Verified,
            _ => ScopeValue::from_json(value).map_or(Self::None, Self::Scope),
        }
    }
}

impl<'de> Deserialize<'de> for ReadPolicy {
    /// A malformed value is an error, because there is no deny-all read policy to fall back on.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        Ok(match value.as_str() {
            Some("all") => Self::All,
            Some("agents") => Self::Agents,
            Some("search") => Self::Search,
            Some("none") => Self::None,
            Some("verified") => Self::Verified,
            Some("human") => Self::Human,
            _ => ScopeValue::from_json(&value)
                .map(Self::Scope)
                .ok_or_else(|| D::Error::custom(format_args!("{value} is not a read policy")))?,
        })
    }
}

/// The `extract.call` policy in an agent's JSON metadata.
///
/// With no policy, the surface is open to anyone. A policy that is present but malformed closes it.
pub fn surface_call_policy(metadata: Option<&Value>) -> CallPolicy {
    match metadata {
        None | Some(Value::Null) => CallPolicy::Anonymous,
        Some(Value::Object(fields)) => {
            fields.get("extract").map_or(CallPolicy::Anonymous, call_policy_in)
        }
        Some(_) => CallPolicy::None,
    }
}

pub(crate) fn call_policy_in(extract: &Value) -> CallPolicy {
    // A key that is not known may be a misspelled `call`.
    let only_read = extract.as_object().is_some_and(|axes| axes.keys().all(|axis| axis == "read"));
    match extract.get("call") {
        Some(call) => CallPolicy::from_json(call),
        None if only_read => CallPolicy::Anonymous,
        None => CallPolicy::None,
    }
}
