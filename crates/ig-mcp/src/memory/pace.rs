//! Keeps a very slow peer from holding memory that others are waiting for.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::time::{Sleep, sleep};

use super::allowance::ReplyAllowance;

const LEAST_BYTES: usize = 1 << 20;
const PERIOD: Duration = Duration::from_secs(10);

/// Tracks the speed of one transfer. It may be arbitrarily slow while nobody waits for memory.
#[derive(Debug)]
pub struct Pace {
    allowance: ReplyAllowance,
    /// The bytes since the period began.
    moved: usize,
    /// The end of the period, which begins when the peer first keeps us waiting.
    deadline: Option<Pin<Box<Sleep>>>,
}

/// A slow transfer was aborted to free its memory.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("less than 1 MiB of a large reply moved in 10 seconds, while others waited for its room")]
#[non_exhaustive]
pub struct TooSlow;

impl Pace {
    /// Tracks a transfer that may hold part of `allowance`.
    pub fn new(allowance: &ReplyAllowance) -> Self {
        Self { allowance: allowance.clone(), moved: 0, deadline: None }
    }

    /// Records that `bytes` more have been transferred.
    pub fn advance(&mut self, bytes: usize) {
        self.moved = self.moved.saturating_add(bytes);
        if self.moved >= LEAST_BYTES {
            self.reset();
        }
    }

    /// Notes that the peer has caught up.
    pub fn reset(&mut self) {
        self.moved = 0;
        self.deadline = None;
    }

    /// Poll this while waiting for the peer. It is ready once the transfer should be aborted.
    pub fn poll_too_slow(&mut self, context: &mut Context<'_>) -> Poll<TooSlow> {
        loop {
            let deadline = self.deadline.get_or_insert_with(|| Box::pin(sleep(PERIOD)));
            ready!(deadline.as_mut().poll(context));
            if self.allowance.is_contended() {
                return Poll::Ready(TooSlow);
            }
            self.reset();
        }
    }
}
