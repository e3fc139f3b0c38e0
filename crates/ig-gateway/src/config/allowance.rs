//! The `[[allow]]` tables, which `igctl learn` prints.

use std::collections::BTreeSet;

use ig_gate::RateSpec;
use ig_privacy::Grant;
use serde::Deserialize;

use super::tool_rule::{grants, rate_limit};

/// Extra permissions for one tool, in addition to its rules.
///
/// TOML lets a table such as `[tools.send]` be written only once. These can be appended to any
/// settings file, any number of times, and add up.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Allowance {
    /// The tool's exact name. It is never a glob.
    pub tool: String,
    /// Who may call it even if its rule is closed, or asks for a scope that they lack.
    #[serde(default)]
    pub callers: Vec<AllowedCaller>,
    /// Replaces the rule's `rate_limit`.
    #[serde(default, deserialize_with = "rate_limit")]
    pub rate_limit: Option<RateSpec>,
    /// Replaces the rule's `require_provenance`.
    pub require_provenance: Option<bool>,
    /// More types and classes whose values are restored in the arguments.
    #[serde(default, deserialize_with = "grants")]
    pub grant: Vec<Grant>,
    /// More tools, by exact name, whose results' typed fields are trusted as destinations.
    #[serde(default)]
    pub destinations_from: Vec<String>,
    /// More patterns of trusted destinations.
    #[serde(default)]
    pub destinations_allow: Vec<String>,
    /// The keyed hashes of more trusted destinations.
    #[serde(default)]
    pub destination_hashes: BTreeSet<String>,
}

/// A caller that has a credential.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AllowedCaller {
    /// Its tenant.
    pub tenant: String,
    /// The subject of its token or JWT.
    pub agent: String,
}
