//! The times up to which it is safe to delete what has expired.
//!
//! A clock that is set ahead makes valid records look expired, and setting it back does not undo
//! their deletion: a spent budget would be full again. After a restart, a clock that is ahead
//! cannot be told from time that really passed. So only the time during which a gateway was running
//! counts as certain.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ig_store_traits::{AppendOutcome, KnownTimes, ScopeId, StoreError, VaultLog};
use ig_store_traits::{UnixMillis, VaultStore, async_trait};

use crate::time;

/// How far the clock may jump ahead and still be trusted. Counters outlive their tokens by the same
/// margin, which also allows for a replica whose clock is behind.
const MARGIN: Duration = Duration::from_mins(1);

/// The clock is read each minute, so a longer step between readings is not counted.
const LONGEST_STEP: Duration = Duration::from_mins(2);

/// How long a jump of the clock must last before retention periods use the new time.
const TIME_TO_SETTLE: Duration = Duration::from_hours(1);

#[derive(Default)]
pub(crate) struct Clock(Mutex<Option<ClockState>>);

struct ClockState {
    times: KnownTimes,
    read_at: Instant,
}

/// What has expired by these times may be deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SweepCutoffs {
    /// The cutoff for records whose early deletion would let a caller back in. Keeping them longer
    /// costs only space.
    pub(crate) certain: UnixMillis,
    /// The cutoff for records that must not be kept much longer than their retention period.
    pub(crate) likely: UnixMillis,
}

impl Clock {
    /// Adopts the stored times if they are ahead of what this process has counted.
    pub(crate) fn learn(&self, stored: KnownTimes) {
        let mut state = self.state();
        if state.as_ref().is_none_or(|own| own.times.counted < stored.counted) {
            *state = Some(ClockState { times: stored, read_at: Instant::now() });
        }
    }

    /// `None` until [`learn`](Self::learn) has given it a starting point.
    pub(crate) fn read(&self) -> Option<(KnownTimes, SweepCutoffs)> {
        let mut state = self.state();
        let ClockState { times, read_at } = state.as_mut()?;
        let elapsed = read_at.elapsed();
        *read_at = Instant::now();
        let cutoffs = advance(times, elapsed, time::now());
        Some((*times, cutoffs))
    }

    fn state(&self) -> MutexGuard<'_, Option<ClockState>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn advance(times: &mut KnownTimes, elapsed: Duration, now: UnixMillis) -> SweepCutoffs {
    let expected = times.counted.saturating_add(elapsed.min(LONGEST_STEP));
    let has_jumped = now > expected.saturating_add(MARGIN);
    times.counted = times.counted.max(if has_jumped { expected } else { now });

    if now < times.sighted {
        times.sighted = now;
    } else if now.saturating_duration_since(times.sighted) >= TIME_TO_SETTLE {
        times.settled = times.sighted;
        times.sighted = now;
    }
    SweepCutoffs {
        certain: times.counted.min(now).saturating_sub(MARGIN),
        likely: times.counted.max(times.settled).min(now),
    }
}

/// A vault whose sweeps use the [`Clock`]. The privacy engine also sweeps, and would otherwise use
/// the system time.
pub(crate) struct ClockedVault {
    pub(crate) store: Arc<dyn VaultStore>,
    pub(crate) clock: Arc<Clock>,
}

#[async_trait]
impl VaultStore for ClockedVault {
    async fn read(&self, scope: ScopeId, from: u64) -> Result<VaultLog, StoreError> {
        self.store.read(scope, from).await
    }

    async fn read_page(
        &self,
        scope: ScopeId,
        from: u64,
        limit: u32,
    ) -> Result<VaultLog, StoreError> {
        self.store.read_page(scope, from, limit).await
    }

    async fn append(
        &self,
        scope: ScopeId,
        held: Range<u64>,
        records: Vec<Vec<u8>>,
        expires_at: i64,
    ) -> Result<AppendOutcome, StoreError> {
        self.store.append(scope, held, records, expires_at).await
    }

    async fn clear(&self, scope: ScopeId) -> Result<(), StoreError> {
        self.store.clear(scope).await
    }

    async fn sweep(&self, now: i64) -> Result<(), StoreError> {
        let Some((_, cutoffs)) = self.clock.read() else { return Ok(()) };
        self.store.sweep(now.min(cutoffs.likely.0)).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: UnixMillis = UnixMillis(1_800_000_000_000);
    const INSTANT: Duration = Duration::from_millis(1);
    const MINUTE: Duration = Duration::from_mins(1);
    const HOUR: Duration = Duration::from_hours(1);

    fn after(duration: Duration) -> UnixMillis {
        START.saturating_add(duration)
    }

    fn restart_at(times: &mut KnownTimes, now: UnixMillis) -> SweepCutoffs {
        advance(times, Duration::ZERO, now)
    }

    fn started() -> KnownTimes {
        let mut times = KnownTimes::default();
        times.counted = START;
        restart_at(&mut times, START);
        times
    }

    #[test]
    fn no_jump_of_any_size_or_length_makes_a_later_time_certain() {
        for jump in [MINUTE, MINUTE + INSTANT, 2 * HOUR, 24_000 * HOUR, Duration::MAX] {
            let mut times = started();
            for minutes in 1..3000 {
                let truth = after(minutes * MINUTE);
                let cutoffs = advance(&mut times, MINUTE, truth.saturating_add(jump));
                let allowed = truth.saturating_sub(MARGIN)..=truth;
                assert!(allowed.contains(&cutoffs.certain), "{jump:?}");
            }
        }
    }

    #[test]
    fn retention_follows_a_jump_only_once_it_has_lasted_an_hour() {
        let mut times = started();
        let jump = 1000 * HOUR;
        assert_eq!(restart_at(&mut times, after(jump)).likely, START);
        assert_eq!(restart_at(&mut times, after(jump + HOUR - INSTANT)).likely, START);

        let mut corrected = times;
        assert_eq!(advance(&mut corrected, MINUTE, after(MINUTE)).likely, after(MINUTE));
        assert_eq!(restart_at(&mut corrected, after(jump + 2 * HOUR)).likely, after(MINUTE));
        assert_eq!(restart_at(&mut times, after(jump + HOUR)).likely, after(jump));
    }

    #[test]
    fn a_clock_that_was_behind_for_a_while_leaves_no_lag() {
        let mut times = started();
        let long_ago = UnixMillis(3_600_000);
        assert_eq!(restart_at(&mut times, long_ago).likely, long_ago);
        assert_eq!(advance(&mut times, MINUTE, after(MINUTE)).certain, START);
    }
}
