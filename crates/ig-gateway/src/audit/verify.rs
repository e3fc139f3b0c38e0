//! Walks the chain from its first record to its head.

use ig_client::{AuditBreak, AuditReport};
use ig_core::crypto::constant_time_eq;
use ig_store_traits::{AuditHead, AuditRecord, Order, StoreError};

use super::{Audit, BATCH, Filter, LOSS, event_of};

struct Walk<'a> {
    audit: &'a Audit,
    filter: &'a Filter,
    report: AuditReport,
    /// What the head was after the last record that was read.
    head: AuditHead,
}

impl Audit {
    /// Checks every record. `filter` says only which of them are counted.
    pub(crate) async fn verify(&self, filter: &Filter) -> Result<AuditReport, StoreError> {
        let mut start = self.start().await?;
        loop {
            let report = self.verify_from(start.clone(), filter).await?;
            // A trim meanwhile looks like a gap.
            match self.start().await? {
                later if !report.ok && later.position > start.position => start = later,
                _ => return Ok(report),
            }
        }
    }

    async fn verify_from(
        &self,
        start: AuditHead,
        filter: &Filter,
    ) -> Result<AuditReport, StoreError> {
        // Calls go on meanwhile, so the order matters: all three only ever move forwards.
        let anchor = self.read_anchor()?;
        let last = self.last().await?.map_or(0, |last| last.position);
        let stored = self.store.audit_head().await?;

        let report = AuditReport { tenant: filter.tenant().into(), ..AuditReport::default() };
        let mut walk = Walk { audit: self, filter, report, head: start };
        loop {
            let positions = walk.head.position.saturating_add(1)..=last.max(stored.position);
            let records = self.store.audit_records(positions, Order::OldestFirst, BATCH).await?;
            records.iter().for_each(|record| walk.step(record));
            if records.len() < BATCH as usize {
                break;
            }
        }

        let end = walk.head.position;
        if end < stored.position {
            walk.fault(
                end + 1,
                format_args!("the records from here to {} were cut off", stored.position),
            );
        } else if end > stored.position || !constant_time_eq(&walk.head.state, &stored.state) {
            walk.fault(
                end,
                "the chain's head does not follow this record, so later ones may be gone",
            );
        } else if let Some(position) = self.lost(anchor.as_ref()).await? {
            walk.fault(position, "this record was anchored, and is no longer in the chain");
        }
        Ok(AuditReport { ok: walk.report.broken_at.is_none(), ..walk.report })
    }
}

impl Walk<'_> {
    fn step(&mut self, record: &AuditRecord) {
        let (event, expected) = (event_of(record), self.head.position + 1);
        let is_counted = self.filter.admits(&event);
        let checked = self.audit.keys.check(&self.head.state, record);
        if record.position != expected {
            self.fault(
                expected,
                format_args!("the records from here to {} were removed", record.position - 1),
            );
        } else if checked.is_err() || event.tool == LOSS && event.check.is_empty() {
            let reason = checked.err().map_or(event.reason.clone(), |fault| fault.to_string());
            let mut fault = AuditBreak { id: record.position, reason, ..AuditBreak::default() };
            if is_counted {
                (fault.ts, fault.stored_hash) = (event.ts.clone(), hex::encode(&record.seal));
            }
            self.report.broken_at.get_or_insert(fault);
        }
        match checked {
            Ok(()) if is_counted => {
                self.report.verified += 1;
                (self.report.head_id, self.report.head_at) =
                    (Some(record.position), Some(event.ts));
            }
            _ => self.report.skipped += u64::from(is_counted),
        }
        let state = self.audit.keys.head_after(record).unwrap_or_default();
        self.head = AuditHead { position: record.position, state };
    }

    fn fault(&mut self, id: u64, reason: impl ToString) {
        let fault = AuditBreak { id, reason: reason.to_string(), ..AuditBreak::default() };
        self.report.broken_at.get_or_insert(fault);
    }
}
