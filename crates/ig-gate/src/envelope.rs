//! What the service answers, and its JSON.

use std::{fmt, time::Duration};

use ig_core::{Printable, seconds_rounded_up};
use ig_gate_traits::ActionError;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value, json};

use crate::{Denial, Reason};

/// The answer to a tool call. It serializes as its variant's documentation shows.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
#[expect(clippy::exhaustive_enums, reason = "its three JSON forms are the protocol")]
pub enum Envelope {
    /// `{"result": value}`.
    Result(Value),
    /// `{"authorized": true}`.
    Authorized,
    /// `{"error", "code", "jsonrpc": {"code", "message"}}`, with `authDiscoveryUrl` on a 401 if one
    /// is set, and `retryAfter` on a 503.
    Rejected(Rejection),
}

/// Why a request has no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{error}")]
#[non_exhaustive]
pub struct Rejection {
    /// The reason, which also gives the status and the JSON-RPC code.
    pub reason: Reason,
    /// The reason's name, then an explanation.
    pub error: String,
    /// Where to get a credential.
    pub auth_discovery_url: Option<String>,
    /// How long to wait, in whole seconds.
    pub retry_after: Option<Duration>,
}

impl Envelope {
    /// The HTTP status.
    pub fn status(&self) -> u16 {
        match self {
            Self::Result(_) | Self::Authorized => 200,
            Self::Rejected(rejection) => rejection.reason.status(),
        }
    }
}

impl Rejection {
    pub(crate) fn explained(reason: Reason, detail: impl fmt::Display) -> Self {
        Self { error: format!("{}: {}", reason.as_str(), Printable(detail)), ..reason.into() }
    }

    /// Sets the wait, rounded up so that a caller who waits this long does not retry too early.
    pub(crate) fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after: Some(Duration::from_secs(seconds_rounded_up(wait))), ..self }
    }
}

impl From<Denial<'_>> for Rejection {
    fn from(denial: Denial<'_>) -> Self {
        Self {
            reason: denial.reason,
            error: denial.to_string(),
            auth_discovery_url: None,
            retry_after: None,
        }
    }
}

impl From<Reason> for Rejection {
    fn from(reason: Reason) -> Self {
        Denial::from(reason).into()
    }
}

impl From<ActionError> for Rejection {
    fn from(error: ActionError) -> Self {
        match error {
            ActionError::InvalidParams(detail) => Self::explained(Reason::BadRequest, detail),
            ActionError::Failed(detail) => Self::explained(Reason::ActionFailed, detail),
            other => Self::explained(Reason::ActionFailed, other),
        }
    }
}

impl Serialize for Envelope {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        match self {
            Self::Result(result) => map.serialize_entry("result", result)?,
            Self::Authorized => map.serialize_entry("authorized", &true)?,
            Self::Rejected(Rejection { reason, error, auth_discovery_url, retry_after }) => {
                map.serialize_entry("error", error)?;
                map.serialize_entry("code", &reason.status())?;
                map.serialize_entry(
                    "jsonrpc",
                    &json!({"code": reason.json_rpc_code(), "message": error}),
                )?;
                if let Some(url) = auth_discovery_url {
                    map.serialize_entry("authDiscoveryUrl", url)?;
                }
                if let (Some(wait), 503) = (retry_after, reason.status()) {
                    map.serialize_entry("retryAfter", &wait.as_secs())?;
                }
            }
        }
        map.end()
    }
}
