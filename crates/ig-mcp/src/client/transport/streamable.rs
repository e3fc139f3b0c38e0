//! Streamable HTTP: one POST for each message, answered with JSON or with an event stream.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderMap, HeaderName, HeaderValue, Request, Response, StatusCode};
use http_body_util::BodyExt;
use ig_http::{BodyError, ResponseBody, read_body, root_cause};
use tokio::time::{sleep, timeout};

use super::authorizer::SessionLogin;
use super::endpoint::HttpEndpoint;
use super::events::EventReader;
use super::outgoing::OutgoingMessage;
use crate::client::error::UpstreamError;
use crate::client::options::COURTESY_TIMEOUT;
use crate::client::routing::{Routed, Router};
use crate::json::Fields;
use crate::message::{Reply, ServerMessage};
use crate::method::Method;
use crate::revision::Revision;
use crate::{header, jsonrpc};

const SESSION_ID: HeaderName = HeaderName::from_static(header::SESSION);
const PROTOCOL_VERSION: HeaderName = HeaderName::from_static(header::VERSION);
const LAST_EVENT_ID: HeaderName = HeaderName::from_static("last-event-id");

pub(crate) struct StreamableHttp {
    endpoint: HttpEndpoint,
    reply_limit: usize,
    router: Arc<Router>,
    /// What the first reply said, which may be that the server keeps no sessions.
    session_id: OnceLock<Option<HeaderValue>>,
    /// The revision that a handshake has agreed on.
    revision: OnceLock<HeaderValue>,
    login: SessionLogin,
    has_ended: AtomicBool,
}

impl StreamableHttp {
    pub(super) fn new(endpoint: &HttpEndpoint, reply_limit: usize, router: Arc<Router>) -> Self {
        Self {
            endpoint: endpoint.clone(),
            reply_limit,
            router,
            session_id: OnceLock::new(),
            revision: OnceLock::new(),
            login: SessionLogin::default(),
            has_ended: AtomicBool::new(false),
        }
    }

    pub(crate) fn set_revision(&self, revision: Revision) {
        self.revision.get_or_init(|| HeaderValue::from_static(revision.name()));
    }

    pub(super) fn has_ended(&self) -> bool {
        self.has_ended.load(Relaxed)
    }

    fn end(&self) {
        self.has_ended.store(true, Relaxed);
    }

    pub(super) async fn send(&self, message: OutgoingMessage) -> Result<(), UpstreamError> {
        check_status(&self.post(message, HeaderMap::new()).await?)
    }

    pub(super) async fn request(
        &self,
        id: u64,
        request: OutgoingMessage,
        headers: HeaderMap,
    ) -> Result<Reply, UpstreamError> {
        let response = self.post(request, headers).await?;
        if let Err(refusal) = check_status(&response) {
            return self.error_reply(id, response, refusal).await;
        }
        if is_event_stream(&response) {
            return Box::pin(self.follow(id, response.into_body())).await;
        }
        match self.read_message(response.into_body()).await? {
            ServerMessage::Response { id: found, reply } if answers(id, found, &reply) => {
                Ok(reply?)
            }
            _ => Err(UpstreamError::malformed("it does not answer the request")),
        }
    }

    /// Some servers give an HTTP error status to a JSON-RPC error, as all modern ones do.
    async fn error_reply(
        &self,
        id: u64,
        response: Response<ResponseBody>,
        refusal: UpstreamError,
    ) -> Result<Reply, UpstreamError> {
        let is_verdict = refusal.may_have_run() || response.status() == StatusCode::NOT_FOUND;
        match self.read_message(response.into_body()).await {
            Ok(ServerMessage::Response { id: found, reply: Ok(error @ Reply::Error(_)) })
                if found == Some(id) && is_verdict =>
            {
                Ok(error)
            }
            _ => Err(refusal),
        }
    }

    async fn read_message(&self, mut body: ResponseBody) -> Result<ServerMessage, UpstreamError> {
        match read_body(&mut body, self.reply_limit).await {
            Ok(json) => Ok(ServerMessage::read(&json)?),
            Err(BodyError::TooLong(limit)) => Err(UpstreamError::TooLong(limit)),
            Err(error) => Err(UpstreamError::Interrupted(root_cause(&error))),
        }
    }

    /// Reads a request's event stream up to its reply, and resumes the stream if it is cut off.
    async fn follow(&self, id: u64, body: ResponseBody) -> Result<Reply, UpstreamError> {
        let mut events = EventReader::new(body.into_data_stream(), self.reply_limit);
        loop {
            let error = match self.read_events(&mut events, Some(id)).await {
                Ok(reply) => {
                    // Only a stream that is read to its end frees its connection for reuse.
                    tokio::spawn(timeout(COURTESY_TIMEOUT, events.drain()));
                    return Ok(reply);
                }
                Err(error) => error,
            };
            let may_resume =
                matches!(error, UpstreamError::Interrupted(_)) && self.session_id().is_some();
            let Some(resumption) = events.resumption().filter(|_| may_resume) else {
                return Err(error);
            };
            sleep(resumption.pause).await;
            let body = self.get(Some(resumption.last_id)).await;
            events.go_on_with(body.map_err(UpstreamError::once_under_way)?.into_data_stream());
        }
    }

    /// Reads what the server says outside any call, for as long as it offers that.
    pub(crate) async fn read_standing_stream(&self) {
        let mut has_opened = false;
        while !self.has_ended() {
            match self.get(None).await {
                Ok(body) => {
                    has_opened = true;
                    let mut events = EventReader::new(body.into_data_stream(), self.reply_limit);
                    let _ = self.read_events(&mut events, None).await;
                }
                // At first, a 404 may only mean that there is no such route.
                Err(UpstreamError::Status { status: 400 | 404, .. }) if has_opened => self.end(),
                // The server or its proxy is busy, and may offer the stream later.
                Err(UpstreamError::Status { status: 429 | 502..=504, .. }) => {}
                Err(UpstreamError::Status { .. } | UpstreamError::Malformed(_)) if !has_opened => {
                    return;
                }
                Err(_) => {}
            }
            sleep(COURTESY_TIMEOUT).await;
        }
    }

    /// Returns with the reply to `request`, or when the stream fails.
    async fn read_events(
        &self,
        events: &mut EventReader,
        request: Option<u64>,
    ) -> Result<Reply, UpstreamError> {
        loop {
            let message = ServerMessage::read(events.next().await?.as_bytes())?;
            match self.router.route(message, request) {
                Routed::Response { id, reply } => {
                    if request.is_some_and(|request| answers(request, id, &reply)) {
                        return reply;
                    }
                }
                Routed::Answer(answer) => {
                    // The call is under way, so a failure here must not pass for "never sent".
                    let _ = self.send(OutgoingMessage::new(answer)).await;
                }
                // The call's reader gets its turn, and so slows a server that is faster than it.
                Routed::Nothing => tokio::task::yield_now().await,
            }
        }
    }

    /// MCP asks for 404 on an unknown session, but many servers say 400, as they do to a bad
    /// request. A ping tells which it was, so that one caller cannot end everyone's session.
    pub(crate) async fn end_if_forgotten(&self, ping_id: u64) {
        if self.revision.get().is_none() {
            return;
        }
        let ping = OutgoingMessage::new(jsonrpc::request(ping_id, Method::Ping, &Fields::new()));
        let outcome = self.request(ping_id, ping, HeaderMap::new()).await;
        if let Err(UpstreamError::Status { status: 400, .. }) = outcome {
            self.end();
        }
    }

    /// Tells the server that it may forget the session.
    pub(super) async fn close(&self) {
        if self.session_id().is_some() {
            let delete = self.round_trip(http::Method::DELETE, Bytes::new(), HeaderMap::new());
            let _ = timeout(COURTESY_TIMEOUT, delete).await;
        }
    }

    async fn get(&self, last_event: Option<HeaderValue>) -> Result<ResponseBody, UpstreamError> {
        let headers = last_event.map(|id| (LAST_EVENT_ID, id)).into_iter().collect();
        let response = self.round_trip(http::Method::GET, Bytes::new(), headers).await?;
        check_status(&response)?;
        if !is_event_stream(&response) {
            return Err(UpstreamError::malformed("it is no event stream"));
        }
        Ok(response.into_body())
    }

    async fn post(
        &self,
        message: OutgoingMessage,
        headers: HeaderMap,
    ) -> Result<Response<ResponseBody>, UpstreamError> {
        let response = self.round_trip(http::Method::POST, message.into_bytes(), headers).await?;
        if response.status() == StatusCode::NOT_FOUND && self.session_id().is_some() {
            self.end();
            return Err(UpstreamError::SessionEnded);
        }
        if response.status().is_success() {
            self.session_id.get_or_init(|| response.headers().get(SESSION_ID).cloned());
        }
        Ok(response)
    }

    /// Every HTTP request to the server passes through here.
    async fn round_trip(
        &self,
        method: http::Method,
        body: Bytes,
        headers: HeaderMap,
    ) -> Result<Response<ResponseBody>, UpstreamError> {
        let Some(authorizer) = &self.endpoint.authorizer else {
            return self.transmit(method, body, headers).await;
        };
        let transmit = |headers| self.transmit(method.clone(), body.clone(), headers);
        let outcome = self.login.send(&**authorizer, headers, transmit).await;
        if let Err(UpstreamError::SessionEnded) = outcome {
            self.end();
        }
        outcome
    }

    async fn transmit(
        &self,
        method: http::Method,
        body: Bytes,
        mut headers: HeaderMap,
    ) -> Result<Response<ResponseBody>, UpstreamError> {
        for (name, value) in &self.endpoint.headers {
            headers.insert(name, value.clone());
        }
        headers.extend(self.session_id().map(|id| (SESSION_ID, id.clone())));
        headers.extend(self.revision.get().map(|revision| (PROTOCOL_VERSION, revision.clone())));
        let mut request = Request::new(body);
        *request.method_mut() = method;
        *request.uri_mut() = self.endpoint.url.clone();
        *request.headers_mut() = headers;

        self.endpoint.client.stream(request).await.map_err(|error| {
            if error.is_connect() {
                UpstreamError::Unavailable(root_cause(&error))
            } else {
                UpstreamError::Interrupted(root_cause(&error))
            }
        })
    }

    fn session_id(&self) -> Option<&HeaderValue> {
        self.session_id.get()?.as_ref()
    }
}

fn check_status(response: &Response<ResponseBody>) -> Result<(), UpstreamError> {
    if response.status().is_success() {
        return Ok(());
    }
    let retry_after = response.headers().get(RETRY_AFTER);
    Err(UpstreamError::Status {
        status: response.status().as_u16(),
        retry_after: retry_after.and_then(|value| value.to_str().ok()?.parse().ok()),
    })
}

/// Whether a reply that bears `id` is for `request`. An error without an id can only be for it.
fn answers<E>(request: u64, id: Option<u64>, reply: &Result<Reply, E>) -> bool {
    match id {
        Some(id) => id == request,
        None => matches!(reply, Ok(Reply::Error(_))),
    }
}

fn is_event_stream(response: &Response<ResponseBody>) -> bool {
    let Some(content_type) = response.headers().get(CONTENT_TYPE) else { return false };
    let media_type = content_type.as_bytes().split(|byte| *byte == b';').next();
    media_type.is_some_and(|name| name.trim_ascii().eq_ignore_ascii_case(b"text/event-stream"))
}
