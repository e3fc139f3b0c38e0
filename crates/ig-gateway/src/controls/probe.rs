//! Asks whether counters have room, without spending from them.

use ig_store_traits::{Charge, ChargeOutcome, CounterStore, StoreError, UnixMillis, async_trait};

/// No counter ever has room for this.
const IMPOSSIBLE: Charge =
    Charge { counter: [0; 32], amount: 1, limit: 0, window: None, expires_at: None };

/// Answers as the store would, and changes nothing in it.
pub(crate) struct Probe<'a>(pub(crate) &'a dyn CounterStore);

#[async_trait]
impl CounterStore for Probe<'_> {
    async fn charge(
        &self,
        charges: &[Charge],
        now: UnixMillis,
    ) -> Result<ChargeOutcome, StoreError> {
        // A store makes all charges or none, and names the first that has no room.
        let outcome = self.0.charge(&[charges, &[IMPOSSIBLE]].concat(), now).await?;
        Ok(match outcome {
            ChargeOutcome::Exhausted { position, .. } if position < charges.len() => outcome,
            _ => ChargeOutcome::Charged,
        })
    }

    async fn refund(&self, _: &[Charge], _: UnixMillis) -> Result<(), StoreError> {
        Ok(())
    }

    async fn sweep_counters(&self, _: UnixMillis) -> Result<(), StoreError> {
        Ok(())
    }
}
