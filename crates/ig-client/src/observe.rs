//! What a gateway that observes would have refused.

use serde::{Deserialize, Serialize};

use crate::{Client, Error};

/// An objection to a call that was let through. It quotes no protected value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Finding {
    /// The [name](crate::Stage::name) of the stage that objects.
    pub stage: String,
    /// Why.
    pub reason: String,
    /// What the operator could change to allow the call.
    pub remedy: String,
    /// Whether the call would have waited for a person, instead of being refused.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub waits: bool,
    /// The least settings that allow it. There are none if only the policy can.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Need>,
}

/// One thing that an `[[allow]]` table of the settings can allow for a tool.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::exhaustive_enums, reason = "whoever writes settings must handle every one")]
pub enum Need {
    /// That this caller calls it, though its rule is closed or asks for a scope.
    Caller,
    /// More calls than this rate limit, such as `5/min`, allows.
    RateLimit(String),
    /// That a call cites no memory.
    NoProvenance,
    /// Values of this type.
    Grant(String),
    /// The destinations in the typed fields of this tool's results. This is wider than the call needs.
    DestinationsFrom(String),
    /// The destinations that match this pattern, such as `*@acme.example`. This is wider too.
    DestinationPattern(String),
    /// The one destination that has this keyed hash.
    DestinationHash(String),
}

impl Client {
    /// Whether a gateway that uses this state is observing. It needs an admin token.
    ///
    /// # Errors
    ///
    /// The gateway refused the admin token, or gave no usable answer.
    pub async fn is_observing(&self) -> Result<bool, Error> {
        #[derive(Deserialize)]
        struct Reply {
            observing: bool,
        }

        self.get("/v1/admin/observe", &()).await.map(|Reply { observing }| observing)
    }
}
