//! A server's event stream, which may be endless though no event of it is.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use futures_util::{StreamExt, stream::BoxStream};
use http::HeaderValue;
use http_body_util::BodyExt;
use hyper::body::{Body, Bytes};
use sse_stream::{Sse, SseStream};

use super::error::{UpstreamError, root_cause};

const SHORTEST_PAUSE: Duration = Duration::from_millis(50);

pub(crate) struct Events {
    stream: BoxStream<'static, Result<Sse, sse_stream::Error>>,
    /// The bytes that have come since the last whole event.
    unfinished: Arc<AtomicUsize>,
    limit: usize,
    last_id: Option<HeaderValue>,
    pause: Duration,
}

impl Events {
    pub(crate) fn new(
        body: impl Body<Data = Bytes, Error: Error + 'static> + Send + 'static,
        limit: usize,
    ) -> Self {
        let (stream, unfinished) = (futures_util::stream::empty().boxed(), Arc::default());
        let mut events = Self { stream, unfinished, limit, last_id: None, pause: SHORTEST_PAUSE };
        events.go_on_with(body);
        events
    }

    pub(super) fn go_on_with(
        &mut self,
        body: impl Body<Data = Bytes, Error: Error + 'static> + Send + 'static,
    ) {
        let (unfinished, limit) = (Arc::clone(&self.unfinished), self.limit);
        let chunks = body.into_data_stream().map(move |chunk| {
            let chunk = chunk.map_err(|error| UpstreamError::Interrupted(root_cause(&error)))?;
            let is_within = unfinished.fetch_add(chunk.len(), Relaxed) + chunk.len() <= limit;
            is_within.then_some(chunk).ok_or(UpstreamError::TooLong(limit))
        });
        self.stream = SseStream::from_bytes_stream(chunks).boxed();
    }

    /// The next message's JSON.
    pub(crate) async fn next(&mut self) -> Result<String, UpstreamError> {
        while let Some(event) = self.stream.next().await {
            let event = event.map_err(|error| match error {
                sse_stream::Error::Body(cause) => {
                    cause.downcast().map_or_else(UpstreamError::malformed, |ours| *ours)
                }
                _ => UpstreamError::malformed("its event stream cannot be read"),
            })?;
            self.unfinished.store(0, Relaxed);
            self.last_id = event.id.and_then(|id| id.try_into().ok()).or(self.last_id.take());
            self.pause = event
                .retry
                .map_or(self.pause, |millis| Duration::from_millis(millis).max(SHORTEST_PAUSE));
            let is_message =
                event.event.as_deref().is_none_or(|kind| matches!(kind, "" | "message"));
            if let Some(data) = event.data.filter(|data| is_message && !data.trim().is_empty()) {
                return Ok(data);
            }
        }
        Err(UpstreamError::Interrupted("its event stream ended".into()))
    }

    /// Where to take the stream up again, and how long to wait first.
    pub(super) fn resumption(&self) -> Option<(HeaderValue, Duration)> {
        self.last_id.clone().map(|id| (id, self.pause))
    }

    pub(super) async fn drain(self) {
        self.stream.take_while(|event| std::future::ready(event.is_ok())).count().await;
    }
}
