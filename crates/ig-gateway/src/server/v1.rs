//! `POST /v1/mcp`, the IntentGate SDKs' contract: plain JSON, and HTTP 200 for every verdict.

use std::sync::{Arc, atomic::AtomicBool};

use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use http::{HeaderMap, StatusCode};
use ig_core::{ErrorCode, header};
use serde_json::{Value, json, value::RawValue};

use super::message::{self, Rejection, single};
use super::to_the_end::ToTheEnd;
use crate::pipeline::{Evidence, Pipeline};
use crate::verdict::{Answer, Denial, Verdict};
use crate::{Gateway, UpstreamError, request};

pub(super) async fn handle(State(gateway): State<Gateway>, request: Request) -> Response {
    // A caller that hangs up must not cut short its call's refund, timeout or cancellation.
    let response = ToTheEnd::new(async move |has_hung_up: Arc<AtomicBool>| {
        respond(&gateway.0.pipeline, request, &has_hung_up).await
    });
    response.await.unwrap_or_else(|Rejection(status, reason)| {
        let mut response =
            render(RawValue::NULL, Err(Denial::refused(ErrorCode::InvalidRequest, reason)));
        *response.status_mut() = status;
        response
    })
}

async fn respond(
    pipeline: &Pipeline,
    request: Request,
    has_hung_up: &AtomicBool,
) -> Result<Response, Rejection> {
    let (head, body) = request.into_parts();
    let body = message::read_body(body, pipeline.limits.request_bytes).await?;
    require_plain_json(&head.headers)?;
    let evidence = Evidence {
        authorization: single(&head.headers, "authorization")?,
        prompt: single(&head.headers, header::INTENT_PROMPT)?,
        provenance: single(&head.headers, header::MEMORY_PROVENANCE)?,
        citation_mark: single(&head.headers, header::MEMORY_CITATION)?,
        approval_id: single(&head.headers, header::APPROVAL_ID)?.filter(|id| !id.is_empty()),
        peer: head.extensions.get().copied(),
        has_hung_up,
    };
    let (id, method) = request::read(&body, &pipeline.limits);
    Ok(render(id, async { pipeline.handle(&method?, &evidence).await }.await))
}

/// The body is read as UTF-8 JSON whatever the headers say, so they must not say otherwise.
fn require_plain_json(headers: &HeaderMap) -> Result<(), Rejection> {
    let is_utf8_json = |value: &[u8]| {
        let media_type =
            str::from_utf8(value).ok().and_then(|value| value.parse::<mime::Mime>().ok());
        media_type.is_some_and(|media_type| {
            media_type.essence_str() == "application/json"
                && media_type
                    .params()
                    .all(|(name, value)| name != mime::CHARSET || value == mime::UTF_8)
        })
    };
    let is_json = single(headers, "content-type")?
        .is_none_or(|value| value == b"application/json" || is_utf8_json(value));
    let is_plain = single(headers, "content-encoding")?
        .is_none_or(|value| value.eq_ignore_ascii_case(b"identity"));
    if is_json && is_plain {
        return Ok(());
    }
    let reason = "send uncompressed UTF-8 with Content-Type: application/json";
    Err(Rejection(StatusCode::UNSUPPORTED_MEDIA_TYPE, reason.into()))
}

fn render(id: &RawValue, verdict: Verdict) -> Response {
    let reply = |member, value: &str| {
        let parts = [r#"{"jsonrpc":"2.0","id":"#, id.get(), ",\"", member, "\":", value, "}"];
        message::json(StatusCode::OK, parts.concat())
    };
    let error = |code: ErrorCode, message: &str, data: Value| {
        reply("error", &json!({"code": code.code(), "message": message, "data": data}).to_string())
    };
    match verdict {
        Ok(Answer::Result(result)) => reply("result", &result),
        Ok(Answer::ToolServerError(theirs)) => reply("error", &theirs),
        Ok(Answer::Accepted) => StatusCode::NO_CONTENT.into_response(),
        Err(Denial::Refused { code, reason, retry_after }) => {
            message::retry_after(error(code, code.message(), reason.into()), retry_after)
        }
        Err(Denial::Pending { id }) => {
            let data = json!({"pending_id": id, "status": "pending", "resume_header": "X-IntentGate-Approval-Id"});
            error(ErrorCode::ApprovalPending, ErrorCode::ApprovalPending.message(), data)
        }
        Err(Denial::Outage { part, may_have_run }) => {
            let data = json!({"detail": format!("the gateway's {part} is unavailable"), "may_have_run": may_have_run});
            message::retry_after(
                error(ErrorCode::Internal, &format!("{part} unavailable"), data),
                Some(1),
            )
        }
        Err(Denial::Upstream(failure)) => {
            let (summary, status) = match failure {
                UpstreamError::Timeout(_) => ("upstream timeout", 0),
                UpstreamError::Status { status, .. } => ("upstream upstream_http", status),
                UpstreamError::Malformed(_) => ("upstream returned non-JSON-RPC body", 0),
                UpstreamError::TooLong(_) => ("upstream error", 0),
                _ => ("upstream transport", 0),
            };
            let data = json!({
                "upstream_status": status,
                "detail": failure.to_string(),
                "may_have_run": failure.may_have_run(),
            });
            message::retry_after(error(ErrorCode::Internal, summary, data), failure.retry_after())
        }
    }
}
