use ig_store_traits::ChargeOutcome::Charged;
use ig_store_traits::{AuditStore, CounterStore};

use super::audit::{chain_grew, sealer};
use super::counters::{FULL, counter};
use super::support::{count, race};
use super::violation::{Checked, Violation, run_checks, same};
use crate::InMemoryStore;

/// Checks [`AuditStore::charge_and_append`] on a store that has counters too.
///
/// It may follow [`audit`](super::audit()) and [`counters`](super::counters()) on the same state.
pub async fn audited_charges<S: AuditStore + CounterStore>(a: &S, b: &S) -> Result<(), Violation> {
    run_checks!(a, b:
        only_a_charged_call_is_recorded,
        the_given_counters_are_charged,
        racing_calls_are_recorded_as_often_as_charged,
    )
}

async fn only_a_charged_call_is_recorded<S: AuditStore + CounterStore>(a: &S, b: &S) -> Checked {
    let (start, once) = (a.audit_head().await?.position, [counter(101, 0, 1)]);
    same("no counters", a.charge_and_append(a, &[], 0, sealer("{}")).await?, Charged)?;
    same("the first call", a.charge_and_append(a, &once, 0, sealer("{}")).await?, Charged)?;
    same("the second call", b.charge_and_append(b, &once, 0, sealer("{}")).await?, FULL)?;
    same("a plain charge", b.charge(&once, 0).await?, FULL)?;
    chain_grew(b, start, 2).await
}

async fn the_given_counters_are_charged<S: AuditStore + CounterStore>(a: &S, b: &S) -> Checked {
    let (start, once) = (a.audit_head().await?.position, [counter(102, 0, 1)]);
    let other = InMemoryStore::default();
    same("the first call", a.charge_and_append(&other, &once, 0, sealer("{}")).await?, Charged)?;
    same("the second call", a.charge_and_append(&other, &once, 0, sealer("{}")).await?, FULL)?;
    same("the given counter", other.charge(&once, 0).await?, FULL)?;
    same("the store's own counter", b.charge(&once, 0).await?, Charged)?;
    chain_grew(b, start, 1).await
}

async fn racing_calls_are_recorded_as_often_as_charged<S>(a: &S, b: &S) -> Checked
where
    S: AuditStore + CounterStore,
{
    let (start, budget) = (a.audit_head().await?.position, [counter(103, 0, 100)]);
    let calls =
        race(a, b, 200, |store, _| store.charge_and_append(store, &budget, 0, sealer("{}")));
    same("calls that passed", count(&calls.await?, Charged), 100)?;
    chain_grew(b, start, 100).await
}
