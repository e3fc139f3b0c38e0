//! Keeps a large reply's memory reservation until its last byte has been sent to the caller.

use std::sync::Mutex;

use bytes::Bytes;
use ig_mcp::memory::{Claimant, ReplyAllowance, Room};
use ig_mcp::offload::begin_long_work;

use crate::lock::lock;

/// What a request holds while its reply is protected and rendered. For a small reply it is empty.
#[derive(Default)]
pub(crate) struct ReplyWork(Mutex<Option<Held>>);

struct Held {
    room: Room,
    _turn: Room,
}

/// Bytes that hold their memory reservation until they have all been written.
struct Counted {
    bytes: Vec<u8>,
    _room: Room,
}

impl ReplyWork {
    /// Waits for a turn to process the reply, and marks the rest of the request as long-running
    /// work.
    pub(crate) async fn begin(&self, allowance: &ReplyAllowance, claimant: Claimant, room: Room) {
        let turn = allowance.turn_to_work(claimant, room.bytes()).await;
        *lock(&self.0) = Some(Held { room, _turn: turn });
        begin_long_work().await;
    }

    /// Releases the turn, and returns the reservation, resized to fit the `rendered` reply.
    pub(crate) fn finish(&self, rendered: &str) -> Option<Room> {
        let mut room = lock(&self.0).take()?.room;
        room.resize(rendered.len());
        Some(room)
    }
}

/// Wraps `bytes` in a body that releases the reservation `room` when it is dropped.
pub(crate) fn counted(bytes: impl Into<Vec<u8>>, room: Option<Room>) -> Bytes {
    match room {
        Some(room) => Bytes::from_owner(Counted { bytes: bytes.into(), _room: room }),
        None => bytes.into().into(),
    }
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
