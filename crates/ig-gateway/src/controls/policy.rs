//! Selects the policy engine.

use std::path::Path;
use std::sync::Arc;

use ig_gate::PolicyEngine;

use crate::{Config, ConfigError};

pub(super) fn engine(config: &Config) -> Result<Option<Arc<dyn PolicyEngine>>, ConfigError> {
    match (&config.plugins.policy, &config.policy) {
        (None, Some(path)) => load_rego(path, config).map(Some),
        (plugin, _) => Ok(plugin.clone()),
    }
}

#[cfg(feature = "rego")]
fn load_rego(path: &Path, config: &Config) -> Result<Arc<dyn PolicyEngine>, ConfigError> {
    let name = path.display().to_string();
    let source = config
        .read_file(path)
        .map_err(|error| ConfigError::invalid("policy", format_args!("{name}: {error}")))?;
    let time_limit = std::time::Duration::from_millis(config.policy_timeout_ms);
    let policy = ig_rego::RegoPolicy::new(&name, &source, time_limit)
        .map_err(|error| ConfigError::File { path: path.into(), problem: error.to_string() })?;
    Ok(Arc::new(policy))
}

#[cfg(not(feature = "rego"))]
fn load_rego(_: &Path, _: &Config) -> Result<Arc<dyn PolicyEngine>, ConfigError> {
    Err(ConfigError::MissingFeature { setting: "policy", feature: "rego" })
}
