//! Why a request to a model gets no answer from the provider.

use http::StatusCode;
use ig_core::{ErrorCode, Printable};
use ig_store_traits::StoreError;

use crate::verdict::{Denial, Part};

pub(crate) struct Failure {
    pub(crate) status: StatusCode,
    /// It quotes no message and no credential, so it goes into the audit too.
    pub(crate) message: String,
    pub(crate) retry_after: Option<u64>,
}

impl Failure {
    pub(crate) fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status, message: message.to_string(), retry_after: None }
    }

    pub(super) fn of_provider(problem: impl std::fmt::Display) -> Self {
        tracing::warn!("a model's provider failed: {}", Printable(&problem));
        Self::new(StatusCode::BAD_GATEWAY, problem)
    }

    pub(super) fn hung_up() -> Self {
        Self::new(StatusCode::BAD_REQUEST, "the caller hung up")
    }
}

impl From<Denial> for Failure {
    fn from(denial: Denial) -> Self {
        let retry_after = denial.retry_after();
        let (status, message) = match denial {
            Denial::BadCredential { reason, .. } => (StatusCode::UNAUTHORIZED, reason),
            Denial::Refused { code: ErrorCode::RateLimited, reason, .. } => {
                (StatusCode::TOO_MANY_REQUESTS, reason)
            }
            Denial::Refused { reason, .. } | Denial::LacksScope { reason, .. } => {
                (StatusCode::FORBIDDEN, reason)
            }
            Denial::Outage { part: Part::State, .. } => {
                (StatusCode::SERVICE_UNAVAILABLE, crate::watch::LOST.into())
            }
            Denial::Outage { part, .. } => {
                (StatusCode::SERVICE_UNAVAILABLE, format!("the gateway's {part} is unavailable"))
            }
            _ => (StatusCode::FORBIDDEN, "the gateway refuses this request".into()),
        };
        Self { status, message, retry_after }
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Denial::from(error).into()
    }
}

impl From<ig_models::Error> for Failure {
    fn from(error: ig_models::Error) -> Self {
        use ig_models::Error;
        match error {
            Error::Request(_) => Self::new(StatusCode::BAD_REQUEST, error),
            Error::Binary => {
                let advice =
                    "send it as text, or the operator can turn privacy.withhold_binary off";
                Self::new(StatusCode::BAD_REQUEST, format_args!("{error}; {advice}"))
            }
            Error::Answer(_) | Error::CutOff => Self::of_provider(error),
            Error::Privacy(ig_privacy::Error::Store(cause)) => cause.into(),
            error => Denial::outage(Part::Vault, error).into(),
        }
    }
}
