//! `/mcp`: Streamable HTTP, in every revision.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::response::Response;
use http::header::{ALLOW, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, request::Parts};
use ig_mcp::{ClientAdapter, Dialect, ProtocolError, SessionUse, header, sse};
use tokio_util::sync::CancellationToken;

use super::body::Unread;
use super::message::{Rejection, single};
use super::state::ServerState;
use super::streaming::{self, Outcome};
use super::{incoming, run_to_completion::RunToCompletion, status};
use crate::caller::Evidence;
use crate::mcp::{ClientSender, NotificationStream, Rendered, Session, SessionLease, Turn};
use crate::request;
use crate::verdict::Denial;

/// One HTTP request to `/mcp`, with its headers read.
struct McpRequest<'a> {
    state: &'a ServerState,
    headers: &'a HeaderMap,
    evidence: Evidence<'a>,
    session_id: Option<&'a [u8]>,
    /// `None` if the client accepts no event stream.
    sender: Option<&'a ClientSender>,
}

pub(super) async fn handle(State(state): State<Arc<ServerState>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = match incoming::body(&state, &head, body).await {
        Ok(body) => body,
        Err(cause) => return unread(cause, &state, &head),
    };
    let may_stream = sse::is_accepted(&head.headers);
    let (sender, frames) = ClientSender::new();
    let outcome = RunToCompletion::new(async move |hung_up| {
        let outcome = match McpRequest::new(&state, &head, may_stream.then_some(&sender), &hung_up)
        {
            Ok(request) if head.method == Method::POST => request.post(&body).await,
            Ok(request) => Box::pin(request.get_or_delete(&head.method))
                .await
                .unwrap_or_else(|denial| Rendered::unread(denial).into()),
            Err(rejection) => incoming::refusal(rejection).into(),
        };
        with_challenge(outcome, &state, &head)
    });
    streaming::respond(outcome, frames, may_stream).await
}

/// The response to a request whose body was not read.
pub(super) fn unread(cause: Unread, state: &ServerState, head: &Parts) -> Response {
    let reply = match cause {
        Unread::Rejected(rejection) => incoming::refusal(rejection),
        Unread::Denied(denial) => Rendered::unread(denial),
    };
    streaming::whole(with_challenge(reply.into(), state, head))
}

/// Adds the header that a 401 needs, or a 403 for a missing scope.
pub(super) fn with_challenge(mut outcome: Outcome, state: &ServerState, head: &Parts) -> Outcome {
    let needed_scopes = outcome.reply.needed_scopes.as_deref();
    if outcome.reply.status == StatusCode::UNAUTHORIZED || needed_scopes.is_some() {
        outcome.header = Some((WWW_AUTHENTICATE, status::challenge(state, head, needed_scopes)));
    }
    outcome
}

impl<'a> McpRequest<'a> {
    fn new(
        state: &'a ServerState,
        head: &'a Parts,
        sender: Option<&'a ClientSender>,
        hung_up: &'a CancellationToken,
    ) -> Result<Self, Rejection> {
        let evidence = incoming::evidence(head, hung_up)?;
        let session_id = single(&head.headers, header::SESSION)?;
        Ok(Self { state, headers: &head.headers, evidence, session_id, sender })
    }

    async fn post(&self, body: &[u8]) -> Outcome {
        incoming::offload_if_large(body).await;
        let dispatcher = &self.state.dispatcher;
        let envelope = &request::read(body, &dispatcher.pipeline.limits, Dialect::Standard);
        let announced = self.headers.get(header::VERSION).map(HeaderValue::as_bytes);
        let adapter = ClientAdapter::of(envelope, announced);
        let Self { evidence, sender, .. } = *self;
        let mut turn = Turn { dispatcher, envelope, adapter, evidence, session: None, sender };

        let lease = match adapter.check_http(envelope, self.headers) {
            Ok(SessionUse::Stateless) => Ok(None),
            Ok(SessionUse::Opens) => return Box::pin(self.open_session(turn)).await,
            Ok(SessionUse::Continues) => self.lease().map(Some),
            Err(error) => Err(error),
        };
        match &lease {
            Ok(Some(lease)) => {
                turn.session = Some(lease.session());
                turn.evidence.session = Some(lease.binding());
            }
            Ok(None) => turn.evidence.mirrors = Some(self.headers),
            Err(error) => {
                let denial = match &envelope.message {
                    // If the body is not JSON-RPC at all, report that instead.
                    Err(invalid) if envelope.method_name.is_empty() => invalid.clone().into(),
                    _ => error.clone().into(),
                };
                return turn.reject(denial).await.into();
            }
        }
        let reply = turn.respond().await;
        if let Some(sender) =
            sender.filter(|_| reply.is_success && adapter.prefers_stream(envelope))
        {
            sender.open_stream().await;
        }
        reply.into()
    }

    async fn open_session(&self, turn: Turn<'_>) -> Outcome {
        let session = Session::new();
        let reply = Turn { session: Some(&session), ..turn }.respond().await;
        if !reply.is_success {
            return reply.into();
        }
        let owner = turn.dispatcher.pipeline.authenticate(&turn.evidence).await;
        match owner.and_then(|owner| self.state.sessions.add(session, owner)) {
            Ok(id) => {
                let name = HeaderName::from_static(header::SESSION);
                Outcome { reply, header: HeaderValue::try_from(id).ok().map(|id| (name, id)) }
            }
            Err(denial) => turn.render(Err(denial)).into(),
        }
    }

    /// `GET` opens a session's notification stream, and `DELETE` ends the session.
    async fn get_or_delete(&self, method: &Method) -> Result<Outcome, Denial> {
        let dispatcher = &self.state.dispatcher;
        let lease = self.lease();
        let binding = lease.as_ref().ok().map(SessionLease::binding);
        let evidence = &Evidence { session: binding, ..self.evidence };
        dispatcher.pipeline.authenticate(evidence).await?;
        let lease = match &lease {
            Ok(lease) => lease,
            Err(ProtocolError::NoSession) => {
                let reply = Rendered::bare(StatusCode::METHOD_NOT_ALLOWED);
                return Ok(Outcome {
                    reply,
                    header: Some((ALLOW, HeaderValue::from_static("POST"))),
                });
            }
            Err(error) => return Err(error.clone().into()),
        };
        if method == Method::DELETE {
            self.state.sessions.end(lease);
            return Ok(Rendered::bare(StatusCode::NO_CONTENT).into());
        }
        let Some(sender) = self.sender else {
            return Ok(Rendered::bare(StatusCode::NOT_ACCEPTABLE).into());
        };
        let _open = dispatcher.open_stream(evidence).await?;
        let stream = NotificationStream::new(dispatcher, evidence, sender);
        sender.open_stream().await;
        stream.follow_session(lease.session()).await;
        Ok(Rendered::withdrawn().into())
    }

    fn lease(&self) -> Result<SessionLease, ProtocolError> {
        let id = self.session_id.ok_or(ProtocolError::NoSession)?;
        self.state.sessions.lease(id).ok_or(ProtocolError::UnknownSession)
    }
}
