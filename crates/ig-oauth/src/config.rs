use std::collections::BTreeMap;

use ig_core::SecretString;
use ig_http::AddressPolicy;
use serde::Deserialize;
use url::Url;

use crate::assertion;
use crate::error::Error;

/// The flow itself sets these parameters of an authorization request.
const OWN_PARAMS: [&str; 8] = [
    "client_id",
    "code_challenge",
    "code_challenge_method",
    "redirect_uri",
    "resource",
    "response_type",
    "scope",
    "state",
];

/// How to log in to one server. The default suits any that lets clients register themselves.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct OAuthConfig {
    /// Whether a person logs in, or the client acts for itself.
    pub grant: GrantType,
    /// The id of a client that was registered beforehand.
    pub client_id: Option<String>,
    /// That client's secret.
    pub client_secret: Option<SecretString>,
    /// That client's RSA or P-256 key in PEM, for `private_key_jwt`.
    pub private_key: Option<SecretString>,
    /// The URL of a client ID metadata document, for a server that takes those.
    pub client_metadata_url: Option<String>,
    /// The only authorization server to use.
    pub issuer: Option<String>,
    /// The scopes to ask for, in place of those that the server names.
    pub scopes: Option<Vec<String>>,
    /// Where a [`LocalLogin`](crate::LocalLogin) has the browser return to.
    pub redirect_uri: Option<String>,
    /// More parameters for the authorization request, such as `access_type`.
    pub authorization_params: BTreeMap<String, String>,
    /// Addresses and networks that the server's metadata may name, though they are not public.
    pub allow_addresses: Vec<String>,
    /// Whether tokens may be sent over plain HTTP to hosts other than loopback.
    pub allow_http: bool,
}

/// The way in which tokens are first obtained.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GrantType {
    /// A person logs in through a browser.
    #[default]
    AuthorizationCode,
    /// The client presents its own secret or key, whenever it needs a token.
    ClientCredentials,
}

impl OAuthConfig {
    /// Checks the settings, without contacting any server.
    ///
    /// # Errors
    ///
    /// Fails on the first invalid setting, and names it.
    pub fn check(&self) -> Result<(), Error> {
        let has_secret = self.client_secret.is_some();
        let has_key = self.private_key.is_some();
        require(!(has_secret && has_key), "set only one of client_secret and private_key")?;
        let has_credential = has_secret || has_key;
        require(
            !has_credential || self.client_id.is_some(),
            "client_secret and private_key need a client_id",
        )?;
        require(
            has_credential || !self.acts_for_itself(),
            "the grant client_credentials needs a client_id, and its client_secret or private_key",
        )?;
        if let Some(key) = &self.private_key {
            assertion::sign(key, "", "")?;
        }
        require(
            self.client_metadata_url.as_deref().is_none_or(is_document_url),
            "client_metadata_url must be an https URL with a path",
        )?;
        require(self.issuer.as_deref().is_none_or(is_web_url), "issuer must be a URL")?;
        require(
            self.redirect_uri.as_deref().is_none_or(is_web_url),
            "redirect_uri must be a URL, such as http://127.0.0.1:8976/callback",
        )?;
        require(
            self.scopes.iter().flatten().all(|it| !it.is_empty() && !it.contains(' ')),
            "scopes is a list, with one scope in each item",
        )?;
        if let Some(name) =
            OWN_PARAMS.iter().find(|it| self.authorization_params.contains_key(**it))
        {
            return Err(Error::Config(format!("authorization_params may not set {name}")));
        }
        self.address_policy().map(drop)
    }

    /// Whether the client gets its tokens with its own credentials, with no person involved.
    pub fn acts_for_itself(&self) -> bool {
        self.grant == GrantType::ClientCredentials
    }

    pub(crate) fn address_policy(&self) -> Result<AddressPolicy, Error> {
        let policy = AddressPolicy::default().allowing(&self.allow_addresses);
        policy.map_err(|error| Error::Config(format!("allow_addresses: {error}")))
    }
}

fn require(is_met: bool, problem: &str) -> Result<(), Error> {
    if is_met { Ok(()) } else { Err(Error::Config(problem.into())) }
}

fn is_web_url(text: &str) -> bool {
    Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}

fn is_document_url(text: &str) -> bool {
    Url::parse(text).is_ok_and(|url| url.scheme() == "https" && url.path() != "/")
}
