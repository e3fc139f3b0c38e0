use std::{collections::BTreeMap, fmt};

use ig_core::SecretString;
use serde::Deserialize;

use super::variables;

/// A provider of language models, which callers reach at `/models/NAME`.
///
/// A `${NAME}` in `url`, `api_key` or `headers` is taken from the gateway's environment.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ModelConfig {
    /// The base URL of the provider's API, as you would give it to the provider's SDK.
    pub url: String,
    /// The gateway's key for it.
    pub api_key: Option<SecretString>,
    /// More headers for each request.
    pub headers: BTreeMap<String, SecretString>,
    /// How long the provider may send nothing, before or during its answer.
    pub timeout_ms: u64,
}

impl ModelConfig {
    /// The gateway's variables that these settings take values from.
    pub(crate) fn secret_variables(&self) -> Vec<String> {
        let values = self.api_key.iter().chain(self.headers.values()).map(|value| value.expose());
        values.chain([&self.url]).flat_map(|text| variables::secrets_in(text)).collect()
    }
}

impl Default for ModelConfig {
    fn default() -> Self {
        Self { url: String::new(), api_key: None, headers: BTreeMap::new(), timeout_ms: 600_000 }
    }
}

impl fmt::Debug for ModelConfig {
    /// Omits the URL, because its query may hold a credential.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ModelConfig").field("timeout_ms", &self.timeout_ms).finish_non_exhaustive()
    }
}
