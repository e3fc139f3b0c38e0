//! The one outcome of a request, which each transport renders in its own way.

use ig_core::ErrorCode;
use ig_store_traits::StoreError;

use crate::UpstreamError;

pub(crate) type Verdict = Result<Answer, Denial>;

/// What a request that passed every check gets.
#[derive(Debug)]
pub(crate) enum Answer {
    /// A JSON-RPC `result` object.
    Result(String),
    /// The tool server's own JSON-RPC `error` object.
    ToolServerError(String),
    /// A notification was taken, and has no reply.
    Accepted,
}

/// Why a request gets no answer from the tool server.
#[derive(Debug)]
pub(crate) enum Denial {
    /// The gateway decided against it.
    Refused { code: ErrorCode, reason: String },
    /// The store is down, so there is no decision.
    StoreDown,
    /// It was allowed, and the tool server failed.
    Upstream(UpstreamError),
}

impl Denial {
    pub(crate) fn refused(code: ErrorCode, reason: impl ToString) -> Self {
        // A reason may quote the request, whose size the caller chooses.
        Self::Refused { code, reason: format!("{:.1000}", reason.to_string()) }
    }
}

impl From<StoreError> for Denial {
    /// The cause is for the operator; the caller learns only that there is an outage.
    fn from(error: StoreError) -> Self {
        tracing::error!("the store failed: {error}");
        Self::StoreDown
    }
}

impl From<UpstreamError> for Denial {
    fn from(error: UpstreamError) -> Self {
        tracing::warn!("{error}");
        Self::Upstream(error)
    }
}
