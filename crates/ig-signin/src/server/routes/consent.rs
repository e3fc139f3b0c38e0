//! Asks a person whether a client may act for them.
//!
//! It asks every time. Otherwise any client could silently use the person's session at the
//! provider.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::header::{ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{AppendHeaders, IntoResponse, Response};
use ig_core::Printable;
use serde::Deserialize;

use super::{consent_page, input};
use crate::cookies::AttemptCookie;
use crate::openid::Login;
use crate::page::{Page, redirect};
use crate::secrets::{digest, random_text};
use crate::server::shared::{PendingConsent, Shared};
use crate::server::{error::OAuthError, grants::Request, paths};
use crate::time::{after, now};

/// How long a person has to decide.
const LIFETIME: Duration = Duration::from_mins(15);

#[derive(Deserialize)]
struct Query {
    id: String,
}

#[derive(Deserialize)]
struct Form {
    id: String,
    decision: Decision,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Decision {
    Allow,
    Deny,
}

/// Takes the browser back from the provider, and sends it to a page that can be reloaded.
pub(super) async fn prepare(
    State(server): State<Arc<Shared>>,
    headers: HeaderMap,
    uri: Uri,
) -> Response {
    let return_to = server.public_url.join(paths::SIGNED_IN);
    let login = server.openid.finish::<Request>(&return_to, &headers, &uri).await;
    let Login { person, data: request, clear_cookie } = match login {
        Ok(login) => login,
        Err(error) => return error.into_response(),
    };
    let response = open(&server, PendingConsent { request, person }).await;
    (AppendHeaders([(SET_COOKIE, clear_cookie)]), response).into_response()
}

async fn open(server: &Shared, consent: PendingConsent) -> Result<Response, Page> {
    if server.settings().profile_of_person(&consent.person).is_none() {
        return Err(no_profile(server, &consent));
    }
    let id = random_text().map_err(page)?;
    let secret = random_text().map_err(page)?;
    server.consents.put(&record_id(&id, &secret), &consent, after(LIFETIME)).await.map_err(page)?;
    let set_cookie = cookie(server, &id).set(&secret, LIFETIME);
    let url = format!("{}?id={id}", server.public_url.join(paths::CONSENT));
    Ok(([(SET_COOKIE, set_cookie)], redirect(&url)).into_response())
}

pub(super) async fn show(
    State(server): State<Arc<Shared>>,
    headers: HeaderMap,
    uri: Uri,
) -> Result<Page, Page> {
    let query = uri.query().unwrap_or_default();
    let Query { id } = input::parameters(query.as_bytes()).map_err(|_| not_asked())?;
    let record_id = record_id_for(&server, &id, &headers)?;
    let consent = server.consents.get(&record_id, now()).await.map_err(page)?;
    let consent = consent.ok_or_else(not_asked)?.value;
    let settings = server.settings();
    let Some(profile) = settings.profile_of_person(&consent.person) else {
        return Err(no_profile(&server, &consent));
    };
    let question = consent_page::question(&consent, profile, &settings.config);
    Ok(question.decision(paths::CONSENT, &id))
}

pub(super) async fn decide(
    State(server): State<Arc<Shared>>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Page> {
    // Another port or a sibling host counts as the same site, so the cookie would be sent from it.
    if headers.get_all(ORIGIN).iter().any(|origin| origin != server.public_url.as_str()) {
        return Err(not_asked());
    }
    let form = input::body(body).await.map_err(page)?;
    let Form { id, decision } = input::parameters(&form).map_err(|_| not_asked())?;
    let record_id = record_id_for(&server, &id, &headers)?;
    let consent = server.consents.take(&record_id, now()).await.map_err(page)?;
    let PendingConsent { request, person } = consent.ok_or_else(not_asked)?;

    let url = match decision {
        Decision::Allow => {
            let settings = server.settings();
            server.registry.keep(&request.client.id, &settings.config).await.map_err(page)?;
            let code = server.codes.issue(request.clone(), person).await.map_err(page)?;
            request.answer(Ok(code.expose()), &server.public_url)
        }
        Decision::Deny => denial(&server, &request, "the person did not allow it"),
    };
    Ok(([(SET_COOKIE, cookie(&server, &id).clear())], redirect(&url)).into_response())
}

fn cookie(server: &Shared, id: &str) -> AttemptCookie {
    AttemptCookie::new(id, server.public_url.is_https())
}

/// The record is found only with both the id from the page and the secret from the cookie.
fn record_id(id: &str, secret: &str) -> String {
    digest(&format!("{}.{}", digest(id), digest(secret)))
}

fn record_id_for(server: &Shared, id: &str, headers: &HeaderMap) -> Result<String, Page> {
    let secret = cookie(server, id).read(headers).ok_or_else(not_asked)?;
    Ok(record_id(id, secret.expose()))
}

fn denial(server: &Shared, request: &Request, reason: &str) -> String {
    request.answer(Err(&OAuthError::new("access_denied", reason)), &server.public_url)
}

fn no_profile(server: &Shared, PendingConsent { request, person }: &PendingConsent) -> Page {
    tracing::warn!(
        "no profile in signin.profiles is for {}, whose groups are {:?}",
        Printable(&person.subject),
        person.groups,
    );
    let back = format!("Go back to “{}”", request.client.name);
    Page::new(StatusCode::FORBIDDEN, "You have no access to this gateway")
        .text(&format!("You are signed in as {}, but no profile is for you.", person.name))
        .text("Ask whoever runs the gateway to add one of your groups to signin.profiles.")
        .link(&back, &denial(server, request, "no profile is for this person"))
}

fn not_asked() -> Page {
    Page::new(StatusCode::FORBIDDEN, "This request is not open")
        .text("It has expired, has been answered, or was made in another browser.")
        .text("Start again from your application.")
}

fn page(error: impl Into<OAuthError>) -> Page {
    error.into().into_page()
}
