use std::fmt;

use ig_client::Need;
use ig_core::{ErrorCode, Printable};
use ig_mcp::client::UpstreamError;
use ig_mcp::{InvalidMessage, ProtocolError};
use ig_store_traits::StoreError;

use super::part::Part;
use super::remedy::Remedy;

/// Why a request gets no answer from the tool server.
#[derive(Clone, Debug)]
pub(crate) enum Denial {
    /// The gateway refused the request. With `retry_after`, it may be allowed after that many
    /// seconds.
    Refused {
        code: ErrorCode,
        reason: String,
        retry_after: Option<u64>,
        remedy: Option<Box<Remedy>>,
    },
    /// The credential is missing or invalid.
    BadCredential { code: ErrorCode, reason: String },
    /// The JWT lacks a scope. `scopes` are all that the request needs, with spaces between.
    LacksScope { reason: String, scopes: String },
    /// The client broke a rule of MCP.
    Protocol(ProtocolError),
    /// A person must decide first.
    Pending { id: String },
    /// This part of the gateway is down, so there is no decision.
    Outage { part: Part, may_have_run: bool, retry_after: Option<u64> },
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
        let reason = format!("{:.1000}", reason.to_string());
        Self::Refused { code, reason, retry_after, remedy: None }
    }

    /// The same refusal, with what the operator could do about it.
    pub(crate) fn with_remedy(mut self, new: Remedy) -> Self {
        if let Self::Refused { remedy, .. } = &mut self {
            *remedy = Some(Box::new(new));
        }
        self
    }

    /// The narrowest settings that would allow the call, if its stage knows them.
    pub(crate) fn needs(&self) -> &[Need] {
        match self {
            Self::Refused { remedy: Some(remedy), .. } => &remedy.needs,
            _ => &[],
        }
    }

    pub(crate) fn invalid(reason: impl ToString) -> Self {
        Self::refused(ErrorCode::InvalidRequest, reason)
    }

    pub(crate) fn too_many(what: &str, limit: usize) -> Self {
        Self::invalid(format_args!("a client may have at most {limit} {what}"))
    }

    /// Turns a refusal into a `BadCredential`, which a different credential would fix.
    pub(crate) fn of_credential(self) -> Self {
        match self {
            Self::Refused { code, reason, .. } => Self::BadCredential { code, reason },
            other => other,
        }
    }

    /// The cause is for the operator; the caller learns only that there is an outage.
    pub(crate) fn outage(part: Part, cause: impl fmt::Display) -> Self {
        tracing::error!("the {part} failed: {}", Printable(cause));
        Self::down(part)
    }

    /// An outage whose cause has been logged already.
    pub(crate) fn down(part: Part) -> Self {
        Self::Outage { part, may_have_run: false, retry_after: None }
    }

    /// Sets how many seconds the outage is expected to last, as the service reported.
    pub(crate) fn lasting(mut self, seconds: Option<u64>) -> Self {
        if let Self::Outage { retry_after, .. } = &mut self {
            *retry_after = seconds;
        }
        self
    }

    /// Marks an outage as having happened after the tool server received the call.
    pub(crate) fn after_running(self) -> Self {
        match self {
            Self::Outage { part, retry_after, .. } => {
                Self::Outage { part, may_have_run: true, retry_after }
            }
            other => other,
        }
    }
}

impl From<InvalidMessage> for Denial {
    fn from(invalid: InvalidMessage) -> Self {
        Self::refused(invalid.code, invalid.reason)
    }
}

impl From<ProtocolError> for Denial {
    fn from(error: ProtocolError) -> Self {
        match error {
            ProtocolError::Invalid(invalid) => invalid.into(),
            error => Self::Protocol(error),
        }
    }
}

impl From<StoreError> for Denial {
    fn from(error: StoreError) -> Self {
        if error.is_loss() {
            // It is logged once, when it is found.
            return Self::down(Part::State);
        }
        if error.may_have_been_applied() {
            return Self::outage(
                Part::Commit,
                format_args!("{error}; its write may have been applied"),
            );
        }
        Self::outage(Part::Store, error)
    }
}

impl From<ig_guard::Error> for Denial {
    fn from(error: ig_guard::Error) -> Self {
        if let ig_guard::Error::Unavailable(cause) = error {
            return cause.into();
        }
        let retry_after = error.retry_after().map(|wait| wait.as_secs());
        let refusal = Self::refused_for(retry_after, error.code(), &error);
        if error.is_bad_token() { refusal.of_credential() } else { refusal }
    }
}

impl From<UpstreamError> for Denial {
    fn from(error: UpstreamError) -> Self {
        if !matches!(error, UpstreamError::Cancelled) {
            tracing::warn!("{error}");
        }
        Self::Upstream(error)
    }
}
