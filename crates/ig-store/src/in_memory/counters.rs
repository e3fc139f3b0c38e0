use ig_store_traits::{Charge, ChargeOutcome, CounterStore, StoreError, async_trait};

use super::{InMemoryStore, has_expired, lock};

#[derive(Clone, Copy, Default)]
pub(super) struct Counter {
    used: u64,
    resets_at: Option<i64>,
    expires_at: Option<i64>,
}

impl Counter {
    fn is_open(&self, now: i64) -> bool {
        self.resets_at.is_none_or(|end| end > now)
    }
}

#[async_trait]
impl CounterStore for InMemoryStore {
    async fn charge(&self, charges: &[Charge], now: i64) -> Result<ChargeOutcome, StoreError> {
        let mut counters = lock(&self.counters);
        let mut charged = Vec::with_capacity(charges.len());
        for (position, charge) in charges.iter().enumerate() {
            let open = counters.get(&charge.counter).filter(|counter| counter.is_open(now));
            let Counter { used, resets_at, .. } = open.copied().unwrap_or_default();
            let Some(used) = used.checked_add(charge.amount).filter(|it| *it <= charge.limit)
            else {
                return Ok(ChargeOutcome::Exhausted { position, resets_at });
            };
            let resets_at = resets_at.or(charge.window.map(|window| now.saturating_add(window)));
            charged
                .push((charge.counter, Counter { used, resets_at, expires_at: charge.expires_at }));
        }
        counters.extend(charged);
        Ok(ChargeOutcome::Charged)
    }

    async fn refund(&self, charges: &[Charge], charged_at: i64) -> Result<(), StoreError> {
        let mut counters = lock(&self.counters);
        for charge in charges {
            let latest_end = charged_at.saturating_add(charge.window.unwrap_or(i64::MAX));
            if let Some(counter) = counters.get_mut(&charge.counter)
                && counter.resets_at.is_none_or(|end| end <= latest_end)
                && let Some(used) = counter.used.checked_sub(charge.amount)
            {
                counter.used = used;
            }
        }
        Ok(())
    }

    async fn sweep_counters(&self, now: i64) -> Result<(), StoreError> {
        lock(&self.counters).retain(|_, it| it.is_open(now) && !has_expired(it.expires_at, now));
        Ok(())
    }
}
