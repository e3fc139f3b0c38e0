//! JSON-RPC messages to and from a tool server.

use std::borrow::Cow;

use ig_core::strict::Object;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::UpstreamError;
use crate::{object::ObjectText, protocol};

/// The `result` or the `error` of a reply. Either is an object.
pub(crate) type Reply = Result<Box<RawValue>, Box<RawValue>>;

/// A method and its `params`, from a server.
#[derive(Clone, Debug)]
pub(crate) struct Message {
    pub(crate) method: String,
    pub(crate) params: String,
}

/// One message on one line, without a line break at its end.
pub(super) struct Outgoing(pub(super) bytes::Bytes);

impl Outgoing {
    /// A request, or without an id a notification.
    pub(super) fn new(id: Option<u64>, method: &str, params: &str) -> Self {
        Self(protocol::on_one_line(protocol::request(id, method, params)).into())
    }

    /// The answer to a request of the server's own.
    pub(super) fn answer(id: &RawValue, answer: Result<&str, &str>) -> Self {
        Self(protocol::on_one_line(protocol::reply(id.get(), answer)).into())
    }
}

pub(crate) enum Incoming {
    /// `id` is `None` when it is not one that the gateway could have sent.
    Reply {
        id: Option<u64>,
        reply: Result<Reply, UpstreamError>,
    },
    Aside(Aside),
}

/// A request of the server's own, or without an id a notification.
pub(crate) struct Aside {
    pub(super) id: Option<Box<RawValue>>,
    pub(crate) message: Message,
}

impl Incoming {
    pub(crate) fn read(json: &[u8]) -> Result<Self, UpstreamError> {
        #[derive(Deserialize)]
        struct Fields<'a> {
            #[serde(borrow)]
            id: Option<&'a RawValue>,
            method: Option<Cow<'a, str>>,
            params: Option<&'a RawValue>,
            result: Option<&'a RawValue>,
            error: Option<&'a RawValue>,
        }

        let Object(Fields { id, method, params, result, error }) = serde_json::from_slice(json)
            .map_err(|error| {
                // The parser's own report may quote the message, which has not been protected.
                UpstreamError::malformed(format_args!(
                    "it is not a JSON-RPC message, at column {}",
                    error.column()
                ))
            })?;
        let is_object = |value: &&RawValue| value.get().starts_with('{');
        if let Some(method) = method {
            let params = params.filter(is_object).map_or("{}", RawValue::get).into();
            let message = Message { method: method.into(), params };
            return Ok(Self::Aside(Aside { id: id.map(ToOwned::to_owned), message }));
        }
        let reply = match (result, error) {
            (Some(result), None) if is_object(&result) => Ok(Ok(result.to_owned())),
            (None, Some(error)) if is_object(&error) => Ok(Err(error.to_owned())),
            _ => {
                Err(UpstreamError::malformed("it needs either a result or an error, as an object"))
            }
        };
        Ok(Self::Reply { id: id.and_then(|id| id.get().parse().ok()), reply })
    }
}

impl Message {
    pub(crate) fn params(&self) -> ObjectText<'_> {
        ObjectText::read(&self.params)
    }
}
