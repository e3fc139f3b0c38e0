use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use ig_mcp::memory::Room;
use ig_mcp::sse::Frame;
use tokio::sync::mpsc::{self, error::TrySendError};

use super::rendered::Rendered;

const QUEUED_MESSAGES: usize = 4;

/// After a client has read nothing for this long, it no longer blocks the call. Messages that do
/// not fit in its queue are then dropped, but the reply never is.
const STALL: Duration = Duration::from_secs(10);

/// Queues messages for a client's stream.
pub(crate) struct ClientSender {
    queue: mpsc::Sender<Queued>,
    is_stalled: AtomicBool,
}

/// A frame on its way to a client.
pub(crate) struct Queued {
    pub(crate) frame: Frame,
    /// The memory reservation of a large reply.
    pub(crate) room: Option<Room>,
}

impl From<Frame> for Queued {
    fn from(frame: Frame) -> Self {
        Self { frame, room: None }
    }
}

impl Queued {
    /// The message of `reply`, if it has one.
    pub(crate) fn reply(reply: Rendered) -> Option<Self> {
        Some(Self { frame: Frame::Message(reply.message?), room: reply.room })
    }
}

impl ClientSender {
    pub(crate) fn new() -> (Self, mpsc::Receiver<Queued>) {
        let (queue, frames) = mpsc::channel(QUEUED_MESSAGES);
        (Self { queue, is_stalled: AtomicBool::new(false) }, frames)
    }

    /// Makes the HTTP response an event stream now, before there is any message.
    pub(crate) async fn open_stream(&self) {
        self.offer_frame(Frame::KeepAlive).await;
    }

    /// Begins a stream of the HTTP+SSE transport.
    pub(crate) async fn name_endpoint(&self, url: String) {
        self.offer_frame(Frame::Endpoint(url)).await;
    }

    /// Waits a limited time for space in the queue, and returns whether the message was queued.
    pub(super) async fn offer(&self, message: String) -> bool {
        self.offer_frame(Frame::Message(message)).await
    }

    /// Waits for space in the queue for as long as the client is connected.
    pub(crate) async fn send(&self, message: String) {
        let _ = self.queue.send(Frame::Message(message).into()).await;
    }

    /// As [`send`](Self::send), for the message of `reply` if it has one.
    pub(crate) async fn send_reply(&self, reply: Rendered) {
        if let Some(queued) = Queued::reply(reply) {
            let _ = self.queue.send(queued).await;
        }
    }

    /// Drops the message if the queue is full.
    pub(super) fn send_if_room(&self, message: String) {
        let _ = self.queue.try_send(Frame::Message(message).into());
    }

    async fn offer_frame(&self, frame: Frame) -> bool {
        let is_sent = match self.queue.try_send(frame.into()) {
            Err(TrySendError::Full(frame)) if !self.is_stalled.load(Relaxed) => {
                self.queue.send_timeout(frame, STALL).await.is_ok()
            }
            outcome => outcome.is_ok(),
        };
        self.is_stalled.store(!is_sent, Relaxed);
        is_sent
    }
}
