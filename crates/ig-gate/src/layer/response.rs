//! Writes an envelope as an HTTP response.

use http::header::{CACHE_CONTROL, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderValue, Response, StatusCode};

use crate::Envelope;

pub(super) fn respond<B: From<String>>(envelope: &Envelope) -> Response<B> {
    let mut response = Response::new(serde_json::to_string(envelope).unwrap_or_default().into());
    *response.status_mut() =
        StatusCode::from_u16(envelope.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    if let Envelope::Rejected(rejection) = envelope {
        if let Some(wait) = rejection.retry_after {
            headers.insert(RETRY_AFTER, wait.as_secs().into());
        }
        if rejection.reason.status() == 401 {
            headers.insert(WWW_AUTHENTICATE, challenge(rejection.auth_discovery_url.as_deref()));
        }
    }
    response
}

/// Builds the `WWW-Authenticate` value, with the discovery URL if it can be quoted safely.
fn challenge(discovery_url: Option<&str>) -> HeaderValue {
    if let Some(url) = discovery_url
        && !url.contains(['"', '\\'])
        && let Ok(challenge) = format!("Bearer resource_metadata=\"{url}\"").try_into()
    {
        return challenge;
    }
    HeaderValue::from_static("Bearer")
}
