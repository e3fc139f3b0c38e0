use std::ops::RangeInclusive;

use crate::{StoreError, async_trait};

/// Builds the next audit record from its position and the head's state, and returns it with the new
/// state.
pub type Sealer = Box<dyn Fn(u64, &[u8]) -> (AuditRecord, Vec<u8>) + Send + Sync>;

/// Holds one chain of audit records, and its head.
///
/// The store is not trusted: the chain is keyed, and its reader verifies it.
///
/// # Errors
///
/// A method fails only when the store is unavailable. A damaged record is returned as it is, so
/// that the verifier can report it.
///
/// # Examples
///
/// ```
/// use ig_store_traits::{AuditRecord, AuditStore, Sealer};
///
/// # pollster::block_on(async {
/// # let store = ig_store::InMemoryStore::default();
/// // A real sealer derives the seal and the new state from a key.
/// let seal: Sealer = Box::new(|position, state| {
///     let record = AuditRecord { position, event: "{}".into(), seal: state.to_vec() };
///     (record, b"next".to_vec())
/// });
/// store.append_audit(seal).await?;
/// assert_eq!(store.audit_head().await?.position, 1);
/// # Ok::<(), ig_store_traits::StoreError>(()) }).unwrap();
/// ```
#[async_trait]
pub trait AuditStore: Send + Sync {
    /// Stores the record that `seal` makes, and makes its position and state the head.
    ///
    /// The position is one more than the highest of the head's and any record's, so the first is 1.
    ///
    /// # Atomicity
    ///
    /// Reading the head and both writes must be atomic, or the chain can fork. Return only once the
    /// writes would survive a crash of the process.
    async fn append_audit(&self, seal: Sealer) -> Result<(), StoreError>;

    /// The head. Before the first record it is the default.
    async fn audit_head(&self) -> Result<AuditHead, StoreError>;

    /// The first `limit` records at `positions`, from the end that `order` names.
    async fn audit_records(
        &self,
        positions: RangeInclusive<u64>,
        order: Order,
        limit: u32,
    ) -> Result<Vec<AuditRecord>, StoreError>;

    /// The records at `positions`, which are in descending order, newest first. A position that has
    /// no record is passed over. Override it if one request can read them all.
    async fn audit_records_at(&self, positions: &[u64]) -> Result<Vec<AuditRecord>, StoreError> {
        let mut records = Vec::new();
        for &position in positions {
            records.extend(self.audit_records(position..=position, Order::NewestFirst, 1).await?);
        }
        Ok(records)
    }

    /// Deletes the records at positions up to and including `through`, all or none. The head stays.
    async fn trim_audit(&self, through: u64) -> Result<(), StoreError>;
}

/// One decision.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "a store must keep every field")]
pub struct AuditRecord {
    /// Its place in the chain.
    pub position: u64,
    /// What happened, as JSON. It must come back byte for byte.
    pub event: String,
    /// The authentication tag that links it to the previous record.
    pub seal: Vec<u8>,
}

/// Where the chain ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "a store must keep every field")]
pub struct AuditHead {
    /// The last record's position.
    pub position: u64,
    /// The state that seals the next record. Never keep an earlier state: it would let someone
    /// truncate the chain at that point without detection.
    pub state: Vec<u8>,
}

/// A direction to read in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "a list has two ends")]
pub enum Order {
    /// From the lowest position.
    OldestFirst,
    /// From the highest position.
    NewestFirst,
}
