//! Why a person was not signed in.

use std::error::Error;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use ig_core::Printable;
use ig_core::system::RandomError;

use crate::page::Page;

/// Why a person was not signed in. As a response it is a page, and the cause is logged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoginError {
    /// The attempt has expired, is forged, or began in another browser.
    #[error("the attempt has expired, or began in another browser")]
    NotBegunHere,
    /// The provider refused the person, or omitted a required claim.
    #[error("{0}")]
    Refused(String),
    /// The provider cannot be reached, or its answer cannot be used.
    #[error("{0}")]
    Provider(String),
    /// What must be remembered during the attempt does not fit in a cookie.
    #[error("the request is too long")]
    TooLong,
    /// The system's random source failed.
    #[error(transparent)]
    Random(#[from] RandomError),
}

impl LoginError {
    /// Describes a failed `step` by all of its causes, since the outer ones say little.
    pub(super) fn provider(step: &str, error: &(dyn Error + 'static)) -> Self {
        let causes = std::iter::successors(Some(error), |&error| error.source());
        let causes: Vec<_> = causes.map(ToString::to_string).collect();
        Self::Provider(format!("{step}: {}", causes.join(": ")))
    }
}

impl IntoResponse for LoginError {
    fn into_response(self) -> Response {
        tracing::warn!("a sign-in failed: {:.500}", Printable(&self).to_string());
        let page = |status| Page::new(status, "You are not signed in");
        let page = match self {
            Self::NotBegunHere => page(StatusCode::BAD_REQUEST)
                .text("This page has expired, or the sign-in began in another browser.")
                .text("Start again from your application, and allow cookies for this site."),
            Self::Refused(reason) => page(StatusCode::FORBIDDEN)
                .text(&format!("The reason: {reason:.300}."))
                .text("Start again from your application, or ask whoever runs this gateway."),
            Self::TooLong => page(StatusCode::BAD_REQUEST).text("The request is too long."),
            Self::Provider(_) | Self::Random(_) => page(StatusCode::BAD_GATEWAY)
                .text("The gateway could not complete the sign-in with your identity provider.")
                .text("Start again from your application. The gateway's log has the cause."),
        };
        page.into_response()
    }
}
