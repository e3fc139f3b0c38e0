//! The fields that are indexed, and the keys that stand for their values.

use std::borrow::Cow;

use ig_client::AuditEvent;
use ig_core::crypto::sha256;
use ig_store_traits::UnixMillis;
use serde::Deserialize;

/// A field of text that a query can name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::audit) enum Field {
    Tenant,
    Agent,
    Tool,
    Decision,
    Check,
    Token,
    RootToken,
    Elevation,
}

impl Field {
    pub(super) const ALL: [Self; 8] = [
        Self::Tenant,
        Self::Agent,
        Self::Tool,
        Self::Decision,
        Self::Check,
        Self::Token,
        Self::RootToken,
        Self::Elevation,
    ];

    /// The kind of record that holds its columns.
    pub(super) fn kind(self) -> &'static str {
        match self {
            Self::Tenant => "audit-tenants",
            Self::Agent => "audit-agents",
            Self::Tool => "audit-tools",
            Self::Decision => "audit-decisions",
            Self::Check => "audit-checks",
            Self::Token => "audit-tokens",
            Self::RootToken => "audit-root-tokens",
            Self::Elevation => "audit-elevations",
        }
    }

    pub(in crate::audit) fn of(self, event: &AuditEvent) -> &str {
        match self {
            Self::Tenant => &event.tenant,
            Self::Agent => &event.agent_id,
            Self::Tool => &event.tool,
            Self::Decision => &event.decision,
            Self::Check => &event.check,
            Self::Token => &event.capability_token_id,
            Self::RootToken => &event.root_capability_token_id,
            Self::Elevation => &event.elevation_id,
        }
    }
}

/// The indexed part of a record. Every record is read this way once, so it borrows its text.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct IndexedFields<'a> {
    #[serde(borrow)]
    pub(super) ts: Cow<'a, str>,
    #[serde(borrow)]
    tenant: Cow<'a, str>,
    #[serde(borrow)]
    agent_id: Cow<'a, str>,
    #[serde(borrow)]
    tool: Cow<'a, str>,
    #[serde(borrow)]
    decision: Cow<'a, str>,
    #[serde(borrow)]
    check: Cow<'a, str>,
    #[serde(borrow)]
    capability_token_id: Cow<'a, str>,
    #[serde(borrow)]
    root_capability_token_id: Cow<'a, str>,
    #[serde(borrow)]
    elevation_id: Cow<'a, str>,
}

impl IndexedFields<'_> {
    pub(super) fn get(&self, field: Field) -> &str {
        match field {
            Field::Tenant => &self.tenant,
            Field::Agent => &self.agent_id,
            Field::Tool => &self.tool,
            Field::Decision => &self.decision,
            Field::Check => &self.check,
            Field::Token => &self.capability_token_id,
            Field::RootToken => &self.root_capability_token_id,
            Field::Elevation => &self.elevation_id,
        }
    }
}

/// Callers choose some of the values, so a column holds a hash of fixed length in place of each.
pub(in crate::audit) fn key_of(value: &str) -> u64 {
    sha256(value.as_bytes()).first_chunk().copied().map_or(0, u64::from_le_bytes)
}

/// The key of a time, which is its minute since 1970.
pub(in crate::audit) fn minute_of(time: UnixMillis) -> u64 {
    u64::try_from(time.0 / 60_000).unwrap_or(0)
}
