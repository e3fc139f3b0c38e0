//! Walks the chain from its first record to its head.

use ig_client::{AuditBreak, AuditReport};
use ig_core::crypto::constant_time_eq;
use ig_store_traits::{AuditHead, AuditRecord, Order, StoreError};

use super::chain::{Audit, BATCH, event_of};
use super::{AuditFilter, gap::GAP};

/// The `tool` of the record that release 0.1 wrote when it found records missing.
const LOSS: &str = "audit/loss";

const UNANCHORED: &str = "the anchor file names this record, but the audit log no longer has it";

struct ChainWalk<'a> {
    audit: &'a Audit,
    filter: &'a AuditFilter,
    report: AuditReport,
    /// What the head was after the last record that was read.
    head: AuditHead,
    /// A loss that no recovery has accepted yet.
    loss: Option<AuditBreak>,
}

impl Audit {
    /// Checks every record. `filter` says only which of them are counted.
    pub(crate) async fn verify(&self, filter: &AuditFilter) -> Result<AuditReport, StoreError> {
        let mut start = match self.start().await {
            Err(error) if error.is_loss() => return self.report_no_chain(error, filter),
            start => start?,
        };
        loop {
            let report = self.verify_from(start.clone(), filter).await?;
            // A concurrent trim looks like a gap, so verify again if the start has moved.
            match self.start().await? {
                later if !report.ok && later.position > start.position => start = later,
                _ => return Ok(report),
            }
        }
    }

    fn report_no_chain(
        &self,
        loss: StoreError,
        filter: &AuditFilter,
    ) -> Result<AuditReport, StoreError> {
        let Some(anchor) = self.read_anchor()? else { return Err(loss) };
        let mut report = empty_report(filter);
        report.broken_at = Some(break_at(anchor.position, UNANCHORED.into()));
        Ok(report)
    }

    async fn verify_from(
        &self,
        start: AuditHead,
        filter: &AuditFilter,
    ) -> Result<AuditReport, StoreError> {
        // Calls keep adding records, and all three values only move forwards, so they must be read
        // in this order.
        let anchor = self.read_anchor()?;
        let last = self.last().await?.map_or(0, |last| last.position);
        let stored = self.store.audit_head().await?;

        let report = empty_report(filter);
        let mut walk = ChainWalk { audit: self, filter, report, head: start, loss: None };
        loop {
            let positions = walk.head.position.saturating_add(1)..=last.max(stored.position);
            let records = self.store.audit_records(positions, Order::OldestFirst, BATCH).await?;
            records.iter().for_each(|record| walk.step(record));
            if records.len() < BATCH as usize {
                break;
            }
        }

        walk.report.broken_at = walk.report.broken_at.or(walk.loss.take());
        let end = walk.head.position;
        if end < stored.position {
            walk.fault(
                end + 1,
                format_args!("the records from here to {} were cut off", stored.position),
            );
        } else if end > stored.position || !constant_time_eq(&walk.head.state, &stored.state) {
            walk.fault(
                end,
                "the stored end of the chain does not match this last record, so later records \
                 may have been removed",
            );
        } else if let Some(position) = self.lost(anchor.as_ref()).await? {
            walk.fault(position, UNANCHORED);
        }
        walk.report.ok = walk.report.broken_at.is_none();
        Ok(walk.report)
    }
}

impl ChainWalk<'_> {
    fn step(&mut self, record: &AuditRecord) {
        let event = event_of(record);
        let expected = self.head.position + 1;
        let is_counted = self.filter.admits(&event);
        let checked = self.audit.keys.check(&self.head.state, record);
        // A caller could name a tool like these records, but the records of calls always name a
        // check.
        let is_own = |tool| event.tool == tool && event.check.is_empty();
        let place = |reason| {
            let mut place = break_at(record.position, reason);
            if is_counted {
                place.ts.clone_from(&event.ts);
                place.stored_hash = hex::encode(&record.seal);
            }
            place
        };
        if record.position != expected {
            self.fault(
                expected,
                format_args!("the records from here to {} were removed", record.position - 1),
            );
        } else if let Err(fault) = checked {
            self.report.broken_at.get_or_insert(place(fault.to_string()));
        } else if is_own(LOSS) {
            self.loss.get_or_insert(place(event.reason.clone()));
        } else if is_own(GAP) {
            self.loss = None;
            self.report.gaps.push(place(event.reason.clone()));
        }
        match checked {
            Ok(()) if is_counted => {
                self.report.verified += 1;
                self.report.head_id = Some(record.position);
                self.report.head_at = Some(event.ts);
            }
            _ => self.report.skipped += u64::from(is_counted),
        }
        let state = self.audit.keys.head_after(record).unwrap_or_default();
        self.head = AuditHead { position: record.position, state };
    }

    fn fault(&mut self, id: u64, reason: impl ToString) {
        let fault = break_at(id, reason.to_string());
        self.report.broken_at.get_or_insert(fault);
    }
}

fn empty_report(filter: &AuditFilter) -> AuditReport {
    let mut report = AuditReport::default();
    report.tenant = filter.tenant().into();
    report
}

fn break_at(position: u64, reason: String) -> AuditBreak {
    let mut place = AuditBreak::default();
    place.id = position;
    place.reason = reason;
    place
}
