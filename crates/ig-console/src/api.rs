//! The routes that the page's script calls: its session, and the proxy to the admin API.

use std::net::SocketAddr;
use std::time::Duration;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use ig_core::SecretString;
use serde::Deserialize;
use serde_json::json;

use crate::console::Console;
use crate::cookie;
use crate::failure::Failure;
use crate::operator::{Operator, Role};
use crate::sessions::{Credentials, SESSION_LIFETIME};

pub(crate) const API_PREFIX: &str = "/console/api/";

const KEY_HEADER: &str = "x-console-key";

#[derive(Deserialize)]
pub(crate) struct Redemption {
    ticket: SecretString,
}

/// Says who is signed in, or else how to sign in.
pub(crate) async fn describe_session(
    State(console): State<Console>,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    let operator = operator(&console, &headers).await?;
    Ok(Json(json!({"operator": operator, "team_page": console.team_page()})).into_response())
}

pub(crate) async fn start_session(
    State(console): State<Console>,
    headers: HeaderMap,
    Json(Redemption { ticket }): Json<Redemption>,
) -> Result<Response, Failure> {
    let used = Failure(StatusCode::UNAUTHORIZED, "this link has been used, or has expired");
    let Credentials { cookie, key } = console.sessions.redeem(&ticket).await?.ok_or(used)?;
    let cookie = cookie::set(&headers, cookie.expose(), SESSION_LIFETIME);
    Ok(([(SET_COOKIE, cookie)], Json(json!({"key": key.expose()}))).into_response())
}

pub(crate) async fn end_session(
    State(console): State<Console>,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    if let Some(credentials) = credentials(&headers) {
        console.sessions.end(&credentials).await?;
    }
    let cookie = cookie::set(&headers, "", Duration::ZERO);
    Ok(([(SET_COOKIE, cookie)], Json(json!({"ok": true}))).into_response())
}

/// Passes a request on to the admin API, if the operator's role allows its route.
pub(crate) async fn forward(
    State(console): State<Console>,
    mut request: Request,
) -> Result<Response, Failure> {
    let signed_out = Failure(StatusCode::UNAUTHORIZED, "you are not signed in");
    let operator = operator(&console, request.headers()).await?.ok_or(signed_out)?;

    let unknown = || Failure(StatusCode::NOT_FOUND, "the console has no such route");
    let route = request.uri().path().strip_prefix(API_PREFIX).ok_or_else(unknown)?;
    let needed = Role::needed_for(request.method(), route).ok_or_else(unknown)?;
    if !operator.role.covers(needed) {
        return Err(Failure(StatusCode::FORBIDDEN, "this needs an admin, and you are a reviewer"));
    }

    let query = request.uri().query().unwrap_or_default();
    *request.uri_mut() = format!("/v1/admin/{route}?{query}").parse().map_err(|_| unknown())?;
    for credential in [AUTHORIZATION.as_str(), COOKIE.as_str(), KEY_HEADER] {
        request.headers_mut().remove(credential);
    }
    // Clear the extensions, or this router's path parameters would be added to the admin API's own.
    let peer = request.extensions().get::<SocketAddr>().copied();
    request.extensions_mut().clear();
    if let Some(peer) = peer {
        request.extensions_mut().insert(peer);
    }
    Ok(console.api.call(operator, request).await)
}

async fn operator(console: &Console, headers: &HeaderMap) -> Result<Option<Operator>, Failure> {
    let Some(credentials) = credentials(headers) else { return Ok(None) };
    Ok(console.sessions.find(&credentials).await?.and_then(|it| console.readmit(it)))
}

fn credentials(headers: &HeaderMap) -> Option<Credentials> {
    let key = headers.get(KEY_HEADER)?.to_str().ok()?.into();
    Some(Credentials { cookie: cookie::read(headers)?, key })
}
