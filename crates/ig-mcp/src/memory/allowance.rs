//! How the allowance is divided.

use std::fmt;
use std::sync::Arc;

use super::pool::{Claimant, Pool, Room};

/// A message of up to this size needs no room, and is handled on the runtime's own threads.
pub const LARGE_BYTES: usize = 256 << 10;

/// The spare room holds at least this many replies.
const SPARE_REPLIES: usize = 8;

/// The bytes of large replies that may be in memory at once. Its clones share them.
///
/// Nobody waits for a kind of room while holding some of that kind, so there is no deadlock.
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
    /// For a reply from its first bytes until its last have been passed on.
    queued: Arc<Pool>,
    /// For a reply of modest size, if it is free at once. Such a reply then neither waits behind
    /// the largest ones, nor claims room for the largest because its length is not known.
    spare: Arc<Pool>,
    /// For a reply while it is worked on, which takes a few times its size.
    work: Arc<Pool>,
}

impl ReplyAllowance {
    /// The size of the default allowance.
    pub const DEFAULT_BYTES: usize = 192 << 20;

    /// Room for `bytes` of replies, of which one caller may hold two thirds, and a third may be
    /// worked on. Replies of modest size have a sixth more.
    pub fn new(bytes: usize) -> Self {
        let third = (bytes / 3).max(1);
        Self {
            queued: Pool::new(bytes.max(1), 2 * third),
            spare: Pool::new(third / 2, third / 2),
            work: Pool::new(third, third),
        }
    }

    /// Waits until a reply of `bytes` may be worked on. The work must not wait for a peer.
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

    /// Whether a reply is waiting for room.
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
