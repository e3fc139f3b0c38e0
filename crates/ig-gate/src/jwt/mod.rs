//! An [`AuthPlugin`] for JWTs signed with HS256, RSA (RS256, PS256 and their longer forms), ES256,
//! ES384 or EdDSA.
//!
//! ```no_run
//! use ig_gate::jwt::{JwtAuth, Keys};
//!
//! # async fn run() -> Result<(), ig_gate::jwt::JwtError> {
//! let keys = Keys::jwks_file("jwks.json").await?;
//! let auth = JwtAuth::new("https://issuer.example", "https://shop.example", keys)?;
//! # Ok(()) }
//! ```

mod claims;
#[cfg(feature = "jwks-url")]
mod discovery;
mod error;
#[cfg(feature = "jwks-url")]
mod fetch;
mod key;
mod keys;

use std::{fmt, time::Duration};

use ig_core::{crypto::sha256, header::bearer_token_any_case, system};
use ig_gate_traits::{AuthPlugin, Map, PluginError, Value, VerifiedClaims, async_trait};
use jsonwebtoken::Validation;
use jsonwebtoken::crypto::{CryptoProvider, aws_lc};
use quick_cache::sync::Cache;

use claims::{Expected, Lifetime};
pub use error::{JwtError, JwtRefusal};
pub use keys::Keys;

const MAX_TOKEN_BYTES: usize = 32 << 10;

/// Verifies JWTs of one issuer for one audience.
///
/// `iss`, `aud` and `exp` are required, and `nbf` is checked. A token with no `aud` may have the
/// audience as its `client_id`, as Cognito's do. The key decides which algorithms a token may use.
/// Tokens that passed are remembered until they expire or the keys change.
pub struct JwtAuth {
    keys: Keys,
    expected: Expected,
    leeway: f64,
    /// The cache is keyed by the token's hash, so that it holds no credential.
    cache: Cache<[u8; 32], VerifiedJwt>,
}

#[derive(Clone)]
struct VerifiedJwt {
    claims: VerifiedClaims,
    lifetime: Lifetime,
    /// The version of the keys that verified it.
    version: u64,
}

impl JwtAuth {
    /// How far the issuer's clock may be off, unless [`leeway`](Self::leeway) says otherwise.
    pub const DEFAULT_LEEWAY: Duration = Duration::from_secs(30);

    /// Accepts tokens that one of `keys` signed, with exactly this `iss` and with this `aud`.
    ///
    /// # Errors
    ///
    /// The issuer or the audience is empty.
    pub fn new(issuer: &str, audience: &str, keys: Keys) -> Result<Self, JwtError> {
        if issuer.is_empty() || audience.is_empty() {
            return Err(JwtError::NoIssuerOrAudience);
        }
        // `jsonwebtoken` panics if other crates enable both of its back ends and none is the
        // default.
        if CryptoProvider::try_get_default().is_none() {
            let _ = aws_lc::DEFAULT_PROVIDER.install_default();
        }
        Ok(Self {
            keys,
            expected: Expected { issuer: issuer.into(), audience: audience.into() },
            leeway: Self::DEFAULT_LEEWAY.as_secs_f64(),
            cache: Cache::new(10_000),
        })
    }

    /// Allows for clocks that differ by this much.
    #[must_use]
    pub fn leeway(self, leeway: Duration) -> Self {
        Self { leeway: leeway.as_secs_f64(), ..self }
    }

    /// Remembers up to this many tokens. The default is 10,000, and zero remembers none.
    #[must_use]
    pub fn cache_capacity(self, tokens: usize) -> Self {
        Self { cache: Cache::new(tokens), ..self }
    }

    /// The claims of `token`.
    ///
    /// # Errors
    ///
    /// Says which check the token failed.
    pub async fn check(&self, token: &str) -> Result<VerifiedClaims, JwtRefusal> {
        if token.len() > MAX_TOKEN_BYTES {
            return Err(JwtRefusal::Malformed);
        }
        let hash = sha256(token.as_bytes());
        let version = self.keys.version().await;
        let jwt = match self.cache.get(&hash).filter(|jwt| jwt.version == version) {
            Some(jwt) => jwt,
            None => {
                let jwt = self.verify_anew(token).await?;
                self.cache.insert(hash, jwt.clone());
                jwt
            }
        };
        let now = system::unix_millis() as f64 / 1000.0;
        jwt.lifetime.check(now, self.leeway)?;
        Ok(jwt.claims)
    }

    async fn verify_anew(&self, token: &str) -> Result<VerifiedJwt, JwtRefusal> {
        let header = jsonwebtoken::decode_header(token).ok().filter(|header| header.crit.is_none());
        let header = header.ok_or(JwtRefusal::Malformed)?;
        let id = header.kid.as_deref();
        let keys = self.keys.with_id(id).await;
        let mut candidates = keys.keys.iter().filter(|key| key.fits(header.alg, id)).peekable();
        let refusal = if candidates.peek().is_some() {
            JwtRefusal::Signature
        } else {
            let algorithm = format!("{:?}", header.alg);
            JwtRefusal::NoKey { algorithm, id: format!("{:.64}", id.unwrap_or_default()) }
        };

        // Use the library only for the signature. Claims are checked separately, because its errors
        // do not include the claim's value.
        let mut validation = Validation::new(header.alg);
        validation.required_spec_claims.clear();
        validation.validate_aud = false;
        validation.validate_exp = false;
        let decoded =
            candidates.find_map(|key| jsonwebtoken::decode(token, &key.material, &validation).ok());
        let Some(decoded) = decoded else {
            let outage = id.and_then(|id| self.keys.failure_to_find(id));
            return Err(outage.map_or(refusal, JwtRefusal::Unavailable));
        };

        let claims: Map<String, Value> = decoded.claims;
        self.expected.check(&claims)?;
        let lifetime = Lifetime::of(&claims)?;
        Ok(VerifiedJwt { claims: VerifiedClaims::new(claims), lifetime, version: keys.version })
    }
}

#[async_trait]
impl AuthPlugin for JwtAuth {
    async fn verify(&self, credential: &str) -> Option<VerifiedClaims> {
        self.try_verify(credential).await.ok()?
    }

    /// Fails if the token names an unknown key and the key set cannot be loaded, which is an
    /// outage. The reason for a refusal is logged as a warning.
    async fn try_verify(&self, credential: &str) -> Result<Option<VerifiedClaims>, PluginError> {
        let token = bearer_token_any_case(credential).unwrap_or(credential.trim());
        match self.check(token).await {
            Ok(claims) => Ok(Some(claims)),
            Err(JwtRefusal::Unavailable(cause)) => Err(cause.into()),
            Err(refusal) => {
                tracing::warn!("refused a JWT: {refusal}");
                Ok(None)
            }
        }
    }
}

impl fmt::Debug for JwtAuth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JwtAuth").field("keys", &self.keys).finish_non_exhaustive()
    }
}
