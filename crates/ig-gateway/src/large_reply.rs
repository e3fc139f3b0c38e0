//! Carries a large reply's room from the tool server to the last byte that the caller is sent.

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

/// Bytes that keep their room until the last of them has been written.
struct Counted {
    bytes: Vec<u8>,
    _room: Room,
}

impl ReplyWork {
    /// Waits for the reply's turn. All that the request does from then on is long work.
    pub(crate) async fn begin(&self, allowance: &ReplyAllowance, claimant: Claimant, room: Room) {
        let turn = allowance.turn_to_work(claimant, room.bytes()).await;
        *lock(&self.0) = Some(Held { room, _turn: turn });
        begin_long_work().await;
    }

    /// Gives up the turn, and returns the room for the `rendered` reply.
    pub(crate) fn finish(&self, rendered: &str) -> Option<Room> {
        let mut room = lock(&self.0).take()?.room;
        room.resize(rendered.len());
        Some(room)
    }
}

/// `bytes` as a body, which gives back `room` when it is dropped.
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
