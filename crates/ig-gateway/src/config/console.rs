//! Validates the console's settings.

use std::net::SocketAddr;

use super::{Config, ConfigError};

impl Config {
    /// Where `igctl console` listens by default.
    pub const CONSOLE_ADDRESS: &str = "127.0.0.1:8090";

    /// The address of the console's page, for links.
    pub(crate) fn console_page(&self) -> String {
        #[cfg(feature = "console")]
        if let Some(url) = &self.console.url {
            return format!("{}/console/", url.trim_end_matches('/'));
        }
        // Without a team, the console works only on loopback.
        let admin_port = self.admin_listen.as_ref().filter(|address| {
            let is_loopback = address.parse().is_ok_and(|it: SocketAddr| it.ip().is_loopback());
            (is_loopback || address.starts_with("localhost:")) && !address.ends_with(":0")
        });
        match admin_port {
            Some(address) if self.tls_cert.is_some() => format!("https://{address}/console/"),
            Some(address) => format!("http://{address}/console/"),
            None => format!("http://{}/console/", Self::CONSOLE_ADDRESS),
        }
    }
}

#[cfg(feature = "console")]
impl Config {
    /// The team that signs in to the console, if `[console]` names one.
    pub(crate) fn console_team(
        &self,
        keys: &ig_core::KeyRing,
    ) -> Result<Option<ig_console::Team>, ConfigError> {
        let team = ig_console::Team::new(&self.console, self.openid_settings().as_ref(), keys);
        team.map_err(|error| self.locate(ConfigError::invalid(error.setting, error.problem)))
    }

    pub(crate) fn check_console(&self) -> Result<(), ConfigError> {
        // Nothing is signed here, so any key will do.
        let key = ig_core::MasterKey::generate();
        let key = key.map_err(|error| ConfigError::invalid("console", error))?;
        self.console_team(&key.into()).map(drop)
    }
}

#[cfg(not(feature = "console"))]
impl Config {
    pub(crate) fn check_console(&self) -> Result<(), ConfigError> {
        match self.console {
            Some(_) => Err(ConfigError::MissingFeature { setting: "console", feature: "console" }),
            None => Ok(()),
        }
    }
}
