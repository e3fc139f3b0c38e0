//! Stands in for OAuth in a build without it. No value of these types can exist.

use ig_mcp::client::Endpoint;
use ig_store::RecordKeeper;

use super::state::LoginState;
use crate::config::{Config, ConfigError, UpstreamConfig};
use crate::privacy::Redactor;

#[derive(Clone)]
pub(crate) enum LoginSettings {}

#[derive(Clone)]
pub(crate) enum ServerLogins {}

#[derive(Clone)]
pub(crate) enum Login {}

impl LoginSettings {
    pub(crate) fn read(
        _: &Config,
        _: Option<&str>,
        server: &UpstreamConfig,
        _: &Endpoint,
    ) -> Result<Option<Self>, ConfigError> {
        let missing = |setting| Err(ConfigError::MissingFeature { setting, feature: "oauth" });
        if server.per_user {
            return missing("per_user");
        }
        if server.oauth.is_some() { missing("oauth") } else { Ok(None) }
    }

    pub(crate) fn open(&self, _: &RecordKeeper) -> Result<ServerLogins, ConfigError> {
        match *self {}
    }
}

impl ServerLogins {
    pub(crate) fn authorize(&self, _: &mut Endpoint, _: Option<&str>, _: &Redactor) -> Login {
        match *self {}
    }
}

impl Login {
    pub(crate) fn link(&self) -> Option<&str> {
        match *self {}
    }

    pub(crate) fn is_demanded(&self) -> bool {
        match *self {}
    }

    pub(crate) fn look_again(&self) {
        match *self {}
    }

    pub(crate) async fn is_complete(&self) -> bool {
        match *self {}
    }

    pub(crate) async fn state(&self) -> Option<LoginState> {
        match *self {}
    }
}
