//! An error as OAuth reports it to a client.

use std::fmt::Display;

use axum::Json;
use axum::http::header::{CACHE_CONTROL, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use ig_capability::BuildError;
use ig_core::system::RandomError;
use ig_store_traits::StoreError;
use serde_json::json;

use crate::page::Page;

const INVALID_CLIENT: &str = "invalid_client";
const TOO_MANY: &str = "too_many_requests";
const UNAVAILABLE: &str = "temporarily_unavailable";

#[derive(Debug)]
pub(super) struct OAuthError {
    pub(super) code: &'static str,
    pub(super) description: String,
}

impl OAuthError {
    pub(super) fn new(code: &'static str, description: impl Display) -> Self {
        // OAuth allows only these characters here, and a description may quote the request.
        let allowed = |symbol| match symbol {
            '"' => '\'',
            '\\' => '/',
            ' '..='~' => symbol,
            _ => '?',
        };
        Self { code, description: description.to_string().chars().take(300).map(allowed).collect() }
    }

    pub(super) fn invalid_request(description: impl Display) -> Self {
        Self::new("invalid_request", description)
    }

    pub(super) fn invalid_client(description: impl Display) -> Self {
        Self::new(INVALID_CLIENT, description)
    }

    pub(super) fn invalid_grant(description: impl Display) -> Self {
        Self::new("invalid_grant", description)
    }

    pub(super) fn too_many(description: impl Display) -> Self {
        Self::new(TOO_MANY, description)
    }

    /// Logs the cause for the operator. The client is told only that it may try again.
    pub(super) fn outage(cause: impl Display) -> Self {
        tracing::error!("signing in is unavailable: {cause}");
        Self::new(UNAVAILABLE, "the gateway cannot sign anyone in just now; try again")
    }

    /// The error for a person, where it cannot be sent to the client.
    pub(super) fn into_page(self) -> Page {
        let status = match self.code {
            UNAVAILABLE => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::BAD_REQUEST,
        };
        Page::new(status, "This application cannot sign you in")
            .text(&format!("The reason: {} ({}).", self.description, self.code))
    }
}

impl IntoResponse for OAuthError {
    fn into_response(self) -> Response {
        let (status, header) = match self.code {
            INVALID_CLIENT => {
                (StatusCode::UNAUTHORIZED, Some((WWW_AUTHENTICATE, r#"Basic realm="oauth""#)))
            }
            UNAVAILABLE => (StatusCode::SERVICE_UNAVAILABLE, Some((RETRY_AFTER, "1"))),
            TOO_MANY => (StatusCode::TOO_MANY_REQUESTS, Some((RETRY_AFTER, "60"))),
            _ => (StatusCode::BAD_REQUEST, None),
        };
        let body = Json(json!({"error": self.code, "error_description": self.description}));
        let mut response = (status, [(CACHE_CONTROL, "no-store")], body).into_response();
        let header = header.map(|(name, value)| (name, HeaderValue::from_static(value)));
        response.headers_mut().extend(header);
        response
    }
}

impl From<StoreError> for OAuthError {
    fn from(error: StoreError) -> Self {
        Self::outage(error)
    }
}

impl From<RandomError> for OAuthError {
    fn from(error: RandomError) -> Self {
        Self::outage(error)
    }
}

impl From<BuildError> for OAuthError {
    fn from(error: BuildError) -> Self {
        Self::outage(error)
    }
}
