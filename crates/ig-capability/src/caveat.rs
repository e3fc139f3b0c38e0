use alloc::{boxed::Box, string::String, vec::Vec};
use core::fmt;

use ig_core::Printable;
use ig_core::strict::{Object, null_as_default};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::ArgumentRule;

/// One restriction in a token, field for field as on the wire.
///
/// Its [`kind`](Self::kind) says which fields have a meaning; all are signed. An empty or zero
/// field is not written. [`Restrictions`](crate::Restrictions) builds the usual ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Caveat {
    /// `t`: the type.
    #[serde(rename = "t")]
    pub kind: CaveatKind,
    /// Tool names or [globs](crate::Glob).
    #[serde(deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    /// The agent that may use the token.
    #[serde(deserialize_with = "null_as_default", skip_serializing_if = "String::is_empty")]
    pub agent: String,
    /// The first second at which the token is no longer valid.
    #[serde(deserialize_with = "null_as_default", skip_serializing_if = "is_zero")]
    pub exp: i64,
    /// Calls over the token's life.
    #[serde(deserialize_with = "null_as_default", skip_serializing_if = "is_zero")]
    pub max_calls: i64,
    /// When the user last completed step-up authentication, in Unix seconds.
    #[serde(deserialize_with = "null_as_default", skip_serializing_if = "is_zero")]
    pub step_up_at: i64,
    /// Agents that may be called.
    #[serde(deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub callees: Vec<String>,
    /// Zones whose agents may be called.
    #[serde(deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub callee_zones: Vec<String>,
    /// MCP servers whose tools may be called.
    #[serde(deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub servers: Vec<String>,
    /// Calls a minute.
    #[serde(deserialize_with = "null_as_default", skip_serializing_if = "is_zero")]
    pub rate_per_min: i64,
    /// Cents a minute.
    #[serde(deserialize_with = "null_as_default", skip_serializing_if = "is_zero")]
    pub max_cents: i64,
    /// The highest risk score allowed, or zero for any.
    #[serde(deserialize_with = "null_as_default", skip_serializing_if = "is_zero")]
    pub risk_max: i64,
    /// `arg`: what an argument must be. Boxed, so that other caveats stay small.
    #[serde(rename = "arg", deserialize_with = "rule", skip_serializing_if = "Option::is_none")]
    pub argument: Option<Box<ArgumentRule>>,
}

impl Caveat {
    /// A caveat of this kind with every field empty.
    pub fn new(kind: CaveatKind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// Lets only `agent` use the token.
    pub fn agent_lock(agent: impl Into<String>) -> Self {
        Self { agent: agent.into(), ..Self::new(CaveatKind::AgentLock) }
    }
}

fn is_zero(number: &i64) -> bool {
    *number == 0
}

fn names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let names: Vec<Option<String>> = null_as_default(deserializer)?;
    Ok(names.into_iter().map(Option::unwrap_or_default).collect())
}

fn rule<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Box<ArgumentRule>>, D::Error> {
    Object::deserialize(deserializer).map(|Object(rule)| Some(rule))
}

macro_rules! caveat_kinds {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// The type of a caveat.
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum CaveatKind {
            $($(#[$doc])* $variant,)*
            /// A type that this crate does not know. It refuses every request.
            #[non_exhaustive]
            Unknown(String),
        }

        impl CaveatKind {
            /// The name on the wire.
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Unknown(name) => name,
                }
            }
        }

        impl From<&str> for CaveatKind {
            #[inline]
            fn from(name: &str) -> Self {
                match name {
                    $($name => Self::$variant,)*
                    _ => Self::Unknown(name.into()),
                }
            }
        }
    };
}

caveat_kinds! {
    /// The token is valid before `exp`.
    Expiry = "exp",
    /// The caller must be `agent`.
    AgentLock = "agent_lock",
    /// The tool must match one of `tools`.
    ToolAllow = "tool_allow",
    /// The tool must match none of `tools`.
    ToolDeny = "tool_deny",
    /// The tool must be one of `servers`, alone or followed by `.`, `:` or `/`.
    McpAllow = "mcp_allow",
    /// At most `max_calls` calls.
    MaxCalls = "max_calls",
    /// Claims a recent sign-in. Any holder can append one, so it proves nothing by itself.
    StepUp = "step_up",
    /// A called agent must be in `callees`, or its zone in `callee_zones`.
    CalleeAllow = "callee_allow",
    /// At most `rate_per_min` calls a minute.
    RateLimit = "rate_limit",
    /// At most `max_cents` cents a minute.
    MaxCost = "max_cost",
    /// The caller's risk score must not exceed `risk_max`.
    RiskMax = "risk_max",
    /// A tool's arguments must obey `arg`. The Go gateway refuses a token that has one.
    Argument = "argument",
}

impl Default for CaveatKind {
    fn default() -> Self {
        Self::Unknown(String::new())
    }
}

impl fmt::Display for CaveatKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printable(self.as_str()).fmt(f)
    }
}

impl Serialize for CaveatKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for CaveatKind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        null_as_default(deserializer).map(|name: String| name.as_str().into())
    }
}
