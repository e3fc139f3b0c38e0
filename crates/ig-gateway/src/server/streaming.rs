//! Answers with plain JSON, unless something must reach the client before the reply does.

use std::convert::Infallible;
use std::future::ready;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream};
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderName, HeaderValue, StatusCode};
use ig_mcp::jsonrpc;
use ig_mcp::sse::{self, Frame};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::{message, run_to_completion::RunToCompletion};
use crate::large_reply::counted;
use crate::mcp::{Queued, Rendered};

/// Proxies and clients give up on a response that is silent for long.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// How an HTTP request ends.
pub(super) struct Outcome {
    pub(super) reply: Rendered,
    /// It goes with the reply if nothing has been sent yet.
    pub(super) header: Option<(HeaderName, HeaderValue)>,
}

impl From<Rendered> for Outcome {
    fn from(reply: Rendered) -> Self {
        Self { reply, header: None }
    }
}

pub(super) async fn respond(
    mut outcome: RunToCompletion<Outcome>,
    mut frames: mpsc::Receiver<Queued>,
    may_stream: bool,
) -> Response {
    tokio::select! {
        biased;
        outcome = &mut outcome => match frames.try_recv() {
            Ok(first) => streamed(first, frames, ready(Some(outcome)).boxed()),
            Err(_) => whole(outcome),
        },
        Some(first) = frames.recv() => streamed(first, frames, outcome.detach()),
        () = sleep(KEEP_ALIVE), if may_stream => {
            streamed(Frame::KeepAlive.into(), frames, outcome.detach())
        }
    }
}

/// A response that holds nothing but the reply.
pub(super) fn whole(Outcome { reply, header }: Outcome) -> Response {
    let mut response = match reply.message {
        Some(message) => message::json(reply.status, counted(message, reply.room)),
        None if reply.status == StatusCode::OK => event_stream(Body::empty()),
        None => reply.status.into_response(),
    };
    response.headers_mut().extend(header);
    message::retry_after(response, reply.retry_after)
}

/// A response that holds `first`, the other frames as they come, and then the reply.
fn streamed(
    first: Queued,
    others: mpsc::Receiver<Queued>,
    outcome: BoxFuture<'static, Option<Outcome>>,
) -> Response {
    let others = stream::unfold(others, async |mut others| {
        let frame =
            timeout(KEEP_ALIVE, others.recv()).await.unwrap_or(Some(Frame::KeepAlive.into()))?;
        Some((frame, others))
    });
    let reply = outcome.into_stream().filter_map(async |outcome| Queued::reply(outcome?.reply));
    let frames = stream::iter([first]).chain(others).chain(reply);
    let chunks = frames.flat_map(|queued| stream::iter(chunks(queued)));
    event_stream(Body::from_stream(chunks.map(Ok::<_, Infallible>)))
}

/// A large reply is framed without a copy, which would hold up other callers.
fn chunks(Queued { frame, room }: Queued) -> Vec<Bytes> {
    match frame {
        Frame::Message(message) if room.is_some() => vec![
            Bytes::from_static(sse::BEFORE_MESSAGE),
            counted(jsonrpc::on_one_line(message), room),
            Bytes::from_static(sse::AFTER_DATA),
        ],
        frame => vec![frame.into_bytes().into()],
    }
}

fn event_stream(body: Body) -> Response {
    let unbuffered = (HeaderName::from_static("x-accel-buffering"), "no");
    let headers = [(CONTENT_TYPE, sse::MEDIA_TYPE), (CACHE_CONTROL, "no-store"), unbuffered];
    (headers, body).into_response()
}
