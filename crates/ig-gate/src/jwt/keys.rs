//! Where keys come from, and how a key set is kept current.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};
use std::{fmt, fs, path::PathBuf, thread};

use async_lock::Mutex;
use ig_core::SecretString;

use super::JwtError;
use super::key::{AllowSecrets, Key};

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
    /// Held during a load. It says when an unknown id last caused one.
    loading: Arc<Mutex<Option<Instant>>>,
}

struct Current {
    set: Arc<KeySet>,
    /// When a load last ended, well or not.
    checked: Instant,
    failure: Option<JwtError>,
}

pub(super) struct KeySet {
    pub(super) keys: Vec<Key>,
    pub(super) version: u64,
}

impl Keys {
    /// A shared secret of at least 32 random bytes, for HS256.
    pub fn secret(secret: impl AsRef<[u8]>) -> Result<Self, JwtError> {
        Ok(Self::new(vec![Key::from_secret(secret.as_ref())?], None))
    }

    /// A public key or certificate: RSA for RS256, P-256 for ES256, or Ed25519 for EdDSA.
    pub fn pem(pem: &str) -> Result<Self, JwtError> {
        Ok(Self::new(vec![Key::from_pem(pem)?], None))
    }

    /// The key set in a file.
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
    #[cfg(feature = "jwks-url")]
    pub async fn jwks_url(url: &str) -> Result<Self, JwtError> {
        let fetch = super::fetch::from(url)?;
        Self::loaded_by(Box::new(move || Key::all_from_jwks(&fetch()?, AllowSecrets(false)))).await
    }

    /// Loads a JWKS again at this age, which bounds how long a removed key works. The default is
    /// 5 minutes.
    #[must_use]
    pub fn max_age(self, max_age: Duration) -> Self {
        Self { max_age, ..self }
    }

    /// Lets unknown key ids cause a load at most this often. The default is 10 seconds.
    #[must_use]
    pub fn min_pause(self, min_pause: Duration) -> Self {
        Self { min_pause, ..self }
    }

    pub(super) async fn current(&self) -> Arc<KeySet> {
        let is_old = |current: &Current| {
            self.shared.load.is_some() && current.checked.elapsed() >= self.max_age
        };
        if let Some(set) =
            self.shared.read(|current| (!is_old(current)).then(|| Arc::clone(&current.set)))
        {
            return set;
        }
        self.load_if(|_| self.shared.read(is_old)).await
    }

    /// The current keys, loaded again first if none has this id.
    pub(super) async fn with_id(&self, id: Option<&str>) -> Arc<KeySet> {
        let lacks =
            |set: &KeySet| id.is_some() && set.keys.iter().all(|key| key.id.as_deref() != id);
        let set = self.shared.set();
        if self.shared.load.is_none() || !lacks(&set) {
            return set;
        }
        self.load_if(|last: &mut Option<Instant>| {
            let is_due = lacks(&self.shared.set())
                && last.is_none_or(|last| last.elapsed() >= self.min_pause);
            is_due.then(|| *last = Some(Instant::now())).is_some()
        })
        .await
    }

    /// Waits for any load under way, then loads if `is_due`.
    async fn load_if(&self, is_due: impl FnOnce(&mut Option<Instant>) -> bool) -> Arc<KeySet> {
        let mut loading = self.shared.loading.lock_arc().await;
        if is_due(&mut loading) {
            // A thread of its own suits every runtime, and finishes even if this caller gives up.
            let shared = Arc::clone(&self.shared);
            let load = move || {
                shared.load();
                drop(loading);
            };
            if let Err(error) = thread::Builder::new().name("ig-jwks".into()).spawn(load) {
                tracing::warn!("cannot load the JWKS: {error}");
            }
            drop(self.shared.loading.lock().await);
        }
        self.shared.set()
    }

    async fn loaded_by(load: Box<Load>) -> Result<Self, JwtError> {
        let keys = Self::new(Vec::new(), Some(load));
        if keys.load_if(|_| true).await.keys.is_empty() {
            let failure = keys.shared.read(|current| current.failure.clone());
            return Err(failure.unwrap_or(JwtError::jwks("it has no usable signing key")));
        }
        Ok(keys)
    }

    fn new(keys: Vec<Key>, load: Option<Box<Load>>) -> Self {
        let current = Current {
            set: Arc::new(KeySet { keys, version: 0 }),
            checked: Instant::now(),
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
    fn load(&self) {
        let Some(loaded) = self.load.as_ref().map(|load| load()) else { return };
        let loaded = loaded.inspect_err(|error| tracing::warn!("{error}"));
        let mut current = self.current.write().unwrap_or_else(PoisonError::into_inner);
        current.checked = Instant::now();
        current.failure = loaded.as_ref().err().cloned();
        if let Ok(keys) = loaded {
            current.set = Arc::new(KeySet { keys, version: current.set.version + 1 });
        }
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
