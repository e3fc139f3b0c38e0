//! Writes and reads the records.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{path::PathBuf, sync::Arc};

use ig_client::AuditEvent;
use ig_core::KeyRing;
use ig_store::RecordKeeper;
use ig_store_traits::{AuditRecord, AuditStore, Order, Sealer, StoreError, UnixMillis};
use ig_store_traits::{Charge, ChargeOutcome, CounterStore, Ledger, charge_then_append};

use super::anchor::Anchor;
use super::hidden::HiddenTypes;
use super::index::Index;
use super::seal::{AuditKeys, SealFault};
use crate::stores::Stores;
use crate::{disk, time};

/// How many records are read from the store at a time.
pub(super) const BATCH: u32 = 1000;

#[derive(Clone)]
pub(crate) struct Audit {
    pub(super) store: Arc<dyn AuditStore>,
    counters: Arc<dyn CounterStore>,
    /// Set if the audit log and the counters are in the same store.
    ledger: Option<Arc<dyn Ledger>>,
    pub(super) keys: Arc<AuditKeys>,
    pub(super) hidden: Arc<HiddenTypes>,
    anchor: Option<PathBuf>,
    /// Data that is kept in the same store as the chain, but is not part of it.
    pub(super) records: RecordKeeper,
    pub(super) index: Index,
}

impl Audit {
    pub(crate) fn new(keys: &KeyRing, stores: &Stores) -> Self {
        let records = RecordKeeper::new(Arc::clone(&stores.beside_audit), keys);
        Self {
            store: Arc::clone(&stores.audit),
            counters: Arc::clone(&stores.counters),
            ledger: stores.ledger(),
            keys: AuditKeys::derive(keys).into(),
            hidden: HiddenTypes::new(&stores.record_keeper(keys)).into(),
            anchor: stores.audit_anchor.clone(),
            index: Index::new(records.clone()),
            records,
        }
    }

    /// Stamps `event`, and returns once it is stored.
    pub(crate) async fn record(&self, event: &mut AuditEvent) -> Result<(), StoreError> {
        let position = Arc::default();
        self.store.append_audit(self.sealer(event, &position)).await?;
        event.id = position.load(Relaxed).cast_signed();
        Ok(())
    }

    /// As [`record`](Self::record), but only if the charges go through.
    pub(crate) async fn charge_and_record(
        &self,
        charges: &[Charge],
        now: UnixMillis,
        event: &mut AuditEvent,
    ) -> Result<ChargeOutcome, StoreError> {
        let position = Arc::default();
        let seal = self.sealer(event, &position);
        let outcome = match &self.ledger {
            Some(ledger) => ledger.charge_and_append(charges, now, seal).await?,
            None => charge_then_append(&*self.store, &*self.counters, charges, now, seal).await?,
        };
        if outcome == ChargeOutcome::Charged {
            event.id = position.load(Relaxed).cast_signed();
        }
        Ok(outcome)
    }

    /// The sealer leaves the record's position in `sealed_at`.
    fn sealer(&self, event: &mut AuditEvent, sealed_at: &Arc<AtomicU64>) -> Sealer {
        // A call that fails at its server is recorded a second time.
        event.id = 0;
        event.ts = time::rfc_3339(time::now()).unwrap_or_default();
        event.event = "intentgate.tool_call".into();
        event.schema_version = "7".into();
        let json = event.to_json();
        let keys = Arc::clone(&self.keys);
        let sealed_at = Arc::clone(sealed_at);
        Box::new(move |position, head| {
            sealed_at.store(position, Relaxed);
            keys.seal(head, position, &json)
        })
    }

    /// Whether this process has the key that sealed the last record. It is true for an empty chain.
    pub(crate) async fn has_last_key(&self) -> Result<bool, StoreError> {
        let last = self.last().await?;
        Ok(last.is_none_or(|last| self.keys.head_after(&last) != Err(SealFault::UnknownKey)))
    }

    /// Moves the anchor to the last record. Fails if the currently anchored record is missing.
    ///
    /// `sync` gets that record's position, and must put the record on disk. Otherwise a power cut
    /// would look like tampering.
    pub(crate) async fn update_anchor<F: Future<Output = Result<(), StoreError>>>(
        &self,
        sync: impl FnOnce(u64) -> F,
    ) -> Result<(), StoreError> {
        let new = self.last().await?.map(|last| Anchor::of(&last));
        self.check_anchor().await?;
        sync(new.as_ref().map_or(0, |anchor| anchor.position)).await?;
        let Some(path) = self.anchor.clone() else { return Ok(()) };
        let Some(new) = new else { return Ok(()) };
        if self.read_anchor()?.is_none_or(|old| old != new) {
            disk::blocking(move || new.write(&path)).await.map_err(StoreError::new)?;
        }
        Ok(())
    }

    /// When the last record was made.
    pub(crate) async fn last_time(&self) -> Result<Option<UnixMillis>, StoreError> {
        Ok(self.last().await?.and_then(|last| time::parse_rfc_3339(&event_of(&last).ts)))
    }

    pub(super) fn read_anchor(&self) -> Result<Option<Anchor>, StoreError> {
        let Some(path) = &self.anchor else { return Ok(None) };
        Anchor::read(path).map_err(|error| StoreError::new(format!("{}: {error}", path.display())))
    }

    pub(super) async fn record_at(&self, position: u64) -> Result<Option<AuditRecord>, StoreError> {
        Ok(self.store.audit_records(position..=position, Order::OldestFirst, 1).await?.pop())
    }

    pub(super) async fn first(&self) -> Result<Option<AuditRecord>, StoreError> {
        Ok(self.store.audit_records(1..=u64::MAX, Order::OldestFirst, 1).await?.pop())
    }

    pub(super) async fn last(&self) -> Result<Option<AuditRecord>, StoreError> {
        Ok(self.store.audit_records(1..=u64::MAX, Order::NewestFirst, 1).await?.pop())
    }
}

pub(super) fn event_of(record: &AuditRecord) -> AuditEvent {
    let mut event = serde_json::from_str(&record.event).unwrap_or_else(|_| {
        let mut damaged = AuditEvent::default();
        damaged.reason = "this record is damaged".into();
        damaged
    });
    event.id = record.position.cast_signed();
    event
}
