//! The pages on which a person connects their own account to a `per_user` server.
//!
//! A link names its person, and whoever opens it must first sign in as that person. A cookie then
//! binds the rest of the login to that browser, so that nobody else can complete it from the
//! provider's page.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use http::header::SET_COOKIE;
use http::{HeaderMap, StatusCode, Uri};
use ig_core::crypto::{constant_time_eq, sha256};
use ig_core::system::random;
use ig_core::{Printable, base64url};
use ig_oauth::{Account, Error, PendingLogin, Redirect};
use ig_signin::{AttemptCookie, OpenId, Page, Person, redirect};
use ig_store::Records;
use serde::{Deserialize, Serialize};

use super::state::ServerState;
use crate::time::now;
use crate::upstream::{CONNECT_PATH, ServerLogins, link_tag};

/// How long a person has to agree at the server's provider.
const LIFETIME: Duration = Duration::from_mins(15);

/// The pages of one server.
struct Pages {
    state: Arc<ServerState>,
    openid: OpenId,
    logins: ServerLogins,
    name: String,
    url: String,
}

#[derive(Deserialize)]
struct Link {
    #[serde(rename = "for", default)]
    tag: String,
}

/// A login that has been sent on to the server's provider. Its id is the hash of its `state`.
#[derive(Serialize, Deserialize)]
struct Attempt {
    person: String,
    /// The hash of the cookie that its browser was given.
    browser: [u8; 32],
    login: PendingLogin,
}

/// An error page that ends the login.
struct Stop(Box<Response>);

pub(super) fn routes() -> Router<Arc<ServerState>> {
    Router::new()
        .route(&format!("{CONNECT_PATH}/{{server}}"), get(open_link))
        .route(&format!("{CONNECT_PATH}/{{server}}/person"), get(check_person))
        .route(&format!("{CONNECT_PATH}/{{server}}/callback"), get(finish))
        .route(&format!("{CONNECT_PATH}/{{server}}/client.json"), get(client_document))
}

async fn open_link(
    State(state): State<Arc<ServerState>>,
    Path(server): Path<String>,
    Query(link): Query<Link>,
) -> Result<Response, Stop> {
    let pages = Pages::of(state, server)?;
    pages.openid.begin(&pages.at("person"), &link.tag).await.map_err(Stop::at)
}

async fn check_person(
    State(state): State<Arc<ServerState>>,
    Path(server): Path<String>,
    headers: HeaderMap,
    uri: Uri,
) -> Result<Response, Stop> {
    let pages = Pages::of(state, server)?;
    let signed_in = pages.openid.finish::<String>(&pages.at("person"), &headers, &uri).await;
    let signed_in = signed_in.map_err(Stop::at)?;
    let person = &signed_in.person;
    let mut response = if link_tag(&person.id()) == signed_in.data {
        Box::pin(pages.send_to_provider(person)).await.into_response()
    } else {
        let who = Printable(&person.subject);
        tracing::warn!("server {:?}: {who} opened another person's link", pages.name);
        Page::new(StatusCode::FORBIDDEN, "This link is for someone else")
            .text(&format!("You are signed in as {}, and nothing was connected.", person.name))
            .text("To connect your own account, open the link that your own assistant gives you.")
            .into_response()
    };
    response.headers_mut().append(SET_COOKIE, signed_in.clear_cookie);
    Ok(response)
}

async fn finish(
    State(state): State<Arc<ServerState>>,
    Path(server): Path<String>,
    headers: HeaderMap,
    uri: Uri,
) -> Result<Response, Stop> {
    let pages = Pages::of(state, server)?;
    let query = uri.query().unwrap_or_default();
    let id = attempt_id(ig_oauth::state_in(query).unwrap_or_default().expose());
    let cookie = pages.cookie(&id);
    // The attempt is consumed even by the wrong browser, so that its code can never be used.
    let attempt = pages.attempts().take(&id, now()).await;
    let attempt = attempt.map_err(|error| pages.failure(&error.into()))?;
    let browser = sha256(cookie.read(&headers).unwrap_or_default().expose().as_bytes());
    let Some(attempt) = attempt.filter(|it| constant_time_eq(&it.browser, &browser)) else {
        let page = Page::new(StatusCode::FORBIDDEN, "Nothing was connected")
            .text("This attempt has expired, has been used, or was begun in another browser.")
            .text("Open the link that your own assistant gives you.");
        return Err(Stop::at(page));
    };

    let account = Account::personal(&pages.logins.hosted, &attempt.person);
    let finished = Box::pin(account.finish_login(attempt.login, query)).await;
    finished.map_err(|error| pages.failure(&error))?;
    tracing::info!("server {:?}: {} is connected", pages.name, Printable(&attempt.person));
    // Open the person's sessions now, so that their clients are notified of the new tools.
    pages.state.dispatcher.pipeline.upstreams.of_person(|| Some(attempt.person));
    let page = Page::new(StatusCode::OK, "Your account is connected")
        .text(&format!("Your assistant can now use {} as you.", pages.name))
        .text("You can close this page.");
    Ok(([(SET_COOKIE, cookie.clear())], page).into_response())
}

/// The gateway's client ID metadata document.
async fn client_document(
    State(state): State<Arc<ServerState>>,
    Path(server): Path<String>,
) -> Result<Response, Stop> {
    let pages = Pages::of(state, server)?;
    let mut document = ig_oauth::client_metadata(&pages.at("callback"));
    document.insert("client_id".into(), pages.at("client.json").into());
    Ok(Json(document).into_response())
}

impl Pages {
    fn of(state: Arc<ServerState>, name: String) -> Result<Self, Stop> {
        let upstreams = &state.dispatcher.pipeline.upstreams;
        let mut logins = upstreams.servers().iter().filter_map(|server| server.login.as_ref());
        let path = format!("{CONNECT_PATH}/{name}");
        let is_it = |url: &String| url.ends_with(&path);
        let login = logins.find(|login| login.logins.connect_url.as_ref().is_some_and(is_it));
        if let Some(logins) = login.map(|login| login.logins.clone())
            && let Some(url) = logins.connect_url.clone()
            && let Some(openid) = state.openid.clone()
        {
            return Ok(Self { state, openid, logins, name, url });
        }
        Err(Stop::at(Page::new(StatusCode::NOT_FOUND, "There is no such server to connect to")))
    }

    fn at(&self, step: &str) -> String {
        format!("{}/{step}", self.url)
    }

    fn is_https(&self) -> bool {
        self.url.starts_with("https:")
    }

    async fn send_to_provider(&self, person: &Person) -> Result<Response, Stop> {
        self.try_send_to_provider(person.id()).await.map_err(|error| self.failure(&error))
    }

    async fn try_send_to_provider(&self, person: String) -> Result<Response, Error> {
        let callback = self.at("callback");
        let document = self.at("client.json");
        let mut back = Redirect::to(&callback);
        back.own_document = self.is_https().then_some(&document);
        let login = Account::personal(&self.logins.hosted, &person).begin_login(back).await?;

        let id = attempt_id(login.state().expose());
        let secret = base64url::encode(random::<32>()?);
        let mut response = redirect(login.link());
        response.headers_mut().append(SET_COOKIE, self.cookie(&id).set(&secret, LIFETIME));
        let attempt = Attempt { person, browser: sha256(secret.as_bytes()), login };
        self.attempts().put(&id, &attempt, Some(now().saturating_add(LIFETIME))).await?;
        Ok(response)
    }

    fn attempts(&self) -> Records<Attempt> {
        let pipeline = &self.state.dispatcher.pipeline;
        pipeline.stores.record_keeper(&pipeline.keys).records("oauth-attempt")
    }

    fn cookie(&self, attempt_id: &str) -> AttemptCookie {
        AttemptCookie::new(attempt_id, self.is_https())
    }

    fn failure(&self, error: &Error) -> Stop {
        let cause =
            self.state.dispatcher.pipeline.redactor.text_without_secrets(&error.to_string());
        tracing::warn!("server {:?}: a person cannot connect: {cause}", self.name);
        let status = match error {
            Error::Refused { .. } => StatusCode::FORBIDDEN,
            _ => StatusCode::BAD_GATEWAY,
        };
        let page = Page::new(status, "Nothing was connected")
            .text(&format!("The login to {} failed: {cause}.", self.name))
            .text("Open the link again, or show this to the gateway's operator.");
        Stop::at(page)
    }
}

impl Stop {
    fn at(page: impl IntoResponse) -> Self {
        Self(Box::new(page.into_response()))
    }
}

impl IntoResponse for Stop {
    fn into_response(self) -> Response {
        *self.0
    }
}

fn attempt_id(state: &str) -> String {
    base64url::encode(sha256(state.as_bytes()))
}
