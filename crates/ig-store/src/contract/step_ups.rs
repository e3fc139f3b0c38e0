use ig_store_traits::{StepUpStore, UnixMillis, UnixSeconds};

use super::support::{BACKLOG, count, name, race};
use super::violation::{Checked, Violation, run_checks, same};

/// Checks a [`StepUpStore`].
///
/// # Errors
///
/// Returns the first violation of the contract.
pub async fn step_ups(a: &dyn StepUpStore, b: &dyn StepUpStore) -> Result<(), Violation> {
    run_checks!(a, b: a_step_up_is_known_until_it_expires, a_backlog_of_step_ups_is_swept)
}

async fn a_step_up_is_known_until_it_expires(a: &dyn StepUpStore, b: &dyn StepUpStore) -> Checked {
    let [lasting, expiring, distant] = [0, 1, 2].map(|number| name(1, number));
    same("known before it is recorded", b.has_step_up(lasting).await?, false)?;
    race(a, b, 8, |store, _| store.record_step_up(lasting, None)).await?;
    a.record_step_up(expiring, Some(UnixSeconds(5))).await?;
    a.record_step_up(distant, Some(UnixSeconds(i64::MAX))).await?;

    b.sweep_step_ups(UnixMillis(4999)).await?;
    same("known before its expiry", b.has_step_up(expiring).await?, true)?;
    b.sweep_step_ups(UnixMillis(5000)).await?;
    same("known after its expiry", a.has_step_up(expiring).await?, false)?;
    same("known with a distant expiry", b.has_step_up(distant).await?, true)?;
    b.sweep_step_ups(UnixMillis(i64::MAX)).await?;
    same("known with no expiry", b.has_step_up(lasting).await?, true)
}

async fn a_backlog_of_step_ups_is_swept(a: &dyn StepUpStore, b: &dyn StepUpStore) -> Checked {
    race(a, b, BACKLOG, |store, n| store.record_step_up(name(2, n), Some(UnixSeconds(1)))).await?;
    a.sweep_step_ups(UnixMillis(1000)).await?;
    let known = race(a, b, BACKLOG, |store, n| store.has_step_up(name(2, n))).await?;
    same("those left", count(&known, true), 0)
}
