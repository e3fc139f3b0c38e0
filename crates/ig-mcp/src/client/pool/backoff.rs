//! The pauses between attempts to open a session.

use std::time::{Duration, Instant};

use crate::client::error::UpstreamError;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// A session that lasts this long counts as healthy, and resets the backoff.
const HEALTHY_LIFE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Backoff {
    last: Option<Attempt>,
    /// How many attempts in a row have failed, or given a session that soon ended.
    attempts: u32,
    /// The login under which they were made.
    login: Option<u64>,
}

struct Attempt {
    ended_at: Instant,
    error: Option<UpstreamError>,
}

impl Backoff {
    /// Resets the backoff when the login changes, since earlier failures say nothing about the new
    /// one.
    pub(super) fn reset_if_new(&mut self, login: Option<u64>) {
        if login != self.login {
            *self = Self { login, ..Self::default() };
        }
    }

    pub(super) fn record(&mut self, error: Option<UpstreamError>) {
        self.attempts = self.attempts.saturating_add(1);
        self.last = Some(Attempt { ended_at: Instant::now(), error });
    }

    /// Fails while it is too soon to try again, with the last attempt's error if it had one.
    pub(super) fn check(&mut self) -> Result<(), UpstreamError> {
        let Some(last) = &self.last else { return Ok(()) };
        if last.error.is_none() && last.ended_at.elapsed() >= HEALTHY_LIFE {
            self.attempts = 0;
        }
        if last.ended_at.elapsed() >= self.pause_after(last) {
            return Ok(());
        }
        let keeps_ending = || {
            UpstreamError::unavailable("it keeps stopping, so it is restarted only after a pause")
        };
        Err(last.error.clone().unwrap_or_else(keeps_ending))
    }

    fn pause_after(&self, last: &Attempt) -> Duration {
        // The first restart of a session that did open needs no pause.
        let first_to_pause = if last.error.is_some() { 1 } else { 2 };
        match self.attempts.checked_sub(first_to_pause) {
            Some(doublings) => (FIRST_PAUSE * 2_u32.pow(doublings.min(7))).min(LONGEST_PAUSE),
            None => Duration::ZERO,
        }
    }
}
