use ig_core::SecretString;
use serde::{Deserialize, Deserializer};

/// Where approvals and withheld tools are announced.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct WebhookConfig {
    /// The URL to post to. Slack's is a secret, and is better given in `INTENTGATE_WEBHOOK_URL`.
    #[serde(deserialize_with = "secret")]
    pub url: Option<SecretString>,
    /// The key that signs each message, from `INTENTGATE_WEBHOOK_SECRET`.
    #[serde(skip)]
    pub secret: Option<SecretString>,
}

impl WebhookConfig {
    pub(super) fn has_same_url(&self, other: &Self) -> bool {
        self.url.as_ref().map(SecretString::expose) == other.url.as_ref().map(SecretString::expose)
    }
}

fn secret<'de, D: Deserializer<'de>>(from: D) -> Result<Option<SecretString>, D::Error> {
    String::deserialize(from).map(|text| Some(text.into()))
}
