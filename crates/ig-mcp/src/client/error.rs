use std::time::Duration;

use ig_core::Printable;

use crate::message::MalformedMessage;

/// Why the tool server gave no reply.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum UpstreamError {
    /// The request was not sent, for this reason.
    #[error("the tool server is unavailable: {}", Printable(.0))]
    Unavailable(String),
    /// The server answered the handshake with this error.
    #[error("the tool server is unavailable: {}", Printable(.0))]
    Refused(String),
    /// The server accepts no request until someone has logged in.
    #[error("the tool server needs a login: {}", Printable(.0))]
    NeedsLogin(LoginNeeded),
    /// The caller cancelled the call.
    #[error("the call was cancelled")]
    Cancelled,
    /// The server needs input that the caller did not give.
    #[error("the tool needs input that this client did not give")]
    Unanswered,
    /// The server no longer knows the session, and did not process the request.
    #[error("the tool server ended its session")]
    SessionEnded,
    /// The connection or the process ended before the reply.
    #[error("the tool server stopped before it replied: {}", Printable(.0))]
    Interrupted(String),
    /// There was no reply within this time.
    #[error("the tool server did not reply within {0:?}")]
    Timeout(Duration),
    /// The server answered with an HTTP error.
    #[error("the tool server answered HTTP {status}{}", hint(*status))]
    Status {
        /// The status.
        status: u16,
        /// The seconds in its `Retry-After`.
        retry_after: Option<u64>,
    },
    /// A reply was longer than this many bytes.
    #[error("a reply of the tool server is longer than the limit of {0} bytes")]
    TooLong(usize),
    /// The reply is not valid MCP.
    #[error("the tool server's reply is not valid MCP: {}", Printable(.0))]
    Malformed(String),
}

/// How to log in to a server.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{advice}")]
#[non_exhaustive]
pub struct LoginNeeded {
    /// Instructions for the user.
    pub advice: String,
    /// A page on which the caller's own user can log in, if there is one.
    pub link: Option<String>,
}

impl LoginNeeded {
    /// Advice without a link.
    pub fn new(advice: impl Into<String>) -> Self {
        Self { advice: advice.into(), link: None }
    }

    /// Adds the page on which the caller's user can log in.
    #[must_use]
    pub fn with_link(self, link: impl Into<String>) -> Self {
        Self { link: Some(link.into()), ..self }
    }
}

impl UpstreamError {
    /// Whether the server may have acted on the request, so that it is not safe to send again.
    pub fn may_have_run(&self) -> bool {
        match self {
            Self::Unavailable(_) | Self::Refused(_) | Self::SessionEnded => false,
            Self::NeedsLogin(_) => false,
            // With these statuses, the request was rejected before anything acted on it.
            Self::Status { status, .. } => {
                !matches!(status, 307 | 308 | 401 | 403..=406 | 413 | 415 | 429)
            }
            _ => true,
        }
    }

    /// The number of seconds after which a retry may succeed, or `None` if waiting will not help.
    pub fn retry_after(&self) -> Option<u64> {
        match *self {
            Self::Status { status: 408 | 429 | 500.., retry_after } => retry_after.or(Some(1)),
            Self::Status { .. } | Self::TooLong(_) | Self::Cancelled | Self::Unanswered => None,
            Self::NeedsLogin(_) => None,
            _ => Some(1),
        }
    }

    /// Whether the error is transient: the server, or a proxy in front of it, is unreachable for
    /// now.
    pub(super) fn is_passing(&self) -> bool {
        matches!(
            self,
            Self::Unavailable(_)
                | Self::Interrupted(_)
                | Self::Status { status: 429 | 502..=504, .. }
        )
    }

    /// Whether the server was reached, and rejected the request in this form.
    pub(super) fn is_refusal(&self) -> bool {
        matches!(self, Self::Refused(_) | Self::Status { status: 400 | 404 | 405, .. })
    }

    /// Converts an error from a handshake, so that it says that the call itself cannot have run.
    #[must_use]
    pub fn before_sending(self) -> Self {
        if self.may_have_run() {
            Self::Unavailable(format!("its handshake failed ({self})"))
        } else {
            self
        }
    }

    /// Converts an error from a call that the server had already begun, so that it says that the
    /// call may have run.
    #[must_use]
    pub fn once_under_way(self) -> Self {
        if self.may_have_run() { self } else { Self::Interrupted(self.to_string()) }
    }

    /// A reply that is not valid MCP, for this reason.
    pub fn malformed(cause: impl ToString) -> Self {
        Self::Malformed(cause.to_string())
    }

    /// A request that was not sent, for this reason.
    pub fn unavailable(cause: impl ToString) -> Self {
        Self::Unavailable(cause.to_string())
    }

    pub(super) fn shutting_down() -> Self {
        Self::unavailable("its client is shutting down")
    }
}

impl From<MalformedMessage> for UpstreamError {
    fn from(cause: MalformedMessage) -> Self {
        Self::malformed(cause)
    }
}

fn hint(status: u16) -> &'static str {
    match status {
        300..=399 => {
            "; only a 307 or 308 within the same origin is followed, so give the final URL"
        }
        401 | 403 => "; check the credential that is sent to it",
        404 | 405 => "; an MCP endpoint's path is usually /mcp",
        _ => "",
    }
}
