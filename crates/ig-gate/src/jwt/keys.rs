//! Where keys come from, and how a key set is kept current.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};
use std::{fmt, fs, path::PathBuf, thread};

use async_lock::Mutex;
use futures_util::FutureExt;
use ig_core::SecretString;

use super::error::JwtError;
use super::key::{AllowSecrets, Key};
use crate::deadline;

/// How long a caller waits for stale keys to be reloaded, before using the stale ones.
const MAX_RELOAD_WAIT: Duration = Duration::from_secs(1);

/// The keys that verify tokens.
///
/// A JWKS is loaded again when it is old, and when a token names a key that it lacks. If that
/// fails, the known keys stay.
pub struct Keys {
    shared: Arc<Shared>,
    max_age: Duration,
    min_pause: Duration,
}

type Load = dyn Fn() -> Result<Vec<Key>, JwtError> + Send + Sync;

struct Shared {
    load: Option<Box<Load>>,
    current: RwLock<Current>,
    /// This lock is held during a load.
    loading: Arc<Mutex<()>>,
}

struct Current {
    set: Arc<KeySet>,
    /// When a load last ended, whether or not it succeeded.
    checked: Instant,
    /// When a load for an unknown key id last ended.
    searched: Option<Instant>,
    failure: Option<JwtError>,
}

/// A snapshot of [`Current`], for use after its lock is released.
struct Status {
    version: u64,
    checked: Instant,
    is_failing: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    Age,
    UnknownId,
}

pub(super) struct KeySet {
    pub(super) keys: Vec<Key>,
    pub(super) version: u64,
}

impl Keys {
    /// A shared secret of at least 32 random bytes, for HS256.
    ///
    /// # Errors
    ///
    /// The secret is too short, or is a public key.
    pub fn secret(secret: impl AsRef<[u8]>) -> Result<Self, JwtError> {
        Ok(Self::new(vec![Key::from_secret(secret.as_ref())?], None))
    }

    /// The first public key or certificate in `pem`: RSA for RS256 and PS256, P-256 for ES256, P-384
    /// for ES384, or Ed25519 for EdDSA.
    ///
    /// # Errors
    ///
    /// The text holds no public key of these kinds, or a weak one.
    pub fn pem(pem: &str) -> Result<Self, JwtError> {
        Ok(Self::new(vec![Key::from_pem(pem)?], None))
    }

    /// The key set in a file.
    ///
    /// # Errors
    ///
    /// The file cannot be read, or holds no usable key.
    pub async fn jwks_file(path: impl Into<PathBuf>) -> Result<Self, JwtError> {
        let path = path.into();
        Self::loaded_by(Box::new(move || {
            let json = fs::read_to_string(&path).map(SecretString::from);
            let json =
                json.map_err(|error| JwtError::Jwks(format!("{}: {error}", path.display())))?;
            Key::all_from_jwks(json.expose(), AllowSecrets(true))
        }))
        .await
    }

    /// The key set at an `https` URL, or at an `http` one on loopback. Secrets in it are not used.
    ///
    /// It trusts the system's authorities, follows no redirect, and obeys `HTTPS_PROXY`, `ALL_PROXY`
    /// and `NO_PROXY`.
    ///
    /// # Errors
    ///
    /// The URL is not allowed, gives no answer within 5 seconds, or serves no usable key.
    #[cfg(feature = "jwks-url")]
    pub async fn jwks_url(url: &str) -> Result<Self, JwtError> {
        let url = super::fetch::JwksUrl::parse(url)?;
        let load = move || Key::all_from_jwks(&url.fetch()?, AllowSecrets(false));
        Self::loaded_by(Box::new(load)).await
    }

    /// The key set that the metadata of `issuer` names, found by OpenID discovery or RFC 8414.
    ///
    /// # Errors
    ///
    /// As for [`jwks_url`](Self::jwks_url), or the metadata is that of another issuer.
    #[cfg(feature = "jwks-url")]
    pub async fn discover(issuer: &str) -> Result<Self, JwtError> {
        let issuer = issuer.to_owned();
        Self::loaded_by(Box::new(move || {
            let url = super::discovery::jwks_url(&issuer)?;
            Key::all_from_jwks(&url.fetch()?, AllowSecrets(false))
        }))
        .await
    }

    /// Loads a JWKS again at this age, so that a key which the issuer removed stops working. The
    /// default is 5 minutes.
    #[must_use]
    pub fn max_age(self, max_age: Duration) -> Self {
        Self { max_age, ..self }
    }

    /// The pause after a failed load, and between loads for unknown key ids. The default is 10 seconds.
    #[must_use]
    pub fn min_pause(self, min_pause: Duration) -> Self {
        Self { min_pause, ..self }
    }

    /// Returns the version of the key set, after reloading it if it is stale.
    pub(super) async fn version(&self) -> u64 {
        let Status { version, checked, is_failing } = self.shared.status();
        let lifetime = if is_failing { self.max_age.min(self.min_pause) } else { self.max_age };
        if self.shared.load.is_none() || checked.elapsed() < lifetime {
            return version;
        }
        let load = self.load(Cause::Age, checked);
        if is_failing {
            // The issuer is failing, so start the reload without waiting for it.
            load.now_or_never();
        } else {
            let _ = deadline::answer_within(MAX_RELOAD_WAIT, load.map(Ok)).await;
        }
        self.shared.status().version
    }

    /// The current keys, loaded again first if none has this id.
    pub(super) async fn with_id(&self, id: Option<&str>) -> Arc<KeySet> {
        let due_since = self.shared.read(|current| {
            let is_unknown =
                id.is_some() && current.set.keys.iter().all(|key| key.id.as_deref() != id);
            let may_search = current.searched.is_none_or(|last| last.elapsed() >= self.min_pause);
            let is_due = is_unknown && may_search && self.shared.load.is_some();
            if is_due { Some(current.checked) } else { None }
        });
        if let Some(checked) = due_since {
            self.load(Cause::UnknownId, checked).await;
        }
        self.shared.set()
    }

    /// Why the last load failed, if it did and no known key has this id.
    pub(super) fn failure_to_find(&self, id: &str) -> Option<JwtError> {
        self.shared.read(|current| {
            let is_known = current.set.keys.iter().any(|key| key.id.as_deref() == Some(id));
            if is_known { None } else { current.failure.clone() }
        })
    }

    /// Reloads the keys, unless a load has finished since `checked`. Concurrent callers share one
    /// load.
    async fn load(&self, cause: Cause, checked: Instant) {
        let loading = self.shared.loading.lock_arc().await;
        if self.shared.status().checked != checked {
            return;
        }
        // A separate thread works with any runtime, and finishes even if this future is dropped.
        let shared = Arc::clone(&self.shared);
        let load = move || {
            shared.load(cause);
            drop(loading);
        };
        if let Err(error) = thread::Builder::new().name("ig-jwks".into()).spawn(load) {
            tracing::warn!("cannot load the JWKS: {error}");
        }
        drop(self.shared.loading.lock().await);
    }

    async fn loaded_by(load: Box<Load>) -> Result<Self, JwtError> {
        let keys = Self::new(Vec::new(), Some(load));
        keys.load(Cause::Age, keys.shared.status().checked).await;
        if keys.shared.set().keys.is_empty() {
            let failure = keys.shared.read(|current| current.failure.clone());
            return Err(failure.unwrap_or(JwtError::jwks("it has no keys")));
        }
        Ok(keys)
    }

    fn new(keys: Vec<Key>, load: Option<Box<Load>>) -> Self {
        let current = Current {
            set: Arc::new(KeySet { keys, version: 0 }),
            checked: Instant::now(),
            searched: None,
            failure: None,
        };
        let shared = Shared { load, current: RwLock::new(current), loading: Arc::default() };
        Self {
            shared: Arc::new(shared),
            max_age: Duration::from_mins(5),
            min_pause: Duration::from_secs(10),
        }
    }
}

impl Shared {
    fn load(&self, cause: Cause) {
        let Some(load) = &self.load else { return };
        let loaded = load().inspect_err(|error| tracing::warn!("{error}"));
        let mut current = self.current.write().unwrap_or_else(PoisonError::into_inner);
        current.checked = Instant::now();
        if cause == Cause::UnknownId {
            current.searched = Some(current.checked);
        }
        current.failure = loaded.as_ref().err().cloned();
        if let Ok(keys) = loaded {
            current.set = Arc::new(KeySet { keys, version: current.set.version + 1 });
        }
    }

    fn status(&self) -> Status {
        self.read(|current| Status {
            version: current.set.version,
            checked: current.checked,
            is_failing: current.failure.is_some(),
        })
    }

    fn set(&self) -> Arc<KeySet> {
        self.read(|current| Arc::clone(&current.set))
    }

    fn read<T>(&self, look: impl FnOnce(&Current) -> T) -> T {
        look(&self.current.read().unwrap_or_else(PoisonError::into_inner))
    }
}

impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let set = self.shared.set();
        f.debug_list().entries(set.keys.iter().map(|key| &key.id)).finish()
    }
}
