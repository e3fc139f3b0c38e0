//! The cookie that holds one half of a session's secret.

use std::time::Duration;

use axum::http::header::{COOKIE, HOST, ORIGIN};
use axum::http::{HeaderMap, HeaderValue};
use cookie::{Cookie, SameSite};
use ig_core::{SecretString, base64url, crypto::sha256};

use crate::console::PAGE_PATH;

pub(crate) fn read(headers: &HeaderMap) -> Option<SecretString> {
    let name = name(headers);
    // Other programs on the host may have set cookies that are not ASCII.
    let lines = headers.get_all(COOKIE).iter().map(|it| String::from_utf8_lossy(it.as_bytes()));
    let mut cookies = lines.flat_map(Cookie::split_parse).flatten();
    cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().into())
}

/// The `Set-Cookie` header for the response to a POST that has these `headers`.
pub(crate) fn set(headers: &HeaderMap, value: &str, lifetime: Duration) -> HeaderValue {
    // `Origin` shows whether the browser uses TLS, even if a proxy terminates it.
    let is_secure = headers.get(ORIGIN).is_some_and(|it| it.as_bytes().starts_with(b"https:"));
    let cookie = Cookie::build((name(headers), value))
        .path(PAGE_PATH)
        .http_only(true)
        .secure(is_secure)
        .same_site(SameSite::Strict)
        .max_age(lifetime.try_into().unwrap_or_default());
    let mut header =
        HeaderValue::try_from(cookie.to_string()).unwrap_or(HeaderValue::from_static(""));
    header.set_sensitive(true);
    header
}

/// The cookie's name depends on the host and port. All ports of a host share their cookies, and two
/// consoles must not sign each other out.
fn name(headers: &HeaderMap) -> String {
    let host = headers.get(HOST).map(HeaderValue::as_bytes).unwrap_or_default();
    format!("ig-console-{:.8}", base64url::encode(sha256(host)))
}
