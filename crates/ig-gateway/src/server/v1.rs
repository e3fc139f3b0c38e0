//! `POST /v1/mcp`, the IntentGate SDKs' contract: plain JSON, and HTTP 200 for every verdict.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use ig_mcp::{Dialect, Fields, RequestId, jsonrpc};
use tokio_util::sync::CancellationToken;

use super::body::Unread;
use super::state::ServerState;
use super::{incoming, message, run_to_completion::RunToCompletion, streaming};
use crate::caller::Evidence;
use crate::large_reply::{ReplyWork, counted};
use crate::request;
use crate::trace_context;
use crate::verdict::{Answer, Denial};

pub(super) async fn handle(State(state): State<Arc<ServerState>>, request: Request) -> Response {
    // A caller that hangs up must not cut short its call's refund, timeout or cancellation.
    let response =
        RunToCompletion::new(async move |hung_up| respond(&state, request, &hung_up).await);
    response.await.unwrap_or_else(|unread| match unread {
        Unread::Rejected(rejection) => streaming::whole(incoming::refusal(rejection).into()),
        Unread::Denied(denial) => refusal(&RequestId::NULL, &denial),
    })
}

async fn respond(
    state: &ServerState,
    request: Request,
    hung_up: &CancellationToken,
) -> Result<Response, Unread> {
    let dispatcher = &state.dispatcher;
    let (head, body) = request.into_parts();
    let body = incoming::body(state, &head, body).await?;
    let evidence = Evidence { is_scheme_exact: true, ..incoming::evidence(&head, hung_up)? };
    incoming::offload_if_large(&body).await;
    let started = Instant::now();
    let envelope = request::read(&body, &dispatcher.pipeline.limits, Dialect::ToolsOnly);
    let traceparent = trace_context::in_meta(&envelope.meta);
    let traceparent = traceparent.as_deref().or(evidence.traceparent);
    let reply_work = ReplyWork::default();
    let evidence = Evidence { traceparent, reply_work: Some(&reply_work), ..evidence };
    let verdict = match &envelope.message {
        Ok(message) => dispatcher.handle(message, &evidence).await,
        Err(invalid) => Err(invalid.clone().into()),
    };
    let id = envelope.reply_id();
    let reply = match verdict {
        Ok(Answer::Result(result)) if envelope.call().is_some() => {
            jsonrpc::result(id, &result.with("_intentgate", decision(started)))
        }
        Ok(Answer::Result(result) | Answer::InputRequired(result)) => jsonrpc::result(id, &result),
        Ok(Answer::ToolServerError(error)) => jsonrpc::error(id, &error),
        Ok(Answer::Accepted | Answer::ForSession(_)) => {
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
        Err(denial) => return Ok(refusal(id, &denial)),
    };
    let room = reply_work.finish(&reply);
    Ok(message::json(StatusCode::OK, counted(reply, room)))
}

/// The note that the SDKs expect in the result of a call.
fn decision(started: Instant) -> Fields<'static> {
    let latency_ms = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
    Fields::new()
        .with_string("decision", "allow")
        .with_string("reason", "forwarded")
        .with("latency_ms", latency_ms)
}

fn refusal(id: &RequestId<'_>, denial: &Denial) -> Response {
    let error = jsonrpc::error(id, &denial.error_object());
    message::retry_after(message::json(StatusCode::OK, error), denial.retry_after())
}
