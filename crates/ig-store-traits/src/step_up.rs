use crate::{StoreError, async_trait};

/// Remembers which `step_up` caveats the issuer made, since any holder can append one that looks
/// the same.
#[async_trait]
pub trait StepUpStore: Send + Sync {
    /// Remembers `id`. From the Unix second `expires_at`, if there is one, it may be forgotten.
    async fn record_step_up(&self, id: [u8; 32], expires_at: Option<i64>)
    -> Result<(), StoreError>;

    /// Whether `id` was recorded.
    async fn has_step_up(&self, id: [u8; 32]) -> Result<bool, StoreError>;

    /// Forgets those that have expired by `now`, in Unix milliseconds.
    async fn sweep_step_ups(&self, now: i64) -> Result<(), StoreError>;
}
