use std::time::Duration;

use ig_store_traits::ChargeOutcome::{self, Charged, Exhausted};
use ig_store_traits::{Charge, Count, CounterStore, UnixMillis, UnixSeconds};

use super::support::{BACKLOG, BEYOND_DOUBLES, EPOCH, count, name, race};
use super::violation::{Checked, Violation, run_checks, same};

pub(super) const FULL: ChargeOutcome = Exhausted { position: 0, resets_at: None };

/// Checks a [`CounterStore`].
///
/// # Errors
///
/// Returns the first violation of the contract.
pub async fn counters(a: &dyn CounterStore, b: &dyn CounterStore) -> Result<(), Violation> {
    run_checks!(a, b:
        a_charge_takes_from_all_counters_or_none,
        a_refund_never_goes_below_zero,
        a_window_opens_with_its_first_charge,
        a_count_is_read_as_it_was_charged,
        large_amounts_are_exact,
        racing_charges_stop_at_the_limit,
        only_ended_counters_are_swept,
        a_backlog_of_counters_is_swept,
    )
}

pub(super) fn counter(group: u8, number: usize, limit: u64) -> Charge {
    Charge { counter: name(group, number), amount: 1, limit, window: None, expires_at: None }
}

async fn a_charge_takes_from_all_counters_or_none(
    a: &dyn CounterStore,
    b: &dyn CounterStore,
) -> Checked {
    let parent = counter(1, 0, 2);
    let child = counter(1, 1, 1);
    let second_is_full = Exhausted { position: 1, resets_at: None };
    same("no counters", a.charge(&[], EPOCH).await?, Charged)?;
    same("both have room", a.charge(&[parent, child], EPOCH).await?, Charged)?;
    same("the second is full", b.charge(&[parent, child], EPOCH).await?, second_is_full)?;
    same("the first, after that refusal", a.charge(&[parent], EPOCH).await?, Charged)?;
    same("both are full", b.charge(&[parent, child], EPOCH).await?, FULL)?;
    same("both, in the other order", b.charge(&[child, parent], EPOCH).await?, FULL)?;
    same("a limit of zero", a.charge(&[counter(1, 2, 0)], EPOCH).await?, FULL)?;
    same("an amount of zero", a.charge(&[Charge { amount: 0, ..child }], EPOCH).await?, Charged)
}

async fn a_refund_never_goes_below_zero(a: &dyn CounterStore, b: &dyn CounterStore) -> Checked {
    let once = [counter(2, 0, 1), counter(2, 1, 1)];
    a.refund(&once, EPOCH).await?;
    same("the first charge", a.charge(&once, EPOCH).await?, Charged)?;
    same("after a refund of nothing", a.charge(&once, EPOCH).await?, FULL)?;
    b.refund(&once, EPOCH).await?;
    b.refund(&once, EPOCH).await?;
    same("after a refund", a.charge(&once, EPOCH).await?, Charged)?;
    same("after a repeated refund", a.charge(&once, EPOCH).await?, FULL)
}

async fn a_window_opens_with_its_first_charge(
    a: &dyn CounterStore,
    b: &dyn CounterStore,
) -> Checked {
    let at = |offset: i64| UnixMillis(1_800_000_000_001 + offset);
    let cents =
        |amount| [Charge { amount, window: Some(Duration::from_millis(60)), ..counter(3, 0, 10) }];
    let full_until = |end| Exhausted { position: 0, resets_at: Some(at(end)) };
    same("a refusal opens no window", a.charge(&cents(11), at(-9)).await?, FULL)?;
    same("the first charge", a.charge(&cents(5), at(0)).await?, Charged)?;
    same("a later one", b.charge(&cents(1), at(30)).await?, Charged)?;
    same("the last instant", b.charge(&cents(5), at(59)).await?, full_until(60))?;
    same("too much for any window", b.charge(&cents(11), at(60)).await?, FULL)?;
    same("the next window", a.charge(&cents(10), at(60)).await?, Charged)?;

    b.refund(&cents(5), at(0)).await?;
    same("a refund to the old window", a.charge(&cents(1), at(61)).await?, full_until(120))?;
    b.refund(&cents(10), at(60)).await?;
    same("a refund to this window", a.charge(&cents(10), at(62)).await?, Charged)?;

    let endless = [Charge { window: Some(Duration::MAX), ..counter(3, 1, 1) }];
    same("an endless window", a.charge(&endless, at(0)).await?, Charged)?;
    let never = Exhausted { position: 0, resets_at: Some(UnixMillis::MAX) };
    same("its end", b.charge(&endless, at(1)).await?, never)
}

async fn a_count_is_read_as_it_was_charged(a: &dyn CounterStore, b: &dyn CounterStore) -> Checked {
    let window = Some(Duration::from_secs(60));
    let spend = Charge { amount: 3, window, ..counter(200, 0, 9) };
    // Reading a count is optional for a store.
    let Some(unused) = b.count(spend.counter).await? else { return Ok(()) };
    same("a new counter", unused, Count::default())?;
    same("the charge", a.charge(&[spend], EPOCH).await?, Charged)?;
    let charged = Count { used: 3, resets_at: spend.window_end(EPOCH) };
    same("the count", b.count(spend.counter).await?, Some(charged))
}

async fn large_amounts_are_exact(a: &dyn CounterStore, b: &dyn CounterStore) -> Checked {
    for (number, limit) in [1 << 32, BEYOND_DOUBLES, i64::MAX as u64].into_iter().enumerate() {
        let spend = |amount| [Charge { amount, ..counter(4, number, limit) }];
        same("one too many", a.charge(&spend(limit + 1), EPOCH).await?, FULL)?;
        same("all but one", a.charge(&spend(limit - 1), EPOCH).await?, Charged)?;
        same("a sum that overflows", a.charge(&spend(u64::MAX), EPOCH).await?, FULL)?;
        same("the last one", b.charge(&spend(1), EPOCH).await?, Charged)?;
        same("one more", b.charge(&spend(1), EPOCH).await?, FULL)?;
        a.refund(&spend(1), EPOCH).await?;
        same("two, after one came back", b.charge(&spend(2), EPOCH).await?, FULL)?;
        same("the one that came back", b.charge(&spend(1), EPOCH).await?, Charged)?;
    }
    let unlimited = |amount| [Charge { amount, ..counter(4, 9, u64::MAX) }];
    same("the highest limit", a.charge(&unlimited(BEYOND_DOUBLES), EPOCH).await?, Charged)?;
    same("an overflow of it", b.charge(&unlimited(u64::MAX), EPOCH).await?, FULL)
}

async fn racing_charges_stop_at_the_limit(a: &dyn CounterStore, b: &dyn CounterStore) -> Checked {
    let parent = counter(5, 0, 100);
    let child = counter(5, 1, 1000);
    // Opposite orders deadlock a store that locks counters in the order given.
    let outcomes = race(a, b, 400, |store, n| async move {
        store.charge(&if n % 4 < 2 { [parent, child] } else { [child, parent] }, EPOCH).await
    });
    same("charges that passed", count(&outcomes.await?, Charged), 100)?;
    let rest = Charge { amount: 900, ..child };
    same("what the refused ones left", a.charge(&[rest], EPOCH).await?, Charged)?;
    same("what the others took", b.charge(&[child], EPOCH).await?, FULL)
}

async fn only_ended_counters_are_swept(a: &dyn CounterStore, b: &dyn CounterStore) -> Checked {
    let lasting = counter(6, 0, 1);
    let expiring = Charge { expires_at: Some(UnixSeconds(5)), ..counter(6, 1, 1) };
    let windowed = Charge { window: Some(Duration::from_millis(5000)), ..counter(6, 2, 1) };
    let reopened = Charge { window: Some(Duration::from_millis(3000)), ..counter(6, 3, 1) };
    let distant = Charge { expires_at: Some(UnixSeconds(i64::MAX)), ..counter(6, 4, 1) };
    let all = [lasting, expiring, windowed, reopened, distant];
    same("the first charge", a.charge(&all, EPOCH).await?, Charged)?;
    same("a second window", a.charge(&[reopened], UnixMillis(3000)).await?, Charged)?;

    // Charging at an earlier time distinguishes a deleted counter from one that has only expired.
    let is_kept = async |charge| a.charge(&[charge], EPOCH).await.map(|outcome| outcome != Charged);
    b.sweep_counters(UnixMillis(4999)).await?;
    for charge in all {
        same("kept before its end", is_kept(charge).await?, true)?;
    }
    b.sweep_counters(UnixMillis(5000)).await?;
    same("kept after its expiry", is_kept(expiring).await?, false)?;
    same("kept after its window", is_kept(windowed).await?, false)?;
    same("kept in its second window", is_kept(reopened).await?, true)?;
    same("kept with a distant expiry", is_kept(distant).await?, true)?;
    same("kept with no expiry", is_kept(lasting).await?, true)
}

async fn a_backlog_of_counters_is_swept(a: &dyn CounterStore, b: &dyn CounterStore) -> Checked {
    let expiring = |number| Charge { expires_at: Some(UnixSeconds(1)), ..counter(7, number, 1) };
    let backlog: Vec<_> = (0..BACKLOG).map(expiring).collect();
    for subject in ["new counters", "swept counters"] {
        for charges in backlog.chunks(256) {
            same(subject, a.charge(charges, EPOCH).await?, Charged)?;
        }
        b.sweep_counters(UnixMillis(1000)).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use ig_store_traits::{StoreError, async_trait};
    use tokio::task::yield_now;

    use super::*;
    use crate::InMemoryStore;

    #[derive(Clone, Copy, PartialEq)]
    enum Mistake {
        ChargesOneByOne,
        ChecksAndThenCharges,
        CountsInDoubles,
        SweepsInSeconds,
    }

    struct BrokenCounters {
        mistake: Mistake,
        inner: InMemoryStore,
    }

    #[tokio::test]
    async fn broken_counters_are_found() {
        for (mistake, check) in [
            (Mistake::ChargesOneByOne, "a_charge_takes_from_all_counters_or_none"),
            (Mistake::ChecksAndThenCharges, "racing_charges_stop_at_the_limit"),
            (Mistake::CountsInDoubles, "large_amounts_are_exact"),
            (Mistake::SweepsInSeconds, "only_ended_counters_are_swept"),
        ] {
            let store = BrokenCounters { mistake, inner: InMemoryStore::default() };
            assert_eq!(counters(&store, &store).await.unwrap_err().check(), check);
        }
    }

    #[async_trait]
    impl CounterStore for BrokenCounters {
        async fn charge(
            &self,
            charges: &[Charge],
            now: UnixMillis,
        ) -> Result<ChargeOutcome, StoreError> {
            let changed =
                |change: fn(&Charge) -> Charge| charges.iter().map(change).collect::<Vec<_>>();
            match self.mistake {
                Mistake::ChargesOneByOne => {
                    for (position, charge) in charges.iter().enumerate() {
                        if self.inner.charge(&[*charge], now).await? != Charged {
                            return Ok(ChargeOutcome::Exhausted { position, resets_at: None });
                        }
                    }
                    Ok(Charged)
                }
                Mistake::ChecksAndThenCharges => {
                    let outcome = self.inner.charge(charges, now).await?;
                    if outcome != Charged {
                        return Ok(outcome);
                    }
                    self.inner.refund(charges, now).await?;
                    yield_now().await;
                    self.inner.charge(&changed(|it| Charge { limit: u64::MAX, ..*it }), now).await
                }
                Mistake::CountsInDoubles => {
                    self.inner
                        .charge(&changed(|it| Charge { limit: it.limit as f64 as u64, ..*it }), now)
                        .await
                }
                _ => self.inner.charge(charges, now).await,
            }
        }

        async fn refund(
            &self,
            charges: &[Charge],
            charged_at: UnixMillis,
        ) -> Result<(), StoreError> {
            self.inner.refund(charges, charged_at).await
        }

        async fn sweep_counters(&self, now: UnixMillis) -> Result<(), StoreError> {
            self.inner
                .sweep_counters(if self.mistake == Mistake::SweepsInSeconds {
                    UnixMillis(now.0 * 1000)
                } else {
                    now
                })
                .await
        }
    }
}
