//! The signed JWT with which a client that has a private key proves who it is (RFC 7523).

use ig_core::system::{random, unix_seconds};
use ig_core::{SecretString, base64url};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::json;

use crate::error::Error;

pub(crate) const TYPE: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

const LIFE_SECONDS: i64 = 120;

/// Signs the client assertion. Its audience is the issuer and never an endpoint, because another
/// server's metadata could name that endpoint too.
pub(crate) fn sign(key: &SecretString, client_id: &str, issuer: &str) -> Result<String, Error> {
    let unusable =
        |_| Error::Config("private_key must be an RSA or P-256 key in PKCS#8 PEM".into());
    let pem = key.expose().as_bytes();
    let (algorithm, key) = match EncodingKey::from_ec_pem(pem) {
        Ok(key) => (Algorithm::ES256, key),
        Err(_) => (Algorithm::RS256, EncodingKey::from_rsa_pem(pem).map_err(unusable)?),
    };
    let now = unix_seconds();
    let claims = json!({
        "iss": client_id,
        "sub": client_id,
        "aud": issuer,
        "jti": base64url::encode(random::<16>()?),
        "iat": now,
        "exp": now.saturating_add(LIFE_SECONDS),
    });
    jsonwebtoken::encode(&Header::new(algorithm), &claims, &key).map_err(unusable)
}
