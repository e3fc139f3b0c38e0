use crate::{StoreError, async_trait};

/// Counts what tokens have spent.
#[async_trait]
pub trait CounterStore: Send + Sync {
    /// Adds one to every counter, or to none if any has reached its limit.
    ///
    /// The counters are distinct, and one that was never charged stands at zero.
    ///
    /// # Atomicity
    ///
    /// Reading the counters and then writing them lets concurrent calls pass a limit together.
    /// Do both in one transaction, and return only once it would survive the end of the process.
    async fn charge(&self, charges: &[Charge]) -> Result<ChargeOutcome, StoreError>;

    /// Takes back a successful [`charge`](Self::charge) whose call never reached the tool.
    async fn refund(&self, charges: &[Charge]) -> Result<(), StoreError>;
}

/// One counter that a call spends from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Charge {
    /// The counter's name.
    pub counter: [u8; 32],
    /// The highest value that it may reach.
    pub limit: u64,
    /// The Unix second from which the store may forget it. `None` means never.
    pub expires_at: Option<i64>,
}

/// The answer to [`CounterStore::charge`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum ChargeOutcome {
    /// Every counter went up by one.
    Charged,
    /// Nothing changed.
    Exhausted {
        /// The position, in the slice, of the first counter that is at its limit.
        position: usize,
    },
}
