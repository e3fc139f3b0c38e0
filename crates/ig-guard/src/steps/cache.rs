use std::{fmt, sync::Arc};

use ig_capability::{KeyRing, Limits, Token, VerifiedToken};
use ig_core::crypto::sha256;
use quick_cache::{Weighter, sync::Cache};

use super::cached_token::CachedToken;
use crate::error::Error;

/// The cache's capacity, in bytes of token text. Parsed tokens take about three times as much.
const CAPACITY_BYTES: u64 = 6 << 20;

/// Verifies tokens, and caches everything that depends only on a token's text.
///
/// `T` is whatever else the host works out once for each token.
pub struct TokenCache<T = ()> {
    keys: KeyRing,
    limits: Limits,
    derive: fn(&VerifiedToken) -> T,
    /// The keys are hashes, so that no credential is kept as a key or compared in variable time.
    entries: Cache<[u8; 32], Entry<T>, ByLength>,
}

struct Entry<T> {
    token: Arc<CachedToken<T>>,
    text_bytes: u64,
}

#[derive(Clone)]
struct ByLength;

impl TokenCache {
    /// Accepts the tokens that one of `keys` minted, up to this size.
    pub fn new(keys: KeyRing, limits: Limits) -> Self {
        Self::deriving(keys, limits, |_| ())
    }
}

impl<T> TokenCache<T> {
    /// As [`new`](TokenCache::new), and keeps the result of `derive` with each token.
    pub fn deriving(keys: KeyRing, limits: Limits, derive: fn(&VerifiedToken) -> T) -> Self {
        Self { keys, limits, derive, entries: Cache::with_weighter(1000, CAPACITY_BYTES, ByLength) }
    }

    /// The keys that it verifies with.
    pub fn keys(&self) -> &KeyRing {
        &self.keys
    }

    /// Checks the signature of a bearer string, and nothing else.
    ///
    /// # Errors
    ///
    /// The bearer is empty, [unreadable](Error::Unreadable) or [forged](Error::Forged).
    pub fn verify(&self, bearer: &str) -> Result<Arc<CachedToken<T>>, Error> {
        if bearer.is_empty() {
            return Err(Error::NoToken);
        }
        let hash = sha256(bearer.as_bytes());
        if let Some(entry) = self.entries.get(&hash) {
            return Ok(entry.token);
        }
        let token = Token::decode_within(bearer, self.limits).map_err(Error::Unreadable)?;
        let token = token.verify(&self.keys).map_err(Error::Forged)?;
        let derived = (self.derive)(&token);
        let token = Arc::new(CachedToken::new(token, derived));
        let entry = Entry { token: Arc::clone(&token), text_bytes: bearer.len() as u64 };
        self.entries.insert(hash, entry);
        Ok(token)
    }
}

impl<T> Clone for Entry<T> {
    fn clone(&self) -> Self {
        Self { token: Arc::clone(&self.token), text_bytes: self.text_bytes }
    }
}

impl<T> Weighter<[u8; 32], Entry<T>> for ByLength {
    fn weight(&self, _: &[u8; 32], entry: &Entry<T>) -> u64 {
        entry.text_bytes
    }
}

impl<T> fmt::Debug for TokenCache<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TokenCache").field("limits", &self.limits).finish_non_exhaustive()
    }
}
