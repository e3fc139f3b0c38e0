use std::time::Duration;

use ig_capability::{Quota, QuotaKind, Refusal, TokenError};
use ig_core::ErrorCode;
use ig_store_traits::{Obstacle, StoreError, Target};

/// Why a request was not admitted. The message is safe to show to the caller.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bearer is empty.
    #[error("capability token required")]
    NoToken,
    /// The bearer is not a capability token. It could be another kind of credential.
    #[error(transparent)]
    Unreadable(TokenError),
    /// None of the keys minted the token, or it was changed.
    #[error(transparent)]
    Forged(TokenError),
    /// The token allows no request at all now, as when it has expired.
    #[error(transparent)]
    Unusable(Refusal),
    /// The token, an ancestor, or a token that it renews was revoked.
    #[error("token revoked")]
    Revoked,
    /// A kill switch with this target is engaged.
    #[error("halted by kill switch ({})", scope_of(.0))]
    Halted(Target),
    /// The store blocks the caller for a reason that this release does not know.
    #[error("stopped by the operator")]
    Stopped,
    /// A caveat refuses this tool or these arguments.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The token limits its cost, and the tool has no price.
    #[error("{quota}: cannot be enforced, as {tool:?} has no price")]
    #[non_exhaustive]
    Unpriced {
        /// The limit.
        quota: Quota,
        /// The tool.
        tool: String,
    },
    /// The call would exceed a budget.
    #[error("{} in {quota}", exceeded(quota, *amount))]
    #[non_exhaustive]
    OverBudget {
        /// The budget.
        quota: Quota,
        /// What the call would take from it.
        amount: u64,
        /// The time until the budget resets, in whole seconds, if it ever does.
        retry_after: Option<Duration>,
    },
    /// A store gave no answer. This is an outage, not a verdict, and its source is for your log.
    #[error("the guard's store is unavailable")]
    Unavailable(#[from] StoreError),
}

impl Error {
    /// The JSON-RPC code that the gateway gives for it.
    pub fn code(&self) -> ErrorCode {
        match self {
            Self::OverBudget { .. } => ErrorCode::Budget,
            Self::Unavailable(_) => ErrorCode::Internal,
            _ => ErrorCode::Capability,
        }
    }

    /// Whether the caller needs another token for any request. Over HTTP, that is a 401.
    pub fn is_bad_token(&self) -> bool {
        matches!(
            self,
            Self::NoToken
                | Self::Unreadable(_)
                | Self::Forged(_)
                | Self::Unusable(_)
                | Self::Revoked
        )
    }

    /// The time until the exceeded budget resets, if it ever does.
    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::OverBudget { retry_after, .. } => *retry_after,
            _ => None,
        }
    }
}

impl From<Obstacle> for Error {
    fn from(obstacle: Obstacle) -> Self {
        match obstacle {
            Obstacle::Halted(target) => Self::Halted(target),
            Obstacle::Revoked => Self::Revoked,
            _ => Self::Stopped,
        }
    }
}

fn scope_of(target: &Target) -> &'static str {
    match target {
        Target::Global => "global",
        Target::Tenant(_) => "tenant",
        Target::Agent { .. } => "agent",
    }
}

fn exceeded(quota: &Quota, amount: u64) -> String {
    let limit = quota.limit;
    match quota.kind {
        QuotaKind::Calls => format!("max_calls exceeded ({} > {limit})", limit.saturating_add(1)),
        QuotaKind::CallsPerMinute => format!("rate_limit exceeded ({limit} calls a minute)"),
        QuotaKind::CentsPerMinute => {
            format!("max_cost exceeded ({limit} cents a minute, and this call costs {amount})")
        }
    }
}
