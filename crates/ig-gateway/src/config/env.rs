//! The `INTENTGATE_*` variables.

use std::ffi::{OsStr, OsString};

use super::{Config, ConfigError};

const PREFIX: &str = "INTENTGATE_";
const OFF: [&str; 4] = ["false", "off", "none", "0"];

/// Whether a variable is one of the gateway's, and so may hold one of its secrets.
pub(crate) fn is_ours(name: &OsStr) -> bool {
    name.to_string_lossy().to_ascii_uppercase().starts_with(PREFIX)
}

impl Config {
    /// Applies the `INTENTGATE_*` ones among `variables`, such as [`std::env::vars_os`] gives.
    ///
    /// One that this gateway does not implement is an error, unless its value switches it off.
    pub fn apply_env(
        &mut self,
        variables: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Result<(), ConfigError> {
        let mut unsupported = Vec::new();
        for (name, value) in variables {
            let name = name.to_string_lossy();
            let Some(setting) = name.strip_prefix(PREFIX) else { continue };
            let value = value.to_string_lossy();
            match (setting, value.trim()) {
                (_, "") => {}
                ("ADDR", address) => self.listen = address.into(),
                ("ADMIN_TOKEN", off) if OFF.contains(&off) => self.admin_token = None,
                ("ADMIN_TOKEN", token) => self.admin_token = Some(token.into()),
                ("UPSTREAM_URL", url) => self.upstream.set_url(url),
                ("UPSTREAM_AUTH_HEADER", header) => self.upstream.auth_header = Some(header.into()),
                ("UPSTREAM_TIMEOUT_MS", millis) => {
                    let invalid = |_| ConfigError::invalid(&name, "must be a whole number");
                    self.upstream.timeout_ms = millis.parse().map_err(invalid)?;
                }
                (_, off) if OFF.contains(&off) => {}
                _ if needs_nothing_here(setting) => {}
                _ => unsupported.push(name.into_owned()),
            }
        }
        unsupported.sort();
        if unsupported.is_empty() { Ok(()) } else { Err(ConfigError::Unsupported(unsupported)) }
    }
}

fn needs_nothing_here(setting: &str) -> bool {
    let always_on = ["REQUIRE_CAPABILITY", "REQUIRE_BUDGET", "PROVENANCE_ENABLED"];
    let for_the_state = ["STATE_DIR", "MASTER_KEY", "PREVIOUS_MASTER_KEYS"];
    let for_clients = ["GATEWAY_URL", "URL", "TOKEN"];
    // Kubernetes sets these for a service whose name starts with `intentgate`.
    let is_service_link =
        setting.ends_with("SERVICE_HOST") || setting.split('_').any(|word| word == "PORT");
    [always_on, for_the_state, for_clients].as_flattened().contains(&setting) || is_service_link
}
