use std::time::Duration;

use crate::{Count, StoreError, UnixMillis, UnixSeconds, async_trait};

/// Counts what callers have spent.
///
/// # Errors
///
/// A method fails only when the store is unavailable. An exhausted counter is a normal result.
///
/// # Examples
///
/// ```
/// use std::time::Duration;
/// use ig_store_traits::{Charge, ChargeOutcome, CounterStore, UnixMillis};
///
/// # pollster::block_on(async {
/// # let store = ig_store::InMemoryStore::default();
/// let window = Some(Duration::from_secs(60));
/// let call = [Charge { counter: [7; 32], amount: 1, limit: 1, window, expires_at: None }];
/// assert_eq!(store.charge(&call, UnixMillis(0)).await?, ChargeOutcome::Charged);
/// assert_eq!(
///     store.charge(&call, UnixMillis(1)).await?,
///     ChargeOutcome::Exhausted { position: 0, resets_at: Some(UnixMillis(60_000)) },
/// );
/// # Ok::<(), ig_store_traits::StoreError>(()) }).unwrap();
/// ```
#[async_trait]
pub trait CounterStore: Send + Sync {
    /// Adds to every counter, or to none if any would pass its limit.
    ///
    /// The counters are distinct. One that was never charged, or whose window has ended, is at zero.
    ///
    /// # Atomicity
    ///
    /// If the read and the write are separate, concurrent calls can exceed a limit together. Do
    /// both in one transaction, and return only once it would survive a crash of the process.
    async fn charge(
        &self,
        charges: &[Charge],
        now: UnixMillis,
    ) -> Result<ChargeOutcome, StoreError>;

    /// Refunds a successful [`charge`](Self::charge), made at `charged_at`, whose call never
    /// reached the tool. A window that has started since then keeps its count.
    async fn refund(&self, charges: &[Charge], charged_at: UnixMillis) -> Result<(), StoreError>;

    /// Returns a counter's value, for display. Its window may have ended, so apply
    /// [`at`](Count::at) to it. The default returns `None`, which means that the store cannot
    /// report it.
    async fn count(&self, _counter: [u8; 32]) -> Result<Option<Count>, StoreError> {
        Ok(None)
    }

    /// Forgets the counters that have expired by `now`, and those whose window has ended by then.
    async fn sweep_counters(&self, now: UnixMillis) -> Result<(), StoreError>;
}

/// One counter that a call spends from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "a store must heed every field")]
pub struct Charge {
    /// The counter's name.
    pub counter: [u8; 32],
    /// How much to add.
    pub amount: u64,
    /// The highest value that it may reach. A store may lower it to `i64::MAX`.
    pub limit: u64,
    /// If set, the counter returns to zero this long after its first charge.
    pub window: Option<Duration>,
    /// When the store may delete the counter. `None` means never.
    pub expires_at: Option<UnixSeconds>,
}

impl Charge {
    /// When a window that this charge opens at `now` ends. `None` if its counter has no window.
    pub fn window_end(&self, now: UnixMillis) -> Option<UnixMillis> {
        self.window.map(|window| now.saturating_add(window))
    }
}

/// The answer to [`CounterStore::charge`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[expect(clippy::exhaustive_enums, reason = "a charge takes all or nothing")]
pub enum ChargeOutcome {
    /// Every counter went up.
    Charged,
    /// Nothing changed.
    Exhausted {
        /// The index, in the slice, of the first charge that would exceed its limit.
        position: usize,
        /// When its window ends, if one is open.
        resets_at: Option<UnixMillis>,
    },
}
