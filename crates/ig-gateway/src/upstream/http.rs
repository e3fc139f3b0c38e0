//! Streamable HTTP: one POST for each message, answered with JSON or with an event stream.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use futures_util::StreamExt;
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER};
use http::response::Parts;
use http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, StatusCode, Uri};
use http_body_util::{BodyExt, LengthLimitError, Limited, combinators::BoxBody};
use hyper::body::Incoming as Body;
use ig_client::transport::{self, HttpTransport, TransportError};
use ig_core::SecretString;
use sse_stream::SseStream;
use tokio::time::timeout;

use super::error::{UpstreamError, root_cause};
use super::message::{Incoming, Outgoing, Reply};
use super::session::COURTESY_TIMEOUT;
use crate::ConfigError;

const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
const PROTOCOL_VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");

#[derive(Clone)]
pub(super) struct HttpEndpoint {
    url: Uri,
    /// Nothing of a caller's is ever added to these.
    headers: HeaderMap,
    transport: HttpTransport,
}

impl HttpEndpoint {
    pub(super) fn new(url: &str, credential: Option<&SecretString>) -> Result<Self, ConfigError> {
        let invalid = |error| ConfigError::invalid("upstream.url", error);
        let url = transport::parse_url(url).map_err(invalid)?;
        let mut headers = HeaderMap::from_iter([
            (CONTENT_TYPE, HeaderValue::from_static("application/json")),
            (ACCEPT, HeaderValue::from_static("application/json, text/event-stream")),
        ]);
        if let Some(credential) = credential {
            let header = credential.expose().split_once(':').and_then(|(name, value)| {
                let name = HeaderName::try_from(name.trim()).ok()?;
                Some((name, transport::secret_header(value.trim().into()).ok()?))
            });
            let problem = "must have the form `Header-Name: value`";
            headers
                .extend([header
                    .ok_or(ConfigError::invalid("INTENTGATE_UPSTREAM_AUTH_HEADER", problem))?]);
        }
        Ok(Self { transport: HttpTransport::for_url(&url).map_err(invalid)?, url, headers })
    }
}

pub(super) struct HttpLink {
    endpoint: HttpEndpoint,
    reply_limit: usize,
    /// What the first reply said, which may be that the server keeps no sessions.
    session_id: OnceLock<Option<HeaderValue>>,
    revision: OnceLock<HeaderValue>,
    has_ended: AtomicBool,
}

impl HttpLink {
    pub(super) fn new(endpoint: &HttpEndpoint, reply_limit: usize) -> Self {
        Self {
            endpoint: endpoint.clone(),
            reply_limit,
            session_id: OnceLock::new(),
            revision: OnceLock::new(),
            has_ended: AtomicBool::new(false),
        }
    }

    pub(super) fn set_revision(&self, revision: &'static str) {
        self.revision.get_or_init(|| HeaderValue::from_static(revision));
    }

    pub(super) fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::Relaxed)
    }

    pub(super) async fn exchange(
        &self,
        id: u64,
        request: Outgoing,
    ) -> Result<Reply, UpstreamError> {
        let (head, body) = self.post(request).await?.into_parts();
        let body = limited(body, self.reply_limit);
        if let Some(refusal) = refusal(&head) {
            // Some servers give an HTTP error status to a JSON-RPC error.
            let message = body.collect().await.and_then(|body| Incoming::read(&body.to_bytes()));
            return match message {
                Ok(Incoming::Reply { id: found, reply: reply @ Ok(Err(_)) })
                    if found == Some(id) && refusal.may_have_run() =>
                {
                    reply
                }
                _ => Err(refusal),
            };
        }
        let media_type = head.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let media_type = media_type.and_then(|value| value.parse::<mime::Mime>().ok());

        if media_type.is_none_or(|media_type| media_type.essence_str() != "text/event-stream") {
            let message = Incoming::read(&body.collect().await?.to_bytes())?;
            let no_reply = || UpstreamError::malformed("it does not answer the request");
            return reply_to(id, message).unwrap_or_else(|| Err(no_reply()));
        }

        let mut events = SseStream::new(body);
        while let Some(event) = events.next().await {
            let event = event.map_err(stream_failure)?;
            let is_message =
                event.event.as_deref().is_none_or(|kind| matches!(kind, "" | "message"));
            let Some(data) = event.data.filter(|data| is_message && !data.trim().is_empty()) else {
                continue;
            };
            match Incoming::read(data.as_bytes())? {
                // The call is under way, so a failure here must not pass for "never sent".
                Incoming::Request { answer } => drop(self.tell(answer).await),
                message => {
                    if let Some(reply) = reply_to(id, message) {
                        // Only a stream that is read to its end frees its connection for reuse.
                        tokio::spawn(timeout(COURTESY_TIMEOUT, events.count()));
                        return reply;
                    }
                }
            }
        }
        Err(UpstreamError::Interrupted("its event stream ended".into()))
    }

    /// Sends a message that has no reply.
    pub(super) async fn tell(&self, message: Outgoing) -> Result<(), UpstreamError> {
        refusal(&self.post(message).await?.into_parts().0).map_or(Ok(()), Err)
    }

    /// Marks the session as ended, so that the next call opens another.
    pub(super) fn end(&self) {
        self.has_ended.store(true, Ordering::Relaxed);
    }

    async fn post(&self, Outgoing(message): Outgoing) -> Result<Response<Body>, UpstreamError> {
        let response = self.send(Method::POST, message).await?;
        if response.status() == StatusCode::NOT_FOUND && self.session_id().is_some() {
            self.end();
            return Err(UpstreamError::SessionEnded);
        }
        self.session_id.get_or_init(|| response.headers().get(SESSION_ID).cloned());
        Ok(response)
    }

    /// Tells the server that it may forget the session.
    pub(super) async fn close(&self) {
        if self.session_id().is_some() {
            let _ = timeout(COURTESY_TIMEOUT, self.send(Method::DELETE, Bytes::new())).await;
        }
    }

    async fn send(&self, method: Method, body: Bytes) -> Result<Response<Body>, UpstreamError> {
        let mut request = Request::new(body);
        *request.method_mut() = method;
        *request.uri_mut() = self.endpoint.url.clone();
        let headers = request.headers_mut();
        headers.clone_from(&self.endpoint.headers);
        headers.extend(self.session_id().map(|id| (SESSION_ID, id.clone())));
        headers.extend(self.revision.get().map(|revision| (PROTOCOL_VERSION, revision.clone())));

        self.endpoint.transport.stream(request).await.map_err(|error| match error.is_connect() {
            true => UpstreamError::Unavailable(root_cause(&error)),
            false => UpstreamError::Interrupted(root_cause(&error)),
        })
    }

    fn session_id(&self) -> Option<&HeaderValue> {
        self.session_id.get()?.as_ref()
    }
}

fn refusal(head: &Parts) -> Option<UpstreamError> {
    let retry_after =
        head.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
    (!head.status.is_success())
        .then_some(UpstreamError::Status { status: head.status.as_u16(), retry_after })
}

/// The reply in `message`, if it is for request `id`. An error without an id can only be for it.
fn reply_to(id: u64, message: Incoming) -> Option<Result<Reply, UpstreamError>> {
    match message {
        Incoming::Reply { id: found, reply } if found == Some(id) => Some(reply),
        Incoming::Reply { id: None, reply: reply @ Ok(Err(_)) } => Some(reply),
        _ => None,
    }
}

fn limited(body: Body, limit: usize) -> BoxBody<Bytes, UpstreamError> {
    let explain = move |error: TransportError| match error.is::<LengthLimitError>() {
        true => UpstreamError::TooLong(limit),
        false => UpstreamError::Interrupted(root_cause(error.as_ref())),
    };
    Limited::new(body, limit).map_err(explain).boxed()
}

fn stream_failure(error: sse_stream::Error) -> UpstreamError {
    match error {
        sse_stream::Error::Body(cause) => {
            cause.downcast().map_or_else(UpstreamError::malformed, |ours| *ours)
        }
        _ => UpstreamError::malformed(error),
    }
}
