//! The `INTENTGATE_*` variables.

use std::ffi::{OsStr, OsString};

use ig_core::SecretString;

use super::{Config, ConfigError};

const PREFIX: &str = "INTENTGATE_";
pub(crate) const OFF: [&str; 4] = ["false", "off", "none", "0"];

/// Whether a variable is one of the gateway's, and so may hold one of its secrets.
pub(crate) fn is_ours(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_uppercase();
    let is_collector_header = name.starts_with("OTEL_EXPORTER_OTLP_") && name.ends_with("HEADERS");
    name.starts_with(PREFIX) || is_collector_header
}

impl Config {
    /// Applies the `INTENTGATE_*` ones among `variables`, such as [`std::env::vars_os`] gives.
    ///
    /// A variable that this gateway does not implement is an error, unless its value turns the
    /// feature off.
    ///
    /// # Errors
    ///
    /// Fails if a variable is unknown or has an unusable value. The error names the variable.
    pub fn apply_env(
        &mut self,
        variables: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Result<(), ConfigError> {
        let variables = Vec::from_iter(variables);
        check_approvals_backend(&variables)?;

        let mut unsupported = Vec::new();
        for (name, value) in &variables {
            let name = name.to_string_lossy();
            let Some(setting) = name.strip_prefix(PREFIX) else { continue };
            let value = value.to_string_lossy();
            if value.trim().is_empty() {
                continue;
            }
            let is_supported = self
                .apply(setting, value.trim())
                .map_err(|problem| ConfigError::invalid(&name, problem))?;
            if !is_supported {
                unsupported.push(name.into_owned());
            }
        }
        unsupported.sort();
        if unsupported.is_empty() { Ok(()) } else { Err(ConfigError::Unsupported(unsupported)) }
    }

    /// Applies one variable. Returns false if the gateway does not implement what it asks for.
    fn apply(&mut self, setting: &str, value: &str) -> Result<bool, &'static str> {
        let is_off = OFF.contains(&value);
        let text = (!is_off).then_some(value);
        let switch = || match value {
            "true" => Ok(true),
            _ if is_off => Ok(false),
            _ => Err("must be true or false"),
        };
        let not_a_number = |_| "must be a whole number";
        match setting {
            "ADDR" => self.listen = value.into(),
            "ADMIN_ADDR" => self.admin_listen = text.map(Into::into),
            "TLS_CERT" => self.tls_cert = text.map(Into::into),
            "TLS_KEY" => self.tls_key = text.map(Into::into),
            "UPSTREAM_URL" => self.upstream.set_url(value),
            "UPSTREAM_AUTH_HEADER" => self.upstream.auth_header = Some(value.into()),
            "UPSTREAM_TIMEOUT_MS" => {
                self.upstream.timeout_ms = value.parse().map_err(not_a_number)?
            }
            "ADMIN_TOKEN" => self.admin_token = text.map(Into::into),
            "TENANT_ADMINS" => self.tenant_admins = tenant_admins(text.unwrap_or_default())?,
            "JWT_SECRET" => self.jwt_secret = text.map(Into::into),
            "OPENID_CLIENT_SECRET" => self.openid_client_secret = text.map(Into::into),
            "POLICY_FILE" => self.policy = text.map(Into::into),
            "EXTRACTOR_URL" => self.intent.url = text.map(Into::into),
            "INTENT_API_KEY" => self.intent.api_key = text.map(Into::into),
            "REQUIRE_INTENT" => self.is_intent_required = switch()?,
            "REQUIRE_CAPABILITY" | "REQUIRE_BUDGET" if switch()? => {
                self.credential_required_by = Some([PREFIX, setting].concat());
            }
            "APPROVALS_BACKEND" if is_off || matches!(value, "memory" | "postgres") => {
                self.approvals.enabled = !is_off
            }
            "APPROVAL_ASYNC" => self.approvals.is_async = switch()?,
            "APPROVAL_TIMEOUT_S" => {
                self.approvals.timeout_s = value.parse().map_err(not_a_number)?
            }
            "WEBHOOK_URL" => self.webhook.url = text.map(Into::into),
            "WEBHOOK_SECRET" => self.webhook.secret = text.map(Into::into),
            "AUDIT_TARGET" if is_off || value == "stdout" => self.audit_to_stdout = !is_off,
            "METRICS_ENABLED" => self.metrics = switch()?,
            _ => return Ok(is_off || needs_nothing_here(setting)),
        }
        Ok(true)
    }
}

fn check_approvals_backend(variables: &[(OsString, OsString)]) -> Result<(), ConfigError> {
    const BACKEND: &str = "INTENTGATE_APPROVALS_BACKEND";
    let value_of =
        |wanted: &str| variables.iter().find(|(name, _)| name == wanted).map(|(_, value)| value);
    let asks_for_postgres = value_of(BACKEND).is_some_and(|backend| backend == "postgres");
    let has_postgres = value_of("INTENTGATE_POSTGRES_URL").is_some_and(|url| !url.is_empty());
    if asks_for_postgres && !has_postgres {
        return Err(ConfigError::invalid(BACKEND, "it needs INTENTGATE_POSTGRES_URL"));
    }
    Ok(())
}

fn tenant_admins(pairs: &str) -> Result<Vec<(String, SecretString)>, &'static str> {
    let admin = |pair: &str| {
        let (tenant, token) =
            pair.split_once(':').ok_or("must be tenant:token pairs separated by commas")?;
        Ok((tenant.trim().into(), token.trim().into()))
    };
    pairs.split(',').filter(|pair| !pair.trim().is_empty()).map(admin).collect()
}

/// Whether a variable asks for what is always on, or is read somewhere else.
fn needs_nothing_here(setting: &str) -> bool {
    let always_on = ["AUDIT_PERSIST", "PROVENANCE_ENABLED"].as_slice();
    let for_the_state = [
        "STATE_DIR",
        "MASTER_KEY",
        "PREVIOUS_MASTER_KEYS",
        "REDIS_URL",
        "REDIS_ACCEPT_DATA_LOSS",
        "POSTGRES_URL",
    ];
    let for_clients = ["GATEWAY_URL", "URL", "TOKEN"];
    // Kubernetes sets these for a service whose name starts with `intentgate`.
    let is_service_link =
        setting.ends_with("SERVICE_HOST") || setting.split('_').any(|word| word == "PORT");
    let is_for_a_desktop_file = setting.starts_with("INPUT_") || setting.starts_with("VAR_");
    [always_on, &for_the_state, &for_clients].concat().contains(&setting)
        || is_service_link
        || is_for_a_desktop_file
}
