//! Checks a server's `oauth` and `per_user`.

use std::sync::Arc;

use ig_core::SecretString;
use ig_mcp::client::{Endpoint, HttpEndpoint};
use ig_oauth::{HostedServer, OAuthConfig};
use ig_signin::PublicUrl;
use ig_store::RecordKeeper;

use super::access::ServerLogins;
use crate::config::{Config, ConfigError, UpstreamConfig};

/// People connect their accounts under this path, followed by the server's name.
pub(crate) const CONNECT_PATH: &str = "/oauth/connect";

/// What commands and links call the server of `[upstream]`.
pub(crate) const UNNAMED: &str = "upstream";

#[derive(Clone)]
pub(crate) struct LoginSettings {
    /// `None` for `[upstream]`.
    name: Option<String>,
    endpoint: HttpEndpoint,
    oauth: OAuthConfig,
    command: String,
    connect_url: Option<String>,
}

impl LoginSettings {
    /// `None` for a server that cannot use OAuth: a stdio server, or one with a fixed credential.
    pub(crate) fn read(
        config: &Config,
        name: Option<&str>,
        server: &UpstreamConfig,
        endpoint: &Endpoint,
    ) -> Result<Option<Self>, ConfigError> {
        let key = if server.per_user { "per_user" } else { "oauth" };
        let endpoint = match endpoint {
            Endpoint::Http(endpoint) if !endpoint.has_authorization() => endpoint,
            _ if server.oauth.is_none() && !server.per_user => return Ok(None),
            Endpoint::Http(_) => {
                return Err(invalid(name, key, "cannot be used with an Authorization header"));
            }
            _ => return Err(invalid(name, key, "is only for a server with a `url`")),
        };
        let oauth = filled_oauth(server);
        let oauth = oauth.map_err(|problem| invalid(name, "oauth", problem))?;
        oauth.check().map_err(|error| invalid(name, "oauth", error))?;
        let connect_url = server.per_user.then(|| connect_url(config, name, &oauth)).transpose()?;
        Ok(Some(Self {
            name: name.map(Into::into),
            command: command(config, name, endpoint),
            endpoint: HttpEndpoint::clone(endpoint),
            oauth,
            connect_url,
        }))
    }

    pub(crate) fn open(&self, keeper: &RecordKeeper) -> Result<ServerLogins, ConfigError> {
        let name = self.name.as_deref();
        let endpoint = self.endpoint.clone();
        let hosted =
            HostedServer::new(name.unwrap_or_default(), endpoint, self.oauth.clone(), keeper);
        Ok(ServerLogins {
            hosted: Arc::new(hosted.map_err(|error| invalid(name, "url", error))?),
            command: self.command.clone(),
            connect_url: self.connect_url.clone(),
        })
    }
}

fn filled_oauth(server: &UpstreamConfig) -> Result<OAuthConfig, String> {
    let mut oauth = server.oauth.clone().unwrap_or_default();
    let fill = |written: &SecretString| server.value_of(written);
    oauth.client_secret = oauth.client_secret.as_ref().map(fill).transpose()?;
    oauth.private_key = oauth.private_key.as_ref().map(fill).transpose()?;
    if let Some(id) = &mut oauth.client_id {
        *id = fill(&id.as_str().into())?.expose().clone();
    }
    Ok(oauth)
}

fn connect_url(
    config: &Config,
    name: Option<&str>,
    oauth: &OAuthConfig,
) -> Result<String, ConfigError> {
    if oauth.acts_for_itself() {
        return Err(invalid(name, "per_user", "cannot be used with client_credentials"));
    }
    let Some(public_url) = config.public_url.as_ref().filter(|_| config.openid.is_some()) else {
        let problem = "needs [openid] and public_url, to tell who opens a link";
        return Err(invalid(name, "per_user", problem));
    };
    let path = format!("{CONNECT_PATH}/{}", name.unwrap_or(UNNAMED));
    Ok(public_url.parse::<PublicUrl>()?.join(&path))
}

/// The command that logs in to the server, as it can be pasted into a shell.
fn command(config: &Config, name: Option<&str>, endpoint: &HttpEndpoint) -> String {
    let flags = &config.settings_flags;
    if name.is_some() || !flags.is_empty() {
        return format!("igctl login {}{flags}", name.unwrap_or(UNNAMED));
    }
    // The query may hold a credential, and a login does not depend on it.
    let url = endpoint.url().to_string();
    let url = url.split('?').next().unwrap_or_default();
    format!("igctl login '{}'", url.replace('\'', r"'\''"))
}

fn invalid(name: Option<&str>, key: &str, problem: impl ToString) -> ConfigError {
    let table = name.map_or(UNNAMED.into(), |name| format!("servers.{name}"));
    ConfigError::invalid(&format!("{table}.{key}"), problem)
}
