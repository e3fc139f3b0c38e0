//! Reads a response into one buffer, within the allowance for large replies.

use std::io;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use http_body::Body;
use http_body_util::BodyExt;
use ig_http::{BodyError, ResponseBody, read_body, root_cause};

use crate::client::error::UpstreamError;
use crate::memory::{Intake, LARGE_BYTES};

/// The chunks of `body`, counted by `intake` if there is one.
pub(super) fn chunks(
    body: ResponseBody,
    intake: Option<&Intake>,
) -> BoxStream<'static, io::Result<Bytes>> {
    match intake {
        Some(intake) => intake.meter(body.into_data_stream()),
        None => body.into_data_stream().boxed(),
    }
}

/// Whether the body is known to be small, as most are. It is then read without an intake.
pub(super) fn is_small(body: &ResponseBody) -> bool {
    body.size_hint().upper().is_some_and(|bytes| bytes <= LARGE_BYTES as u64)
}

pub(super) async fn read(
    mut body: ResponseBody,
    limit: usize,
    intake: Option<&Intake>,
) -> Result<Bytes, UpstreamError> {
    match intake {
        Some(intake) => Box::pin(read_counted(body, limit, intake)).await,
        None => read_body(&mut body, limit).await.map_err(|error| match error {
            BodyError::TooLong(limit) => UpstreamError::TooLong(limit),
            error => UpstreamError::Interrupted(root_cause(&error)),
        }),
    }
}

async fn read_counted(
    body: ResponseBody,
    limit: usize,
    intake: &Intake,
) -> Result<Bytes, UpstreamError> {
    let declared = body.size_hint().exact().map(|it| usize::try_from(it).unwrap_or(usize::MAX));
    if let Some(declared) = declared {
        if declared > limit {
            return Err(UpstreamError::TooLong(limit));
        }
        intake.declare(declared);
    }
    let mut chunks = chunks(body, Some(intake));
    let mut whole = Vec::new();
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|error| UpstreamError::Interrupted(root_cause(&error)))?;
        let length = whole.len() + chunk.len();
        if length > limit {
            return Err(UpstreamError::TooLong(limit));
        }
        // By now, memory has been reserved for the whole declared length.
        if length > LARGE_BYTES {
            whole.reserve_exact(declared.unwrap_or(0).saturating_sub(whole.len()));
        }
        whole.extend_from_slice(&chunk);
    }
    Ok(whole.into())
}
