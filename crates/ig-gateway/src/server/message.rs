//! Reading an HTTP request's parts, and writing JSON responses.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::response::Response;
use bytes::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderMap, HeaderValue, StatusCode};
use http_body_util::BodyExt;
use ig_mcp::InvalidMessage;
use tokio::time::timeout;

const BODY_TIMEOUT: Duration = Duration::from_secs(60);

/// How long the rest of a refused body is still read and discarded.
const DISCARD_TIMEOUT: Duration = Duration::from_secs(2);

/// A request that is refused before its JSON is read.
pub(super) struct Rejection(pub(super) StatusCode, pub(super) String);

/// The value of a header that must not repeat. With two values, a proxy and the gateway might use
/// different ones.
pub(super) fn single<'a>(
    headers: &'a HeaderMap,
    name: &'static str,
) -> Result<Option<&'a [u8]>, Rejection> {
    ig_mcp::header::single(headers, name)
        .map_err(|repeated| Rejection(StatusCode::BAD_REQUEST, repeated.to_string()))
}

/// Reads a body of up to `limit` bytes. `make_room` is told its size each time before it grows.
pub(super) async fn read_body(
    body: &mut Body,
    limit: usize,
    make_room: impl FnMut(usize) -> Result<(), Rejection>,
) -> Result<Bytes, Rejection> {
    timeout(BODY_TIMEOUT, collect(body, limit, make_room)).await.unwrap_or_else(|_| {
        let reason = format!("the body took longer than {BODY_TIMEOUT:?}");
        Err(Rejection(StatusCode::REQUEST_TIMEOUT, reason))
    })
}

/// Frames are copied, since each would keep a whole buffer alive.
async fn collect(
    body: &mut Body,
    limit: usize,
    mut make_room: impl FnMut(usize) -> Result<(), Rejection>,
) -> Result<Bytes, Rejection> {
    let too_long =
        || Rejection(StatusCode::PAYLOAD_TOO_LARGE, InvalidMessage::too_long(limit).reason);
    if body.size_hint().lower() > limit as u64 {
        return Err(too_long());
    }
    let mut whole = Vec::new();
    while let Some(frame) = body.frame().await {
        let cut_off = |_| Rejection(StatusCode::BAD_REQUEST, "the body is cut off".into());
        let data = frame.map_err(cut_off)?.into_data().unwrap_or_default();
        if data.len() > limit - whole.len() {
            return Err(too_long());
        }
        make_room(whole.len() + data.len())?;
        if whole.is_empty() && body.is_end_stream() {
            return Ok(data);
        }
        whole.extend_from_slice(&data);
    }
    Ok(whole.into())
}

/// Reads and discards the rest of a refused body for a short while. Closing on a client that is
/// still sending would reset the connection, and lose the refusal.
pub(super) async fn discard(mut body: Body) {
    let to_the_end = async { while let Some(Ok(_)) = body.frame().await {} };
    let _ = timeout(DISCARD_TIMEOUT, to_the_end).await;
}

pub(super) fn json(status: StatusCode, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

/// `{"error": text}`.
pub(super) fn error(status: StatusCode, text: &str) -> Response {
    json(status, serde_json::json!({"error": text}).to_string())
}

/// Adds a `Retry-After` header, if `seconds` is set.
pub(super) fn retry_after(mut response: Response, seconds: Option<u64>) -> Response {
    response.headers_mut().extend(seconds.map(|seconds| (RETRY_AFTER, seconds.into())));
    response
}
