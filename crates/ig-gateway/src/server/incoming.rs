//! What both MCP endpoints read from an HTTP request.

use axum::body::Body;
use bytes::Bytes;
use http::{HeaderMap, StatusCode, request::Parts};
use ig_core::header;
use ig_mcp::memory::LARGE_BYTES;
use ig_mcp::offload::begin_long_work;
use ig_mcp::{RequestId, jsonrpc};
use tokio_util::sync::CancellationToken;

use super::body::Unread;
use super::message::{Rejection, single};
use super::state::ServerState;
use crate::caller::Evidence;
use crate::mcp::Rendered;
use crate::trace_context;
use crate::verdict::Denial;

pub(super) async fn body(state: &ServerState, head: &Parts, body: Body) -> Result<Bytes, Unread> {
    let body = state.bodies.read(head, body, &state.dispatcher).await?;
    require_plain_json(&head.headers)?;
    Ok(body)
}

/// Reading and judging a large request takes long enough to hold up other callers.
pub(super) async fn offload_if_large(body: &[u8]) {
    if body.len() > LARGE_BYTES {
        begin_long_work().await;
    }
}

pub(super) fn evidence<'a>(
    head: &'a Parts,
    hung_up: &'a CancellationToken,
) -> Result<Evidence<'a>, Rejection> {
    Ok(Evidence {
        prompt: single(&head.headers, header::INTENT_PROMPT)?,
        provenance: single(&head.headers, header::MEMORY_PROVENANCE)?,
        citation_mark: single(&head.headers, header::MEMORY_CITATION)?,
        approval_id: single(&head.headers, header::APPROVAL_ID)?.filter(|id| !id.is_empty()),
        peer: head.extensions.get().copied(),
        traceparent: trace_context::in_headers(&head.headers),
        ..Evidence::new(single(&head.headers, "authorization")?, hung_up)
    })
}

/// A JSON-RPC error, under the rejection's status.
pub(super) fn refusal(Rejection(status, reason): Rejection) -> Rendered {
    let error = Denial::invalid(reason).error_object();
    Rendered {
        message: Some(jsonrpc::error(&RequestId::NULL, &error)),
        room: None,
        status,
        retry_after: (status == StatusCode::SERVICE_UNAVAILABLE).then_some(1),
        needed_scopes: None,
        is_success: false,
    }
}

/// The body is read as UTF-8 JSON whatever the headers say, so they must not say otherwise.
pub(super) fn require_plain_json(headers: &HeaderMap) -> Result<(), Rejection> {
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
