use crate::{StoreError, async_trait};

/// Counts what callers have spent.
#[async_trait]
pub trait CounterStore: Send + Sync {
    /// Adds to every counter, or to none if any would pass its limit. `now` is in Unix milliseconds.
    ///
    /// The counters are distinct. One that was never charged, or whose window has ended, is at zero.
    ///
    /// # Atomicity
    ///
    /// Reading the counters and then writing them lets concurrent calls pass a limit together.
    /// Do both in one transaction, and return only once it would survive the end of the process.
    async fn charge(&self, charges: &[Charge], now: i64) -> Result<ChargeOutcome, StoreError>;

    /// Takes back a successful [`charge`](Self::charge), made at `charged_at`, whose call never
    /// reached the tool. A window that has opened since then keeps its count.
    async fn refund(&self, charges: &[Charge], charged_at: i64) -> Result<(), StoreError>;

    /// Forgets the counters that have expired by `now`, in Unix milliseconds, and those whose
    /// window has ended by then.
    async fn sweep_counters(&self, now: i64) -> Result<(), StoreError>;
}

/// One counter that a call spends from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Charge {
    /// The counter's name.
    pub counter: [u8; 32],
    /// How much to add.
    pub amount: u64,
    /// The highest value that it may reach. A store may lower it to `i64::MAX`.
    pub limit: u64,
    /// If set, the counter returns to zero this many milliseconds after its first charge.
    pub window: Option<i64>,
    /// The Unix second from which the store may forget it. `None` means never.
    pub expires_at: Option<i64>,
}

/// The answer to [`CounterStore::charge`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum ChargeOutcome {
    /// Every counter went up.
    Charged,
    /// Nothing changed.
    Exhausted {
        /// The position, in the slice, of the first counter that has no room.
        position: usize,
        /// When its window ends, in Unix milliseconds, if one is open.
        resets_at: Option<i64>,
    },
}
