//! Logging in: the code flow with PKCE, and the client's own credentials.

use std::collections::HashMap;

use ig_core::SecretString;
use ig_core::system::random;
use oauth2::basic::BasicClient;
use oauth2::{AuthUrl, ClientId, CsrfToken, PkceCodeChallenge, Scope};
use serde::{Deserialize, Serialize};
use tokio::time::sleep;
use url::form_urlencoded;

use crate::account::{Account, Plan};
use crate::challenge::add_scopes;
use crate::client::{self, Wanted};
use crate::discovery::lists;
use crate::error::Error;
use crate::grant::{Grant, MAX_STALENESS, StoredSecret, Terms};
use crate::token::TokenEndpoint;

/// OpenID providers give a refresh token only for this scope.
const OFFLINE_ACCESS: &str = "offline_access";

/// Where the browser returns to.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Redirect<'a> {
    /// The redirect URI.
    pub uri: &'a str,
    /// The URL at which the caller serves a client ID metadata document that lists `uri`. It is
    /// used with a provider that does not let clients register.
    pub own_document: Option<&'a str>,
}

/// A login that waits for the browser to return. It holds secrets, so encrypt it if you store it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PendingLogin {
    account: String,
    link: StoredSecret,
    state: StoredSecret,
    verifier: StoredSecret,
    redirect_uri: String,
    must_name_issuer: bool,
    terms: Terms,
}

impl<'a> Redirect<'a> {
    /// A redirect URI without a document.
    pub fn to(uri: &'a str) -> Self {
        Self { uri, own_document: None }
    }
}

impl PendingLogin {
    /// The page to open in the browser.
    pub fn link(&self) -> &str {
        self.link.expose()
    }

    /// What [`state_in`] finds in the query with which the browser returns.
    pub fn state(&self) -> &SecretString {
        &self.state.0
    }

    /// The authorization code in the browser's query, if the query comes from the expected
    /// provider.
    fn code_in(&self, query: &str) -> Result<SecretString, Error> {
        let unusable = |problem: &str| Error::Unusable(format!("the browser's answer {problem}"));
        let mut params = HashMap::new();
        for (name, value) in form_urlencoded::parse(query.as_bytes()) {
            if params.insert(name, value).is_some() {
                return Err(unusable("repeats a parameter"));
            }
        }
        if state_in(query).as_ref() != Some(self.state()) {
            return Err(unusable("belongs to another login"));
        }
        // Check the issuer before showing any error, since another issuer could have written that
        // too.
        match params.get("iss") {
            Some(issuer) if *issuer != self.terms.issuer => {
                return Err(unusable("comes from another authorization server"));
            }
            None if self.must_name_issuer => return Err(unusable("does not name its issuer")),
            _ => {}
        }
        if let Some(code) = params.get("error") {
            let description = params.get("error_description").map_or("", |text| text);
            return Err(Error::refused(code, description));
        }
        params.get("code").map(|code| code.as_ref().into()).ok_or_else(|| unusable("has no code"))
    }
}

/// The `state` in the query with which a browser has returned.
pub fn state_in(query: &str) -> Option<SecretString> {
    let mut params = form_urlencoded::parse(query.as_bytes());
    params.find(|(name, _)| name == "state").map(|(_, state)| state.as_ref().into())
}

impl Account {
    /// Finds the authorization server, gets a client there, and makes the link for the browser.
    ///
    /// # Errors
    ///
    /// Fails if a server does not answer, its metadata cannot be trusted, or there is no client to
    /// use.
    pub async fn begin_login(&self, redirect: Redirect<'_>) -> Result<PendingLogin, Error> {
        let config = &self.server.config;
        let mut plan = self.plan().await?;
        let endpoint = self.authorization_endpoint(&plan)?;
        let provider = &plan.found.provider;
        // If it were the only scope, it would replace the provider's default scopes.
        if !plan.scopes.is_empty() && lists(provider.scopes_supported.as_ref(), OFFLINE_ACCESS) {
            add_scopes(&mut plan.scopes, [OFFLINE_ACCESS.into()]);
        }
        let own_document = redirect.own_document;
        let wanted = Wanted { redirect_uri: redirect.uri, scopes: &plan.scopes, own_document };
        let client = client::choose(&self.server, &plan.fetcher, provider, wanted).await?;
        let terms = plan.terms(client);

        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let client =
            BasicClient::new(ClientId::new(terms.client.id.clone())).set_auth_uri(endpoint);
        let mut request = client
            .authorize_url(CsrfToken::new_random)
            .set_pkce_challenge(challenge)
            .add_scopes(terms.scopes.iter().cloned().map(Scope::new))
            .add_extra_param("redirect_uri", redirect.uri)
            .add_extra_param("resource", terms.resource.clone());
        // OpenID Connect ignores `offline_access` unless the request also prompts for consent.
        let wants_offline = terms.scopes.iter().any(|scope| scope == OFFLINE_ACCESS);
        if wants_offline && !config.authorization_params.contains_key("prompt") {
            request = request.add_extra_param("prompt", "consent");
        }
        for (name, value) in &config.authorization_params {
            request = request.add_extra_param(name, value);
        }
        let (link, state) = request.url();
        Ok(PendingLogin {
            account: self.id.clone(),
            link: StoredSecret(link.as_str().into()),
            state: state.secret().into(),
            verifier: verifier.secret().into(),
            redirect_uri: redirect.uri.into(),
            must_name_issuer: provider.authorization_response_iss_parameter_supported == Some(true),
            terms,
        })
    }

    /// Exchanges the code in the `query` with which the browser returned, and stores the tokens.
    /// By the time that it returns, no process uses an earlier login any more.
    ///
    /// # Errors
    ///
    /// Fails if the query is not the answer to `pending`, the provider refuses, or the store fails.
    pub async fn finish_login(&self, pending: PendingLogin, query: &str) -> Result<(), Error> {
        if pending.account != self.id {
            return Err(Error::Unusable("the login was begun for another account".into()));
        }
        let code = pending.code_in(query)?;
        let fetcher = self.server.fetcher().await?;
        let tokens = TokenEndpoint::new(&fetcher, &self.server.config, &pending.terms)?
            .exchange_code(code.expose(), &pending.verifier, &pending.redirect_uri)
            .await?;
        let login = u64::from_le_bytes(random()?);
        let had_login = self.grant().await?.is_some();
        self.keep(&Grant { login, terms: pending.terms, tokens, is_refreshing: false }).await?;
        if had_login {
            sleep(MAX_STALENESS).await;
        }
        Ok(())
    }

    /// Gets a token with the client's own credentials, and stores it.
    ///
    /// # Errors
    ///
    /// Fails if the settings have no client, a server does not answer, or the provider refuses.
    pub async fn log_in_as_client(&self) -> Result<(), Error> {
        let plan = self.plan().await?;
        let client = client::configured(&self.server, &plan.found.provider).await?;
        let client = client.ok_or_else(|| Error::Config("there is no oauth.client_id".into()))?;
        let terms = plan.terms(client);
        let endpoint = TokenEndpoint::new(&plan.fetcher, &self.server.config, &terms)?;
        let tokens = endpoint.client_credentials().await?;
        // The client is always the same, so `login` is constant and its sessions continue with each
        // new token.
        self.keep(&Grant { login: 0, terms, tokens, is_refreshing: false }).await
    }

    async fn keep(&self, grant: &Grant) -> Result<(), Error> {
        self.server.grants.put(&self.id, grant, None).await?;
        self.server.demands.remove(&self.id).await?;
        client::remember(&self.server, &grant.terms.client, &grant.terms.issuer).await
    }

    fn authorization_endpoint(&self, plan: &Plan) -> Result<AuthUrl, Error> {
        let provider = &plan.found.provider;
        let unusable = |problem| Error::Unusable(format!("{:.200} {problem}", provider.issuer));
        match &provider.code_challenge_methods_supported {
            // Some providers check PKCE without saying so. The operator can vouch for one.
            None if self.server.config.issuer.is_some() => {}
            None => {
                return Err(unusable(
                    "does not say that it supports PKCE; if it does, set it as oauth.issuer",
                ));
            }
            methods if lists(methods.as_ref(), "S256") => {}
            Some(_) => return Err(unusable("does not support PKCE with S256")),
        }
        let Some(endpoint) = &provider.authorization_endpoint else {
            return Err(unusable(
                "has no login page; it may take oauth.grant = \"client_credentials\"",
            ));
        };
        Ok(AuthUrl::from_url(plan.fetcher.url(endpoint)?))
    }
}
