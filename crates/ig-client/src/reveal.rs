//! Showing people the values behind an agent's placeholders.

use std::collections::BTreeMap;
use std::fmt;

use ig_core::SecretString;
use serde::{Deserialize, Serialize, Serializer};

use crate::{Client, Error};

/// The body of `POST /v1/reveal`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RevealRequest {
    /// What the agent wrote.
    pub text: String,
    /// Any token of the family that owns the placeholders. It is not needed with a reveal key.
    #[serde(default, skip_serializing_if = "Option::is_none", serialize_with = "exposed")]
    pub token: Option<SecretString>,
}

impl RevealRequest {
    /// Asks for the values in `text`.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), token: None }
    }

    /// Names the family by any of its tokens, which may have expired.
    #[must_use]
    pub fn token(mut self, token: impl Into<SecretString>) -> Self {
        self.token = Some(token.into());
        self
    }
}

/// The reply of `POST /v1/reveal`.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Revealed {
    /// The text with its values. Show it to a person, and never to the model.
    pub text: String,
    /// How many placeholders of each type were replaced.
    #[serde(default)]
    pub restored: BTreeMap<String, u64>,
    /// How many placeholders of each type were not replaced, because they are in a URL.
    #[serde(default)]
    pub withheld: BTreeMap<String, u64>,
}

impl Client {
    /// Puts the values back into an agent's text, except in the addresses of links and images.
    ///
    /// [`with_token`](Self::with_token) must have the family's reveal key, or an admin token.
    ///
    /// # Errors
    ///
    /// The gateway refuses the agent's own token, and the key of a revoked or halted one.
    pub async fn reveal(&self, request: &RevealRequest) -> Result<Revealed, Error> {
        self.post("/v1/reveal", request).await
    }

    /// The key that reveals the placeholders of `token`'s family, until `token` is revoked. This is
    /// an admin call.
    ///
    /// # Errors
    ///
    /// The gateway refuses a token that is forged, revoked, halted or of another admin's tenant.
    pub async fn reveal_key(&self, token: &SecretString) -> Result<SecretString, Error> {
        #[derive(Serialize)]
        struct Request<'a> {
            token: &'a str,
        }

        #[derive(Deserialize)]
        struct RevealReply {
            reveal_key: SecretString,
        }

        let request = Request { token: token.expose() };
        let RevealReply { reveal_key } = self.post("/v1/admin/reveal-key", &request).await?;
        Ok(reveal_key)
    }
}

fn exposed<S: Serializer>(token: &Option<SecretString>, serializer: S) -> Result<S::Ok, S::Error> {
    token.as_ref().map(SecretString::expose).serialize(serializer)
}

impl fmt::Debug for Revealed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Revealed")
            .field("restored", &self.restored)
            .field("withheld", &self.withheld)
            .finish_non_exhaustive()
    }
}
