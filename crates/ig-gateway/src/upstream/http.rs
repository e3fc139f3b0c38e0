//! Streamable HTTP: one POST for each message, answered with JSON or with an event stream.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::response::Parts;
use http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming as Body;
use ig_client::transport::TransportError;
use tokio::time::{sleep, timeout};

use super::error::{UpstreamError, root_cause};
use super::message::{Incoming, Outgoing, Reply};
use super::session::COURTESY_TIMEOUT;
use super::{events::Events, http_endpoint::HttpEndpoint, switchboard::Switchboard};
use crate::protocol::header;

const SESSION_ID: HeaderName = HeaderName::from_static(header::SESSION);
const PROTOCOL_VERSION: HeaderName = HeaderName::from_static(header::VERSION);

pub(super) struct HttpLink {
    endpoint: HttpEndpoint,
    reply_limit: usize,
    board: Arc<Switchboard>,
    /// What the first reply said, which may be that the server keeps no sessions.
    session_id: OnceLock<Option<HeaderValue>>,
    revision: OnceLock<HeaderValue>,
    has_ended: AtomicBool,
}

impl HttpLink {
    pub(super) fn new(
        endpoint: &HttpEndpoint,
        reply_limit: usize,
        board: Arc<Switchboard>,
    ) -> Self {
        Self {
            endpoint: endpoint.clone(),
            reply_limit,
            board,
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
        headers: HeaderMap,
    ) -> Result<Reply, UpstreamError> {
        let (head, body) = self.post(request, headers).await?.into_parts();
        let whole = async |body: Body| {
            let (mut body, mut json) = (Limited::new(body, self.reply_limit), Vec::new());
            while let Some(frame) = body.frame().await {
                json.extend_from_slice(
                    frame.map_err(|error| self.explain(error))?.data_ref().map_or(&[], |data| data),
                );
            }
            Incoming::read(&json)
        };
        if let Some(refusal) = refusal(&head) {
            // Some servers give an HTTP error status to a JSON-RPC error, as all modern ones do.
            let is_verdict = refusal.may_have_run() || head.status == StatusCode::NOT_FOUND;
            return match whole(body).await {
                Ok(Incoming::Reply { id: found, reply: reply @ Ok(Err(_)) })
                    if found == Some(id) && is_verdict =>
                {
                    reply
                }
                _ => Err(refusal),
            };
        }
        if !is_event_stream(&head) {
            let no_reply = || UpstreamError::malformed("it does not answer the request");
            return reply_to(id, whole(body).await?).unwrap_or_else(|| Err(no_reply()));
        }

        Box::pin(self.follow(body, id)).await
    }

    async fn follow(&self, body: Body, id: u64) -> Result<Reply, UpstreamError> {
        let mut events = Events::new(body, self.reply_limit);
        loop {
            let outcome = self.read_stream(&mut events, Some(id)).await;
            match (outcome, events.resumption()) {
                (Ok(reply), _) => {
                    // Only a stream that is read to its end frees its connection for reuse.
                    tokio::spawn(timeout(COURTESY_TIMEOUT, events.drain()));
                    return Ok(reply);
                }
                (Err(UpstreamError::Interrupted(_)), Some((last_id, pause)))
                    if self.session_id().is_some() =>
                {
                    sleep(pause).await;
                    events.go_on_with(
                        self.get(Some(last_id)).await.map_err(UpstreamError::once_under_way)?,
                    );
                }
                (Err(error), _) => return Err(error),
            }
        }
    }

    /// Reads what a legacy server says outside any call, for as long as it offers that.
    pub(super) async fn read_standing_stream(self: Arc<Self>) {
        let mut has_opened = false;
        while !self.has_ended() {
            match self.get(None).await {
                Ok(body) => {
                    has_opened = true;
                    let _ = self.read_stream(&mut Events::new(body, self.reply_limit), None).await;
                }
                // At first, a 404 may only mean that there is no such route.
                Err(UpstreamError::Status { status: 400 | 404, .. }) if has_opened => {
                    self.has_ended.store(true, Ordering::Relaxed);
                }
                Err(error @ (UpstreamError::Status { .. } | UpstreamError::Malformed(_)))
                    if !has_opened
                        && !matches!(
                            error,
                            UpstreamError::Status { status: 429 | 502..=504, .. }
                        ) =>
                {
                    return;
                }
                Err(_) => {}
            }
            sleep(COURTESY_TIMEOUT).await;
        }
    }

    /// Returns with the reply to the request `id`, or when the stream fails.
    async fn read_stream(
        &self,
        events: &mut Events,
        id: Option<u64>,
    ) -> Result<Reply, UpstreamError> {
        loop {
            match Incoming::read(events.next().await?.as_bytes())? {
                Incoming::Aside(aside) => {
                    if let Some(answer) = self.board.route(aside, id) {
                        // The call is under way, so a failure here must not pass for "never sent".
                        let _ = self.tell(answer).await;
                    }
                    // The call's reader gets its turn, and so slows a server that is faster than it.
                    tokio::task::yield_now().await;
                }
                reply => {
                    if let Some(reply) = id.and_then(|id| reply_to(id, reply)) {
                        return reply;
                    }
                }
            }
        }
    }

    /// Sends a message that has no reply.
    pub(super) async fn tell(&self, message: Outgoing) -> Result<(), UpstreamError> {
        refusal(&self.post(message, HeaderMap::new()).await?.into_parts().0).map_or(Ok(()), Err)
    }

    /// MCP asks for 404 on an unknown session, but many servers say 400, as they do to a bad
    /// request. A ping tells which it was, so that one caller cannot end everyone's session.
    pub(super) async fn end_if_forgotten(&self, id: u64) {
        let ping = || self.exchange(id, Outgoing::new(Some(id), "ping", "{}"), HeaderMap::new());
        if self.revision.get().is_some()
            && let Err(UpstreamError::Status { status: 400, .. }) = ping().await
        {
            self.has_ended.store(true, Ordering::Relaxed);
        }
    }

    async fn get(&self, last_event: Option<HeaderValue>) -> Result<Body, UpstreamError> {
        let headers = last_event
            .map(|id| (HeaderName::from_static("last-event-id"), id))
            .into_iter()
            .collect();
        let (head, body) = self.send(Method::GET, Bytes::new(), headers).await?.into_parts();
        let not_a_stream =
            || (!is_event_stream(&head)).then(|| UpstreamError::malformed("it is no event stream"));
        refusal(&head).or_else(not_a_stream).map_or(Ok(body), Err)
    }

    async fn post(
        &self,
        Outgoing(message): Outgoing,
        headers: HeaderMap,
    ) -> Result<Response<Body>, UpstreamError> {
        let response = self.send(Method::POST, message, headers).await?;
        if response.status() == StatusCode::NOT_FOUND && self.session_id().is_some() {
            self.has_ended.store(true, Ordering::Relaxed);
            return Err(UpstreamError::SessionEnded);
        }
        if response.status().is_success() {
            self.session_id.get_or_init(|| response.headers().get(SESSION_ID).cloned());
        }
        Ok(response)
    }

    /// Tells the server that it may forget the session.
    pub(super) async fn close(&self) {
        if self.session_id().is_some() {
            let _ = timeout(
                COURTESY_TIMEOUT,
                self.send(Method::DELETE, Bytes::new(), HeaderMap::new()),
            )
            .await;
        }
    }

    async fn send(
        &self,
        method: Method,
        body: Bytes,
        mirrored: HeaderMap,
    ) -> Result<Response<Body>, UpstreamError> {
        let mut request = Request::new(body);
        *request.method_mut() = method;
        *request.uri_mut() = self.endpoint.url.clone();
        let headers = request.headers_mut();
        *headers = mirrored;
        for (name, value) in &self.endpoint.headers {
            headers.insert(name, value.clone());
        }
        headers.extend(self.session_id().map(|id| (SESSION_ID, id.clone())));
        headers.extend(self.revision.get().map(|revision| (PROTOCOL_VERSION, revision.clone())));

        self.endpoint.transport.stream(request).await.map_err(|error| match error.is_connect() {
            true => UpstreamError::Unavailable(root_cause(&error)),
            false => UpstreamError::Interrupted(root_cause(&error)),
        })
    }

    fn explain(&self, error: TransportError) -> UpstreamError {
        match error.is::<LengthLimitError>() {
            true => UpstreamError::TooLong(self.reply_limit),
            false => UpstreamError::Interrupted(root_cause(error.as_ref())),
        }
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

fn is_event_stream(head: &Parts) -> bool {
    let media_type = head
        .headers
        .get(CONTENT_TYPE)
        .and_then(|value| value.as_bytes().split(|byte| *byte == b';').next());
    media_type.is_some_and(|media_type| {
        media_type.trim_ascii().eq_ignore_ascii_case(b"text/event-stream")
    })
}
