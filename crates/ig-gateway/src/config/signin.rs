//! Validates the sign-in settings.

use super::{Config, ConfigError};

#[cfg(feature = "signin")]
impl Config {
    /// The provider of `[openid]`, if there is one. Its callback is under `public_url`.
    pub(crate) fn openid_provider(
        &self,
        keys: &ig_core::KeyRing,
    ) -> Result<Option<ig_signin::OpenId>, ConfigError> {
        let Some(openid) = self.openid_settings() else { return Ok(None) };
        let Some(public_url) = &self.public_url else {
            // Only the console uses the provider, under an address of its own.
            return Ok(None);
        };
        Ok(Some(ig_signin::OpenId::new(&openid, &public_url.parse()?, keys)?))
    }

    /// `[openid]`, with its client's secret filled in.
    pub fn openid_settings(&self) -> Option<ig_signin::OpenIdConfig> {
        let mut openid = self.openid.clone()?;
        openid.client_secret = self.openid_client_secret.clone().or(openid.client_secret);
        Some(openid)
    }

    /// `[signin]`, if there is one.
    pub(crate) fn signin_settings(&self) -> Result<Option<ig_signin::Settings>, ConfigError> {
        let Some(signin) = &self.signin else { return Ok(None) };
        if self.openid.is_none() {
            let problem = "it needs an [openid] table with the issuer and the client_id";
            return Err(ConfigError::invalid("signin", problem));
        }
        if self.public_url.is_none() {
            let problem = "it needs public_url, the address under which clients reach the gateway";
            return Err(ConfigError::invalid("signin", problem));
        }
        Ok(Some(ig_signin::Settings::new(signin)?))
    }

    pub(crate) fn check_signin(&self) -> Result<(), ConfigError> {
        self.signin_settings()?;
        // Nothing is signed here, so any key will do.
        let key = ig_core::MasterKey::generate();
        let key = key.map_err(|error| ConfigError::invalid("openid", error))?;
        self.openid_provider(&key.into()).map(drop)
    }
}

#[cfg(not(feature = "signin"))]
impl Config {
    pub(crate) fn check_signin(&self) -> Result<(), ConfigError> {
        match self.openid.map(|_| "openid").or(self.signin.map(|_| "signin")) {
            Some(setting) => Err(ConfigError::MissingFeature { setting, feature: "signin" }),
            None => Ok(()),
        }
    }
}

#[cfg(feature = "signin")]
impl From<ig_signin::InvalidSetting> for ConfigError {
    fn from(error: ig_signin::InvalidSetting) -> Self {
        Self::invalid(error.setting, error.problem)
    }
}
