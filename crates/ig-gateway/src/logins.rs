//! The logins to a tool server, for a program that logs in or out while gateways may be serving.

use std::fmt;

use ig_capability::Header;
use ig_core::{KeyRing, Printable};
use ig_oauth::Account;

use crate::config::{Config, ConfigError, UpstreamConfig};
use crate::stores::Stores;
use crate::upstream::{LoginSettings, ServerLogins, ServerSettings, UNNAMED};

/// One server of a gateway's settings that can take OAuth.
///
/// ```no_run
/// # async fn run(config: ig_gateway::Config) -> Result<(), Box<dyn std::error::Error>> {
/// use ig_gateway::{OAuthServer, StateDir};
///
/// let server = OAuthServer::find(&config, "crm")?;
/// let state = StateDir::locate()?;
/// let keys = state.keys()?;
/// let account = server.shared_account(&keys, &state.open_checked(&keys).await?)?;
/// println!("{:?}", account.status().await?);
/// # Ok(()) }
/// ```
pub struct OAuthServer {
    name: String,
    settings: LoginSettings,
    is_per_user: bool,
    /// The provider that people sign in with.
    issuer: String,
}

impl OAuthServer {
    /// Finds the server with this name or URL. The name `upstream`, or a URL that no server has,
    /// selects the server of `[upstream]`.
    ///
    /// # Errors
    ///
    /// Fails if there is no such server, if it cannot use OAuth, or if its settings have a mistake.
    pub fn find(config: &Config, server: &str) -> Result<Self, ConfigError> {
        let alone = with_only(config, server)?;
        let all = ServerSettings::at_least_one(&alone).map_err(|error| config.locate(error))?;
        let name = alone.servers.keys().next().map_or(UNNAMED, String::as_str);
        if let Some(why) = alone.servers.values().find_map(|server| server.unusable.as_ref()) {
            return Err(ConfigError::invalid(name, Printable(why)));
        }
        let Some(settings) = all.into_iter().next().and_then(|settings| settings.login) else {
            let problem = "this server needs no login, since it is started by a command or has an \
                           Authorization header";
            return Err(ConfigError::invalid(name, problem));
        };
        Ok(Self {
            name: name.into(),
            settings,
            is_per_user: alone.servers.values().chain([&alone.upstream]).any(|it| it.per_user),
            issuer: config.openid.as_ref().map(|it| it.issuer.clone()).unwrap_or_default(),
        })
    }

    /// Its name in the settings.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The one account that serves all callers.
    ///
    /// # Errors
    ///
    /// Fails if the server is `per_user`.
    pub fn shared_account(&self, keys: &KeyRing, stores: &Stores) -> Result<Account, ConfigError> {
        if self.is_per_user {
            let problem = "this server is per_user, so each person logs in with the link that the \
                           gateway gives them; to log people out, give --person or --everyone";
            return Err(ConfigError::invalid(&self.name, problem));
        }
        Ok(Account::shared(&self.open(keys, stores)?.hosted))
    }

    /// The own account of the person whom the OpenID provider knows as `subject`.
    ///
    /// # Errors
    ///
    /// Fails if the server is not `per_user`.
    pub fn personal_account(
        &self,
        keys: &KeyRing,
        stores: &Stores,
        tenant: Option<&str>,
        subject: &str,
    ) -> Result<Account, ConfigError> {
        if !self.is_per_user {
            return Err(ConfigError::invalid(
                &self.name,
                "it is not per_user, so it has one login for everyone",
            ));
        }
        let tenant = tenant.unwrap_or(Header::DEFAULT_TENANT);
        let person = ig_signin::person_id(tenant, &self.issuer, subject);
        Ok(Account::personal(&self.open(keys, stores)?.hosted, &person))
    }

    /// Every account that is logged in, be it shared or personal.
    ///
    /// # Errors
    ///
    /// Fails if the store does not answer.
    pub async fn all_accounts(
        &self,
        keys: &KeyRing,
        stores: &Stores,
    ) -> Result<Vec<Account>, ig_oauth::Error> {
        let logins = self.open(keys, stores);
        let logins = logins.map_err(|error| ig_oauth::Error::Config(error.to_string()))?;
        Account::all(&logins.hosted).await
    }

    fn open(&self, keys: &KeyRing, stores: &Stores) -> Result<ServerLogins, ConfigError> {
        self.settings.open(&stores.record_keeper(keys))
    }
}

/// `config` with no server but the wanted one, so that the variables of the others need not be set.
fn with_only(config: &Config, wanted: &str) -> Result<Config, ConfigError> {
    let place = |url: &str| url.split('?').next().map(String::from);
    let has_url = |server: &UpstreamConfig| server.url.as_deref().and_then(place) == place(wanted);
    let mut alone = config.clone();
    alone.servers.retain(|name, server| name == wanted || has_url(server));
    if alone.servers.len() > 1 {
        return Err(ConfigError::invalid(
            "servers",
            "several servers have this URL; give the name of one instead",
        ));
    }
    let is_upstream = wanted == UNNAMED && config.upstream.url.is_some();
    if !alone.servers.is_empty() || is_upstream || has_url(&config.upstream) {
        return Ok(alone);
    }
    if wanted.contains("://") {
        alone.upstream = UpstreamConfig::default();
        alone.upstream.set_url(wanted);
        return Ok(alone);
    }
    let known = Vec::from_iter(config.servers.keys().map(String::as_str)).join(", ");
    let problem = if known.is_empty() {
        format!("no server is named {wanted:?}; give its URL, or the settings file that names it")
    } else {
        format!("no server is named {wanted:?}; there are {known}")
    };
    Err(ConfigError::invalid("servers", problem))
}

impl fmt::Debug for OAuthServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OAuthServer").field("name", &self.name).finish_non_exhaustive()
    }
}
