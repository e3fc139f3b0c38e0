use serde::{Deserialize, Serialize};

use crate::public_url::PublicUrl;
use crate::server::clients::{ClientIdentity, RedirectUri};
use crate::server::error::OAuthError;

/// A client's request for a code. Its redirect address is one that the client has registered.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::server) struct Request {
    pub(in crate::server) client: ClientIdentity,
    pub(in crate::server) redirect_uri: RedirectUri,
    pub(in crate::server) state: Option<String>,
    /// The SHA-256 of the PKCE verifier.
    pub(in crate::server) code_challenge: String,
}

impl Request {
    /// The URL that gives the client a code, or an error.
    pub(in crate::server) fn answer(
        &self,
        outcome: Result<&str, &OAuthError>,
        issuer: &PublicUrl,
    ) -> String {
        let mut parameters = match outcome {
            Ok(code) => vec![("code", code)],
            Err(error) => vec![("error", error.code), ("error_description", &error.description)],
        };
        parameters.extend(self.state.as_deref().map(|state| ("state", state)));
        parameters.push(("iss", issuer.as_str()));
        self.redirect_uri.with_query(&parameters)
    }
}
