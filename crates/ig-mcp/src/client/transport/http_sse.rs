//! The HTTP+SSE transport of 2024-11-05. One event stream carries all that the server says, and its
//! first event names the URL to post messages to. The session lasts as long as the stream.

use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, Method, StatusCode, Uri};
use http_body_util::BodyExt;
use ig_http::read_body;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::endpoint::HttpEndpoint;
use super::events::{Event, EventReader};
use super::link::{HttpLink, check_status};
use super::location::resolve_within_origin;
use super::outgoing::OutgoingMessage;
use super::pending::PendingRequests;
use crate::client::error::UpstreamError;
use crate::client::options::COURTESY_TIMEOUT;
use crate::client::routing::Router;
use crate::message::Reply;
use crate::offload::offloadable;

/// If a stream sends no `endpoint` event within this time, it is not this transport.
const ENDPOINT_TIMEOUT: Duration = Duration::from_secs(5);

/// The response to a post holds a word such as "Accepted".
const MAX_RECEIPT_BYTES: usize = 4096;

/// Dropping it closes the stream.
pub(crate) struct HttpSse {
    channel: Arc<Channel>,
    reader: JoinHandle<()>,
}

struct Channel {
    link: HttpLink,
    post_url: Uri,
    pending: PendingRequests,
}

impl HttpSse {
    /// Opens the stream. It is `None` if the server does not turn out to offer this transport.
    pub(super) async fn open(
        endpoint: &HttpEndpoint,
        reply_limit: usize,
        router: Arc<Router>,
    ) -> Result<Option<Self>, UpstreamError> {
        let link = HttpLink::new(endpoint);
        let body = match link.get_events(HeaderMap::new()).await {
            Ok(body) => body,
            Err(UpstreamError::Status { status: 400 | 404..=406, .. }) => return Ok(None),
            Err(UpstreamError::Malformed(_)) => return Ok(None),
            Err(error) => return Err(error),
        };
        let mut events = EventReader::unopened(reply_limit, Some(router.shared_intake().clone()));
        events.go_on_with(body.into_data_stream());
        let Ok(Ok(Event::Endpoint(named))) = timeout(ENDPOINT_TIMEOUT, events.next_event()).await
        else {
            return Ok(None);
        };
        let post_url = resolve_within_origin(link.url(), &named).ok_or_else(|| {
            UpstreamError::unavailable("it wants its messages posted to another origin")
        })?;
        let pending = PendingRequests::new("its event stream ended");
        let channel = Arc::new(Channel { link, post_url, pending });
        let reader = tokio::spawn(offloadable(Box::pin(Arc::clone(&channel).read(events, router))));
        Ok(Some(Self { channel, reader }))
    }

    pub(super) async fn request(
        &self,
        id: u64,
        message: OutgoingMessage,
    ) -> Result<Reply, UpstreamError> {
        let waiting = self.channel.pending.add(id)?;
        self.channel.post(message).await?;
        waiting.reply().await
    }

    pub(super) async fn send(&self, message: OutgoingMessage) -> Result<(), UpstreamError> {
        self.channel.post(message).await
    }

    pub(super) fn is_logged_out(&self) -> bool {
        self.channel.link.is_logged_out()
    }

    pub(super) fn has_ended(&self) -> bool {
        self.channel.link.has_ended()
    }

    pub(super) fn close(&self) {
        self.reader.abort();
        self.channel.end();
    }
}

impl Drop for HttpSse {
    fn drop(&mut self) {
        self.close();
    }
}

impl Channel {
    async fn post(&self, message: OutgoingMessage) -> Result<(), UpstreamError> {
        let body = message.into_bytes();
        let posting = self.link.round_trip(Method::POST, &self.post_url, body, HeaderMap::new());
        let mut response = posting.await?;
        if response.status() == StatusCode::NOT_FOUND {
            self.link.end();
            return Err(UpstreamError::SessionEnded);
        }
        check_status(&response)?;
        // Only a body that is read to its end frees its connection for reuse.
        let _ = read_body(response.body_mut(), MAX_RECEIPT_BYTES).await;
        Ok(())
    }

    async fn read(self: Arc<Self>, mut events: EventReader, router: Arc<Router>) {
        let error = loop {
            let text = match events.next().await {
                Ok(text) => text,
                Err(error) => break error,
            };
            for answer in self.pending.deliver(text.as_bytes(), events.take_room(), &router).await {
                let _ = timeout(COURTESY_TIMEOUT, self.post(answer)).await;
            }
        };
        // End the session first, so that callers who see the failure find it ended.
        self.link.end();
        self.pending.fail_all(&error);
        self.end();
    }

    fn end(&self) {
        self.link.end();
        self.pending.close();
    }
}
