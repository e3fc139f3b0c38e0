use crate::{Charge, UnixMillis};

/// The value of one counter. Stores that compute in Rust can use its methods for their arithmetic.
///
/// ```
/// use std::time::Duration;
///
/// use ig_store_traits::{Charge, Count, UnixMillis};
///
/// let window = Some(Duration::from_secs(1));
/// let call = Charge { counter: [7; 32], amount: 1, limit: 1, window, expires_at: None };
/// let count = Count::default().charged(&call, UnixMillis(0)).unwrap();
///
/// assert_eq!(count.charged(&call, UnixMillis(999)), None);
/// assert!(count.charged(&call, UnixMillis(1000)).is_some());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "a store must keep every field")]
pub struct Count {
    /// How much has been spent.
    pub used: u64,
    /// When it returns to zero, if a window is open.
    pub resets_at: Option<UnixMillis>,
}

impl Count {
    /// Whether its window has ended by `now`.
    pub fn has_ended(self, now: UnixMillis) -> bool {
        self.resets_at.is_some_and(|end| end <= now)
    }

    /// The count as it is at `now`, which is zero once its window has ended.
    #[must_use]
    pub fn at(self, now: UnixMillis) -> Self {
        if self.has_ended(now) { Self::default() } else { self }
    }

    /// Returns the count after `charge`, or `None` if that would exceed the limit at `now`.
    pub fn charged(self, charge: &Charge, now: UnixMillis) -> Option<Self> {
        let before = self.at(now);
        let used = before.used.checked_add(charge.amount).filter(|used| *used <= charge.limit)?;
        Some(Self { used, resets_at: before.resets_at.or(charge.window_end(now)) })
    }

    /// Returns the count with `charge` refunded, or `None` if the count does not include that
    /// charge, for example because a new window has started.
    pub fn refunded(self, charge: &Charge, charged_at: UnixMillis) -> Option<Self> {
        let latest_end = charge.window_end(charged_at).unwrap_or(UnixMillis::MAX);
        if self.resets_at.is_some_and(|end| end > latest_end) {
            return None;
        }
        Some(Self { used: self.used.checked_sub(charge.amount)?, ..self })
    }
}
