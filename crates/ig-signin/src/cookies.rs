//! The cookies that tie a step of signing in to one browser.

use std::time::Duration;

use axum::http::header::COOKIE;
use axum::http::{HeaderMap, HeaderValue};
use cookie::{Cookie, SameSite};
use ig_core::crypto::sha256;
use ig_core::{SecretString, base64url};

/// The cookie of one attempt. Each has a name of its own, so that several tabs can sign in at once.
#[derive(Debug)]
pub struct AttemptCookie {
    name: String,
    is_secure: bool,
}

impl AttemptCookie {
    /// `is_secure` says whether the pages are served over HTTPS.
    pub fn new(attempt_id: &str, is_secure: bool) -> Self {
        // With this prefix, a browser lets no other host of the same domain set the cookie.
        let prefix = if is_secure { "__Host-" } else { "" };
        let hash = base64url::encode(sha256(attempt_id.as_bytes()));
        Self { name: format!("{prefix}ig-signin-{hash:.12}"), is_secure }
    }

    /// The `Set-Cookie` header that stores `value`, which must be plain ASCII.
    pub fn set(&self, value: &str, lifetime: Duration) -> HeaderValue {
        let cookie = Cookie::build((self.name.as_str(), value))
            .path("/")
            .http_only(true)
            .secure(self.is_secure)
            // A strict cookie would not be sent on the way back from the provider.
            .same_site(SameSite::Lax)
            .max_age(lifetime.try_into().unwrap_or_default());
        let mut header =
            HeaderValue::try_from(cookie.to_string()).unwrap_or(HeaderValue::from_static(""));
        header.set_sensitive(true);
        header
    }

    /// The `Set-Cookie` header that removes it.
    pub fn clear(&self) -> HeaderValue {
        self.set("", Duration::ZERO)
    }

    /// Its value in a request's `headers`.
    pub fn read(&self, headers: &HeaderMap) -> Option<SecretString> {
        // Other programs on the host may have set cookies that are not ASCII.
        let lines = headers.get_all(COOKIE).iter().map(|it| String::from_utf8_lossy(it.as_bytes()));
        let mut cookies = lines.flat_map(Cookie::split_parse).flatten();
        cookies.find(|cookie| cookie.name() == self.name).map(|cookie| cookie.value().into())
    }
}
