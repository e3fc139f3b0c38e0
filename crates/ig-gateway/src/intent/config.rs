//! The settings of the intent check.

use std::fmt;

use ig_client::transport::parse_url;
use ig_core::SecretString;
use serde::{Deserialize, Deserializer, de};

use super::rules::IntentRule;

/// The `[intent]` table. At most one of `url`, `chat` and `rules` may be set.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct IntentConfig {
    /// The base URL of an IntentGate extractor service.
    #[serde(deserialize_with = "some_url")]
    pub url: Option<String>,
    /// An OpenAI-compatible chat endpoint.
    pub chat: Option<ChatConfig>,
    /// Rules that the gateway applies to the prompt itself.
    pub rules: Vec<IntentRule>,
    /// How long one request to `url` or `chat` may take.
    pub timeout_ms: u64,
    /// How long an answer is remembered. Zero turns the cache off.
    pub cache_ttl_ms: u64,
    /// The most answers remembered.
    pub cache_entries: usize,
    /// The most memory that they may take.
    pub cache_bytes: usize,
    /// The bearer token for `chat`.
    #[serde(skip)]
    pub api_key: Option<SecretString>,
}

impl Default for IntentConfig {
    fn default() -> Self {
        Self {
            url: None,
            chat: None,
            rules: Vec::new(),
            timeout_ms: 10_000,
            cache_ttl_ms: 300_000,
            cache_entries: 4096,
            cache_bytes: 16 << 20,
            api_key: None,
        }
    }
}

impl fmt::Debug for IntentConfig {
    /// Omits the URL, because its query often holds a credential.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IntentConfig")
            .field("chat", &self.chat)
            .field("rules", &self.rules.len())
            .field("timeout_ms", &self.timeout_ms)
            .field("cache_ttl_ms", &self.cache_ttl_ms)
            .finish_non_exhaustive()
    }
}

/// The `[intent.chat]` table.
#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ChatConfig {
    /// The API's base, such as `http://127.0.0.1:11434/v1`, or its whole `/chat/completions` URL.
    #[serde(deserialize_with = "url")]
    pub url: String,
    /// The model's name.
    pub model: String,
}

impl ChatConfig {
    /// The settings for `model` at `url`.
    pub fn new(url: impl Into<String>, model: impl Into<String>) -> Self {
        Self { url: url.into(), model: model.into() }
    }
}

impl fmt::Debug for ChatConfig {
    /// Omits the URL, because its query often holds a credential.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ChatConfig").field("model", &self.model).finish_non_exhaustive()
    }
}

/// Checks a URL as it is read, so that a mistake is reported with its line.
fn url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let url = String::deserialize(deserializer)?;
    parse_url(&url).map_err(de::Error::custom)?;
    Ok(url)
}

fn some_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    url(deserializer).map(Some)
}
