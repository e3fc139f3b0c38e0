//! The private readers, for the targets in `xtask/fuzz`.

use std::convert::Infallible;

use bytes::Bytes;
use http_body_util::StreamBody;
use hyper::body::Frame;
use serde_json::value::RawValue;

use crate::Limits;
use crate::request::{self, Dialect, Method};
use crate::upstream::{Events, Incoming};

/// A request that is accepted: its id and method, and a tool call's name and arguments.
pub type Accepted = (String, String, Option<(String, Option<Box<RawValue>>)>);

/// Reads a client's message as `/v1/mcp` does, or as `/mcp`.
pub fn request(body: &[u8], is_v1: bool) -> Option<Accepted> {
    let dialect = if is_v1 { Dialect::V1 } else { Dialect::Mcp };
    let request = request::read(body, &Limits::default(), dialect);
    let id = request.reply_id().into();
    let call = match request.method.ok()? {
        Method::CallTool(call) => Some((call.name, call.arguments.map(ToOwned::to_owned))),
        _ => None,
    };
    Some((id, request.name, call))
}

/// Reads a server's message: the key and JSON of its content, or the text of the error.
pub fn server_message(json: &[u8]) -> Result<(&'static str, String), String> {
    Ok(match Incoming::read(json).map_err(|error| error.to_string())? {
        Incoming::Aside(aside) => ("params", aside.message.params().text()),
        Incoming::Reply { reply, .. } => match reply.map_err(|error| error.to_string())? {
            Ok(result) => ("result", result.get().into()),
            Err(error) => ("error", error.get().into()),
        },
    })
}

/// The messages of an event stream that arrives in these chunks, up to its end or first error.
pub async fn events(chunks: Vec<Vec<u8>>) -> Vec<String> {
    let frames = chunks.into_iter().map(|it| Ok::<_, Infallible>(Frame::data(Bytes::from(it))));
    let body = StreamBody::new(futures_util::stream::iter(frames));
    let (mut events, mut messages) = (Events::new(body, Limits::default().reply_bytes), Vec::new());
    while let Ok(message) = events.next().await {
        messages.push(message);
    }
    messages
}
