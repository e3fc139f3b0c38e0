use std::{error::Error, iter, time::Duration};

use ig_core::Printable;

/// Why the tool server gave no reply.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum UpstreamError {
    /// The request was not sent, for this reason.
    #[error("the tool server is unavailable: {}", Printable(.0))]
    Unavailable(String),
    /// The server no longer knows the session, and did not take the request.
    #[error("the tool server ended its session")]
    SessionEnded,
    /// The connection or the process ended before the reply.
    #[error("the tool server stopped before it replied: {}", Printable(.0))]
    Interrupted(String),
    /// There was no reply in this time.
    #[error("the tool server did not reply within {0:?}")]
    Timeout(Duration),
    /// The server answered with this HTTP status.
    #[error("the tool server answered HTTP {0}")]
    Status(u16),
    /// A reply passed this limit.
    #[error("a reply of the tool server is longer than the limit of {0} bytes")]
    TooLong(usize),
    /// The reply is not what MCP asks for.
    #[error("the tool server's reply is not valid MCP: {}", Printable(.0))]
    Malformed(String),
}

impl UpstreamError {
    pub(crate) fn may_have_run(&self) -> bool {
        !matches!(self, Self::Unavailable(_) | Self::SessionEnded)
    }

    pub(crate) fn malformed(cause: impl ToString) -> Self {
        Self::Malformed(cause.to_string())
    }
}

/// The innermost cause, which is the one that says what happened.
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
