//! Signs a message and posts it.

use std::time::Duration;

use http::{HeaderMap, HeaderValue};
use ig_core::SecretString;
use ig_core::crypto::hmac_sha256;
use ig_gate_traits::PluginError;

use crate::outbound::JsonEndpoint;
use crate::{ConfigError, WebhookConfig};

pub(super) const TIMEOUT: Duration = Duration::from_secs(10);

const SIGNATURE: &str = "x-intentgate-signature";

pub(super) struct Endpoint {
    receiver: JsonEndpoint,
    secret: Option<SecretString>,
}

impl Endpoint {
    pub(super) fn new(config: &WebhookConfig) -> Result<Option<Self>, ConfigError> {
        let Some(url) = &config.url else { return Ok(None) };
        let receiver = JsonEndpoint::new(url.expose(), TIMEOUT)
            .map_err(|error| ConfigError::invalid("webhook.url", error))?;
        Ok(Some(Self { receiver, secret: config.secret.clone() }))
    }

    /// Any 2xx counts as delivered. Slack answers with the plain text `ok`.
    pub(super) async fn post(&self, body: &str) -> Result<(), PluginError> {
        let mut headers = HeaderMap::new();
        if let Some(secret) = &self.secret {
            let tag = hmac_sha256(secret.expose().as_bytes(), body.as_bytes());
            let signature = format!("sha256={}", hex::encode(tag.expose()));
            headers.insert(SIGNATURE, HeaderValue::try_from(signature)?);
        }
        self.receiver.send(headers, body.into()).await.map(drop)
    }
}
