use std::ops::RangeInclusive;

use crate::{Charge, ChargeOutcome, CounterStore, StoreError, async_trait};

/// Makes the next record from its position and the head's state. It returns the new state too.
pub type Sealer = Box<dyn Fn(u64, &[u8]) -> (AuditRecord, Vec<u8>) + Send + Sync>;

/// Holds one chain of audit records, and its head.
///
/// The store is not trusted: the chain is keyed, and its reader verifies it.
#[async_trait]
pub trait AuditStore: Send + Sync {
    /// Stores the record that `seal` makes, and makes its position and state the head.
    ///
    /// The position is one more than the head's and than any record's, so the first is 1.
    ///
    /// # Atomicity
    ///
    /// Reading the head and both writes must be one step, or the chain forks. Return only once
    /// that would survive the end of the process.
    async fn append_audit(&self, seal: Sealer) -> Result<(), StoreError>;

    /// Charges `counters` and, only if that succeeds, appends. If the append fails, the charge is
    /// taken back as far as possible.
    ///
    /// A store that is itself `counters`, as [`std::ptr::addr_eq`] tells, can do both in one step.
    async fn charge_and_append(
        &self,
        counters: &dyn CounterStore,
        charges: &[Charge],
        now: i64,
        seal: Sealer,
    ) -> Result<ChargeOutcome, StoreError> {
        charge_then_append(self, counters, charges, now, seal).await
    }

    /// The head. Before the first record it is the default.
    async fn audit_head(&self) -> Result<AuditHead, StoreError>;

    /// The first `limit` records at `positions`, from the end that `order` names.
    async fn audit_records(
        &self,
        positions: RangeInclusive<u64>,
        order: Order,
        limit: u32,
    ) -> Result<Vec<AuditRecord>, StoreError>;

    /// Deletes the records at positions up to and including `through`, all or none. The head stays.
    async fn trim_audit(&self, through: u64) -> Result<(), StoreError>;
}

/// [`AuditStore::charge_and_append`] in two steps, for when `counters` is another store.
pub async fn charge_then_append(
    audit: &(impl AuditStore + ?Sized),
    counters: &dyn CounterStore,
    charges: &[Charge],
    now: i64,
    seal: Sealer,
) -> Result<ChargeOutcome, StoreError> {
    if charges.is_empty() {
        return audit.append_audit(seal).await.map(|()| ChargeOutcome::Charged);
    }
    let outcome = counters.charge(charges, now).await?;
    if outcome == ChargeOutcome::Charged
        && let Err(error) = audit.append_audit(seal).await
    {
        // A refund that fails errs on the safe side: the budget stays spent.
        let _ = counters.refund(charges, now).await;
        return Err(error);
    }
    Ok(outcome)
}

/// One decision.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AuditRecord {
    /// Its place in the chain.
    pub position: u64,
    /// What happened, as JSON. It must come back byte for byte.
    pub event: String,
    /// What ties it to the record before.
    pub seal: Vec<u8>,
}

/// Where the chain ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AuditHead {
    /// The last record's position.
    pub position: u64,
    /// What the next record is sealed with. Keep no earlier one: it would let the chain be cut there.
    pub state: Vec<u8>,
}

/// A direction to read in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// From the lowest position.
    OldestFirst,
    /// From the highest position.
    NewestFirst,
}
