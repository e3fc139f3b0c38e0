use std::borrow::Cow;

use ig_core::strict::Object;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{id::RequestId, notification::Notification, reply::Reply, salvage};
use crate::json::RawObject;
use crate::method::{NotificationMethod, ServerMethod};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Anything that a server sends.
#[derive(Debug)]
#[expect(clippy::exhaustive_enums, reason = "JSON-RPC has only these")]
pub enum ServerMessage {
    /// The reply to a request.
    Response {
        /// `None` when it is not an id that this crate could have sent.
        id: Option<u64>,
        /// A malformed reply fails only the request that it is for.
        reply: Result<Reply, MalformedMessage>,
    },
    /// A request of the server's own.
    Request {
        /// The id to use in the answer.
        id: RequestId<'static>,
        /// What it asks.
        request: ServerRequest,
    },
    /// A notification.
    Notification(Notification),
    /// A request whose method is not known. It must be answered with an error.
    UnknownRequest(RequestId<'static>),
    /// A notification whose method is not known.
    UnknownNotification,
}

/// What a server asks a client: as a request in the legacy era, and in a result in the modern one.
#[derive(Clone, Debug)]
#[expect(clippy::exhaustive_structs, reason = "JSON-RPC fixes its parts")]
pub struct ServerRequest {
    /// What kind of answer it wants.
    pub method: ServerMethod,
    /// Its parameters, which are `{}` if it had none.
    pub params: RawObject<'static>,
}

/// Why a server's message cannot be used. It never quotes the message, which may hold personal data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MalformedMessage {
    /// It is not a JSON object, or a field of JSON-RPC is repeated or of the wrong type.
    #[error("it is not a JSON-RPC message, at column {column}")]
    Syntax {
        /// Where the parser gave up.
        column: usize,
    },
    /// It is in another encoding than UTF-8, or its text is damaged.
    #[error("it is not UTF-8")]
    NotUtf8,
    /// It has no method, but is not a valid reply either.
    #[error("it needs either a result or an error, as an object")]
    NoReply,
}

#[derive(Deserialize)]
struct ServerEnvelope<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: Option<Cow<'a, str>>,
    params: Option<&'a RawValue>,
    result: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

impl ServerMessage {
    /// Reads a message, or each of a batch, as 2025-03-26 allows.
    ///
    /// A reply that cannot be read is returned as a [`Response`](Self::Response) that holds the
    /// error, if its id can still be found.
    pub fn read_all(json: &[u8]) -> impl Iterator<Item = Result<Self, MalformedMessage>> {
        let json = json.strip_prefix(BYTE_ORDER_MARK).unwrap_or(json);
        let mut batch: Vec<&RawValue> = Vec::new();
        if json.trim_ascii_start().starts_with(b"[") {
            batch = serde_json::from_slice(json).unwrap_or_default();
        }
        let alone = batch.is_empty().then_some(json);
        let texts = alone.into_iter().chain(batch.into_iter().map(|item| item.get().as_bytes()));
        texts.map(|text| {
            Self::read(text).or_else(|fault| {
                let id = salvage::reply_id(&String::from_utf8_lossy(text)).ok_or(fault)?;
                Ok(Self::Response { id: Some(id), reply: Err(fault) })
            })
        })
    }

    /// Reads one message. Unknown fields are ignored, and so are `params` that are no object.
    ///
    /// # Errors
    ///
    /// Fails if it is not a JSON-RPC message at all.
    pub fn read(json: &[u8]) -> Result<Self, MalformedMessage> {
        let Object::<ServerEnvelope<'_>>(envelope) =
            serde_json::from_slice(json).map_err(|error| match str::from_utf8(json) {
                Ok(_) => MalformedMessage::Syntax { column: error.column() },
                Err(_) => MalformedMessage::NotUtf8,
            })?;
        let id = envelope.id.map(RequestId::new);
        let Some(method) = &envelope.method else {
            let id = id.and_then(|id| id.as_number());
            return Ok(Self::Response { id, reply: envelope.reply() });
        };
        let params = envelope.params.and_then(object).unwrap_or(RawObject::EMPTY);
        Ok(match id.map(RequestId::into_owned) {
            Some(id) => match ServerMethod::from_name(method) {
                Some(method) => Self::Request { id, request: ServerRequest { method, params } },
                None => Self::UnknownRequest(id),
            },
            None => match NotificationMethod::from_name(method) {
                Some(method) => Self::Notification(Notification { method, params }),
                None => Self::UnknownNotification,
            },
        })
    }
}

impl ServerEnvelope<'_> {
    fn reply(&self) -> Result<Reply, MalformedMessage> {
        let reply = match (self.result, self.error) {
            (Some(result), None) => object(result).map(Reply::Result),
            (None, Some(error)) => object(error).map(|error| Reply::Error(error.into())),
            (None, None) | (Some(_), Some(_)) => None,
        };
        reply.ok_or(MalformedMessage::NoReply)
    }
}

fn object(value: &RawValue) -> Option<RawObject<'static>> {
    RawObject::new(value).ok().map(RawObject::into_owned)
}
