//! The operating system's clock and random source.

use std::time::{SystemTime, UNIX_EPOCH};

use crate::time::{UnixSeconds, seconds_rounded_up};

/// The random source failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the system's random source failed: {0}")]
pub struct RandomError(getrandom::Error);

/// `N` unpredictable bytes.
///
/// # Errors
///
/// The operating system's random source failed.
pub fn random<const N: usize>() -> Result<[u8; N], RandomError> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(RandomError)?;
    Ok(bytes)
}

/// The time in Unix milliseconds.
///
/// A clock set before 1970 gives `i64::MAX`, so that tokens expire instead of becoming valid again.
pub fn unix_millis() -> i64 {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).ok();
    elapsed.and_then(|elapsed| elapsed.as_millis().try_into().ok()).unwrap_or(i64::MAX)
}

/// The time in Unix seconds.
pub fn unix_seconds() -> i64 {
    unix_millis() / 1000
}

impl From<SystemTime> for UnixSeconds {
    /// Rounds down. A time before 1970 is negative.
    fn from(time: SystemTime) -> Self {
        let saturating = |seconds: u64| i64::try_from(seconds).unwrap_or(i64::MAX);
        match time.duration_since(UNIX_EPOCH) {
            Ok(after) => saturating(after.as_secs()).into(),
            Err(before) => (-saturating(seconds_rounded_up(before.duration()))).into(),
        }
    }
}
