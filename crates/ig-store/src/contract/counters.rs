use ig_store_traits::ChargeOutcome::{self, Charged, Exhausted};
use ig_store_traits::{Charge, CounterStore};

use super::support::{BACKLOG, BEYOND_DOUBLES, count, name, race};
use super::violation::{Checked, Violation, run_checks, same};

type Store<'a> = &'a dyn CounterStore;

pub(super) const FULL: ChargeOutcome = Exhausted { position: 0, resets_at: None };

/// Checks a [`CounterStore`].
pub async fn counters(a: &dyn CounterStore, b: &dyn CounterStore) -> Result<(), Violation> {
    run_checks!(a, b:
        a_charge_takes_from_all_counters_or_none,
        a_refund_never_goes_below_zero,
        a_window_opens_with_its_first_charge,
        large_amounts_are_exact,
        racing_charges_stop_at_the_limit,
        only_ended_counters_are_swept,
        a_backlog_of_counters_is_swept,
    )
}

pub(super) fn counter(group: u8, number: usize, limit: u64) -> Charge {
    Charge { counter: name(group, number), amount: 1, limit, window: None, expires_at: None }
}

async fn a_charge_takes_from_all_counters_or_none(a: Store<'_>, b: Store<'_>) -> Checked {
    let (parent, child) = (counter(1, 0, 2), counter(1, 1, 1));
    let second_is_full = Exhausted { position: 1, resets_at: None };
    same("no counters", a.charge(&[], 0).await?, Charged)?;
    same("both have room", a.charge(&[parent, child], 0).await?, Charged)?;
    same("the second is full", b.charge(&[parent, child], 0).await?, second_is_full)?;
    same("the first, after that refusal", a.charge(&[parent], 0).await?, Charged)?;
    same("both are full", b.charge(&[parent, child], 0).await?, FULL)?;
    same("both, in the other order", b.charge(&[child, parent], 0).await?, FULL)?;
    same("a limit of zero", a.charge(&[counter(1, 2, 0)], 0).await?, FULL)?;
    same("an amount of zero", a.charge(&[Charge { amount: 0, ..child }], 0).await?, Charged)
}

async fn a_refund_never_goes_below_zero(a: Store<'_>, b: Store<'_>) -> Checked {
    let once = [counter(2, 0, 1), counter(2, 1, 1)];
    a.refund(&once, 0).await?;
    same("the first charge", a.charge(&once, 0).await?, Charged)?;
    same("after a refund of nothing", a.charge(&once, 0).await?, FULL)?;
    b.refund(&once, 0).await?;
    b.refund(&once, 0).await?;
    same("after a refund", a.charge(&once, 0).await?, Charged)?;
    same("after a repeated refund", a.charge(&once, 0).await?, FULL)
}

async fn a_window_opens_with_its_first_charge(a: Store<'_>, b: Store<'_>) -> Checked {
    const START: i64 = 1_800_000_000_001;
    let cents = |amount| [Charge { amount, window: Some(60), ..counter(3, 0, 10) }];
    let full_until = |end| Exhausted { position: 0, resets_at: Some(START + end) };
    same("a refusal opens no window", a.charge(&cents(11), START - 9).await?, FULL)?;
    same("the first charge", a.charge(&cents(5), START).await?, Charged)?;
    same("a later one", b.charge(&cents(1), START + 30).await?, Charged)?;
    same("the last instant", b.charge(&cents(5), START + 59).await?, full_until(60))?;
    same("too much for any window", b.charge(&cents(11), START + 60).await?, FULL)?;
    same("the next window", a.charge(&cents(10), START + 60).await?, Charged)?;

    b.refund(&cents(5), START).await?;
    same("a refund to the old window", a.charge(&cents(1), START + 61).await?, full_until(120))?;
    b.refund(&cents(10), START + 60).await?;
    same("a refund to this window", a.charge(&cents(10), START + 62).await?, Charged)?;

    let endless = [Charge { window: Some(i64::MAX), ..counter(3, 1, 1) }];
    same("an endless window", a.charge(&endless, START).await?, Charged)?;
    let never = Exhausted { position: 0, resets_at: Some(i64::MAX) };
    same("its end", b.charge(&endless, START + 1).await?, never)
}

async fn large_amounts_are_exact(a: Store<'_>, b: Store<'_>) -> Checked {
    for (number, limit) in [1 << 32, BEYOND_DOUBLES, i64::MAX as u64].into_iter().enumerate() {
        let spend = |amount| [Charge { amount, ..counter(4, number, limit) }];
        same("one too many", a.charge(&spend(limit + 1), 0).await?, FULL)?;
        same("all but one", a.charge(&spend(limit - 1), 0).await?, Charged)?;
        same("a sum that overflows", a.charge(&spend(u64::MAX), 0).await?, FULL)?;
        same("the last one", b.charge(&spend(1), 0).await?, Charged)?;
        same("one more", b.charge(&spend(1), 0).await?, FULL)?;
        a.refund(&spend(1), 0).await?;
        same("two, after one came back", b.charge(&spend(2), 0).await?, FULL)?;
        same("the one that came back", b.charge(&spend(1), 0).await?, Charged)?;
    }
    let unlimited = |amount| [Charge { amount, ..counter(4, 9, u64::MAX) }];
    same("the highest limit", a.charge(&unlimited(BEYOND_DOUBLES), 0).await?, Charged)?;
    same("an overflow of it", b.charge(&unlimited(u64::MAX), 0).await?, FULL)
}

async fn racing_charges_stop_at_the_limit(a: Store<'_>, b: Store<'_>) -> Checked {
    let (parent, child) = (counter(5, 0, 100), counter(5, 1, 1000));
    // Opposite orders deadlock a store that locks counters as they come.
    let outcomes = race(a, b, 400, |store, n| async move {
        store.charge(&if n % 4 < 2 { [parent, child] } else { [child, parent] }, 0).await
    });
    same("charges that passed", count(&outcomes.await?, Charged), 100)?;
    let rest = Charge { amount: 900, ..child };
    same("what the refused ones left", a.charge(&[rest], 0).await?, Charged)?;
    same("what the others took", b.charge(&[child], 0).await?, FULL)
}

async fn only_ended_counters_are_swept(a: Store<'_>, b: Store<'_>) -> Checked {
    let lasting = counter(6, 0, 1);
    let expiring = Charge { expires_at: Some(5), ..counter(6, 1, 1) };
    let windowed = Charge { window: Some(5000), ..counter(6, 2, 1) };
    let reopened = Charge { window: Some(3000), ..counter(6, 3, 1) };
    let distant = Charge { expires_at: Some(i64::MAX), ..counter(6, 4, 1) };
    let all = [lasting, expiring, windowed, reopened, distant];
    same("the first charge", a.charge(&all, 0).await?, Charged)?;
    same("a second window", a.charge(&[reopened], 3000).await?, Charged)?;

    // Charging at an earlier time tells a counter that is gone from one that has only ended.
    let is_kept = async |charge| a.charge(&[charge], 0).await.map(|outcome| outcome != Charged);
    b.sweep_counters(4999).await?;
    for charge in all {
        same("kept before its end", is_kept(charge).await?, true)?;
    }
    b.sweep_counters(5000).await?;
    same("kept after its expiry", is_kept(expiring).await?, false)?;
    same("kept after its window", is_kept(windowed).await?, false)?;
    same("kept in its second window", is_kept(reopened).await?, true)?;
    same("kept with a distant expiry", is_kept(distant).await?, true)?;
    same("kept with no expiry", is_kept(lasting).await?, true)
}

async fn a_backlog_of_counters_is_swept(a: Store<'_>, b: Store<'_>) -> Checked {
    let expiring = |number| Charge { expires_at: Some(1), ..counter(7, number, 1) };
    let backlog: Vec<_> = (0..BACKLOG).map(expiring).collect();
    for subject in ["new counters", "swept counters"] {
        for charges in backlog.chunks(256) {
            same(subject, a.charge(charges, 0).await?, Charged)?;
        }
        b.sweep_counters(1000).await?;
    }
    Ok(())
}
