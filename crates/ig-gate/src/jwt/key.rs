//! One key, bound to the algorithms that it verifies.

use std::slice;

use jsonwebtoken::jwk::{
    AlgorithmParameters, EllipticCurve, Jwk, KeyAlgorithm, KeyOperations, PublicKeyUse,
};
use jsonwebtoken::{Algorithm, DecodingKey, DecodingKeyKind};
use serde::Deserialize;
use serde_json::Value;

use super::error::JwtError;

const MIN_SECRET_BYTES: usize = 32;
const MIN_MODULUS_BYTES: usize = 2048 / 8;
/// What DER adds to a modulus of that size, with the usual exponent.
const RSA_DER_OVERHEAD: usize = 14;

/// The algorithms for an RSA key that does not name one, as with Microsoft Entra's keys.
const USUAL_RSA: &[Algorithm] = &[Algorithm::RS256, Algorithm::PS256];

/// The algorithms that an RSA key may name.
const ALL_RSA: &[Algorithm] = &[
    Algorithm::RS256,
    Algorithm::RS384,
    Algorithm::RS512,
    Algorithm::PS256,
    Algorithm::PS384,
    Algorithm::PS512,
];

/// The lengths of an uncompressed point on P-256 and on P-384, and of an Ed25519 key.
const P256_BYTES: usize = 65;
const P384_BYTES: usize = 97;
const ED25519_BYTES: usize = 32;

pub(super) struct Key {
    pub(super) id: Option<String>,
    /// The algorithms are all of one family, so a token cannot make a public key act as an HMAC
    /// secret.
    algorithms: &'static [Algorithm],
    pub(super) material: DecodingKey,
}

/// Whether a key set may contain symmetric keys. A set served at a URL is public, so anyone could
/// sign with such a key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct AllowSecrets(pub(super) bool);

impl Key {
    pub(super) fn from_secret(secret: &[u8]) -> Result<Self, JwtError> {
        if secret.array_windows().any(|bytes| bytes == b"-----BEGIN") {
            return Err(JwtError::UnusableKey("a PEM is no secret; use `Keys::pem`"));
        }
        let material = DecodingKey::from_secret(secret).map_err(|_| JwtError::ShortSecret(0))?;
        Self::new(None, &[Algorithm::HS256], material)
    }

    pub(super) fn from_pem(pem: &str) -> Result<Self, JwtError> {
        if pem.contains("PRIVATE KEY") {
            return Err(JwtError::UnusableKey("it is a private key; give the public one"));
        }
        let pem = pem.as_bytes();
        if let Ok(material) = DecodingKey::from_rsa_pem(pem) {
            Self::new(None, USUAL_RSA, material)
        } else if let Ok(material) = DecodingKey::from_ec_pem(pem) {
            let is_p384 = matches!(material.kind(), DecodingKeyKind::SecretOrDer(point) if point.len() == P384_BYTES);
            Self::new(
                None,
                if is_p384 { &[Algorithm::ES384] } else { &[Algorithm::ES256] },
                material,
            )
        } else if let Ok(material) = DecodingKey::from_ed_pem(pem) {
            Self::new(None, &[Algorithm::EdDSA], material)
        } else {
            Err(JwtError::UnusableKey(
                "it is not an RSA, P-256, P-384 or Ed25519 public key in PEM",
            ))
        }
    }

    /// The usable keys of a JWKS. Issuers also list keys for encryption and for other algorithms.
    pub(super) fn all_from_jwks(json: &str, secrets: AllowSecrets) -> Result<Vec<Self>, JwtError> {
        #[derive(Deserialize)]
        struct Set {
            keys: Vec<Value>,
        }

        let Set { keys } =
            serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(|error| {
                // The parser's own message may quote a secret.
                JwtError::Jwks(format!(
                    "it is not a JSON object with \"keys\" (line {})",
                    error.line()
                ))
            })?;
        let usable =
            keys.iter().filter_map(|jwk| Self::from_jwk(&Jwk::deserialize(jwk).ok()?, secrets));
        let usable: Vec<_> = usable.collect();
        // An empty set is valid and withdraws every key. A set with only unusable keys is more
        // likely damaged, so it is an error.
        if usable.is_empty() && !keys.is_empty() {
            return Err(JwtError::jwks(
                "none of its keys is a usable HS256, RSA, P-256, P-384 or Ed25519 signing key",
            ));
        }
        Ok(usable)
    }

    /// A token without an id may be signed by any key, and a key without one may sign any token.
    pub(super) fn fits(&self, algorithm: Algorithm, id: Option<&str>) -> bool {
        self.algorithms.contains(&algorithm)
            && (self.id.is_none() || id.is_none() || self.id.as_deref() == id)
    }

    fn from_jwk(jwk: &Jwk, AllowSecrets(allow_secrets): AllowSecrets) -> Option<Self> {
        let about = &jwk.common;
        let possible: &'static [Algorithm] = match &jwk.algorithm {
            AlgorithmParameters::OctetKey(_) if allow_secrets => &[Algorithm::HS256],
            AlgorithmParameters::RSA(_) if about.key_algorithm.is_none() => USUAL_RSA,
            AlgorithmParameters::RSA(_) => ALL_RSA,
            AlgorithmParameters::EllipticCurve(key) if key.curve == EllipticCurve::P256 => {
                &[Algorithm::ES256]
            }
            AlgorithmParameters::EllipticCurve(key) if key.curve == EllipticCurve::P384 => {
                &[Algorithm::ES384]
            }
            AlgorithmParameters::OctetKeyPair(key) if key.curve == EllipticCurve::Ed25519 => {
                &[Algorithm::EdDSA]
            }
            _ => return None,
        };
        let algorithms = match &about.key_algorithm {
            Some(named) => {
                slice::from_ref(possible.iter().find(|it| KeyAlgorithm::from(**it) == *named)?)
            }
            None => possible,
        };
        let is_for_signatures = about
            .public_key_use
            .as_ref()
            .is_none_or(|it| *it == PublicKeyUse::Signature)
            && about.key_operations.as_ref().is_none_or(|it| it.contains(&KeyOperations::Verify));
        if !is_for_signatures {
            return None;
        }
        let material = DecodingKey::from_jwk(jwk).ok()?;
        Self::new(about.key_id.clone(), algorithms, material).ok()
    }

    fn new(
        id: Option<String>,
        algorithms: &'static [Algorithm],
        mut material: DecodingKey,
    ) -> Result<Self, JwtError> {
        // Some issuers write a zero before the modulus, which the verifier would not take.
        if let DecodingKeyKind::RsaModulusExponent { n, e } = material.kind()
            && let Some(n) = n.strip_prefix(&[0])
        {
            material = DecodingKey::from_rsa_raw_components(n, e);
        }
        let is_rsa = algorithms.iter().all(|algorithm| ALL_RSA.contains(algorithm));
        let len = match material.kind() {
            DecodingKeyKind::RsaModulusExponent { n, .. } => n.len(),
            DecodingKeyKind::SecretOrDer(der) if is_rsa => {
                der.len().saturating_sub(RSA_DER_OVERHEAD)
            }
            DecodingKeyKind::SecretOrDer(bytes) => bytes.len(),
        };
        match (algorithms, len) {
            ([Algorithm::HS256], ..MIN_SECRET_BYTES) => return Err(JwtError::ShortSecret(len)),
            (_, ..MIN_MODULUS_BYTES) if is_rsa => {
                return Err(JwtError::UnusableKey("RSA needs at least 2048 bits"));
            }
            _ if is_rsa => {}
            ([Algorithm::HS256], _)
            | ([Algorithm::ES256], P256_BYTES)
            | ([Algorithm::ES384], P384_BYTES)
            | ([Algorithm::EdDSA], ED25519_BYTES) => {}
            _ => {
                let problem = "it cannot be read as a key on the curve P-256, P-384 or Ed25519";
                return Err(JwtError::UnusableKey(problem));
            }
        }
        Ok(Self { id, algorithms, material })
    }
}
