//! Keeps a peer that barely moves from holding room that others are waiting for.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::time::{Sleep, sleep};

use super::allowance::ReplyAllowance;

const LEAST_BYTES: usize = 1 << 20;
const PERIOD: Duration = Duration::from_secs(10);

/// Watches one transfer. While nobody waits for room, it may be as slow as it likes.
#[derive(Debug)]
pub struct Pace {
    allowance: ReplyAllowance,
    /// The bytes since the period began.
    moved: usize,
    /// The end of the period, which begins when the peer first keeps us waiting.
    deadline: Option<Pin<Box<Sleep>>>,
}

/// A transfer was given up, to free its room.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("less than 1 MiB of a large reply moved in 10 seconds, while others waited for its room")]
#[non_exhaustive]
pub struct TooSlow;

impl Pace {
    /// For a transfer that may hold room of `allowance`.
    pub fn new(allowance: &ReplyAllowance) -> Self {
        Self { allowance: allowance.clone(), moved: 0, deadline: None }
    }

    /// Notes that `bytes` more have moved.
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

    /// To be polled while the peer keeps us waiting. It is ready once the peer is to be given up.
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
