//! Finds an issuer's key set through its metadata.

use serde::Deserialize;

use super::error::JwtError;
use super::fetch::JwksUrl;

#[derive(Deserialize)]
struct Metadata {
    issuer: String,
    jwks_uri: String,
}

/// Blocks until it has the URL of the keys, by OpenID discovery or else by RFC 8414.
pub(super) fn jwks_url(issuer: &str) -> Result<JwksUrl, JwtError> {
    let base = issuer.trim_end_matches('/');
    let openid = format!("{base}/.well-known/openid-configuration");
    // An error is reported for the first address, which most providers use.
    let metadata =
        fetch(&openid).or_else(|error| fetch(&oauth_metadata_url(base)).map_err(|_| error))?;
    if metadata.issuer != issuer {
        return Err(JwtError::Jwks(format!(
            "the provider calls itself {:?}, and the issuer is set to {issuer:?}",
            metadata.issuer
        )));
    }
    JwksUrl::parse(&metadata.jwks_uri)
}

/// RFC 8414 puts the well-known part between the host and the issuer's path.
fn oauth_metadata_url(issuer: &str) -> String {
    let path_start = issuer.match_indices('/').nth(2).map_or(issuer.len(), |(at, _)| at);
    let (origin, path) = issuer.split_at(path_start);
    format!("{origin}/.well-known/oauth-authorization-server{path}")
}

fn fetch(url: &str) -> Result<Metadata, JwtError> {
    let json = JwksUrl::parse(url).and_then(|url| url.fetch()).map_err(|error| match error {
        JwtError::Jwks(problem) => JwtError::Jwks(format!("{url}: {problem}")),
        other => other,
    })?;
    serde_json::from_str(&json)
        .map_err(|_| JwtError::Jwks(format!("{url} names no issuer and jwks_uri")))
}
