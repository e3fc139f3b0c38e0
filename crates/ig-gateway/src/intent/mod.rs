//! The built-in intent extractors, and the cache in front of them.

mod cache;
mod chat;
mod chat_reply;
mod rules;
mod service;

use std::{fmt, sync::Arc, time::Duration};

use ig_client::transport::parse_url;
use ig_core::SecretString;
use ig_gate_traits::IntentExtractor;
use serde::{Deserialize, Deserializer, de};

pub use chat::ChatConfig;
pub use rules::IntentRule;

use crate::{ConfigError, outbound::JsonEndpoint};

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

impl IntentConfig {
    /// The extractor that is set, if any, without a cache.
    pub fn extractor(&self) -> Result<Option<Arc<dyn IntentExtractor>>, ConfigError> {
        Ok(Some(match (&self.url, &self.chat, self.rules.as_slice()) {
            (None, None, []) => return Ok(None),
            (Some(url), None, []) => {
                let endpoint = self.endpoint("intent.url", url, service::path_from)?;
                Arc::new(service::ServiceExtractor(endpoint))
            }
            (None, Some(chat), []) => {
                let mut endpoint = self.endpoint("intent.chat.url", &chat.url, chat::path_from)?;
                if let Some(key) = &self.api_key {
                    endpoint = endpoint.with_bearer(key.clone());
                }
                Arc::new(chat::ChatExtractor::new(endpoint, &chat.model)?)
            }
            (None, None, rules) => Arc::new(rules::RuleExtractor(rules.to_vec())),
            _ => return Err(ConfigError::invalid("intent", "set only one of url, chat and rules")),
        }))
    }

    /// Puts a new, empty cache in front of `extractor`.
    pub fn cached(&self, extractor: Arc<dyn IntentExtractor>) -> Arc<dyn IntentExtractor> {
        if self.cache_ttl_ms == 0 || self.cache_entries == 0 || self.cache_bytes == 0 {
            return extractor;
        }
        Arc::new(cache::CachedExtractor::new(extractor, self))
    }

    /// The endpoint at `url`, with its path completed and its query kept.
    fn endpoint(
        &self,
        setting: &str,
        url: &str,
        complete_path: fn(&str) -> String,
    ) -> Result<JsonEndpoint, ConfigError> {
        if self.timeout_ms == 0 {
            return Err(ConfigError::invalid("intent.timeout_ms", "must be at least 1"));
        }
        let invalid = |error| ConfigError::invalid(setting, error);
        let url = parse_url(url).map_err(invalid)?;
        let url = format!(
            "{}://{}{}{}",
            url.scheme_str().unwrap_or_default(),
            url.authority().map(|authority| authority.as_str()).unwrap_or_default(),
            complete_path(url.path().trim_end_matches('/')),
            url.query().map(|query| format!("?{query}")).unwrap_or_default(),
        );
        JsonEndpoint::new(&url, Duration::from_millis(self.timeout_ms)).map_err(invalid)
    }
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
    /// A URL's query often holds a credential.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IntentConfig")
            .field("chat", &self.chat)
            .field("rules", &self.rules.len())
            .field("timeout_ms", &self.timeout_ms)
            .field("cache_ttl_ms", &self.cache_ttl_ms)
            .finish_non_exhaustive()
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
