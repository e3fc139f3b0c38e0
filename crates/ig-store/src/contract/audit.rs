use std::ops::RangeInclusive;

use ig_store_traits::Order::{self, NewestFirst, OldestFirst};
use ig_store_traits::{AuditHead, AuditRecord, AuditStore, Sealer, StoreError};

use super::support::{BEYOND_DOUBLES, hostile_or_empty_names, race};
use super::violation::{Checked, Violation, run_checks, same};

/// Checks an [`AuditStore`].
///
/// # Errors
///
/// Returns the first violation of the contract.
pub async fn audit(a: &dyn AuditStore, b: &dyn AuditStore) -> Result<(), Violation> {
    run_checks!(a, b:
        the_chain_starts_at_one,
        records_are_read_from_either_end,
        scattered_records_are_read_newest_first,
        events_come_back_byte_for_byte,
        racing_appends_do_not_fork_the_chain,
        trimming_keeps_the_head,
    )
}

/// A test sealer. It uses the previous state as the seal, and derives the new state from the
/// position.
pub(super) fn sealer(event: &str) -> Sealer {
    let event = event.to_owned();
    Box::new(move |position, before| {
        (AuditRecord { position, event: event.clone(), seal: before.into() }, state_at(position))
    })
}

fn state_at(position: u64) -> Vec<u8> {
    if position == 0 { Vec::new() } else { position.to_be_bytes().into() }
}

/// Checks that the records after `start` form one chain of this `length`, ending at the head.
pub(super) async fn chain_grew(store: &dyn AuditStore, start: u64, length: u64) -> Checked {
    let first = start.saturating_add(1);
    let end = start.saturating_add(length);
    let head = AuditHead { position: end, state: state_at(end) };
    same("the head", store.audit_head().await?, head)?;
    let records = store.audit_records(first..=u64::MAX, OldestFirst, u32::MAX).await?;
    let links: Vec<_> = records.into_iter().map(|record| (record.position, record.seal)).collect();
    same("the links", links, (start..end).map(|before| (before + 1, state_at(before))).collect())
}

async fn positions(
    store: &dyn AuditStore,
    range: RangeInclusive<u64>,
    order: Order,
    limit: u32,
) -> Result<Vec<u64>, StoreError> {
    Ok(store.audit_records(range, order, limit).await?.iter().map(|it| it.position).collect())
}

async fn the_chain_starts_at_one(a: &dyn AuditStore, b: &dyn AuditStore) -> Checked {
    chain_grew(b, 0, 0).await?;
    for store in [a, b, a, a, b] {
        store.append_audit(sealer("{}")).await?;
    }
    chain_grew(a, 0, 5).await
}

async fn records_are_read_from_either_end(a: &dyn AuditStore, _: &dyn AuditStore) -> Checked {
    for (range, order, limit, expected) in [
        (2..=4, OldestFirst, 9, vec![2, 3, 4]),
        (2..=4, NewestFirst, 9, vec![4, 3, 2]),
        (0..=u64::MAX, OldestFirst, 2, vec![1, 2]),
        (0..=u64::MAX, NewestFirst, 2, vec![5, 4]),
        (1..=5, OldestFirst, 0, vec![]),
        (RangeInclusive::new(4, 2), OldestFirst, 9, vec![]),
        (BEYOND_DOUBLES..=u64::MAX, OldestFirst, 9, vec![]),
        (u64::MAX..=u64::MAX, NewestFirst, 9, vec![]),
    ] {
        same("positions", positions(a, range, order, limit).await?, expected)?;
    }
    Ok(())
}

async fn scattered_records_are_read_newest_first(
    a: &dyn AuditStore,
    _: &dyn AuditStore,
) -> Checked {
    for (wanted, expected) in [(vec![u64::MAX, 9, 5, 2, 0], vec![5, 2]), (vec![], vec![])] {
        let records = a.audit_records_at(&wanted).await?;
        same("positions", records.iter().map(|it| it.position).collect::<Vec<_>>(), expected)?;
    }
    Ok(())
}

async fn events_come_back_byte_for_byte(a: &dyn AuditStore, b: &dyn AuditStore) -> Checked {
    let unusual_json = r#"{ "b":1.0, "a":"\u0000", "a":18446744073709551616 }"#;
    for event in hostile_or_empty_names().into_iter().chain([unusual_json.into()]) {
        a.append_audit(sealer(&event)).await?;
        let last = b.audit_records(0..=u64::MAX, NewestFirst, 1).await?.pop();
        same("the event", last.map(|record| record.event), Some(event))?;
    }
    Ok(())
}

async fn racing_appends_do_not_fork_the_chain(a: &dyn AuditStore, b: &dyn AuditStore) -> Checked {
    let start = a.audit_head().await?.position;
    race(a, b, 200, |store, n| store.append_audit(sealer(&format!("{n:03}")))).await?;
    chain_grew(b, start, 200).await?;
    let records = a.audit_records(0..=u64::MAX, NewestFirst, 200).await?;
    let mut events: Vec<_> = records.into_iter().map(|record| record.event).collect();
    events.sort();
    same("the events", events, (0..200).map(|n| format!("{n:03}")).collect())
}

async fn trimming_keeps_the_head(a: &dyn AuditStore, b: &dyn AuditStore) -> Checked {
    let head = a.audit_head().await?.position;
    for (through, oldest) in [(0, 1), (3, 4), (2, 4)] {
        a.trim_audit(through).await?;
        same("the oldest", positions(b, 0..=u64::MAX, OldestFirst, 1).await?, vec![oldest])?;
    }
    a.trim_audit(u64::MAX).await?;
    same("what is left", positions(b, 0..=u64::MAX, OldestFirst, 1).await?, vec![])?;
    a.append_audit(sealer("{}")).await?;
    b.append_audit(sealer("{}")).await?;
    chain_grew(a, head, 2).await
}

#[cfg(test)]
mod tests {
    use ig_store_traits::{Charge, ChargeOutcome, CounterStore, async_trait, charge_then_append};
    use tokio::task::yield_now;

    use super::*;
    use crate::InMemoryStore;
    use crate::contract::support::EPOCH;

    /// A faulty store that seals records outside its transaction.
    #[derive(Default)]
    struct BrokenAudit {
        is_full: bool,
        inner: InMemoryStore,
    }

    #[tokio::test]
    async fn a_forking_chain_is_found() {
        let store = BrokenAudit::default();
        let violation = audit(&store, &store).await.unwrap_err();
        assert_eq!(violation.check(), "racing_appends_do_not_fork_the_chain");
    }

    #[tokio::test]
    async fn a_failed_append_is_reported_and_its_charge_is_taken_back() {
        let store = BrokenAudit { is_full: true, ..BrokenAudit::default() };
        let violation = audit(&store, &store).await.unwrap_err();
        assert_eq!(violation.to_string(), "the_chain_starts_at_one: the store failed: no room");

        let once =
            [Charge { counter: [1; 32], amount: 1, limit: 1, window: None, expires_at: None }];
        let outcome = charge_then_append(&store, &store.inner, &once, EPOCH, sealer("{}")).await;
        assert!(!outcome.unwrap_err().may_have_been_applied());
        assert_eq!(store.inner.charge(&once, EPOCH).await.unwrap(), ChargeOutcome::Charged);
    }

    #[async_trait]
    impl AuditStore for BrokenAudit {
        async fn append_audit(&self, seal: Sealer) -> Result<(), StoreError> {
            if self.is_full {
                return Err(StoreError::new("no room").before_write());
            }
            let head = self.inner.audit_head().await?;
            yield_now().await;
            self.inner.append_audit(Box::new(move |position, _| seal(position, &head.state))).await
        }

        async fn audit_head(&self) -> Result<AuditHead, StoreError> {
            self.inner.audit_head().await
        }

        async fn audit_records(
            &self,
            positions: RangeInclusive<u64>,
            order: Order,
            limit: u32,
        ) -> Result<Vec<AuditRecord>, StoreError> {
            self.inner.audit_records(positions, order, limit).await
        }

        async fn trim_audit(&self, through: u64) -> Result<(), StoreError> {
            self.inner.trim_audit(through).await
        }
    }
}
