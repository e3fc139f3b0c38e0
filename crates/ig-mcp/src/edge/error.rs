//! The ways in which a client can break the protocol.

use http::StatusCode;
use ig_core::ErrorCode;
use serde_json::json;

use crate::json::Json;
use crate::message::ErrorObject;
use crate::method::ClientCapability;
use crate::revision::Revision;

/// A message that is malformed, ambiguous or not fully understood.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
#[non_exhaustive]
pub struct InvalidMessage {
    /// The code to answer with.
    pub code: ErrorCode,
    /// What is wrong. It may quote a key or a method, which can be as long as the message.
    pub reason: String,
}

/// A rule of MCP that a client's message breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProtocolError {
    /// The message could not be read, or its era does not have its method.
    #[error(transparent)]
    Invalid(#[from] InvalidMessage),
    /// A legacy request names no session.
    #[error("send `initialize` first, and then its Mcp-Session-Id with every request")]
    NoSession,
    /// A legacy request names a session that is unknown or not its own.
    #[error("the session has ended, or belongs to another caller")]
    UnknownSession,
    /// A modern request lacks this key of `_meta`.
    #[error("params._meta needs a valid {0:?}")]
    MissingMeta(&'static str),
    /// This header of a modern request does not match the body.
    #[error("the {0} header is missing or does not match the body")]
    HeaderMismatch(String),
    /// The request is in this revision, which is not served.
    #[error("this revision of MCP is not supported")]
    UnsupportedRevision(String),
    /// A server asks for something that the client has not declared.
    #[error("the tool needs the client capability {:?}", .0.name())]
    MissingCapability(ClientCapability),
}

impl InvalidMessage {
    /// A refusal with this code and reason.
    pub fn new(code: ErrorCode, reason: impl ToString) -> Self {
        Self { code, reason: reason.to_string() }
    }

    /// The refusal of a message that has more than `limit` bytes.
    pub fn too_long(limit: usize) -> Self {
        let reason = format_args!("the request is longer than the limit of {limit} bytes");
        Self::new(ErrorCode::InvalidRequest, reason)
    }

    pub(super) fn syntax(cause: impl ToString) -> Self {
        Self::new(ErrorCode::Parse, cause)
    }
}

impl ProtocolError {
    /// The `error` to answer with.
    pub fn to_error_object(&self) -> ErrorObject {
        let code = match self {
            Self::Invalid(invalid) => invalid.code.code(),
            Self::NoSession | Self::UnknownSession => ErrorCode::InvalidRequest.code(),
            Self::MissingMeta(_) => ErrorCode::InvalidParams.code(),
            Self::HeaderMismatch(_) => ErrorObject::HEADER_MISMATCH,
            Self::UnsupportedRevision(_) => ErrorObject::UNSUPPORTED_VERSION,
            Self::MissingCapability(_) => ErrorObject::MISSING_CAPABILITY,
        };
        let data = match self {
            Self::UnsupportedRevision(requested) => {
                json!({"supported": Revision::SERVED.map(Revision::name), "requested": requested})
            }
            Self::MissingCapability(needed) => json!({"requiredCapabilities": {needed.name(): {}}}),
            _ => json!({}),
        };
        ErrorObject::with_data(code, &self.to_string(), Json::from(data))
    }

    /// The HTTP status to answer with. A 404 makes a legacy client start a new session.
    pub fn status(&self) -> StatusCode {
        match self {
            Self::UnknownSession => StatusCode::NOT_FOUND,
            _ => StatusCode::BAD_REQUEST,
        }
    }
}
