use std::{fmt, time::Duration};

use ig_core::{ErrorCode, Printable};
use ig_http::{InvalidInput, TransportError};
use ig_provenance::MemoryError;
use serde::Deserialize;
use serde_json::Value;

/// Why a call gave no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// -32010: the token is missing, forged or revoked, or does not allow the call.
    #[error(transparent)]
    Capability(RpcError),
    /// -32011: the call does not fit the user's prompt.
    #[error(transparent)]
    Intent(RpcError),
    /// -32012: the policy refused.
    #[error(transparent)]
    Policy(RpcError),
    /// -32013: the token's budget is spent.
    #[error(transparent)]
    Budget(RpcError),
    /// -32014: the cited memories do not verify.
    #[error(transparent)]
    Provenance(RpcError),
    /// -32015: the call or its result would leak personal data.
    #[error(transparent)]
    Privacy(RpcError),
    /// -32016: the result does not fit the tool's output schema.
    #[error(transparent)]
    OutputSchema(RpcError),
    /// -32017: the call reaches into another tenant.
    #[error(transparent)]
    TenantScope(RpcError),
    /// -32019: the call waits for a person's approval.
    #[error(transparent)]
    ApprovalPending(RpcError),
    /// -32003: the tool's rate limit is used up.
    #[error("{error}")]
    RateLimited {
        /// What the gateway said.
        error: RpcError,
        /// How long to wait before retrying.
        retry_after: Option<Duration>,
    },
    /// -32018, or an error with `Retry-After`: a dependency of the gateway is down. This is an
    /// outage, not a refusal.
    #[error("{error}")]
    Unavailable {
        /// What the gateway said.
        error: RpcError,
        /// How long it asked the caller to wait.
        retry_after: Option<Duration>,
    },
    /// Any other JSON-RPC error, from the gateway or the tool server.
    #[error(transparent)]
    Protocol(RpcError),
    /// The gateway gave no usable answer. The call may or may not have run.
    #[error(transparent)]
    Gateway(#[from] GatewayError),
    /// A cited memory failed its check, and nothing was sent.
    #[error(transparent)]
    Memory(#[from] MemoryError),
    /// The URL, token or call cannot be put in a request, and nothing was sent.
    #[error("{0}")]
    InvalidInput(String),
}

impl Error {
    /// The JSON-RPC error that the gateway sent, if it sent one.
    pub fn rpc(&self) -> Option<&RpcError> {
        match self {
            Self::Capability(error)
            | Self::Intent(error)
            | Self::Policy(error)
            | Self::Budget(error)
            | Self::Provenance(error)
            | Self::Privacy(error)
            | Self::OutputSchema(error)
            | Self::TenantScope(error)
            | Self::ApprovalPending(error)
            | Self::RateLimited { error, .. }
            | Self::Unavailable { error, .. }
            | Self::Protocol(error) => Some(error),
            Self::Gateway(_) | Self::Memory(_) | Self::InvalidInput(_) => None,
        }
    }

    /// The JSON-RPC error's `code`.
    pub fn code(&self) -> Option<i64> {
        self.rpc().map(|error| error.code)
    }

    /// The JSON-RPC error's `data`.
    pub fn data(&self) -> Option<&Value> {
        self.rpc()?.data.as_ref()
    }

    /// The id to [resume](crate::ToolCall::approval) the call with, if it waits for approval.
    pub fn pending_id(&self) -> Option<&str> {
        let Self::ApprovalPending(error) = self else { return None };
        error.data.as_ref()?.get("pending_id")?.as_str()
    }

    pub(crate) fn invalid_input(cause: impl ToString) -> Self {
        Self::InvalidInput(cause.to_string())
    }
}

impl From<InvalidInput> for Error {
    fn from(error: InvalidInput) -> Self {
        Self::invalid_input(error)
    }
}

impl From<RpcError> for Error {
    /// Picks the variant by the error's code.
    fn from(error: RpcError) -> Self {
        match ErrorCode::from_code(error.code) {
            Some(ErrorCode::Capability) => Self::Capability(error),
            Some(ErrorCode::Intent) => Self::Intent(error),
            Some(ErrorCode::Policy) => Self::Policy(error),
            Some(ErrorCode::Budget) => Self::Budget(error),
            Some(ErrorCode::Provenance) => Self::Provenance(error),
            Some(ErrorCode::Privacy) => Self::Privacy(error),
            Some(ErrorCode::OutputSchema) => Self::OutputSchema(error),
            Some(ErrorCode::TenantScope) => Self::TenantScope(error),
            Some(ErrorCode::ApprovalPending) => Self::ApprovalPending(error),
            Some(ErrorCode::UpstreamUnavailable) => Self::Unavailable { error, retry_after: None },
            _ => Self::Protocol(error),
        }
    }
}

/// A JSON-RPC error, as it was sent.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, thiserror::Error)]
#[expect(clippy::exhaustive_structs, reason = "JSON-RPC fixes its fields")]
pub struct RpcError {
    /// The number that [`ErrorCode`] explains.
    pub code: i64,
    /// A short description.
    #[serde(default)]
    pub message: String,
    /// The detail. For a refusal it is usually the reason, as a string.
    pub data: Option<Value>,
}

impl fmt::Display for RpcError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printable(&self.message).fmt(f)?;
        match &self.data {
            Some(Value::String(reason)) => write!(f, ": {}", Printable(reason)),
            Some(detail) => write!(f, ": {}", Printable(detail)),
            None => Ok(()),
        }
    }
}

/// Why there is no answer from the gateway.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GatewayError {
    /// The connection could not be made, or it broke.
    #[error("the gateway is unreachable")]
    Unreachable(#[source] TransportError),
    /// The whole reply did not arrive in this time.
    #[error("the gateway did not answer within {0:?}")]
    Timeout(Duration),
    /// The HTTP status was not a success.
    #[error("the gateway answered HTTP {status}: {}", Printable(message))]
    Status {
        /// The status.
        status: u16,
        /// The reply's `error`, or else the start of its body.
        message: String,
        /// How long the gateway asked the caller to wait.
        retry_after: Option<Duration>,
    },
    /// The reply is not what the protocol says.
    #[error("the gateway's reply is malformed: {}", Printable(.0))]
    Malformed(String),
}

impl GatewayError {
    pub(crate) fn unconfirmed() -> Self {
        Self::malformed("\"ok\" is false")
    }

    pub(crate) fn malformed(cause: impl ToString) -> Self {
        Self::Malformed(cause.to_string())
    }
}
