//! The conversation with the provider, which `openidconnect` conducts and verifies.

use std::time::{Duration, Instant};

use ig_core::base64url;
use ig_gate_traits::VerifiedClaims;
use ig_http::HttpTransport;
use ig_http::http::Request;
use ig_http::http::header::{ACCEPT, AUTHORIZATION};
use openidconnect::core::{CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod};
use openidconnect::core::{CoreIdToken, CoreProviderMetadata};
use openidconnect::{AccessToken, AuthType, AuthorizationCode, ClientId};
use openidconnect::{ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet, EndpointSet};
use openidconnect::{IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier};
use openidconnect::{RedirectUrl, Scope, SubjectIdentifier, TokenResponse};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::sync::{Mutex, Semaphore};
use url::Url;

use super::config::OpenIdConfig;
use super::error::LoginError;
use super::http::ProviderHttp;
use crate::error::InvalidSetting;
use crate::person::{Person, display_name};
use crate::public_url::is_confidential;

const METADATA_LIFETIME: Duration = Duration::from_mins(10);

/// Limits concurrent code exchanges, since anyone can present a made-up code and each costs a
/// request to the provider.
const MAX_REDEMPTIONS: usize = 8;

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub(super) struct Provider {
    config: OpenIdConfig,
    issuer: IssuerUrl,
    callback: RedirectUrl,
    http: ProviderHttp,
    discovered: Mutex<Option<Discovered>>,
    redemptions: Semaphore,
}

struct Discovered {
    metadata: CoreProviderMetadata,
    at: Instant,
}

/// What ties the provider's answer to one attempt.
#[derive(Serialize, Deserialize)]
pub(super) struct Proof {
    nonce: Nonce,
    verifier: PkceCodeVerifier,
}

impl Provider {
    pub(super) fn new(config: &OpenIdConfig, callback: String) -> Result<Self, InvalidSetting> {
        let bad_issuer =
            |problem: &dyn ToString| InvalidSetting::new("openid.issuer", problem.to_string());
        let address = ig_http::parse_url(&config.issuer).map_err(|error| bad_issuer(&error))?;
        let issuer = IssuerUrl::new(config.issuer.clone()).map_err(|error| bad_issuer(&error))?;
        if !is_confidential(issuer.url()) {
            return Err(bad_issuer(
                &"it must start with https://, unless its host is this machine",
            ));
        }
        if config.client_id.trim().is_empty() {
            return Err(InvalidSetting::new("openid.client_id", "it is required"));
        }
        let transport = HttpTransport::for_url(&address).map_err(|error| bad_issuer(&error))?;
        Ok(Self {
            config: config.clone(),
            issuer,
            callback: RedirectUrl::new(callback)
                .map_err(|error| InvalidSetting::new("public_url", error))?,
            http: ProviderHttp::new(transport),
            discovered: Mutex::default(),
            redemptions: Semaphore::new(MAX_REDEMPTIONS),
        })
    }

    pub(super) fn issuer(&self) -> &str {
        &self.config.issuer
    }

    /// Where to send the browser, and what must be presented when it comes back.
    pub(super) async fn authorization_url(
        &self,
        state: String,
    ) -> Result<(Url, Proof), LoginError> {
        let metadata = self.recent_metadata().await?;
        let scopes = self.scopes(&metadata);
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let flow = CoreAuthenticationFlow::AuthorizationCode;
        let (url, _, nonce) = self
            .client(metadata)
            .authorize_url(flow, || CsrfToken::new(state), Nonce::new_random)
            .add_scopes(scopes)
            .set_pkce_challenge(challenge)
            .url();
        Ok((url, Proof { nonce, verifier }))
    }

    /// Trades the code for an ID token, and verifies that.
    pub(super) async fn redeem(&self, code: String, proof: Proof) -> Result<Person, LoginError> {
        let _turn = self.redemptions.acquire().await;
        let client = self.client(self.recent_metadata().await?);
        let failed = |error: &(dyn std::error::Error + 'static)| {
            LoginError::provider("the provider gave no tokens", error)
        };
        let request = client.exchange_code(AuthorizationCode::new(code));
        let request = request.map_err(|error| failed(&error))?.set_pkce_verifier(proof.verifier);
        let tokens = request.request_async(&self.http).await.map_err(|error| failed(&error))?;
        let Some(id_token) = tokens.id_token() else {
            return Err(LoginError::Provider("the provider sent no ID token".into()));
        };
        let subject = match self.verify(&client, id_token, &proof.nonce) {
            Ok(subject) => subject,
            // The provider may have rotated its keys, so fetch them again. Only a valid code gets
            // this far.
            Err(_) => self.verify(&self.client(self.discover().await?), id_token, &proof.nonce)?,
        };

        let mut claims = all_claims(id_token).unwrap_or_default();
        if !self.is_complete(&VerifiedClaims::new(claims.clone()))
            && let Some(url) = client.user_info_url()
        {
            let more = self.user_info(url.as_str(), tokens.access_token(), &subject).await?;
            claims.retain(|_, value| !value.is_null());
            for (name, value) in more {
                claims.entry(name).or_insert(value);
            }
        }
        Person::from_claims(&VerifiedClaims::new(claims), &self.config).map_err(LoginError::Refused)
    }

    pub(super) async fn discover(&self) -> Result<CoreProviderMetadata, LoginError> {
        let found = CoreProviderMetadata::discover_async(self.issuer.clone(), &self.http).await;
        let metadata =
            found.map_err(|error| LoginError::provider("cannot discover openid.issuer", &error))?;
        let discovered = Discovered { metadata: metadata.clone(), at: Instant::now() };
        *self.discovered.lock().await = Some(discovered);
        Ok(metadata)
    }

    async fn recent_metadata(&self) -> Result<CoreProviderMetadata, LoginError> {
        if let Some(discovered) = &*self.discovered.lock().await
            && discovered.at.elapsed() < METADATA_LIFETIME
        {
            return Ok(discovered.metadata.clone());
        }
        self.discover().await
    }

    fn client(&self, metadata: CoreProviderMetadata) -> Client {
        let methods = metadata.token_endpoint_auth_methods_supported();
        let auth_type = match methods {
            Some(methods) if !methods.contains(&CoreClientAuthMethod::ClientSecretBasic) => {
                AuthType::RequestBody
            }
            _ => AuthType::BasicAuth,
        };
        let id = ClientId::new(self.config.client_id.clone());
        let secret = self.config.client_secret.as_ref();
        let secret = secret.map(|secret| ClientSecret::new(secret.expose().clone()));
        CoreClient::from_provider_metadata(metadata, id, secret)
            .set_redirect_uri(self.callback.clone())
            .set_auth_type(auth_type)
    }

    /// The scopes to request. Several providers refuse a request with a scope that they do not
    /// know.
    fn scopes(&self, metadata: &CoreProviderMetadata) -> Vec<Scope> {
        let is_offered = |name: &&str| match metadata.scopes_supported() {
            Some(offered) => offered.iter().any(|scope| scope.as_str() == *name),
            None => *name != "groups",
        };
        let names: Vec<&str> = match &self.config.scopes {
            Some(names) => names.iter().map(String::as_str).filter(|it| *it != "openid").collect(),
            None => ["profile", "email", "groups"].into_iter().filter(is_offered).collect(),
        };
        names.into_iter().map(|name| Scope::new(name.into())).collect()
    }

    fn verify(
        &self,
        client: &Client,
        id_token: &CoreIdToken,
        nonce: &Nonce,
    ) -> Result<SubjectIdentifier, LoginError> {
        let verifier = client.id_token_verifier().set_other_audience_verifier_fn(|_| true);
        let claims = id_token.claims(&verifier, nonce);
        let claims = claims.map_err(|error| LoginError::provider("the ID token is bad", &error))?;
        // A token may have more audiences, if it says that it was issued to this one.
        let is_ours = match claims.authorized_party() {
            Some(party) => party.as_str() == self.config.client_id,
            None => claims.audiences().len() == 1,
        };
        if !is_ours {
            return Err(LoginError::Provider("the ID token was issued to another client".into()));
        }
        Ok(claims.subject().clone())
    }

    /// Whether the claims include groups and a name. Many providers keep the ID token small, and
    /// give those only in the user info.
    fn is_complete(&self, claims: &VerifiedClaims) -> bool {
        let has_groups =
            Person::from_claims(claims, &self.config).is_ok_and(|person| !person.groups.is_empty());
        has_groups && display_name(claims).is_some()
    }

    /// Fetches the user info as plain JSON, since providers use varying types for the standard
    /// claims.
    async fn user_info(
        &self,
        url: &str,
        token: &AccessToken,
        subject: &SubjectIdentifier,
    ) -> Result<Map<String, Value>, LoginError> {
        const STEP: &str = "cannot read the provider's user info";
        let request = Request::get(url)
            .header(ACCEPT, "application/json")
            .header(AUTHORIZATION, format!("Bearer {}", token.secret()))
            .body(Vec::new());
        let request = request.map_err(|error| LoginError::provider(STEP, &error))?;
        let response = self.http.send(request).await;
        let response = response.map_err(|error| LoginError::provider(STEP, &error))?;
        if !response.status().is_success() {
            return Err(LoginError::Provider(format!("{STEP}: status {}", response.status())));
        }
        let claims = serde_json::from_slice::<Map<String, Value>>(response.body());
        let claims = claims.map_err(|_| LoginError::Provider(format!("{STEP}: it is not JSON")))?;
        if claims.get("sub").and_then(Value::as_str) != Some(subject.as_str()) {
            return Err(LoginError::Provider(format!("{STEP}: it describes another person")));
        }
        Ok(claims)
    }
}

/// The whole payload of a token that has been verified. The library keeps only the standard claims.
fn all_claims(id_token: &CoreIdToken) -> Option<Map<String, Value>> {
    let text = id_token.to_string();
    let payload = base64url::decode(text.split('.').nth(1)?).ok()?;
    serde_json::from_slice(&payload).ok()
}
