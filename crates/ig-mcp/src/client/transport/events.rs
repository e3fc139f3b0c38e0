//! Reads a server's event stream. Each event has a size limit, but the stream has none.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{fmt, io};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream::BoxStream};
use http::HeaderValue;
use ig_http::root_cause;
use sse_stream::{Sse, SseStream};

use crate::client::error::UpstreamError;
use crate::client::options::SHORTEST_PAUSE;
use crate::memory::{Intake, Room};
use crate::message::MalformedMessage;

/// Reads the messages of a stream of server-sent events, in bounded memory.
///
/// ```
/// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
/// let chunks = ["data: {\"id\"", ":1}\n\n"].map(|chunk| std::io::Result::Ok(chunk.into()));
/// let mut events = ig_mcp::client::EventReader::new(futures_util::stream::iter(chunks), 1000);
/// assert_eq!(events.next().await.unwrap(), r#"{"id":1}"#);
/// # });
/// ```
pub struct EventReader {
    events: BoxStream<'static, Result<Sse, sse_stream::Error>>,
    /// The bytes that have come since the last whole event.
    unfinished: Arc<AtomicUsize>,
    limit: usize,
    last_id: Option<HeaderValue>,
    retry: Option<Duration>,
    /// Whether a stream has been opened since the last pause.
    was_opened: bool,
    intake: Option<Intake>,
    /// The memory reservation of the last event, held until the next one is read.
    room: Option<Room>,
}

pub(super) enum Event {
    Message(String),
    /// On the HTTP+SSE transport, the URL to post messages to.
    Endpoint(String),
}

impl EventReader {
    /// Reads a body that arrives in `chunks`, and accepts events of up to `limit` bytes.
    pub fn new<E: Error + 'static>(
        chunks: impl Stream<Item = Result<Bytes, E>> + Send + 'static,
        limit: usize,
    ) -> Self {
        let mut reader = Self::unopened(limit, None);
        reader.go_on_with(chunks);
        reader
    }

    pub(super) fn unopened(limit: usize, intake: Option<Intake>) -> Self {
        Self {
            events: futures_util::stream::empty().boxed(),
            unfinished: Arc::default(),
            limit,
            last_id: None,
            retry: None,
            was_opened: false,
            intake,
            room: None,
        }
    }

    pub(super) fn go_on_with<E: Error + 'static>(
        &mut self,
        chunks: impl Stream<Item = Result<Bytes, E>> + Send + 'static,
    ) {
        self.was_opened = true;
        self.unfinished.store(0, Relaxed);
        let unfinished = Arc::clone(&self.unfinished);
        let limit = self.limit;
        let mut chunks = chunks.map_err(|error| io::Error::other(root_cause(&error))).boxed();
        if let Some(intake) = &self.intake {
            chunks = intake.meter(chunks);
        }
        let bounded = chunks.map(move |chunk| {
            let chunk = chunk.map_err(|error| UpstreamError::Interrupted(root_cause(&error)))?;
            let size = unfinished.fetch_add(chunk.len(), Relaxed) + chunk.len();
            if size <= limit { Ok(chunk) } else { Err(UpstreamError::TooLong(limit)) }
        });
        self.events = SseStream::from_bytes_stream(bounded).boxed();
    }

    /// The text of the next message. Empty events and those of other types are skipped.
    ///
    /// # Errors
    ///
    /// Fails if the stream ends or breaks, or an event is malformed or too long.
    pub async fn next(&mut self) -> Result<String, UpstreamError> {
        loop {
            if let Event::Message(text) = self.next_event().await? {
                return Ok(text);
            }
        }
    }

    pub(super) async fn next_event(&mut self) -> Result<Event, UpstreamError> {
        loop {
            self.room = None;
            let event = self.events.next().await;
            let room = self.intake.as_ref().and_then(Intake::end_message);
            let Some(event) = event else { break };
            let event = event.map_err(explain)?;
            self.room = room;
            self.unfinished.store(0, Relaxed);
            if let Some(id) = event.id {
                // An empty id clears the previous one.
                self.last_id = HeaderValue::try_from(id).ok().filter(|id| !id.is_empty());
            }
            if let Some(millis) = event.retry {
                self.retry = Some(Duration::from_millis(millis).max(SHORTEST_PAUSE));
            }
            let Some(data) = event.data.filter(|data| !data.trim().is_empty()) else { continue };
            match event.event.as_deref() {
                None | Some("" | "message") => return Ok(Event::Message(data)),
                Some("endpoint") => return Ok(Event::Endpoint(data)),
                Some(_) => {}
            }
        }
        Err(UpstreamError::Interrupted("its event stream ended".into()))
    }

    /// Takes the memory reservation of the event that was just returned, if that was large.
    pub(super) fn take_room(&mut self) -> Option<Room> {
        self.room.take()
    }

    /// The event id from which to resume the stream.
    pub(super) fn last_id(&self) -> Option<&HeaderValue> {
        self.last_id.as_ref()
    }

    pub(super) fn forget_last_id(&mut self) {
        self.last_id = None;
    }

    /// How long the server wants a client to wait before it opens the stream again.
    pub(super) fn retry(&self) -> Option<Duration> {
        self.retry
    }

    /// The pause before reconnecting: the server's `retry` value, or else `usual`.
    ///
    /// After a failure to connect it is at least `usual`, so that a server that is down is not
    /// retried twenty times a second.
    pub(super) fn next_pause(&mut self, usual: Duration) -> Duration {
        let pause = self.retry.unwrap_or(usual);
        if std::mem::take(&mut self.was_opened) { pause } else { pause.max(usual) }
    }

    pub(super) async fn drain(mut self) {
        while let Some(Ok(_)) = self.events.next().await {}
    }
}

impl Drop for EventReader {
    /// Releases the reservation of a partly read event, since the intake may outlive this stream.
    fn drop(&mut self) {
        drop(self.intake.as_ref().and_then(Intake::end_message));
    }
}

fn explain(error: sse_stream::Error) -> UpstreamError {
    match error {
        sse_stream::Error::Body(cause) => {
            cause.downcast().map_or_else(UpstreamError::malformed, |ours| *ours)
        }
        sse_stream::Error::Utf8Parse(_) => MalformedMessage::NotUtf8.into(),
        _ => UpstreamError::malformed("its event stream cannot be read"),
    }
}

impl fmt::Debug for EventReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventReader").field("limit", &self.limit).finish_non_exhaustive()
    }
}
