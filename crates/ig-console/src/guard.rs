//! Protects the console from cross-site requests, and keeps its page from running or loading
//! anything but its own files.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::console::Console;
use crate::failure::Failure;

/// With Trusted Types and no policy, the browser refuses to parse any string as HTML or script.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'; require-trusted-types-for 'script'; \
                      trusted-types 'none'";

const HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

/// Checks the `Host` header on every route. With DNS rebinding, a foreign page reaches our address
/// but keeps its own host name.
pub(crate) async fn require_own_host(
    State(console): State<Console>,
    request: Request,
    next: Next,
) -> Response {
    let host = text(request.headers(), HOST.as_str()).unwrap_or_default();
    let is_team_host = console.team.as_ref().is_some_and(|team| is_at(team.url.as_str(), host));
    let mut response = if is_team_host || is_loopback(host) {
        next.run(request).await
    } else {
        let reason = "the console answers only to a loopback name, or to its `[console] url`";
        Failure(StatusCode::FORBIDDEN, reason).into_response()
    };
    for (name, value) in HEADERS {
        // The sign-in pages set their own policy.
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Checks the origin on the routes that only the page's own script should call.
pub(crate) async fn require_own_origin(
    State(console): State<Console>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let headers = request.headers();
    let host = text(headers, HOST.as_str()).unwrap_or_default();
    let is_own = |origin: &str| match &console.team {
        Some(team) if team.url.as_str() == origin => true,
        _ => is_loopback(host) && is_at(origin, host),
    };
    let is_from_elsewhere = text(headers, "sec-fetch-site").is_some_and(|it| it != "same-origin");
    if is_from_elsewhere || !text(headers, ORIGIN.as_str()).is_none_or(is_own) {
        return Err(Failure(StatusCode::FORBIDDEN, "this request comes from another site"));
    }
    Ok(next.run(request).await)
}

/// A header that is repeated or is not text reads as empty, which nothing here accepts.
fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let mut values = headers.get_all(name).iter();
    let first = values.next()?.to_str().unwrap_or_default();
    Some(if values.next().is_none() { first } else { "" })
}

fn is_at(origin: &str, host: &str) -> bool {
    origin.split_once("://").is_some_and(|(_, authority)| authority.eq_ignore_ascii_case(host))
}

fn is_loopback(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host();
    let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
    let is_local =
        name.eq_ignore_ascii_case("localhost") || address.is_ok_and(|it| it.is_loopback());
    is_local && !host.contains('@')
}
