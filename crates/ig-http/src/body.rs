//! Reads the whole body of a request or a response, within a limit.

use bytes::Bytes;
use http_body::Body;
use http_body_util::BodyExt;

use crate::error::TransportError;

/// Why a body was not read to its end.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BodyError {
    /// It is longer than this many bytes.
    #[error("the body is longer than the limit of {0} bytes")]
    TooLong(usize),
    /// The connection broke.
    #[error("the body is cut off")]
    CutOff(#[source] TransportError),
}

/// Reads a body of up to `limit` bytes.
///
/// # Errors
///
/// Fails if the body or its declared length exceeds `limit`, or if the body is cut off.
pub async fn read_body<B>(body: &mut B, limit: usize) -> Result<Bytes, BodyError>
where
    B: Body<Data = Bytes, Error: Into<TransportError>> + Unpin,
{
    read_body_with(body, limit, |_| Ok(())).await
}

/// Reads a body of up to `limit` bytes, and tells `reserve` each new size before it grows to that.
///
/// # Errors
///
/// Fails as [`read_body`] does, or with the first error of `reserve`.
pub async fn read_body_with<B, E>(
    body: &mut B,
    limit: usize,
    mut reserve: impl FnMut(usize) -> Result<(), E>,
) -> Result<Bytes, E>
where
    B: Body<Data = Bytes, Error: Into<TransportError>> + Unpin,
    E: From<BodyError>,
{
    if body.size_hint().lower() > limit as u64 {
        return Err(BodyError::TooLong(limit).into());
    }
    let mut whole = Vec::new();
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|cause| BodyError::CutOff(cause.into()))?;
        // The only other kind of frame holds trailers.
        let Ok(data) = frame.into_data() else { continue };
        if data.len() > limit - whole.len() {
            return Err(BodyError::TooLong(limit).into());
        }
        reserve(whole.len() + data.len())?;
        if whole.is_empty() && body.is_end_stream() {
            return Ok(data);
        }
        // Frames are copied, since each would keep a whole buffer alive.
        whole.extend_from_slice(&data);
    }
    Ok(whole.into())
}
