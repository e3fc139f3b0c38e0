use std::borrow::Cow;

use super::{call::Call, error::InvalidMessage, request::ClientRequest};
use crate::json::Fields;
use crate::message::{LogLevel, Reply, RequestId};
use crate::meta;

/// As much of a client's message as could be read. Even an invalid one may have an id to reply under.
#[derive(Debug)]
#[non_exhaustive]
pub struct Envelope<'a> {
    /// `None` for a notification.
    pub id: Option<RequestId<'a>>,
    /// The name of the method, known or not. It is empty if there is none.
    pub method_name: Cow<'a, str>,
    /// A request's `_meta`.
    pub meta: Fields<'a>,
    /// What it says.
    pub message: Result<ClientMessage<'a>, InvalidMessage>,
}

/// Anything that a client sends.
#[derive(Debug)]
#[expect(clippy::exhaustive_enums, reason = "a proxy must not pass on a message unawares")]
pub enum ClientMessage<'a> {
    /// A request, which needs a reply.
    Request(ClientRequest<'a>),
    /// A cancellation of the request with this id.
    Cancellation(RequestId<'a>),
    /// Any other notification.
    Notification,
    /// A response to the server's request that has the envelope's id.
    Response(Reply),
}

impl<'a> ClientMessage<'a> {
    /// The call, if it is one.
    pub fn call(&self) -> Option<&Call<'a>> {
        if let Self::Request(ClientRequest::Call(call)) = self { Some(call) } else { None }
    }
}

impl<'a> Envelope<'a> {
    /// A message that was refused before any of it was read.
    pub fn unread(refusal: InvalidMessage) -> Self {
        Self { id: None, method_name: "".into(), meta: Fields::new(), message: Err(refusal) }
    }

    /// The request, if it is a valid one.
    pub fn request(&self) -> Option<&ClientRequest<'a>> {
        if let Ok(ClientMessage::Request(request)) = &self.message { Some(request) } else { None }
    }

    /// The call, if it is a valid one.
    pub fn call(&self) -> Option<&Call<'a>> {
        self.message.as_ref().ok()?.call()
    }

    /// Whether it is a valid `initialize`.
    pub fn is_handshake(&self) -> bool {
        matches!(self.request(), Some(ClientRequest::Initialize(_)))
    }

    /// The id of the request, valid or not. It is `None` for a response, whose id is that of the
    /// server's request.
    pub fn request_id(&self) -> Option<&RequestId<'a>> {
        self.id.as_ref().filter(|_| !matches!(self.message, Ok(ClientMessage::Response(_))))
    }

    /// The id to reply under, which is `null` for anything but a request.
    pub fn reply_id(&self) -> &RequestId<'a> {
        static NULL: RequestId<'static> = RequestId::NULL;
        self.request_id().unwrap_or(&NULL)
    }

    /// Whether JSON-RPC wants a reply to it.
    pub fn is_owed_reply(&self) -> bool {
        self.request_id().is_some() || self.message.is_err()
    }

    /// The level that a modern request asks for, if it is a valid one.
    pub(super) fn log_level(&self) -> Option<LogLevel> {
        LogLevel::from_name(&self.meta.get_string(meta::LOG_LEVEL)?)
    }
}
