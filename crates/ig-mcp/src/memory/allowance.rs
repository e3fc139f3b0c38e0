//! How the allowance is divided.

use std::fmt;
use std::sync::Arc;

use super::pool::{Claimant, Pool, Room};

/// A message of up to this size needs no memory reservation, and is handled on the runtime's own
/// threads.
pub const LARGE_BYTES: usize = 256 << 10;

/// The spare pool holds at least this many replies.
const SPARE_REPLIES: usize = 8;

/// A limit on the bytes of large replies that are in memory at once. Clones share it.
///
/// It has several pools. No task waits for a pool while holding part of that pool, so there is no
/// deadlock.
///
/// ```
/// use ig_mcp::{client::Options, memory::ReplyAllowance};
///
/// let allowance = ReplyAllowance::new(64 << 20);
/// let mut files = Options::default();
/// files.allowance = allowance.clone();
/// let mut mail = Options::default();
/// mail.allowance = allowance;
/// ```
#[derive(Clone)]
pub struct ReplyAllowance {
    /// The main pool. A reply holds its part from its first bytes until its last have been passed
    /// on.
    queued: Arc<Pool>,
    /// A pool for medium-sized replies, used only if it has space right away. Such a reply then
    /// does not wait behind the largest ones, or reserve the maximum size because its length is
    /// unknown.
    spare: Arc<Pool>,
    /// The pool for replies that are being processed, which takes a few times their size.
    work: Arc<Pool>,
}

impl ReplyAllowance {
    /// The size of the default allowance.
    pub const DEFAULT_BYTES: usize = 192 << 20;

    /// Allows `bytes` of replies. One caller may hold two thirds of that, and one third may be in
    /// processing at once. Medium-sized replies get an extra sixth.
    pub fn new(bytes: usize) -> Self {
        let third = (bytes / 3).max(1);
        Self {
            queued: Pool::new(bytes.max(1), 2 * third),
            spare: Pool::new(third / 2, third / 2),
            work: Pool::new(third, third),
        }
    }

    /// Waits until a reply of `bytes` may be processed. The processing must not wait for a peer.
    pub async fn turn_to_work(&self, claimant: Claimant, bytes: usize) -> Room {
        self.work.take(claimant, bytes).await
    }

    pub(super) fn spare_room(&self, claimant: Claimant, bytes: usize) -> Option<Room> {
        let is_modest = bytes <= self.spare.capacity() / SPARE_REPLIES;
        is_modest.then(|| self.spare.try_take(claimant, bytes))?
    }

    pub(super) async fn queued_room(&self, claimant: Claimant, bytes: usize) -> Room {
        self.queued.take(claimant, bytes).await
    }

    /// Whether a reply is waiting for memory.
    pub(super) fn is_contended(&self) -> bool {
        self.queued.has_waiters()
    }
}

impl Default for ReplyAllowance {
    fn default() -> Self {
        Self::new(Self::DEFAULT_BYTES)
    }
}

impl fmt::Debug for ReplyAllowance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ReplyAllowance({} bytes)", self.queued.capacity())
    }
}
