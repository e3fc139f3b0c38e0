use std::ops::RangeInclusive;

use ig_store_traits::{AuditHead, AuditRecord, AuditStore, Order, Sealer, StoreError, async_trait};
use ig_store_traits::{Charge, ChargeOutcome, Ledger, UnixMillis, charge_then_append};

use super::store::{AuditChain, InMemoryStore};
use crate::lock::lock;

impl AuditChain {
    fn count_through(&self, position: u64) -> usize {
        self.records.partition_point(|record| record.position <= position)
    }
}

#[async_trait]
impl AuditStore for InMemoryStore {
    async fn append_audit(&self, seal: Sealer) -> Result<(), StoreError> {
        let mut chain = lock(&self.audit);
        let position = chain.head.position + 1;
        let (record, state) = seal(position, &chain.head.state);
        chain.records.push_back(AuditRecord { position, ..record });
        chain.head = AuditHead { position, state };
        Ok(())
    }

    async fn audit_head(&self) -> Result<AuditHead, StoreError> {
        Ok(lock(&self.audit).head.clone())
    }

    async fn audit_records(
        &self,
        positions: RangeInclusive<u64>,
        order: Order,
        limit: u32,
    ) -> Result<Vec<AuditRecord>, StoreError> {
        let chain = lock(&self.audit);
        let end = chain.count_through(*positions.end());
        let start = chain.count_through(positions.start().saturating_sub(1)).min(end);
        let records = chain.records.range(start..end);
        Ok(match order {
            Order::OldestFirst => records.take(limit as usize).cloned().collect(),
            Order::NewestFirst => records.rev().take(limit as usize).cloned().collect(),
        })
    }

    async fn trim_audit(&self, through: u64) -> Result<(), StoreError> {
        let mut chain = lock(&self.audit);
        let count = chain.count_through(through);
        chain.records.drain(..count);
        Ok(())
    }
}

#[async_trait]
impl Ledger for InMemoryStore {
    /// The append cannot fail and nothing survives a crash, so the two steps need not be atomic.
    async fn charge_and_append(
        &self,
        charges: &[Charge],
        now: UnixMillis,
        seal: Sealer,
    ) -> Result<ChargeOutcome, StoreError> {
        charge_then_append(self, self, charges, now, seal).await
    }
}
