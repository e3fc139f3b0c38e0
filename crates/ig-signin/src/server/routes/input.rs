//! Reads bodies, parameters and a client's credentials.

use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, header::AUTHORIZATION};
use base64::{Engine, prelude::BASE64_STANDARD};
use ig_core::{SecretBytes, SecretString};
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;

use crate::server::clients::Credentials;
use crate::server::error::OAuthError;

/// The longest part is a JWT with many groups.
const MAX_BODY_BYTES: usize = 64 << 10;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) async fn body(mut body: Body) -> Result<Bytes, OAuthError> {
    let read = tokio::time::timeout(BODY_TIMEOUT, ig_http::read_body(&mut body, MAX_BODY_BYTES));
    let read = read.await.map_err(|_| OAuthError::invalid_request("the body took too long"))?;
    read.map_err(OAuthError::invalid_request)
}

/// Reads a query or a form. A parameter that is given twice is an error, and one with no value
/// counts as absent.
pub(super) fn parameters<T: DeserializeOwned>(encoded: &[u8]) -> Result<T, OAuthError> {
    let has_value = |pair: &&[u8]| {
        pair.iter().position(|byte| *byte == b'=').is_some_and(|at| at + 1 < pair.len())
    };
    let pairs: Vec<_> = encoded.split(|byte| *byte == b'&').filter(has_value).collect();
    let given = SecretBytes::new(pairs.join(&b'&'));
    serde_urlencoded::from_bytes(given.expose()).map_err(OAuthError::invalid_request)
}

pub(super) fn required<'a, T>(name: &str, value: &'a Option<T>) -> Result<&'a T, OAuthError> {
    value.as_ref().ok_or_else(|| OAuthError::invalid_request(format_args!("{name} is required")))
}

/// The client's id and secret, from HTTP Basic or else from the form.
pub(super) fn credentials(
    headers: &HeaderMap,
    in_form: Credentials,
) -> Result<Credentials, OAuthError> {
    let header = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    // Some clients send their expired access token along, which says nothing about them.
    let basic = header.and_then(|value| value.split_once(' '));
    let Some((_, encoded)) = basic.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("basic"))
    else {
        return Ok(in_form);
    };
    let basic = read_basic(encoded)
        .ok_or_else(|| OAuthError::invalid_client("the Authorization header is malformed"))?;
    if in_form.id.is_some() && in_form.id != basic.id {
        return Err(OAuthError::invalid_request("the header and the form name different clients"));
    }
    Ok(basic)
}

fn read_basic(encoded: &str) -> Option<Credentials> {
    let decoded = SecretBytes::new(BASE64_STANDARD.decode(encoded.trim()).ok()?);
    let (id, secret) = str::from_utf8(decoded.expose()).ok()?.rsplit_once(':')?;
    let unescaped = |text| percent_decode_str(text).decode_utf8().ok().map(String::from);
    Some(Credentials {
        id: Some(unescaped(id)?),
        secret: Some(SecretString::from(unescaped(secret)?)),
    })
}
