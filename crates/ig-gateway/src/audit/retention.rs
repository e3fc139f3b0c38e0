//! Deletes old audit records.
//!
//! The chain's new start is first written to the chain as a record, so that nobody without the key
//! can remove the oldest records unnoticed.

use ig_client::AuditEvent;
use ig_store_traits::{AuditHead, AuditRecord, Order, StoreError, UnixMillis};

use super::AuditFilter;
use super::chain::{Audit, event_of};
use crate::time;

const TRIM: &str = "audit/trim";

/// How many records are deleted in one transaction.
const STEP: usize = 5000;

impl Audit {
    /// Deletes the records from before `cutoff`.
    pub(crate) async fn trim(&self, cutoff: UnixMillis) -> Result<(), StoreError> {
        let Some(first) = self.first().await?.map(|first| first.position) else { return Ok(()) };
        let Some(last) = self.last_before(first, cutoff).await? else { return Ok(()) };
        let mut event = AuditEvent::default();
        event.decision = "allow".into();
        event.tool = TRIM.into();
        event.reason = format!(
            "past their retention: the records up to {} {}",
            last.position,
            hex::encode(self.keys.head_after(&last).unwrap_or_default())
        );
        self.record(&mut event).await?;
        for through in (first..last.position).step_by(STEP).skip(1).chain([last.position]) {
            self.store.trim_audit(through).await?;
        }
        Ok(())
    }

    /// The head just before the first kept record, as a trim record states it. Verifying the chain
    /// also verifies that statement.
    pub(super) async fn start(&self) -> Result<AuditHead, StoreError> {
        let mut start = AuditHead::default();
        if let Some(first) = self.first().await?.filter(|first| first.position > 1) {
            // When two replicas trim at once, the trim that deletes more may be recorded first.
            let further = |event: AuditEvent| {
                let claim = self.claim_in(&event).filter(|claim| claim.position > start.position);
                start = claim.unwrap_or(std::mem::take(&mut start));
                start.position + 1 < first.position
            };
            self.search(&AuditFilter::default(), further).await?;
        }
        Ok(start)
    }

    fn claim_in(&self, event: &AuditEvent) -> Option<AuditHead> {
        // A caller could name a tool like this record, but the records of calls always name a
        // check.
        if event.tool != TRIM || !event.check.is_empty() {
            return None;
        }
        let mut words = event.reason.rsplit(' ');
        let state = hex::decode(words.next()?).ok()?;
        let position = words.next()?.parse().ok()?;
        (position < event.id.cast_unsigned()).then_some(AuditHead { position, state })
    }

    /// The latest record from before `cutoff`, if it is genuine. A backdated record therefore
    /// cannot cause a deletion.
    async fn last_before(
        &self,
        first: u64,
        cutoff: UnixMillis,
    ) -> Result<Option<AuditRecord>, StoreError> {
        let is_old = |record: &AuditRecord| {
            time::parse_rfc_3339(&event_of(record).ts).is_some_and(|time| time < cutoff)
        };
        let mut low = first;
        let mut high = self.last().await?.map_or(0, |last| last.position);
        let mut found = None;
        while low <= high {
            let middle = low.midpoint(high);
            let next = self.store.audit_records(middle..=high, Order::OldestFirst, 1).await?.pop();
            if let Some(record) = next.filter(is_old) {
                low = record.position + 1;
                found = Some(record);
            } else {
                high = middle - 1;
            }
        }
        let Some(found) = found else { return Ok(None) };
        let head = match self.record_at(found.position - 1).await? {
            Some(before) => self.keys.head_after(&before).unwrap_or_default(),
            None => self.start().await?.state,
        };
        Ok(self.keys.check(&head, &found).is_ok().then_some(found))
    }
}
