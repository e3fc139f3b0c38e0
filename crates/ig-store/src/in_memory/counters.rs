use ig_store_traits::{Charge, ChargeOutcome, Count, CounterStore};
use ig_store_traits::{StoreError, UnixMillis, async_trait};

use super::store::{Counter, InMemoryStore, has_expired};
use crate::lock::lock;

#[async_trait]
impl CounterStore for InMemoryStore {
    async fn charge(
        &self,
        charges: &[Charge],
        now: UnixMillis,
    ) -> Result<ChargeOutcome, StoreError> {
        let mut counters = lock(&self.counters);
        let mut charged = Vec::with_capacity(charges.len());
        for (position, charge) in charges.iter().enumerate() {
            let stored = counters.get(&charge.counter).map(|it| it.count).unwrap_or_default();
            let Some(count) = stored.charged(charge, now) else {
                let resets_at = stored.at(now).resets_at;
                return Ok(ChargeOutcome::Exhausted { position, resets_at });
            };
            charged.push((charge.counter, Counter { count, expires_at: charge.expires_at }));
        }
        counters.extend(charged);
        Ok(ChargeOutcome::Charged)
    }

    async fn refund(&self, charges: &[Charge], charged_at: UnixMillis) -> Result<(), StoreError> {
        let mut counters = lock(&self.counters);
        for charge in charges {
            if let Some(counter) = counters.get_mut(&charge.counter)
                && let Some(count) = counter.count.refunded(charge, charged_at)
            {
                counter.count = count;
            }
        }
        Ok(())
    }

    async fn count(&self, counter: [u8; 32]) -> Result<Option<Count>, StoreError> {
        Ok(Some(lock(&self.counters).get(&counter).map(|it| it.count).unwrap_or_default()))
    }

    async fn sweep_counters(&self, now: UnixMillis) -> Result<(), StoreError> {
        lock(&self.counters)
            .retain(|_, it| !it.count.has_ended(now) && !has_expired(it.expires_at, now));
        Ok(())
    }
}
