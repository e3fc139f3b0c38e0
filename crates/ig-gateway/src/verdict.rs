//! The one outcome of a request, which each transport renders in its own way.

use std::fmt;

use ig_core::{ErrorCode, Printable};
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
    /// The gateway decided against it, perhaps only for so many seconds.
    Refused { code: ErrorCode, reason: String, retry_after: Option<u64> },
    /// A person must decide first.
    Pending { id: String },
    /// This part of the gateway is down, so there is no decision.
    Outage { part: &'static str, may_have_run: bool },
    /// It was allowed, and the tool server failed.
    Upstream(UpstreamError),
}

impl Denial {
    pub(crate) fn refused(code: ErrorCode, reason: impl ToString) -> Self {
        Self::refused_for(None, code, reason)
    }

    pub(crate) fn refused_for(
        retry_after: Option<u64>,
        code: ErrorCode,
        reason: impl ToString,
    ) -> Self {
        // A reason may quote the request, whose size the caller chooses.
        Self::Refused { code, reason: format!("{:.1000}", reason.to_string()), retry_after }
    }

    /// The cause is for the operator; the caller learns only that there is an outage.
    pub(crate) fn outage(part: &'static str, cause: impl fmt::Display) -> Self {
        tracing::error!("the {part} failed: {}", Printable(cause));
        Self::Outage { part, may_have_run: false }
    }

    /// The same, for a call that the tool server has taken.
    pub(crate) fn after_running(self) -> Self {
        match self {
            Self::Outage { part, .. } => Self::Outage { part, may_have_run: true },
            other => other,
        }
    }
}

impl From<StoreError> for Denial {
    fn from(error: StoreError) -> Self {
        Self::outage("store", error)
    }
}

impl From<UpstreamError> for Denial {
    fn from(error: UpstreamError) -> Self {
        tracing::warn!("{error}");
        Self::Upstream(error)
    }
}
