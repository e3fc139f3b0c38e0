use core::time::Duration;

/// A moment, in whole seconds since 1970. An `i64` converts into it, and with `std` so does a
/// `SystemTime`.
///
/// ```
/// use ig_core::UnixSeconds;
/// use std::time::{Duration, UNIX_EPOCH};
///
/// assert_eq!(UnixSeconds::from(UNIX_EPOCH + Duration::from_millis(2500)).get(), 2);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnixSeconds(i64);

impl UnixSeconds {
    /// The number of seconds.
    pub const fn get(self) -> i64 {
        self.0
    }
}

impl From<i64> for UnixSeconds {
    fn from(seconds: i64) -> Self {
        Self(seconds)
    }
}

/// Returns `duration` in seconds, rounded up so that a short one never becomes zero.
pub fn seconds_rounded_up(duration: Duration) -> u64 {
    duration.as_secs().saturating_add((duration.subsec_nanos() > 0).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_fraction_counts_as_a_second() {
        let durations =
            [Duration::ZERO, Duration::from_nanos(1), Duration::from_secs(1), Duration::MAX];
        assert_eq!(durations.map(seconds_rounded_up), [0, 1, 1, u64::MAX]);
    }
}
