use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use ig_privacy_traits::EntityType;
use ig_store_traits::UnixMillis;
use serde::{Serialize, Serializer};

use crate::Placeholder;

/// How many of a scope's latest events are kept.
const MAX_EVENTS: usize = 10_000;

/// Something that this process did in a scope. It never holds a value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AuditEvent {
    /// When it happened, in Unix milliseconds. [`time`](Self::time) returns a typed value.
    pub at: i64,
    /// What happened.
    pub kind: AuditKind,
    /// For whom a value was restored or withheld, if the caller said.
    #[serde(serialize_with = "serialize_principal")]
    pub principal: Option<Arc<str>>,
}

impl AuditEvent {
    /// When it happened.
    pub fn time(&self) -> UnixMillis {
        UnixMillis(self.at)
    }
}

// Serde's own support for `Arc` needs a feature flag, which would be forced on users' builds.
fn serialize_principal<S: Serializer>(
    name: &Option<Arc<str>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    name.as_deref().serialize(serializer)
}

/// What an [`AuditEvent`] records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AuditKind {
    /// A new value got this placeholder.
    Tokenized(Placeholder),
    /// A value of this type was removed permanently.
    Blocked(EntityType),
    /// This placeholder's value was handed out.
    Restored(Placeholder),
    /// This placeholder's value was withheld, because no grant covers it.
    Denied(Placeholder),
}

/// What a scope holds, and what this process has done in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// How many values of each type have a placeholder.
    pub values: BTreeMap<EntityType, u64>,
    /// How many times a value was blocked.
    pub blocked: u64,
    /// How many times a placeholder was restored.
    pub restored: u64,
    /// How many times a placeholder was withheld.
    pub denied: u64,
}

#[derive(Default)]
pub(crate) struct AuditLog {
    pub(crate) events: VecDeque<AuditEvent>,
    pub(crate) totals: Summary,
}

impl AuditLog {
    pub(crate) fn push(&mut self, event: AuditEvent) {
        match event.kind {
            AuditKind::Tokenized(_) => {}
            AuditKind::Blocked(_) => self.totals.blocked += 1,
            AuditKind::Restored(_) => self.totals.restored += 1,
            AuditKind::Denied(_) => self.totals.denied += 1,
        }
        if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }
}
