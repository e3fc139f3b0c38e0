//! The settings of the authorization server, as read and as checked.

use ig_http::{AddressPolicy, HttpTransport};
use serde::Deserialize;

use super::host::JwtHolder;
use super::profile::Profile;
use crate::error::InvalidSetting;
use crate::person::Person;

const DAY: u32 = 24 * 3600;

/// Who may sign in, and for how long.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SignInConfig {
    /// What people may do. Each person gets the first profile that matches them.
    pub profiles: Vec<Profile>,
    /// How long an access token lasts.
    pub token_lifetime_s: u32,
    /// How long a sign-in lasts, however often it is refreshed.
    pub lifetime_s: u32,
    /// How long a refresh token may be sent again, before that counts as theft.
    pub refresh_grace_s: u32,
    /// Whether a client may use the URL of its metadata document as its id.
    pub client_metadata_documents: bool,
    /// The addresses and networks, besides the public Internet, that those documents may come from.
    pub allow_addresses: Vec<String>,
    /// Whether clients may register themselves.
    pub registration: bool,
    /// How many registrations one address may make a minute, on each replica.
    pub registrations_per_min: u32,
    /// The most registrations that are kept. The limit applies separately to clients that nobody
    /// has allowed yet and to the others. The oldest are evicted.
    pub max_registrations: u32,
    /// How long a registration lasts after somebody last allowed its client. Until then it lasts
    /// a day at most.
    pub registration_lifetime_s: u32,
}

/// A [`SignInConfig`] that has been checked.
#[derive(Debug)]
pub struct Settings {
    pub(super) config: SignInConfig,
    /// Fetches clients' metadata documents, unless those are switched off.
    pub(super) documents: Option<HttpTransport>,
}

impl Settings {
    /// Checks `config`.
    ///
    /// # Errors
    ///
    /// Fails on the first invalid setting, and names it.
    pub fn new(config: &SignInConfig) -> Result<Self, InvalidSetting> {
        let amounts = [
            ("signin.token_lifetime_s", config.token_lifetime_s),
            ("signin.lifetime_s", config.lifetime_s),
            ("signin.registrations_per_min", config.registrations_per_min),
            ("signin.max_registrations", config.max_registrations),
            ("signin.registration_lifetime_s", config.registration_lifetime_s),
        ];
        if let Some((setting, _)) = amounts.into_iter().find(|(_, amount)| *amount == 0) {
            return Err(InvalidSetting::new(setting, "must be more than zero"));
        }
        for profile in &config.profiles {
            profile.check().map_err(|problem| {
                InvalidSetting::new("signin.profiles", format!("{:?}: {problem}", profile.name))
            })?;
        }
        let addresses = AddressPolicy::default().allowing(&config.allow_addresses);
        let addresses =
            addresses.map_err(|error| InvalidSetting::new("signin.allow_addresses", error))?;
        let documents = config.client_metadata_documents.then(|| HttpTransport::checked(addresses));
        let documents = documents
            .transpose()
            .map_err(|error| InvalidSetting::new("signin.client_metadata_documents", error))?;
        Ok(Self { config: config.clone(), documents })
    }

    /// The profile of somebody who signs in with a browser.
    pub(super) fn profile_of_person(&self, person: &Person) -> Option<&Profile> {
        self.config.profiles.iter().find(|profile| profile.everyone || profile.names(person))
    }

    /// The profile of a JWT's holder. `everyone` does not count, or any JWT would open its tools.
    pub(super) fn profile_of_service(&self, holder: &JwtHolder) -> Option<&Profile> {
        self.config.profiles.iter().find(|profile| {
            let has_scopes = profile.scopes.iter().all(|scope| holder.scopes.contains(scope));
            profile.exchange && has_scopes && profile.names(&holder.person)
        })
    }

    /// Settings under which nobody signs in, refreshes or registers.
    pub fn closed() -> Self {
        let config = SignInConfig { registration: false, ..SignInConfig::default() };
        Self { config, documents: None }
    }
}

impl Default for SignInConfig {
    fn default() -> Self {
        Self {
            profiles: Vec::new(),
            token_lifetime_s: 900,
            lifetime_s: DAY,
            refresh_grace_s: 10,
            client_metadata_documents: true,
            allow_addresses: Vec::new(),
            registration: true,
            registrations_per_min: 60,
            max_registrations: 10_000,
            registration_lifetime_s: 90 * DAY,
        }
    }
}
