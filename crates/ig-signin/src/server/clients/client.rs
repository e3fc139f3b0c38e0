//! What a client says about itself, and how it proves who it is.

use ig_core::SecretString;
use ig_core::crypto::constant_time_eq;
use serde::{Deserialize, Serialize};

use super::redirect::RedirectUri;
use crate::secrets::digest;
use crate::server::error::OAuthError;

const MAX_NAME_CHARS: usize = 80;
const MAX_REDIRECT_URIS: usize = 20;
const MAX_REDIRECT_BYTES: usize = 2048;

/// The part of RFC 7591's metadata that matters here. A client may send more.
#[derive(Deserialize)]
pub(in crate::server) struct ClientMetadata {
    pub(super) client_id: Option<String>,
    client_name: Option<String>,
    #[serde(default)]
    redirect_uris: Vec<String>,
    pub(in crate::server) token_endpoint_auth_method: Option<String>,
    pub(super) token_endpoint_auth_methods_supported: Option<Vec<String>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::server) struct Client {
    pub(in crate::server) identity: ClientIdentity,
    pub(in crate::server) redirect_uris: Vec<RedirectUri>,
    /// When somebody last allowed it, in Unix milliseconds.
    pub(super) allowed_at: Option<i64>,
}

/// A code and a sign-in each keep a copy, and so do not depend on the registration lasting.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::server) struct ClientIdentity {
    pub(in crate::server) id: String,
    pub(in crate::server) name: String,
    /// `None` for a public client.
    pub(super) secret_digest: Option<String>,
}

/// What a request says about the client that sent it.
pub(in crate::server) struct Credentials {
    pub(in crate::server) id: Option<String>,
    pub(in crate::server) secret: Option<SecretString>,
}

impl ClientMetadata {
    pub(in crate::server) fn parse(json: &[u8]) -> Result<Self, OAuthError> {
        serde_json::from_slice(json)
            .map_err(|error| OAuthError::new("invalid_client_metadata", error))
    }

    /// The public client that it describes.
    pub(in crate::server) fn into_client(self, id: String) -> Result<Client, OAuthError> {
        let bad_redirect = |problem| OAuthError::new("invalid_redirect_uri", problem);
        if !(1..=MAX_REDIRECT_URIS).contains(&self.redirect_uris.len()) {
            return Err(bad_redirect(format!("give 1 to {MAX_REDIRECT_URIS} redirect_uris")));
        }
        if self.redirect_uris.iter().map(String::len).sum::<usize>() > MAX_REDIRECT_BYTES {
            return Err(bad_redirect(format!(
                "redirect_uris may have at most {MAX_REDIRECT_BYTES} bytes in all"
            )));
        }
        let redirect_uris = self.redirect_uris.into_iter().map(RedirectUri::try_from);
        let redirect_uris = redirect_uris.collect::<Result<_, _>>().map_err(bad_redirect)?;
        let name = self.client_name.as_deref().map(str::trim).filter(|name| !name.is_empty());
        let name = name.unwrap_or("An unnamed application").chars().take(MAX_NAME_CHARS).collect();
        Ok(Client {
            identity: ClientIdentity { id, name, secret_digest: None },
            redirect_uris,
            allowed_at: None,
        })
    }
}

impl Client {
    /// The address to send the browser back to, if `asked` is one of the client's own.
    pub(in crate::server) fn redirect_uri(&self, asked: &str) -> Result<RedirectUri, OAuthError> {
        let asked = RedirectUri::try_from(asked.to_owned()).ok();
        let is_listed = |asked: &RedirectUri| self.redirect_uris.iter().any(|it| it.admits(asked));
        asked.filter(is_listed).ok_or_else(|| {
            OAuthError::invalid_request("redirect_uri is not one that the client has registered")
        })
    }
}

impl ClientIdentity {
    /// Refuses a request from any client but this one.
    pub(in crate::server) fn authenticate(&self, given: &Credentials) -> Result<(), OAuthError> {
        let Some(id) = &given.id else {
            return Err(OAuthError::invalid_request("client_id is required"));
        };
        if *id != self.id {
            return Err(OAuthError::invalid_grant("this was issued to another client"));
        }
        let Some(expected) = &self.secret_digest else { return Ok(()) };
        let secret = given.secret.clone().unwrap_or_default();
        if constant_time_eq(digest(secret.expose()).as_bytes(), expected.as_bytes()) {
            return Ok(());
        }
        Err(OAuthError::invalid_client("the client's secret is wrong or missing"))
    }
}
