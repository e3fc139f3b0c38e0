//! A provider's response, read within the limits on time and size.

use std::sync::Arc;
use std::time::Duration;

use axum::body::HttpBody;
use bytes::Bytes;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Request, StatusCode};
use http_body_util::BodyExt;
use ig_http::{ResponseBody, root_cause};
use ig_mcp::memory::Intake;
use ig_privacy::Secrets;
use tokio::time::timeout;

use super::failure::Failure;
use crate::controls::Provider;

/// The name prefixes of the headers that SDKs act on or report.
const PASSED_HEADERS: [&str; 7] = [
    "anthropic-ratelimit-",
    "content-type",
    "request-id",
    "retry-after",
    "x-ratelimit-",
    "x-request-id",
    "x-should-retry",
];

pub(super) struct Reply {
    pub(super) status: StatusCode,
    /// Those that the caller gets.
    pub(super) headers: HeaderMap,
    body: ResponseBody,
    timeout: Duration,
    limit: usize,
    bytes_read: usize,
}

impl Reply {
    /// Dropping the future or the reply closes the connection, which cancels the request.
    pub(super) async fn to(
        request: Request<Bytes>,
        provider: &Provider,
        secrets: Arc<Secrets>,
        limit: usize,
    ) -> Result<Self, Failure> {
        let response = timeout(provider.timeout, provider.transport.stream(request)).await;
        let response = response.map_err(|_| too_slow(provider.timeout))?.map_err(|error| {
            Failure::of_provider(format_args!(
                "no answer from the provider: {}",
                root_cause(&error)
            ))
        })?;
        let (head, body) = response.into_parts();
        let mut headers = HeaderMap::new();
        for (name, value) in &head.headers {
            let is_passed = PASSED_HEADERS.iter().any(|start| name.as_str().starts_with(start));
            if is_passed && !secrets.are_in(value.as_bytes()) {
                headers.append(name, value.clone());
            }
        }
        headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        headers
            .insert(HeaderName::from_static("x-accel-buffering"), HeaderValue::from_static("no"));
        Ok(Self {
            status: head.status,
            headers,
            body,
            timeout: provider.timeout,
            limit,
            bytes_read: 0,
        })
    }

    pub(super) fn is_event_stream(&self) -> bool {
        let media_type = self.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        media_type.is_some_and(|it| it.to_ascii_lowercase().starts_with("text/event-stream"))
    }

    /// The next bytes of the body, or `None` at its end.
    pub(super) async fn next(&mut self) -> Result<Option<Bytes>, Failure> {
        let frame = timeout(self.timeout, self.body.frame()).await;
        let Some(frame) = frame.map_err(|_| too_slow(self.timeout))? else { return Ok(None) };
        let frame = frame.map_err(|_| Failure::of_provider("the provider's answer broke off"))?;
        let bytes = frame.into_data().unwrap_or_default();
        self.bytes_read = self.bytes_read.saturating_add(bytes.len());
        if self.bytes_read > self.limit {
            return Err(Failure::of_provider(format_args!(
                "the provider's answer is longer than {} bytes; the operator can raise \
                 limits.reply_bytes",
                self.limit
            )));
        }
        Ok(Some(bytes))
    }

    pub(super) async fn text(&mut self, intake: &Intake) -> Result<String, Failure> {
        if let Some(declared) = self.body.size_hint().exact() {
            intake.declare(usize::try_from(declared).unwrap_or(usize::MAX).min(self.limit));
        }
        let mut whole = Vec::new();
        while let Some(bytes) =
            intake.receive(self.next()).await.map_err(Failure::of_provider)??
        {
            intake.count(bytes.len()).await;
            whole.extend_from_slice(&bytes);
        }
        Ok(String::from_utf8_lossy(&whole).into_owned())
    }

    /// Reads the body to its end, which frees its connection for reuse.
    pub(super) async fn drain(&mut self) {
        while let Ok(Some(_)) = self.next().await {}
    }
}

fn too_slow(timeout: Duration) -> Failure {
    let problem = format!(
        "the provider was silent for {} ms; the operator can raise the model's timeout_ms",
        timeout.as_millis()
    );
    Failure { status: StatusCode::GATEWAY_TIMEOUT, ..Failure::of_provider(problem) }
}
