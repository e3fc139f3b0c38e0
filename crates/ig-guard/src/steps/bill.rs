//! Converts a token's quotas into charges for a counter store.

use std::{sync::Arc, time::Duration};

use ig_capability::{Quota, QuotaKind};
use ig_core::seconds_rounded_up;
use ig_store_traits::{Charge, ChargeOutcome, CounterStore, StoreError, UnixMillis, UnixSeconds};

use crate::error::Error;

const WINDOW: Duration = Duration::from_mins(1);

/// The budget charges for one call. Charge them last, so that a refused call spends nothing.
#[derive(Clone, Debug, Default)]
#[must_use = "the call is allowed only once its bill has been charged"]
pub struct Bill {
    quotas: Option<Arc<[Quota]>>,
    /// One for each quota, and then any that the host added.
    charges: Vec<Charge>,
}

impl Bill {
    pub(super) fn new(
        quotas: &Arc<[Quota]>,
        tool: &str,
        price_cents: Option<u64>,
    ) -> Result<Self, Error> {
        if quotas.is_empty() {
            return Ok(Self::default());
        }
        let mut charges = Vec::with_capacity(quotas.len());
        for quota in quotas.iter() {
            let Some(amount) = amount(quota, price_cents) else {
                return Err(Error::Unpriced { quota: *quota, tool: tool.into() });
            };
            charges.push(Charge {
                counter: quota.counter,
                amount,
                limit: quota.limit,
                window: (quota.kind != QuotaKind::Calls).then_some(WINDOW),
                expires_at: quota.expires_at.map(UnixSeconds),
            });
        }
        Ok(Self { quotas: Some(Arc::clone(quotas)), charges })
    }

    /// The charges, for a host that makes them in a transaction of its own.
    pub fn charges(&self) -> &[Charge] {
        &self.charges
    }

    /// Adds a charge of the host's own, to be made together with the token's.
    pub fn push(&mut self, charge: Charge) {
        self.charges.push(charge);
    }

    /// Makes every charge, or none.
    ///
    /// # Errors
    ///
    /// A budget would be exceeded, or the store failed. If a charge that you [added](Self::push)
    /// exceeds its limit, that is reported as a store failure.
    pub async fn charge(&self, store: &dyn CounterStore, now: UnixMillis) -> Result<(), Error> {
        if self.charges.is_empty() {
            return Ok(());
        }
        match store.charge(&self.charges, now).await? {
            ChargeOutcome::Charged => Ok(()),
            ChargeOutcome::Exhausted { position, resets_at } => {
                let unknown = || StoreError::new("a counter that is no budget has no room").into();
                Err(self.refusal(position, resets_at, now).unwrap_or_else(unknown))
            }
        }
    }

    /// Returns the error for the charge at `position` exceeding its limit at `now`. It is `None`
    /// for a charge that the host added.
    pub fn refusal(
        &self,
        position: usize,
        resets_at: Option<UnixMillis>,
        now: UnixMillis,
    ) -> Option<Error> {
        let quota = *self.quotas.as_ref()?.get(position)?;
        let amount = self.charges.get(position)?.amount;
        // Round up, so that a caller who waits this long does not retry too early.
        let seconds_until = |time: UnixMillis| {
            Duration::from_secs(seconds_rounded_up(time.saturating_duration_since(now)).max(1))
        };
        Some(Error::OverBudget { quota, amount, retry_after: resets_at.map(seconds_until) })
    }

    /// Gives back what was charged at `charged_at`, for a call that never reached its tool.
    ///
    /// # Errors
    ///
    /// The store gave no answer, and the call may stay charged.
    pub async fn refund(
        &self,
        store: &dyn CounterStore,
        charged_at: UnixMillis,
    ) -> Result<(), StoreError> {
        if self.charges.is_empty() {
            return Ok(());
        }
        store.refund(&self.charges, charged_at).await
    }
}

/// What one call takes from `quota`, if that is known.
pub(super) fn amount(quota: &Quota, price_cents: Option<u64>) -> Option<u64> {
    match quota.kind {
        QuotaKind::Calls | QuotaKind::CallsPerMinute => Some(1),
        QuotaKind::CentsPerMinute => price_cents,
    }
}
