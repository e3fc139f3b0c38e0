//! The requests to a token endpoint and a revocation endpoint, which `oauth2` writes and reads.

use std::pin::Pin;
use std::time::Duration;

use ig_core::SecretString;
use ig_http::http::{StatusCode, header::CONTENT_TYPE};
use ig_store_traits::UnixMillis;
use oauth2::basic::{BasicClient, BasicTokenResponse};
use oauth2::{AccessToken, AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret};
use oauth2::{EndpointNotSet, EndpointSet, ErrorResponseType, HttpRequest, HttpResponse};
use oauth2::{PkceCodeVerifier, RefreshToken, RequestTokenError, RevocationUrl, Scope};
use oauth2::{StandardErrorResponse, StandardRevocableToken, TokenResponse, TokenUrl};
use serde_json::{Map, Value};
use url::Url;

use crate::assertion;
use crate::config::OAuthConfig;
use crate::error::Error;
use crate::fetch::{Fetcher, JSON, check_is_up, shown};
use crate::grant::{StoredSecret, Terms, Tokens, now};

/// Providers count in whole seconds, so a token may end up to this much before they say.
const ROUNDING: Duration = Duration::from_secs(1);

/// Shorter secrets are not redacted from errors, because that would garble ordinary words.
const SHORTEST_SECRET: usize = 6;

type TokenClient =
    BasicClient<EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointSet>;

/// One client at one authorization server.
pub(crate) struct TokenEndpoint<'a> {
    terms: &'a Terms,
    client: TokenClient,
    carrier: Carrier<'a>,
    secret: Option<&'a SecretString>,
    private_key: Option<&'a SecretString>,
}

/// Sends the library's requests to one checked URL.
struct Carrier<'a> {
    fetcher: &'a Fetcher,
    url: Url,
}

impl<'a> TokenEndpoint<'a> {
    pub(crate) fn new(
        fetcher: &'a Fetcher,
        config: &'a OAuthConfig,
        terms: &'a Terms,
    ) -> Result<Self, Error> {
        let url = fetcher.url(&terms.token_endpoint)?;
        let is_configured = config.client_id.as_ref() == Some(&terms.client.id)
            && terms.client.registration.is_none();
        let configured = config.client_secret.as_ref().filter(|_| is_configured);
        let secret = terms.client.secret.as_ref().map(|secret| &secret.0).or(configured);

        let mut client = BasicClient::new(ClientId::new(terms.client.id.clone()))
            .set_token_uri(TokenUrl::from_url(url.clone()));
        if let Some(secret) = secret {
            client = client.set_client_secret(ClientSecret::new(secret.expose().clone()));
        }
        if terms.client.posts_secret {
            client = client.set_auth_type(AuthType::RequestBody);
        }
        let private_key = config.private_key.as_ref().filter(|_| is_configured);
        Ok(Self { terms, client, carrier: Carrier { fetcher, url }, secret, private_key })
    }

    pub(crate) async fn exchange_code(
        &self,
        code: &str,
        verifier: &StoredSecret,
        redirect_uri: &str,
    ) -> Result<Tokens, Error> {
        let mut request = self
            .client
            .exchange_code(AuthorizationCode::new(code.into()))
            .set_pkce_verifier(PkceCodeVerifier::new(verifier.expose().into()))
            .add_extra_param("redirect_uri", redirect_uri);
        for (name, value) in self.token_params()? {
            request = request.add_extra_param(name, value);
        }
        let asked_at = now();
        let response = request.request_async(&self.carrier).await;
        Ok(tokens(&response.map_err(|error| self.explain(error, code))?, asked_at))
    }

    /// The old refresh token stays, unless the provider rotates it.
    pub(crate) async fn refresh(&self, token: &StoredSecret) -> Result<Tokens, Error> {
        let old = RefreshToken::new(token.expose().into());
        let mut request = self.client.exchange_refresh_token(&old);
        for (name, value) in self.token_params()? {
            request = request.add_extra_param(name, value);
        }
        let asked_at = now();
        let response = request.request_async(&self.carrier).await;
        let response = response.map_err(|error| self.explain(error, token.expose()))?;
        let mut tokens = tokens(&response, asked_at);
        tokens.refresh.get_or_insert_with(|| token.clone());
        Ok(tokens)
    }

    pub(crate) async fn client_credentials(&self) -> Result<Tokens, Error> {
        let scopes = self.terms.scopes.iter().cloned().map(Scope::new);
        let mut request = self.client.exchange_client_credentials().add_scopes(scopes);
        for (name, value) in self.token_params()? {
            request = request.add_extra_param(name, value);
        }
        let asked_at = now();
        let response = request.request_async(&self.carrier).await;
        Ok(tokens(&response.map_err(|error| self.explain(error, ""))?, asked_at))
    }

    /// Revokes the refresh token, which ends its access tokens too, or else the access token.
    pub(crate) async fn revoke(&self, endpoint: &str, tokens: &Tokens) -> Result<(), Error> {
        let fetcher = self.carrier.fetcher;
        let carrier = Carrier { fetcher, url: fetcher.url(endpoint)? };
        // The library requires `https` even on loopback. The request really goes to the carrier's
        // URL.
        let mut nominal = carrier.url.clone();
        let _ = nominal.set_scheme("https");
        let client = self.client.clone().set_revocation_url(RevocationUrl::from_url(nominal));
        let token: StandardRevocableToken = match &tokens.refresh {
            Some(token) => RefreshToken::new(token.expose().into()).into(),
            None => AccessToken::new(tokens.access.expose().into()).into(),
        };
        let request = client.revoke_token(token);
        let mut request = request.map_err(|error| Error::Unusable(error.to_string()))?;
        for (name, value) in self.assertion_params()? {
            request = request.add_extra_param(name, value);
        }
        let sent = tokens.refresh.as_ref().unwrap_or(&tokens.access);
        request.request_async(&carrier).await.map_err(|error| self.explain(error, sent.expose()))
    }

    fn token_params(&self) -> Result<Vec<(&'static str, String)>, Error> {
        let mut params = self.assertion_params()?;
        params.push(("resource", self.terms.resource.clone()));
        Ok(params)
    }

    fn assertion_params(&self) -> Result<Vec<(&'static str, String)>, Error> {
        let Some(key) = self.private_key else { return Ok(Vec::new()) };
        let signed = assertion::sign(key, &self.terms.client.id, &self.terms.issuer)?;
        Ok(vec![("client_assertion_type", assertion::TYPE.into()), ("client_assertion", signed)])
    }

    /// Converts an error, removing the token that was `sent`, since some providers quote it.
    fn explain<T>(
        &self,
        error: RequestTokenError<Error, StandardErrorResponse<T>>,
        sent: &str,
    ) -> Error
    where
        T: ErrorResponseType + AsRef<str> + std::fmt::Display + 'static,
    {
        let response = match error {
            RequestTokenError::Request(error) => return error,
            RequestTokenError::ServerResponse(response) => response,
            RequestTokenError::Parse(..) | RequestTokenError::Other(_) => {
                let problem = format!("the answer of {} is not OAuth", shown(&self.carrier.url));
                return Error::Unusable(problem);
            }
        };
        let mut code = response.error().as_ref().to_owned();
        let mut description = response.error_description().cloned().unwrap_or_default();
        let secrets = [sent, self.secret.map_or("", |secret| secret.expose())];
        for secret in secrets.into_iter().filter(|secret| secret.len() >= SHORTEST_SECRET) {
            code = code.replace(secret, "...");
            description = description.replace(secret, "...");
        }
        Error::refused(&code, &description)
    }
}

impl<'c> AsyncHttpClient<'c> for Carrier<'_> {
    type Error = Error;
    type Future = Pin<Box<dyn Future<Output = Result<HttpResponse, Error>> + Send + 'c>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move {
            let response = self.fetcher.send(&self.url, request.map(Into::into)).await?;
            check_is_up(&self.url, response.status())?;
            Ok(mend(response.map(Vec::from)))
        })
    }
}

fn tokens(response: &BasicTokenResponse, asked_at: UnixMillis) -> Tokens {
    let life = response.expires_in().filter(|life| !life.is_zero());
    let life = life.map(|life| life - ROUNDING.min(life / 2));
    let refresh = response.refresh_token().map(RefreshToken::secret);
    Tokens {
        access: response.access_token().secret().into(),
        refresh: refresh.filter(|token| !token.is_empty()).map(Into::into),
        issued_at: asked_at.0,
        expires_at: life.map(|life| asked_at.saturating_add(life).0),
    }
}

/// Rewrites what well-known providers send into what the RFC says, since the library is strict.
fn mend(mut response: HttpResponse) -> HttpResponse {
    if response.status().is_success() {
        *response.status_mut() = StatusCode::OK;
    }
    let Ok(mut body) = serde_json::from_slice::<Map<String, Value>>(response.body()) else {
        return response;
    };
    // GitHub and Slack report errors with the status 200.
    if body.contains_key("error") && !body.contains_key("access_token") {
        *response.status_mut() = StatusCode::BAD_REQUEST;
    }
    // The lifetime may be a string or a fraction, and neither the scope nor the type is needed.
    let seconds = body.remove("expires_in").and_then(|life| match life {
        Value::String(text) => text.parse::<f64>().ok(),
        life => life.as_f64(),
    });
    body.insert("expires_in".into(), seconds.map(|seconds| seconds as u64).into());
    body.insert("token_type".into(), "bearer".into());
    body.remove("scope");
    response.headers_mut().insert(CONTENT_TYPE, JSON);
    response.map(|_| Value::from(body).to_string().into_bytes())
}
