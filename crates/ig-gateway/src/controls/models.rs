//! The configured model providers, and the cached state of the conversations with them.

use std::collections::BTreeMap;
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue, Uri};
use ig_client::transport::{self, HttpTransport};
use ig_models::Memory;
use quick_cache::{Weighter, sync::Cache};

use crate::config::variables;
use crate::{Config, ConfigError, ModelConfig};

/// The total size of the cached state of all scopes.
const MEMORY_BYTES: u64 = 256 << 20;
const USUAL_SCOPES: usize = 256;

pub(crate) struct Models {
    pub(crate) providers: BTreeMap<String, Provider>,
    /// The cached state of each scope. A reload clears it, since the policy may have changed.
    pub(crate) memories: Cache<String, (Memory, usize), BySize>,
}

pub(crate) struct Provider {
    pub(crate) url: Uri,
    /// The API key in the header forms that OpenAI and Anthropic expect.
    pub(crate) bearer: Option<HeaderValue>,
    pub(crate) api_key: Option<HeaderValue>,
    pub(crate) headers: HeaderMap,
    pub(crate) timeout: Duration,
    pub(crate) transport: HttpTransport,
}

/// Weighs a memory by the size that it had when it was put in, since a weight must not change.
#[derive(Clone)]
pub(crate) struct BySize;

impl Weighter<String, (Memory, usize)> for BySize {
    fn weight(&self, scope: &String, (_, bytes): &(Memory, usize)) -> u64 {
        (1024 + scope.len() + bytes) as u64
    }
}

impl Models {
    pub(super) fn new(config: &Config) -> Result<Self, ConfigError> {
        let mut providers = BTreeMap::new();
        for (name, model) in &config.models {
            providers.insert(name.clone(), Provider::new(name, model)?);
        }
        // Use one shard, since a scope's entry cannot be larger than its shard's capacity.
        let options = quick_cache::OptionsBuilder::new()
            .shards(1)
            .estimated_items_capacity(USUAL_SCOPES)
            .weight_capacity(MEMORY_BYTES)
            .build()
            .map_err(|error| ConfigError::invalid("models", error))?;
        let memories = Cache::with_options(options, BySize, Default::default(), Default::default());
        Ok(Self { providers, memories })
    }
}

impl Provider {
    fn new(name: &str, model: &ModelConfig) -> Result<Self, ConfigError> {
        let invalid = |key: &str, problem: String| {
            ConfigError::invalid(&format!("models.{name}{key}"), problem)
        };
        let filled = |key, text: &str| variables::expand(text).map_err(|it| invalid(key, it));
        let header = |key, scheme: &str, text: &str| {
            let value = [scheme, filled(key, text)?.expose().trim()].concat();
            transport::secret_header(value.into()).map_err(|it| invalid(key, it.to_string()))
        };
        let is_plain = |it: u8| it.is_ascii_alphanumeric() || b"_-.".contains(&it);
        if name.is_empty() || !name.bytes().all(is_plain) {
            return Err(invalid(
                "",
                "a model's name may contain only letters, digits, _, - and .".into(),
            ));
        }
        if model.timeout_ms == 0 {
            return Err(invalid(".timeout_ms", "must be more than zero".into()));
        }
        let url = transport::parse_url(filled(".url", &model.url)?.expose());
        let url = url.map_err(|error| invalid(".url", error.to_string()))?;
        let mut headers = HeaderMap::new();
        for (name, value) in &model.headers {
            let name =
                HeaderName::try_from(name).map_err(|it| invalid(".headers", it.to_string()))?;
            headers.insert(name, header(".headers", "", value.expose())?);
        }
        let key = model.api_key.as_ref();
        Ok(Self {
            bearer: key.map(|key| header(".api_key", "Bearer ", key.expose())).transpose()?,
            api_key: key.map(|key| header(".api_key", "", key.expose())).transpose()?,
            headers,
            timeout: Duration::from_millis(model.timeout_ms.min(u32::MAX.into())),
            transport: HttpTransport::for_url(&url)
                .map_err(|it| invalid(".url", it.to_string()))?,
            url,
        })
    }
}
