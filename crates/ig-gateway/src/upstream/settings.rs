//! Checks the servers' settings, and fills in their `${VARIABLES}`.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use ig_core::{Printable, SecretString};
use ig_mcp::client::{
    Command, Endpoint, HttpEndpoint, Inherit, InvalidEndpoint, Options, UpstreamError,
};

use super::login::LoginSettings;
use super::naming::Naming;
use super::selection::Selection;
use crate::config::{Config, ConfigError, SandboxConfig, Unusable, UpstreamConfig};
use crate::config::{is_our_variable, variables};
use crate::identity::IDENTITY;

const AUTH_HEADER: &str = "INTENTGATE_UPSTREAM_AUTH_HEADER";

/// One server's settings, ready to use.
#[derive(Clone)]
pub(crate) struct ServerSettings {
    pub(crate) naming: Naming,
    pub(super) endpoint: Endpoint,
    pub(super) options: Options,
    pub(super) trusts_new_tools: bool,
    pub(super) selection: Selection,
    /// `None` if it cannot take OAuth.
    pub(crate) login: Option<LoginSettings>,
    pub(super) is_per_user: bool,
}

/// One server's settings as they were written.
struct ServerTable<'a> {
    /// Where they are, such as `servers.crm`.
    path: String,
    /// `None` for `[upstream]`.
    name: Option<&'a str>,
    server: &'a UpstreamConfig,
}

impl ServerSettings {
    /// As [`all`](Self::all), for a gateway that is to start.
    pub(crate) fn at_least_one(config: &Config) -> Result<Vec<Self>, ConfigError> {
        let all = Self::all(config)?;
        let serves_nothing = all.is_empty() && config.models.is_empty() && !config.is_trial;
        for (name, why) in unusable(config) {
            if serves_nothing {
                return Err(ConfigError::invalid(&format!("servers.{name}"), Printable(why)));
            }
            tracing::warn!("server {name:?} is left out: {}", Printable(why));
        }
        if serves_nothing { Err(ConfigError::NoToolServer) } else { Ok(all) }
    }

    /// Those of all the servers that can run.
    pub(crate) fn all(config: &Config) -> Result<Vec<Self>, ConfigError> {
        let tables = tables(config)?;
        // One server's credential must not reach another's process.
        let mut hidden: Vec<_> = tables.iter().flat_map(ServerTable::secret_variables).collect();
        hidden.extend(config.models.values().flat_map(crate::ModelConfig::secret_variables));
        let mut all: Vec<Self> = Vec::new();
        for table in &tables {
            let naming = match table.name {
                Some(name) => Naming::new(name, tables.len() == 1),
                None => Naming::unnamed(table.server),
            };
            let is_taken = all.iter().any(|other| other.naming.uri_prefix() == naming.uri_prefix());
            if is_taken || !table.name.is_none_or(is_plain_name) {
                let problem = "a server's name may contain only letters, digits, _ and -, and \
                               must differ from the other names by more than case";
                return Err(ConfigError::invalid(&table.path, problem));
            }
            if table.server.unusable.is_some() {
                continue;
            }
            let endpoint = table.endpoint(&hidden)?;
            all.push(Self {
                naming,
                login: LoginSettings::read(config, table.name, table.server, &endpoint)?,
                is_per_user: table.server.per_user,
                endpoint,
                options: table.options(config)?,
                trusts_new_tools: table.server.trust_new_tools,
                selection: Selection::new(&table.path, table.server)?,
            });
        }
        Ok(all)
    }
}

pub(super) fn unusable(config: &Config) -> impl Iterator<Item = (&String, &Unusable)> {
    config.servers.iter().filter_map(|(name, server)| Some((name, server.unusable.as_ref()?)))
}

/// A server's failure, with the settings that the operator should look at.
pub(crate) fn explain(error: &UpstreamError) -> String {
    match error {
        UpstreamError::Status { status: 401 | 403, .. } => {
            format!("{error}, in its `headers` or {AUTH_HEADER}")
        }
        UpstreamError::Unavailable(cause) if cause.contains("UnknownIssuer") => {
            format!("{error}; if its certificate is from a private authority, set its `ca_file`")
        }
        _ => error.to_string(),
    }
}

fn tables(config: &Config) -> Result<Vec<ServerTable<'_>>, ConfigError> {
    let upstream = &config.upstream;
    if upstream.url.is_none() && upstream.command.is_empty() {
        if upstream.sandbox.is_some() && !config.servers.is_empty() {
            let problem = "it does not apply to the `servers`; give each server its own sandbox";
            return Err(ConfigError::invalid("upstream.sandbox", problem));
        }
        let named = config.servers.iter().map(|(name, server)| ServerTable {
            path: format!("servers.{name}"),
            name: Some(name),
            server,
        });
        return Ok(named.collect());
    }
    if !config.servers.is_empty() {
        let problem = "there is also an upstream or a command; give one or the other";
        return Err(ConfigError::invalid("servers", problem));
    }
    Ok(vec![ServerTable { path: "upstream".into(), name: None, server: upstream }])
}

fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-".contains(&it))
}

impl ServerTable<'_> {
    /// The gateway's variables that these settings take values from.
    fn secret_variables(&self) -> Vec<String> {
        let values = self.server.env.values().chain(self.server.headers.values());
        let values = values.chain(self.server.oauth_secrets());
        let named = values.flat_map(|value| variables::secrets_in(value.expose()));
        named.chain(self.server.filled_from.iter().cloned()).collect()
    }

    fn endpoint(&self, hidden: &[String]) -> Result<Endpoint, ConfigError> {
        match (&self.server.url, self.server.command.split_first()) {
            (None, Some(_)) if self.server.ca_file.is_some() => Err(self.invalid(
                "ca_file",
                "is only for a server with a `url`; one with a `command` has its own TLS settings",
            )),
            (None, Some((program, arguments))) => {
                Ok(self.command(program, arguments, hidden)?.into())
            }
            (Some(_), None) if self.server.sandbox.is_some() => Err(self
                .invalid("sandbox", "only a server with a `command` can be confined to a sandbox")),
            (Some(url), None) => Ok(self.http_endpoint(url)?.into()),
            _ => Err(ConfigError::invalid(&self.path, "set one of `url` and `command`")),
        }
    }

    fn command(
        &self,
        program: &str,
        arguments: &[String],
        hidden: &[String],
    ) -> Result<Command, ConfigError> {
        let mut command = Command::new(program, arguments);
        command.env = self.filled("env", &self.server.env)?;
        command.folder.clone_from(&self.server.cwd);
        command.keep_capabilities = self.server.keep_capabilities;
        command.sandbox = self.server.sandbox.as_ref().map(SandboxConfig::to_sandbox);
        if command.keep_capabilities && command.sandbox.is_some() {
            return Err(self.invalid(
                "keep_capabilities",
                "a server in a sandbox cannot keep Linux capabilities",
            ));
        }
        if self.server.inherits_env {
            let hidden = hidden.to_vec();
            command.inherit = Inherit::Matching(Arc::new(move |name: &OsStr| {
                !is_our_variable(name) && !hidden.iter().any(|hidden| name == hidden.as_str())
            }));
        }
        Ok(command)
    }

    fn http_endpoint(&self, url: &str) -> Result<HttpEndpoint, ConfigError> {
        let mut endpoint = self.bare_http_endpoint(url)?;
        for (name, value) in self.filled("headers", &self.server.headers)? {
            let set = endpoint.set_header(&name, value.expose());
            set.map_err(|_| self.invalid("headers", "one of them is not a valid header"))?;
        }
        if let Some(header) = &self.server.auth_header {
            let malformed =
                || ConfigError::invalid(AUTH_HEADER, "must have the form `Header-Name: value`");
            let (name, value) = header.expose().split_once(':').ok_or_else(malformed)?;
            endpoint.set_header(name, value).map_err(|_| malformed())?;
        }
        Ok(endpoint)
    }

    fn bare_http_endpoint(&self, url: &str) -> Result<HttpEndpoint, ConfigError> {
        let Some(path) = &self.server.ca_file else {
            return HttpEndpoint::new(url).map_err(|error| self.invalid("url", error));
        };
        let invalid =
            |error: &dyn Display| self.invalid("ca_file", format!("{}: {error}", path.display()));
        let pem = std::fs::read(path).map_err(|error| invalid(&error))?;
        HttpEndpoint::also_trusting(url, &pem).map_err(|error| match error {
            InvalidEndpoint::Authorities(_) => invalid(&error),
            _ => self.invalid("url", error),
        })
    }

    fn options(&self, config: &Config) -> Result<Options, ConfigError> {
        let mut options = Options::default();
        options.timeout = self.duration("timeout_ms", self.server.timeout_ms)?;
        options.max_call =
            self.duration("max_call_ms", self.server.max_call_ms)?.max(options.timeout);
        options.start_timeout = self.duration("start_timeout_ms", self.server.start_timeout_ms)?;
        options.max_sessions = self.server.max_sessions;
        options.era = self.server.era;
        options.max_reply_bytes = config.limits.reply_bytes;
        options.declares_roots = config.allow_roots;
        options.client_info = IDENTITY.clone();
        Ok(options)
    }

    fn duration(&self, key: &str, millis: u64) -> Result<Duration, ConfigError> {
        if millis == 0 {
            return Err(self.invalid(key, "must be more than zero"));
        }
        Ok(Duration::from_millis(millis.min(u32::MAX.into())))
    }

    fn filled(
        &self,
        key: &str,
        values: &BTreeMap<String, SecretString>,
    ) -> Result<Vec<(String, SecretString)>, ConfigError> {
        let mut filled = Vec::new();
        for (name, value) in values {
            let value = self.server.value_of(value).map_err(|it| self.invalid(key, it))?;
            filled.push((name.clone(), value));
        }
        Ok(filled)
    }

    fn invalid(&self, key: &str, problem: impl ToString) -> ConfigError {
        ConfigError::invalid(&format!("{}.{key}", self.path), problem.to_string())
    }
}
