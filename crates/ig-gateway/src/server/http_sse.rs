//! `/sse` and `/messages`: the HTTP+SSE transport of 2024-11-05.
//!
//! A GET opens a session, whose stream carries all that the gateway says. Its first event names the
//! URL that the client posts its messages to. The session ends with the stream.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::response::Response;
use bytes::Bytes;
use http::{StatusCode, request::Parts};
use ig_mcp::offload::offloadable;
use ig_mcp::{ClientAdapter, Dialect, ProtocolError};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::standard::{unread, with_challenge};
use super::state::ServerState;
use super::{incoming, run_to_completion::RunToCompletion, streaming};
use crate::caller::Evidence;
use crate::mcp::{ClientSender, MAX_IN_FLIGHT, NotificationStream, Rendered, Session, Turn};
use crate::request;
use crate::verdict::Denial;

pub(super) const STREAM: &str = "/sse";
pub(super) const MESSAGES: &str = "/messages";

const SESSION_PARAMETER: &str = "sessionId=";

pub(super) async fn open(State(state): State<Arc<ServerState>>, request: Request) -> Response {
    let (head, _) = request.into_parts();
    let (sender, frames) = ClientSender::new();
    let outcome = RunToCompletion::new(async move |hung_up| {
        let reply = match incoming::evidence(&head, &hung_up) {
            Ok(evidence) => match serve_session(&state, evidence, sender).await {
                Ok(()) => Rendered::withdrawn(),
                Err(denial) => Rendered::unread(denial),
            },
            Err(rejection) => incoming::refusal(rejection),
        };
        with_challenge(reply.into(), &state, &head)
    });
    streaming::respond(outcome, frames, true).await
}

async fn serve_session(
    state: &ServerState,
    evidence: Evidence<'_>,
    sender: ClientSender,
) -> Result<(), Denial> {
    let dispatcher = &state.dispatcher;
    let owner = dispatcher.pipeline.authenticate(&evidence).await?;
    let _open = dispatcher.open_stream(&evidence).await?;
    let sender = Arc::new(sender);
    let id = state.sessions.add(Session::with_outlet(Arc::clone(&sender)), owner)?;
    let lease = state.sessions.lease(id.as_bytes()).ok_or(ProtocolError::UnknownSession)?;
    let evidence = Evidence { session: Some(lease.binding()), ..evidence };

    let stream = NotificationStream::new(dispatcher, &evidence, &sender);
    sender.name_endpoint(format!("{MESSAGES}?{SESSION_PARAMETER}{id}")).await;
    stream.follow_session(lease.session()).await;
    state.sessions.end(&lease);
    Ok(())
}

pub(super) async fn post(State(state): State<Arc<ServerState>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = match incoming::body(&state, &head, body).await {
        Ok(body) => body,
        Err(cause) => return unread(cause, &state, &head),
    };
    let (receipt, response) = oneshot::channel();
    // A request runs on after its POST has been answered.
    tokio::spawn(offloadable(Box::pin(async move {
        let mut receipt = Some(receipt);
        let mut answer_post = |reply: Rendered| {
            if let Some(receipt) = receipt.take() {
                let _ = receipt.send(with_challenge(reply.into(), &state, &head));
            }
        };
        let accept = || answer_post(Rendered::bare(StatusCode::ACCEPTED));
        if let Some(reply) = take(&state, &head, &body, accept).await {
            answer_post(reply);
        }
    })));
    let lost = |_| Rendered::bare(StatusCode::INTERNAL_SERVER_ERROR).into();
    streaming::whole(response.await.unwrap_or_else(lost))
}

/// Either calls `accept` and replies on the session's stream, or returns what to answer the POST
/// with.
async fn take(
    state: &ServerState,
    head: &Parts,
    body: &Bytes,
    accept: impl FnOnce(),
) -> Option<Rendered> {
    let dispatcher = &state.dispatcher;
    let mut parameters = head.uri.query().unwrap_or_default().split('&');
    let id = parameters.find_map(|parameter| parameter.strip_prefix(SESSION_PARAMETER));
    let lease = id.and_then(|id| state.sessions.lease(id.as_bytes()));
    let session = lease.as_ref().map(|lease| lease.session());
    let hung_up = session.map_or_else(CancellationToken::new, Session::ended);
    let evidence = match incoming::evidence(head, &hung_up) {
        Ok(evidence) => Evidence { session: lease.as_ref().map(|it| it.binding()), ..evidence },
        Err(rejection) => return Some(incoming::refusal(rejection)),
    };
    if let Err(denial) = dispatcher.pipeline.authenticate(&evidence).await {
        return Some(Rendered::unread(denial));
    }
    let Some(outlet) = session.and_then(Session::outlet) else {
        return Some(Rendered::unread(ProtocolError::UnknownSession.into()));
    };

    incoming::offload_if_large(body).await;
    let envelope = &request::read(body, &dispatcher.pipeline.limits, Dialect::Standard);
    let adapter = ClientAdapter::of(envelope, None);
    let sender = Some(&*outlet.sender);
    let turn = Turn { dispatcher, envelope, adapter, evidence, session, sender };
    if envelope.request_id().is_none() {
        return Some(turn.respond().await);
    }
    let Ok(_in_flight) = outlet.in_flight.try_acquire() else {
        return Some(turn.render(Err(Denial::too_many("requests in flight", MAX_IN_FLIGHT))));
    };
    accept();
    outlet.sender.send_reply(turn.respond().await).await;
    None
}
