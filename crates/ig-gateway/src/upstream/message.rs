//! JSON-RPC messages to and from the tool server.

use std::borrow::Cow;

use ig_core::{ErrorCode, strict::Object};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::UpstreamError;

/// The `result` or the `error` of a reply. Either is an object.
pub(crate) type Reply = Result<Box<RawValue>, Box<RawValue>>;

/// One message on one line, without a line break at its end.
pub(super) struct Outgoing(pub(super) bytes::Bytes);

impl Outgoing {
    /// A request, or without an id a notification.
    #[expect(clippy::expect_used, reason = "the gateway's own parameter types always serialize")]
    pub(super) fn new(id: Option<u64>, method: &str, params: &impl Serialize) -> Self {
        #[derive(Serialize)]
        struct Message<'a, P> {
            jsonrpc: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            id: Option<u64>,
            method: &'a str,
            params: P,
        }

        let message = Message { jsonrpc: "2.0", id, method, params };
        let mut line = serde_json::to_vec(&message).expect("keys are strings");
        // In valid JSON these are only white space; on stdio they would start a second message.
        for byte in &mut line {
            *byte = if matches!(byte, b'\n' | b'\r') { b' ' } else { *byte };
        }
        Self(line.into())
    }

    /// The gateway offers a server nothing but `ping`, and says so at once lest it wait.
    fn answer(id: &RawValue, method: &str) -> Self {
        let unknown = ErrorCode::MethodNotFound;
        let outcome = match method {
            "ping" => r#""result":{}"#.into(),
            _ => format!(
                r#""error":{{"code":{},"message":"{}"}}"#,
                unknown.code(),
                unknown.message()
            ),
        };
        Self(format!(r#"{{"jsonrpc":"2.0","id":{id},{outcome}}}"#).into())
    }
}

pub(super) enum Incoming {
    /// `id` is `None` when it is not one that the gateway could have sent.
    Reply {
        id: Option<u64>,
        reply: Result<Reply, UpstreamError>,
    },
    /// A request of the server's own, and the answer to send back.
    Request {
        answer: Outgoing,
    },
    Notification,
}

impl Incoming {
    pub(super) fn read(json: &[u8]) -> Result<Self, UpstreamError> {
        #[derive(Deserialize)]
        struct Message<'a> {
            #[serde(borrow)]
            id: Option<&'a RawValue>,
            method: Option<Cow<'a, str>>,
            result: Option<&'a RawValue>,
            error: Option<&'a RawValue>,
        }

        let Object(Message { id, method, result, error }) =
            serde_json::from_slice(json).map_err(|error| {
                // The parser's own report may quote the message, which has not been protected.
                UpstreamError::malformed(format_args!(
                    "it is not a JSON-RPC message, at column {}",
                    error.column()
                ))
            })?;
        if let Some(method) = method {
            return Ok(id.map_or(Self::Notification, |id| Self::Request {
                answer: Outgoing::answer(id, &method),
            }));
        }
        let is_object = |value: &RawValue| value.get().starts_with('{');
        let reply = match (result, error) {
            (Some(result), None) if is_object(result) => Ok(Ok(result.to_owned())),
            (None, Some(error)) if is_object(error) => Ok(Err(error.to_owned())),
            _ => {
                Err(UpstreamError::malformed("it needs either a result or an error, as an object"))
            }
        };
        Ok(Self::Reply { id: id.and_then(|id| id.get().parse().ok()), reply })
    }
}
