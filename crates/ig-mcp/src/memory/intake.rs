//! Reserves memory for the messages of one stream as they arrive.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::{fmt, io, mem};

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, Stream, StreamExt};
use tokio::time::Instant;

use super::allowance::{LARGE_BYTES, ReplyAllowance};
use super::pace::{Pace, TooSlow};
use super::pool::{Claimant, Room};
use crate::lock::lock;
use crate::offload::begin_long_work;

/// Counts the bytes of each message as it is read, and reserves memory for large ones. Clones share
/// the count.
#[derive(Clone)]
pub struct Intake(Arc<Shared>);

struct Shared {
    allowance: ReplyAllowance,
    claimant: Claimant,
    /// The longest message that the reader accepts.
    limit: usize,
    message: Mutex<Message>,
    wait: Mutex<Wait>,
}

/// The message that is arriving.
#[derive(Default)]
struct Message {
    bytes: usize,
    declared_bytes: Option<usize>,
    room: Option<Room>,
    /// Set once the message has a reservation from the main pool. That covers all of it, and others
    /// may be waiting for the memory.
    pace: Option<Pace>,
}

#[derive(Clone, Copy)]
enum Wait {
    Never,
    Ongoing,
    Ended(Instant),
}

impl Intake {
    /// For a reader that accepts messages of up to `limit` bytes.
    pub fn new(allowance: &ReplyAllowance, claimant: Claimant, limit: usize) -> Self {
        Self(Arc::new(Shared {
            allowance: allowance.clone(),
            claimant,
            limit,
            message: Mutex::default(),
            wait: Mutex::new(Wait::Never),
        }))
    }

    /// For another stream, with the same allowance and limit.
    pub(crate) fn for_claimant(&self, claimant: Claimant) -> Self {
        Self::new(&self.0.allowance, claimant, self.0.limit)
    }

    /// Declares the length of the next message. Otherwise a large message reserves the maximum
    /// length.
    pub fn declare(&self, bytes: usize) {
        lock(&self.0.message).declared_bytes = Some(bytes);
    }

    /// Waits for the next piece of a message.
    ///
    /// # Errors
    ///
    /// Fails if the message arrives too slowly while others wait for the memory that it holds.
    pub async fn receive<T>(&self, piece: impl Future<Output = T>) -> Result<T, TooSlow> {
        let mut piece = pin!(piece);
        poll_fn(|context| {
            if let Poll::Ready(piece) = piece.as_mut().poll(context) {
                return Poll::Ready(Ok(piece));
            }
            match &mut lock(&self.0.message).pace {
                Some(pace) => pace.poll_too_slow(context).map(Err),
                None => Poll::Pending,
            }
        })
        .await
    }

    /// Counts a piece of `bytes`, and waits until memory is reserved for the message. Once the
    /// message is large, the reader does [long work](crate::offload).
    pub async fn count(&self, bytes: usize) {
        if self.add(bytes) {
            Box::pin(self.make_room()).await;
        }
    }

    /// Ends the current message, and returns its memory reservation if it was large.
    pub fn end_message(&self) -> Option<Room> {
        let message = mem::take(&mut *lock(&self.0.message));
        let mut room = message.room?;
        room.resize(message.bytes);
        Some(room)
    }

    /// Receives and counts each of `chunks` before it passes it on.
    pub(crate) fn meter(
        &self,
        chunks: impl Stream<Item = io::Result<Bytes>> + Send + Unpin + 'static,
    ) -> BoxStream<'static, io::Result<Bytes>> {
        let next = async |(intake, mut chunks): (Self, _)| {
            let received = intake.receive(StreamExt::next(&mut chunks)).await;
            let chunk: io::Result<Bytes> =
                received.unwrap_or_else(|slow| Some(Err(io::Error::other(slow))))?;
            intake.count(chunk.as_ref().map_or(0, Bytes::len)).await;
            Some((chunk, (intake, chunks)))
        };
        stream::unfold((self.clone(), chunks), next).fuse().boxed()
    }

    /// The last time that the reader was waiting for memory, which may be now.
    pub(crate) fn last_held_up(&self) -> Option<Instant> {
        match *lock(&self.0.wait) {
            Wait::Never => None,
            Wait::Ongoing => Some(Instant::now()),
            Wait::Ended(moment) => Some(moment),
        }
    }

    /// Counts `bytes`, and returns whether the message has outgrown its reservation.
    fn add(&self, bytes: usize) -> bool {
        let mut message = lock(&self.0.message);
        message.bytes = message.bytes.saturating_add(bytes);
        if let Some(pace) = &mut message.pace {
            pace.advance(bytes);
            return false;
        }
        // The reader is about to refuse a message that is over its limit.
        let enough = message.room.as_ref().map_or(LARGE_BYTES, Room::bytes);
        enough < message.bytes && message.bytes <= self.0.limit
    }

    async fn make_room(&self) {
        let Shared { allowance, claimant, limit, message, wait } = &*self.0;
        let (bytes, declared_bytes) = {
            let message = lock(message);
            (message.bytes, message.declared_bytes)
        };
        let likely_bytes = declared_bytes.unwrap_or(bytes.saturating_mul(2));
        if let Some(spare) = allowance.spare_room(*claimant, likely_bytes) {
            lock(message).room = Some(spare);
        } else {
            let mut taking =
                pin!(allowance.queued_room(*claimant, declared_bytes.unwrap_or(*limit)));
            let mut room = (&mut taking).now_or_never();
            if room.is_none() {
                *lock(wait) = Wait::Ongoing;
                room = Some(taking.await);
                *lock(wait) = Wait::Ended(Instant::now());
            }
            let mut message = lock(message);
            message.room = room;
            message.pace = Some(Pace::new(allowance));
        }
        begin_long_work().await;
    }
}

impl fmt::Debug for Intake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Intake").field("limit", &self.0.limit).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;
    use std::time::Duration;

    use futures_util::future::join_all;
    use tokio::time::{sleep, timeout};

    use super::*;

    const MIB: usize = 1 << 20;

    #[tokio::test(start_paused = true)]
    async fn many_messages_of_unknown_length_all_arrive_and_few_at_a_time() {
        let allowance = ReplyAllowance::new(96 * MIB);
        let in_memory = Mutex::new(0);
        let read = async |caller: u8| {
            let intake = Intake::new(&allowance, Some([caller; 32]), 32 * MIB);
            for _ in 0..120 {
                intake.count(LARGE_BYTES).await;
                *lock(&in_memory) += LARGE_BYTES;
                assert!(*lock(&in_memory) <= (96 + 16) * MIB + 48 * LARGE_BYTES);
                sleep(Duration::from_millis(1)).await;
            }
            assert_eq!(intake.end_message().unwrap().bytes(), 30 * MIB);
            *lock(&in_memory) -= 30 * MIB;
        };
        timeout(Duration::from_mins(1), join_all((0..48).map(read))).await.unwrap();
    }

    #[tokio::test(start_paused = true)]
    async fn a_stalled_message_is_given_up_only_when_another_waits() {
        let allowance = ReplyAllowance::new(MIB);
        let stalled = Intake::new(&allowance, None, MIB);
        stalled.count(MIB / 2).await;
        assert!(timeout(Duration::from_mins(5), stalled.receive(pending::<()>())).await.is_err());

        let other = Intake::new(&allowance, Some([1; 32]), MIB);
        let give_up = async move { stalled.receive(pending::<()>()).await.unwrap_err() };
        tokio::join!(give_up, other.count(MIB / 2));
        assert_eq!(other.last_held_up(), Some(Instant::now()));
    }
}
