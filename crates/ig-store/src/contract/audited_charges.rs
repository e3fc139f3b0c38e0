use ig_store_traits::ChargeOutcome::Charged;
use ig_store_traits::Ledger;

use super::audit::{chain_grew, sealer};
use super::counters::{FULL, counter};
use super::support::{EPOCH, count, race};
use super::violation::{Checked, Violation, run_checks, same};

/// Checks a [`Ledger`].
///
/// It may follow [`audit`](super::audit()) and [`counters`](super::counters()) on the same state.
///
/// # Errors
///
/// Returns the first violation of the contract.
pub async fn audited_charges(a: &dyn Ledger, b: &dyn Ledger) -> Result<(), Violation> {
    run_checks!(a, b:
        only_a_charged_call_is_recorded,
        racing_calls_are_recorded_as_often_as_charged,
    )
}

async fn only_a_charged_call_is_recorded(a: &dyn Ledger, b: &dyn Ledger) -> Checked {
    let start = a.audit_head().await?.position;
    let once = [counter(101, 0, 1)];
    same("no counters", a.charge_and_append(&[], EPOCH, sealer("{}")).await?, Charged)?;
    same("the first call", a.charge_and_append(&once, EPOCH, sealer("{}")).await?, Charged)?;
    same("the second call", b.charge_and_append(&once, EPOCH, sealer("{}")).await?, FULL)?;
    same("a plain charge", b.charge(&once, EPOCH).await?, FULL)?;
    chain_grew(b, start, 2).await
}

async fn racing_calls_are_recorded_as_often_as_charged(a: &dyn Ledger, b: &dyn Ledger) -> Checked {
    let start = a.audit_head().await?.position;
    let budget = [counter(103, 0, 100)];
    let calls = race(a, b, 200, |store, _| store.charge_and_append(&budget, EPOCH, sealer("{}")));
    same("calls that passed", count(&calls.await?, Charged), 100)?;
    chain_grew(b, start, 100).await
}
