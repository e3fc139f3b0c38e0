//! Findings from observe mode, in which the gateway records refusals without enforcing them.

use serde::{Deserialize, Serialize};

use crate::{Client, Error};

/// A refusal that was recorded but not enforced. It quotes no protected value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Finding {
    /// The [name](crate::Stage::name) of the stage that objects.
    pub stage: String,
    /// Why the stage would have stopped the call.
    pub reason: String,
    /// What the operator could change to allow the call.
    pub remedy: String,
    /// Whether the call would have waited for a person, instead of being refused.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub waits: bool,
    /// The minimal settings that would allow the call. Empty if only a policy change can.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Need>,
}

/// One thing that an `[[allow]]` table of the settings can allow for a tool.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::exhaustive_enums, reason = "whoever writes settings must handle every one")]
pub enum Need {
    /// This caller may call the tool, although its rule is closed or requires a scope.
    Caller,
    /// The tool may be called more often than this rate limit, such as `5/min`.
    RateLimit(String),
    /// The tool may be called without citing memory.
    NoProvenance,
    /// The tool may receive the real values of this type.
    Grant(String),
    /// Destinations from the typed fields of the named tool's results. This allows more than the
    /// call needs.
    DestinationsFrom(String),
    /// Destinations that match this pattern, such as `*@acme.example`. This also allows more than
    /// the call needs.
    DestinationPattern(String),
    /// The one destination that has this keyed hash.
    DestinationHash(String),
}

impl Client {
    /// Whether any gateway that shares this state is in observe mode. It needs an admin token.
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
