use crate::{StoreError, UnixMillis, UnixSeconds, async_trait};

/// Remembers which `step_up` caveats the issuer made, since any holder can append one that looks
/// the same.
///
/// # Errors
///
/// A method fails only when the store is unavailable. An unknown id is a normal result.
///
/// # Examples
///
/// ```
/// use ig_store_traits::{StepUpStore, UnixMillis, UnixSeconds};
///
/// # pollster::block_on(async {
/// # let store = ig_store::InMemoryStore::default();
/// store.record_step_up([7; 32], Some(UnixSeconds(5))).await?;
/// assert!(store.has_step_up([7; 32]).await?);
/// store.sweep_step_ups(UnixMillis(5_000)).await?;
/// assert!(!store.has_step_up([7; 32]).await?);
/// # Ok::<(), ig_store_traits::StoreError>(()) }).unwrap();
/// ```
#[async_trait]
pub trait StepUpStore: Send + Sync {
    /// Remembers `id`. From `expires_at`, if there is one, it may be forgotten.
    async fn record_step_up(
        &self,
        id: [u8; 32],
        expires_at: Option<UnixSeconds>,
    ) -> Result<(), StoreError>;

    /// Whether `id` was recorded.
    async fn has_step_up(&self, id: [u8; 32]) -> Result<bool, StoreError>;

    /// Forgets those that have expired by `now`.
    async fn sweep_step_ups(&self, now: UnixMillis) -> Result<(), StoreError>;
}
