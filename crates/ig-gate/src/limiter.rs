use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use ig_gate_traits::{PluginError, RateKey, RateLimiter, RateOutcome, RateSpec, async_trait};
use ig_store_traits::{Charge, Count, UnixMillis};

/// The least time between two sweeps of a full table for expired windows.
const SWEEP_PAUSE: Duration = Duration::from_secs(1);

/// Counts calls in this process, in fixed windows that start at a caller's first call.
///
/// Memory use is bounded. While the table is full of active windows, new callers get an outage
/// error, because evicting a window would reset its owner's quota.
#[derive(Debug)]
pub struct InMemoryRateLimiter {
    capacity: usize,
    hashers: [RandomState; 2],
    /// A monotonic starting point, so that changing the system clock does not affect windows.
    epoch: Instant,
    table: Mutex<Table>,
}

#[derive(Debug)]
struct Table {
    /// Keyed by a 128-bit hash with a secret key, so that an entry's size does not depend on the
    /// subject's length.
    windows: HashMap<[u64; 2], Count>,
    next_sweep: UnixMillis,
}

impl InMemoryRateLimiter {
    /// Holds the windows of up to `capacity` pairs of subject and tag.
    pub fn with_capacity(capacity: usize) -> Self {
        let table = Table { windows: HashMap::default(), next_sweep: UnixMillis(0) };
        Self {
            capacity,
            hashers: Default::default(),
            epoch: Instant::now(),
            table: Mutex::new(table),
        }
    }

    fn take_at(&self, now: Instant, spec: RateSpec, key: RateKey<'_>) -> Option<RateOutcome> {
        let now = UnixMillis(0).saturating_add(now.saturating_duration_since(self.epoch));
        let key = self.hashers.each_ref().map(|hasher| hasher.hash_one(key));
        let mut table = self.table.lock().unwrap_or_else(PoisonError::into_inner);
        if table.windows.len() >= self.capacity && !table.windows.contains_key(&key) {
            if now >= table.next_sweep {
                table.windows.retain(|_, count| !count.has_ended(now));
                table.next_sweep = now.saturating_add(SWEEP_PAUSE);
            }
            if table.windows.len() >= self.capacity {
                return None;
            }
        }

        let call = Charge {
            counter: Default::default(),
            amount: 1,
            limit: spec.calls().get().into(),
            window: Some(spec.period()),
            expires_at: None,
        };
        let count = table.windows.entry(key).or_default();
        let Some(charged) = count.charged(&call, now) else {
            let retry_after = count.resets_at.unwrap_or(now).saturating_duration_since(now);
            return Some(RateOutcome::Exhausted { retry_after });
        };
        *count = charged;
        Some(RateOutcome::Allowed)
    }
}

impl Default for InMemoryRateLimiter {
    /// Holds 100,000 windows.
    fn default() -> Self {
        Self::with_capacity(100_000)
    }
}

#[async_trait]
impl RateLimiter for InMemoryRateLimiter {
    async fn take(&self, spec: RateSpec, key: RateKey<'_>) -> Result<RateOutcome, PluginError> {
        let outcome = self.take_at(Instant::now(), spec, key);
        outcome.ok_or_else(|| format!("all {} windows are in use", self.capacity).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALLOWED: Option<RateOutcome> = Some(RateOutcome::Allowed);

    fn exhausted(seconds: u64) -> Option<RateOutcome> {
        Some(RateOutcome::Exhausted { retry_after: Duration::from_secs(seconds) })
    }

    /// Returns a function that charges a `2/min` limit at a given second, for a subject and a tag.
    fn clock(capacity: usize) -> impl Fn(u64, &str, &str) -> Option<RateOutcome> {
        let limiter = InMemoryRateLimiter::with_capacity(capacity);
        let start = Instant::now();
        move |second, subject, tag| {
            let now = start + Duration::from_secs(second);
            let outcome = limiter.take_at(now, "2/min".parse().unwrap(), RateKey { subject, tag });
            assert!(limiter.table.lock().unwrap().windows.len() <= capacity);
            outcome
        }
    }

    #[test]
    fn a_window_allows_its_calls_and_refusals_do_not_prolong_it() {
        let take = clock(10);
        let outcomes = [0, 10, 20, 59, 60, 61, 62].map(|second| take(second, "a", "t"));
        assert_eq!(
            outcomes,
            [ALLOWED, ALLOWED, exhausted(40), exhausted(1), ALLOWED, ALLOWED, exhausted(58)]
        );
    }

    #[test]
    fn pairs_that_join_to_the_same_text_stay_apart() {
        let pairs = [("a:b", "c"), ("a", "b:c"), ("a:b:c", ""), ("ab", "c"), ("a", "bc")];
        let take = clock(10);
        for (subject, tag) in pairs {
            assert_eq!(
                [0, 0, 0].map(|at| take(at, subject, tag)),
                [ALLOWED, ALLOWED, exhausted(60)]
            );
        }
        let texts = pairs.map(|(subject, tag)| RateKey { subject, tag }.to_string());
        assert_eq!(std::collections::HashSet::from(texts).len(), pairs.len());
    }

    #[test]
    fn a_flood_of_new_callers_resets_no_quota() {
        let take = clock(2);
        assert_eq!([take(0, "a", "t"), take(0, "a", "t"), take(0, "b", "t")], [ALLOWED; 3]);
        assert!((0..100).all(|caller| take(30, &caller.to_string(), "t").is_none()));
        assert_eq!([take(30, "a", "t"), take(30, "b", "t")], [exhausted(30), ALLOWED]);
        assert_eq!(take(60, "c", "t"), ALLOWED);
    }
}
