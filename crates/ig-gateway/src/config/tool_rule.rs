use std::{fmt, str::FromStr};

use ig_gate::{CallPolicy, RateSpec, ScopeValue, Value};
use ig_privacy::Grant;
use serde::{Deserialize, Deserializer, de::Error};

use super::PrivacyOverride;

/// The settings for the tools that match a name or glob.
///
/// Where several rules match, each setting comes from the most specific rule that has it, and
/// grants add up. `call = "none"` also overrides more specific rules, unless its glob is `*`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ToolRule {
    /// Who may call without a capability token. `None` also closes the tool to token holders.
    #[serde(deserialize_with = "call_policy")]
    pub call: Option<CallPolicy>,
    /// A scope that a JWT must have. It opens the tool to those that do.
    #[serde(deserialize_with = "scope")]
    pub scope: Option<ScopeValue>,
    /// An alternative to `scope`: several scopes, of which a JWT must have one.
    #[serde(deserialize_with = "scopes")]
    pub any_scope: Option<Vec<ScopeValue>>,
    /// Groups or roles, of which a JWT must name one. They open the tool to those that do.
    pub groups: Option<Vec<String>>,
    /// Where to ask whether a JWT's scope is still in force.
    pub entitlement_url: Option<String>,
    /// How often each caller may call each of the tools.
    #[serde(deserialize_with = "rate_limit")]
    pub rate_limit: Option<RateSpec>,
    /// What a call costs, for `max_cost` caveats.
    pub price_cents: Option<u64>,
    /// Whether a call must cite at least one memory.
    pub require_provenance: Option<bool>,
    /// The types and classes whose values are restored in the arguments.
    #[serde(deserialize_with = "grants")]
    pub grant: Vec<Grant>,
    /// Whether placeholders without a grant are passed to the tool unchanged. Otherwise the call is
    /// refused.
    pub pass_placeholders: Option<bool>,
    /// Whether the tools keep their input within their server, so that any value from that server
    /// may be restored for them. It overrides the server's setting and the tools' `openWorldHint`.
    pub closed_world: Option<bool>,
    /// The arguments that say where data goes, such as `to` or `message.cc`. A call with an
    /// untrusted destination needs a person's approval.
    pub destinations: Option<Vec<String>>,
    /// The tools, by name or glob, whose results' typed fields are trusted as destinations.
    pub destinations_from: Option<Vec<String>>,
    /// Trusted destinations. A `*` stands for a part of one name, as in `*@acme.example`.
    pub destinations_allow: Option<Vec<String>>,
    /// Overrides the server's `privacy` setting for the results of these tools.
    pub privacy: Option<PrivacyOverride>,
}

impl ToolRule {
    /// The scopes of which a JWT needs one, whether `scope` or `any_scope` names them.
    pub(crate) fn scope_choices(&self) -> Option<&[ScopeValue]> {
        self.scope.as_ref().map(std::slice::from_ref).or(self.any_scope.as_deref())
    }
}

fn call_policy<'de, D: Deserializer<'de>>(from: D) -> Result<Option<CallPolicy>, D::Error> {
    let value = Value::deserialize(from)?;
    let policy = CallPolicy::from_json(&value);
    // The gate parses an unknown value as "none", which would hide a mistake in the settings.
    let is_understood = serde_json::to_value(&policy).is_ok_and(|written| written == value);
    if !is_understood {
        return Err(Error::custom(
            r#"write "anonymous", "verified", "none" or { scope = "name" }"#,
        ));
    }
    Ok(Some(policy))
}

fn scope<'de, D: Deserializer<'de>>(from: D) -> Result<Option<ScopeValue>, D::Error> {
    parse_scope(&String::deserialize(from)?).map(Some)
}

fn scopes<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Vec<ScopeValue>>, D::Error> {
    let names = Vec::<String>::deserialize(from)?;
    names.iter().map(|name| parse_scope(name)).collect::<Result<_, _>>().map(Some)
}

fn parse_scope<E: Error>(name: &str) -> Result<ScopeValue, E> {
    let scope = ScopeValue::new(name).filter(|_| !name.contains(char::is_whitespace));
    scope.ok_or_else(|| E::custom("a scope is one word"))
}

pub(super) fn rate_limit<'de, D: Deserializer<'de>>(from: D) -> Result<Option<RateSpec>, D::Error> {
    parse(&String::deserialize(from)?).map(Some)
}

pub(super) fn grants<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Grant>, D::Error> {
    Vec::<String>::deserialize(from)?.iter().map(|name| parse(name)).collect()
}

fn parse<T: FromStr<Err: fmt::Display>, E: Error>(text: &str) -> Result<T, E> {
    text.parse().map_err(E::custom)
}

impl fmt::Debug for ToolRule {
    /// Omits `entitlement_url`, because a URL's query often holds a credential.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolRule").field("call", &self.call).finish_non_exhaustive()
    }
}
