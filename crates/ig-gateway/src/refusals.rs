//! Keeps callers that have no valid credential from filling the audit.
//!
//! The first few refusals of such callers in each period get a short record each. The rest are
//! counted, and one record gives the count when the period ends.

use std::collections::HashMap;
use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ig_client::AuditEvent;
use ig_store_traits::StoreError;

use crate::audit::Audit;

/// How often the counts are recorded, and start again.
pub(crate) const PERIOD: Duration = Duration::from_secs(60);

/// How many of a caller's refusals in one period get a record of their own.
const RECORDED_SINGLY: u64 = 10;

/// Callers beyond this many in one period are counted together with the unknown callers.
const MAX_CALLERS: usize = 100;

/// The caller chooses these texts, so a record keeps only their first characters.
const MAX_TOOL_CHARS: usize = 64;
const MAX_REASON_CHARS: usize = 200;

/// The `tool` of a record that gives a count.
const SUMMARY: &str = "audit/refusals";

/// The counts for each sender. A revoked or expired token has its own, so that a flood of other
/// refusals cannot hide its use.
#[derive(Default)]
pub(crate) struct RefusalCounts(Mutex<HashMap<Sender, Count>>);

/// All fields are empty for a caller that is unknown.
#[derive(Default, PartialEq, Eq, Hash)]
struct Sender {
    tenant: String,
    agent: String,
    token_family: String,
}

#[derive(Default)]
struct Count {
    refusals: u64,
    latest_reason: String,
    latest_address: String,
}

impl RefusalCounts {
    /// Shortens and counts `refusal`, and records it if it is among the period's first.
    pub(crate) async fn record(
        &self,
        audit: &Audit,
        refusal: &mut AuditEvent,
    ) -> Result<(), StoreError> {
        refusal.arg_keys.clear();
        refusal.origins.clear();
        refusal.arguments.clear();
        refusal.observed.clear();
        refusal.remedy = refusal.remedy.chars().take(MAX_REASON_CHARS).collect();
        refusal.tool = refusal.tool.chars().take(MAX_TOOL_CHARS).collect();
        refusal.reason = refusal.reason.chars().take(MAX_REASON_CHARS).collect();
        if self.count(refusal) <= RECORDED_SINGLY {
            audit.record(refusal).await?;
        }
        Ok(())
    }

    /// Ends the period, with a record for each caller whose refusals were only counted.
    pub(crate) async fn flush(&self, audit: &Audit) -> Result<(), StoreError> {
        let counts = mem::take(&mut *self.lock());
        for (sender, count) in counts {
            let unrecorded = count.refusals.saturating_sub(RECORDED_SINGLY);
            if unrecorded == 0 {
                continue;
            }
            let mut summary = AuditEvent::default();
            summary.decision = "block".into();
            summary.check = "capability".into();
            summary.tool = SUMMARY.into();
            summary.reason = format!(
                "{unrecorded} more requests were refused; the latest: {}",
                count.latest_reason
            );
            summary.remote_ip = count.latest_address;
            summary.tenant = sender.tenant;
            summary.agent_id = sender.agent;
            summary.root_capability_token_id = sender.token_family;
            audit.record(&mut summary).await?;
        }
        Ok(())
    }

    /// Returns how many refusals its sender has had in this period, with this one.
    fn count(&self, refusal: &AuditEvent) -> u64 {
        let mut sender = Sender {
            tenant: refusal.tenant.clone(),
            agent: refusal.agent_id.clone(),
            token_family: refusal.root_capability_token_id.clone(),
        };
        let mut counts = self.lock();
        if counts.len() >= MAX_CALLERS && !counts.contains_key(&sender) {
            sender = Sender::default();
        }
        let count = counts.entry(sender).or_default();
        count.refusals += 1;
        count.latest_reason.clone_from(&refusal.reason);
        count.latest_address.clone_from(&refusal.remote_ip);
        count.refusals
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Sender, Count>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
