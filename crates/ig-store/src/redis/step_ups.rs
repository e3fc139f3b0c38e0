use ig_store_traits::{StepUpStore, StoreError, async_trait};

use super::{RedisStore, keys::STEP_UPS, sweep::FORGET_DUE};

#[async_trait]
impl StepUpStore for RedisStore {
    async fn record_step_up(
        &self,
        id: [u8; 32],
        expires_at: Option<i64>,
    ) -> Result<(), StoreError> {
        self.link.command("ZADD", (STEP_UPS, "NX", expires_at.unwrap_or(i64::MAX), &id)).await
    }

    async fn has_step_up(&self, id: [u8; 32]) -> Result<bool, StoreError> {
        Ok(self.link.command::<Option<f64>>("ZSCORE", (STEP_UPS, &id)).await?.is_some())
    }

    async fn sweep_step_ups(&self, now: i64) -> Result<(), StoreError> {
        self.sweep_with(&FORGET_DUE, &[STEP_UPS], now.div_euclid(1000)).await
    }
}
