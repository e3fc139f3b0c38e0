//! The settings of the company's provider.

use ig_core::SecretString;
use serde::Deserialize;

/// The OpenID provider that people sign in with.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct OpenIdConfig {
    /// The provider's issuer, exactly as its metadata spells it.
    pub issuer: String,
    /// The id under which the provider knows this server.
    pub client_id: String,
    /// The secret that goes with it, if the provider gave one. It is never read from a file.
    #[serde(skip)]
    pub client_secret: Option<SecretString>,
    /// The scopes to ask for besides `openid`. The default is those of `profile`, `email` and
    /// `groups` that the provider offers.
    pub scopes: Option<Vec<String>>,
    /// The claim that permanently identifies a person.
    pub subject_claim: String,
    /// The claim that lists a person's groups. Without it, the common providers' claims are read.
    pub groups_claim: Option<String>,
    /// The claim that names a person's tenant. Without it, everyone is in the tenant `default`.
    pub tenant_claim: Option<String>,
}

impl Default for OpenIdConfig {
    fn default() -> Self {
        Self {
            issuer: String::new(),
            client_id: String::new(),
            client_secret: None,
            scopes: None,
            subject_claim: "sub".into(),
            groups_claim: None,
            tenant_claim: None,
        }
    }
}
