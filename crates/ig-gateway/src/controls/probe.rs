//! Checks whether charges would fit their counters, without making them.

use ig_store_traits::{Charge, ChargeOutcome, CounterStore, StoreError, UnixMillis, async_trait};

/// A charge that always exceeds its limit.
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
        // A store makes all charges or none, and reports the first that does not fit. Appending an
        // impossible charge therefore tests the others without making them.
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
