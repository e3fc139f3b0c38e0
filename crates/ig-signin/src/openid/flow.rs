//! The three steps of a login: the redirect to the provider, the shared callback, and the return to
//! the route that began it.
//!
//! Nothing is stored here. The signed `state` says where the browser goes next, and a signed cookie
//! holds the rest, so any replica can take any step.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, HeaderValue, Uri};
use axum::response::Response;
use axum::routing::get;
use ig_core::KeyRing;
use ig_core::system::unix_seconds;
use quick_cache::sync::Cache;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::config::OpenIdConfig;
use super::error::LoginError;
use super::provider::{Proof, Provider};
use super::signer::Signer;
use crate::cookies::AttemptCookie;
use crate::error::InvalidSetting;
use crate::page::redirect;
use crate::person::Person;
use crate::public_url::PublicUrl;
use crate::secrets::random_text;

const CALLBACK_PATH: &str = "/oauth/callback";

/// How long a person has to sign in at the provider.
const ATTEMPT_LIFETIME: Duration = Duration::from_mins(15);

/// Browsers drop a cookie of more than 4096 bytes, its name included.
const MAX_COOKIE_BYTES: usize = 4000;

const MAX_REMEMBERED_ATTEMPTS: usize = 10_000;

/// Signs people in with an OpenID provider. Clones are handles to the same one.
#[derive(Clone)]
pub struct OpenId(Arc<Shared>);

struct Shared {
    provider: Provider,
    states: Signer,
    cookies: Signer,
    /// The attempts whose code this replica has tried, so that a replay costs the provider nothing.
    finished: Cache<String, ()>,
}

/// A login that the provider has vouched for.
#[derive(Debug)]
#[non_exhaustive]
pub struct Login<T> {
    /// Who it is.
    pub person: Person,
    /// What was given to [`OpenId::begin`].
    pub data: T,
    /// A `Set-Cookie` header that removes the attempt's cookie.
    pub clear_cookie: HeaderValue,
}

/// The `state` parameter.
#[derive(Serialize, Deserialize)]
struct Attempt {
    id: String,
    return_to: String,
    expires_at: i64,
}

/// What the cookie holds.
#[derive(Serialize, Deserialize)]
struct Remembered<T> {
    attempt_id: String,
    proof: Proof,
    data: T,
}

/// The query that the provider sends the browser back with.
#[derive(Deserialize)]
struct Answer {
    state: String,
    code: Option<String>,
    iss: Option<String>,
    error: Option<String>,
    error_description: Option<String>,
}

impl OpenId {
    /// Checks the settings, without contacting the provider. Register `/oauth/callback` under
    /// `public_url` as the redirect URI at the provider.
    ///
    /// # Errors
    ///
    /// Fails on an invalid setting, and names it.
    pub fn new(
        config: &OpenIdConfig,
        public_url: &PublicUrl,
        keys: &KeyRing,
    ) -> Result<Self, InvalidSetting> {
        Ok(Self(Arc::new(Shared {
            provider: Provider::new(config, public_url.join(CALLBACK_PATH))?,
            states: Signer::new(keys, "state"),
            cookies: Signer::new(keys, "cookie"),
            finished: Cache::new(MAX_REMEMBERED_ATTEMPTS),
        })))
    }

    /// Fetches the provider's metadata and keys, to find a mistake before a person does.
    ///
    /// # Errors
    ///
    /// Fails if the provider cannot be reached, or has another issuer.
    pub async fn probe(&self) -> Result<(), LoginError> {
        self.0.provider.discover().await.map(drop)
    }

    /// `GET /oauth/callback`, which passes the browser on to where its login is finished.
    pub fn callback_route<S>(&self) -> Router<S> {
        Router::new().route(CALLBACK_PATH, get(callback)).with_state(self.clone())
    }

    /// The response that sends a browser to the provider.
    ///
    /// `return_to` is the URL, without a query, of your route that calls [`finish`](Self::finish).
    /// It must be on the host that sends this response. The browser can read `data`, and cannot
    /// change it.
    ///
    /// # Errors
    ///
    /// Fails if the provider cannot be reached, or `data` is over about 2 KB.
    pub async fn begin(
        &self,
        return_to: &str,
        data: &(impl Serialize + Sync),
    ) -> Result<Response, LoginError> {
        let attempt = Attempt {
            id: random_text()?,
            return_to: return_to.into(),
            expires_at: unix_seconds().saturating_add_unsigned(ATTEMPT_LIFETIME.as_secs()),
        };
        let state = self.0.states.sign(&attempt).ok_or(LoginError::TooLong)?;
        let (url, proof) = self.0.provider.authorization_url(state).await?;

        let remembered = Remembered { attempt_id: attempt.id.clone(), proof, data };
        let cookie = self.0.cookies.sign(&remembered).filter(|it| it.len() <= MAX_COOKIE_BYTES);
        let cookie = attempt.cookie().set(&cookie.ok_or(LoginError::TooLong)?, ATTEMPT_LIFETIME);
        let mut response = redirect(url.as_str());
        response.headers_mut().append(SET_COOKIE, cookie);
        Ok(response)
    }

    /// Says who has signed in, given the request that reached `return_to`.
    ///
    /// # Errors
    ///
    /// Fails if this browser did not begin the login for this route, if the provider refused, or if
    /// its answer does not verify.
    pub async fn finish<T: DeserializeOwned>(
        &self,
        return_to: &str,
        headers: &HeaderMap,
        uri: &Uri,
    ) -> Result<Login<T>, LoginError> {
        let (answer, attempt) = self.read_answer(uri).ok_or(LoginError::NotBegunHere)?;
        let cookie = attempt.cookie();
        let remembered = cookie
            .read(headers)
            .and_then(|text| self.0.cookies.verify::<Remembered<T>>(text.expose()))
            .filter(|it| it.attempt_id == attempt.id && attempt.return_to == return_to)
            .ok_or(LoginError::NotBegunHere)?;
        let code = answer.into_code(self.0.provider.issuer())?;
        if self.0.finished.get(&attempt.id).is_some() {
            return Err(LoginError::NotBegunHere);
        }
        self.0.finished.insert(attempt.id.clone(), ());
        let person = Box::pin(self.0.provider.redeem(code, remembered.proof)).await?;
        Ok(Login { person, data: remembered.data, clear_cookie: cookie.clear() })
    }

    fn read_answer(&self, uri: &Uri) -> Option<(Answer, Attempt)> {
        let answer: Answer = serde_urlencoded::from_str(uri.query()?).ok()?;
        let attempt: Attempt = self.0.states.verify(&answer.state)?;
        (unix_seconds() < attempt.expires_at).then_some((answer, attempt))
    }
}

async fn callback(State(openid): State<OpenId>, uri: Uri) -> Result<Response, LoginError> {
    let (_, attempt) = openid.read_answer(&uri).ok_or(LoginError::NotBegunHere)?;
    Ok(redirect(&format!("{}?{}", attempt.return_to, uri.query().unwrap_or_default())))
}

impl Attempt {
    fn cookie(&self) -> AttemptCookie {
        AttemptCookie::new(&self.id, self.return_to.starts_with("https:"))
    }
}

impl Answer {
    fn into_code(self, issuer: &str) -> Result<String, LoginError> {
        if self.iss.is_some_and(|named| named != issuer) {
            return Err(LoginError::Provider("the answer names another issuer".into()));
        }
        if let Some(error) = self.error {
            let detail = self.error_description.map(|it| format!(" ({it})")).unwrap_or_default();
            return Err(LoginError::Refused(format!("the provider answered {error}{detail}")));
        }
        self.code.ok_or_else(|| LoginError::Provider("the provider sent no code".into()))
    }
}

impl fmt::Debug for OpenId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenId").field("issuer", &self.0.provider.issuer()).finish_non_exhaustive()
    }
}
