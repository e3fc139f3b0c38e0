//! Streamable HTTP: one POST for each message, answered with JSON or with an event stream.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt};
use http::{HeaderMap, HeaderName, HeaderValue, Method, Response, StatusCode};
use http_body::Body;
use http_body_util::BodyExt;
use ig_http::ResponseBody;
use tokio::time::{sleep, timeout};

use super::endpoint::HttpEndpoint;
use super::events::{Event, EventReader};
use super::json_body::JsonBody;
use super::link::{HttpLink, check_status, is_event_stream};
use super::outgoing::OutgoingMessage;
use super::whole_body;
use crate::client::error::UpstreamError;
use crate::client::options::{COURTESY_TIMEOUT, SHORTEST_PAUSE};
use crate::client::routing::{Routed, Router};
use crate::header;
use crate::memory::{Intake, Room};
use crate::message::{MalformedMessage, Reply, ServerMessage};
use crate::revision::Revision;

const SESSION_ID: HeaderName = HeaderName::from_static(header::SESSION);
const PROTOCOL_VERSION: HeaderName = HeaderName::from_static(header::VERSION);
const LAST_EVENT_ID: HeaderName = HeaderName::from_static("last-event-id");

const RESUME_PAUSES: [Duration; 4] = [
    Duration::from_millis(250),
    Duration::from_secs(1),
    Duration::from_secs(2),
    Duration::from_secs(4),
];

pub(crate) struct StreamableHttp {
    link: HttpLink,
    reply_limit: usize,
    router: Arc<Router>,
    /// The session id from the first reply, which is `None` if the server keeps no sessions.
    session_id: OnceLock<Option<HeaderValue>>,
    /// The revision that a handshake has agreed on. The modern era has none.
    revision: OnceLock<HeaderValue>,
}

/// The state of the search for one request's reply among the other messages in its response.
struct Search {
    /// `None` on the notification stream, which belongs to no request.
    request: Option<u64>,
    /// What was wrong with the last thing that was skipped. It may have been the reply.
    skipped: Option<MalformedMessage>,
}

impl StreamableHttp {
    pub(super) fn new(endpoint: &HttpEndpoint, reply_limit: usize, router: Arc<Router>) -> Self {
        Self {
            link: HttpLink::new(endpoint),
            reply_limit,
            router,
            session_id: OnceLock::new(),
            revision: OnceLock::new(),
        }
    }

    pub(crate) fn set_revision(&self, revision: Revision) {
        self.revision.get_or_init(|| HeaderValue::from_static(revision.name()));
    }

    /// Whether a legacy handshake is done.
    pub(crate) fn is_initialized(&self) -> bool {
        self.revision.get().is_some()
    }

    pub(crate) fn end(&self) {
        self.link.end();
    }

    pub(super) fn is_logged_out(&self) -> bool {
        self.link.is_logged_out()
    }

    pub(super) fn has_ended(&self) -> bool {
        self.link.has_ended()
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
        self.read_json(id, response.into_body()).await
    }

    /// Reads a JSON-RPC error from a response with an HTTP error status. All modern servers, and
    /// some others, send errors that way.
    async fn error_reply(
        &self,
        id: u64,
        response: Response<ResponseBody>,
        refusal: UpstreamError,
    ) -> Result<Reply, UpstreamError> {
        let is_verdict = refusal.may_have_run() || response.status() == StatusCode::NOT_FOUND;
        let (json, room) = self.read_whole(id, response.into_body()).await.unwrap_or_default();
        match ServerMessage::read(&json) {
            Ok(ServerMessage::Response { id: found, reply: Ok(error @ Reply::Error(_)) })
                if found == Some(id) && is_verdict =>
            {
                self.router.keep_room(id, room);
                Ok(error)
            }
            _ => Err(refusal),
        }
    }

    /// The usual response has a known length and holds only the reply. It is parsed once, in place.
    async fn read_json(&self, id: u64, body: ResponseBody) -> Result<Reply, UpstreamError> {
        if body.size_hint().exact().is_none() {
            let intake = self.router.intake_of(id);
            let chunks = whole_body::chunks(body, intake.as_ref());
            return Box::pin(self.search_json(id, chunks, intake)).await;
        }
        let (json, room) = self.read_whole(id, body).await?;
        self.router.keep_room(id, room);
        if let Ok(ServerMessage::Response { id: found, reply }) = ServerMessage::read(&json)
            && answers(id, found, &reply)
        {
            return Ok(reply?);
        }
        Box::pin(self.search_json(id, stream::iter([Ok(json)]).boxed(), None)).await
    }

    /// Returns the body, with its memory reservation if it is large.
    async fn read_whole(
        &self,
        id: u64,
        body: ResponseBody,
    ) -> Result<(Bytes, Option<Room>), UpstreamError> {
        let intake = if whole_body::is_small(&body) { None } else { self.router.intake_of(id) };
        let json = whole_body::read(body, self.reply_limit, intake.as_ref()).await?;
        Ok((json, intake.as_ref().and_then(Intake::end_message)))
    }

    async fn search_json(
        &self,
        id: u64,
        chunks: BoxStream<'static, io::Result<Bytes>>,
        intake: Option<Intake>,
    ) -> Result<Reply, UpstreamError> {
        let mut body = JsonBody::new(chunks, self.reply_limit);
        let mut search = Search { request: Some(id), skipped: None };
        while let Some(json) = body.next().await? {
            let room = intake.as_ref().and_then(Intake::end_message);
            if let Some(reply) = self.deliver(&json, room, &mut search).await {
                finish(body.drain());
                return reply;
            }
        }
        let unanswered = || UpstreamError::malformed("it does not answer the request");
        Err(search.skipped.map_or_else(unanswered, UpstreamError::from))
    }

    /// Reads a request's event stream up to its reply, and resumes the stream if it is cut off.
    async fn follow(&self, id: u64, body: ResponseBody) -> Result<Reply, UpstreamError> {
        let mut events = EventReader::unopened(self.reply_limit, self.router.intake_of(id));
        events.go_on_with(body.into_data_stream());
        let mut search = Search { request: Some(id), skipped: None };
        loop {
            let error = match self.read_events(&mut events, &mut search).await {
                Ok(reply) => {
                    finish(events.drain());
                    return Ok(reply);
                }
                Err(error @ UpstreamError::Interrupted(_)) => error,
                Err(error) => return Err(error),
            };
            let is_legacy = self.is_initialized() || self.session_id().is_some();
            if !is_legacy || events.last_id().is_none() {
                return Err(search.skipped.map_or(error, UpstreamError::from));
            }
            sleep(events.retry().unwrap_or(SHORTEST_PAUSE)).await;
            self.resume(&mut events).await.map_err(|error| {
                UpstreamError::Interrupted(format!("its event stream was not resumed ({error})"))
            })?;
        }
    }

    /// Reopens a cut stream, retrying for a few seconds, since the usual cause is a proxy that
    /// restarts.
    async fn resume(&self, events: &mut EventReader) -> Result<(), UpstreamError> {
        for pause in RESUME_PAUSES {
            match self.reopen(events).await {
                Err(error) if error.is_passing() => sleep(pause).await,
                outcome => return outcome,
            }
        }
        self.reopen(events).await
    }

    /// Reads the GET stream of messages that belong to no call, for as long as the server offers
    /// it.
    pub(crate) async fn read_standing_stream(&self) {
        let mut events = EventReader::unopened(self.reply_limit, None);
        let mut has_opened = false;
        while !self.has_ended() {
            match self.reopen(&mut events).await {
                Ok(()) => {
                    has_opened = true;
                    let mut search = Search { request: None, skipped: None };
                    let _ = self.read_events(&mut events, &mut search).await;
                }
                // The server or its proxy is busy, and may offer the stream later.
                Err(UpstreamError::Status { status: 429 | 502..=504, .. }) => {}
                // It may have forgotten only the event, and not the session.
                Err(UpstreamError::Status { .. }) if events.last_id().is_some() => {
                    events.forget_last_id();
                }
                // A 404 means that the session has ended only if the stream has opened before.
                // Otherwise the route may just not exist.
                Err(UpstreamError::Status { status: 400 | 404, .. }) if has_opened => {
                    self.link.end();
                }
                Err(UpstreamError::Status { .. } | UpstreamError::Malformed(_)) if !has_opened => {
                    return;
                }
                Err(_) => {}
            }
            sleep(events.next_pause(COURTESY_TIMEOUT)).await;
        }
    }

    /// Returns with the reply that is searched for, or when the stream fails.
    async fn read_events(
        &self,
        events: &mut EventReader,
        search: &mut Search,
    ) -> Result<Reply, UpstreamError> {
        loop {
            let Event::Message(text) = events.next_event().await? else {
                if search.request.is_none() || self.is_initialized() {
                    continue;
                }
                // A server on the HTTP+SSE transport has treated the handshake's POST as a GET.
                return Err(UpstreamError::Status { status: 405, retry_after: None });
            };
            if let Some(reply) = self.deliver(text.as_bytes(), events.take_room(), search).await {
                return reply;
            }
        }
    }

    /// Routes the messages of one event or document, and returns the reply if it is among them. The
    /// reply takes over the memory reservation `room`.
    async fn deliver(
        &self,
        json: &[u8],
        mut room: Option<Room>,
        search: &mut Search,
    ) -> Option<Result<Reply, UpstreamError>> {
        let mut found = None;
        for message in ServerMessage::read_all(json) {
            match message.map(|message| self.router.route(message, search.request)) {
                Ok(Routed::Response { id, reply }) => {
                    if let Some(request) = search.request.filter(|it| answers(*it, id, &reply)) {
                        self.router.keep_room(request, room.take());
                        found.get_or_insert(reply);
                        continue;
                    }
                }
                Ok(Routed::Answer(answer)) => {
                    // Ignore a failure here. The call is already running, and must not be reported
                    // as never sent.
                    let _ = Box::pin(self.send(OutgoingMessage::new(answer))).await;
                }
                Ok(Routed::Nothing) => {}
                Err(malformed) => search.skipped = Some(malformed),
            }
            // Yield, so that the call's reader can run. This applies backpressure to a faster
            // server.
            tokio::task::yield_now().await;
        }
        found
    }

    /// Tells the server that it may forget the session.
    pub(super) async fn close(&self) {
        if self.session_id().is_some() {
            let headers = self.with_session(HeaderMap::new());
            let delete =
                self.link.round_trip(Method::DELETE, self.link.url(), Bytes::new(), headers);
            let _ = timeout(COURTESY_TIMEOUT, delete).await;
        }
    }

    /// Continues `events` on a new stream, from its last event if that had an id.
    async fn reopen(&self, events: &mut EventReader) -> Result<(), UpstreamError> {
        let headers = events.last_id().map(|id| (LAST_EVENT_ID, id.clone())).into_iter().collect();
        let body = self.link.get_events(self.with_session(headers)).await?;
        events.go_on_with(body.into_data_stream());
        Ok(())
    }

    async fn post(
        &self,
        message: OutgoingMessage,
        headers: HeaderMap,
    ) -> Result<Response<ResponseBody>, UpstreamError> {
        let headers = self.with_session(headers);
        let body = message.into_bytes();
        let response = self.link.round_trip(Method::POST, self.link.url(), body, headers).await?;
        if response.status() == StatusCode::NOT_FOUND && self.session_id().is_some() {
            self.link.end();
            return Err(UpstreamError::SessionEnded);
        }
        if response.status().is_success() {
            self.session_id.get_or_init(|| response.headers().get(SESSION_ID).cloned());
        }
        Ok(response)
    }

    fn with_session(&self, mut headers: HeaderMap) -> HeaderMap {
        headers.extend(self.session_id().map(|id| (SESSION_ID, id.clone())));
        headers.extend(self.revision.get().map(|revision| (PROTOCOL_VERSION, revision.clone())));
        headers
    }

    fn session_id(&self) -> Option<&HeaderValue> {
        self.session_id.get()?.as_ref()
    }
}

/// Drains a body, which frees its connection for reuse. A task is spawned only if the end has not
/// arrived yet.
fn finish(reading: impl Future<Output = ()> + Send + 'static) {
    let mut reading = Box::pin(reading);
    if (&mut reading).now_or_never().is_none() {
        tokio::spawn(timeout(COURTESY_TIMEOUT, reading));
    }
}

/// Whether a reply that bears `id` is for `request`. An error without an id can only be for it.
fn answers<E>(request: u64, id: Option<u64>, reply: &Result<Reply, E>) -> bool {
    match id {
        Some(id) => id == request,
        None => matches!(reply, Ok(Reply::Error(_))),
    }
}
