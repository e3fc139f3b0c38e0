use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use ig_core::{KeyRing, MasterKey, system};
use ig_store_traits::VaultStore;

use crate::vault::{Clock, Vault};
use crate::{ConfigError, InMemoryVault, PlaceholderStyle, Policy, PolicyConfig, Privacy};

/// The settings of a [`Privacy`] engine.
///
/// ```
/// use std::{sync::Arc, time::Duration};
///
/// use ig_privacy::{InMemoryVault, MasterKey, Privacy};
///
/// let privacy = Privacy::builder()
///     .key(MasterKey::generate()?)
///     .store(Arc::new(InMemoryVault::default()))
///     .retention(Duration::from_secs(24 * 3600))
///     .build()?;
/// let safe = privacy.session("chat").protect_sync("ines@fernmail.net")?;
/// assert_eq!(safe.len(), "[EMAIL_3f9a1c0b7e]".len());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct PrivacyBuilder {
    keys: Option<KeyRing>,
    store: Option<Arc<dyn VaultStore>>,
    retention: Duration,
    unload_after: Duration,
    max_idle_scopes: usize,
    style: Option<PlaceholderStyle>,
    policy: PolicyConfig,
    clock: Clock,
}

impl Privacy {
    /// Creates an engine with the default policy and an in-memory vault.
    ///
    /// # Errors
    ///
    /// If the system has no random bytes for a key.
    pub fn new() -> Result<Self, ConfigError> {
        Self::builder().build()
    }

    /// Returns a builder for an engine with other settings.
    pub fn builder() -> PrivacyBuilder {
        PrivacyBuilder::new()
    }
}

impl PrivacyBuilder {
    fn new() -> Self {
        Self {
            keys: None,
            store: None,
            retention: Duration::from_secs(3600),
            unload_after: Duration::MAX,
            max_idle_scopes: usize::MAX,
            style: None,
            policy: PolicyConfig::default(),
            clock: Box::new(system::unix_millis),
        }
    }

    /// Derives the vault's keys from this key, or from a key ring whose earlier keys still decrypt.
    /// The default is a random key that is lost when the engine is dropped.
    pub fn key(mut self, keys: impl Into<KeyRing>) -> Self {
        self.keys = Some(keys.into());
        self
    }

    /// Keeps the encrypted records here, and not in memory. It needs a [`key`](Self::key).
    pub fn store(mut self, store: Arc<dyn VaultStore>) -> Self {
        self.store = Some(store);
        self
    }

    /// Keeps a scope for this long after each use. The default is an hour, and `Duration::MAX`
    /// means forever. A use never brings a scope's expiry forward.
    pub fn retention(mut self, retention: Duration) -> Self {
        self.retention = retention;
        self
    }

    /// Drops a scope from memory, with its audit, once it has had no session and no use for this
    /// long. It is read from the store when needed again. By default it stays until it expires.
    pub fn unload_after(mut self, idle: Duration) -> Self {
        self.unload_after = idle;
        self
    }

    /// Limits the small scopes kept in memory without a session to about this many.
    ///
    /// The least recently used are [unloaded](Self::unload_after) first. A scope that is large, or
    /// holds a secret or a blocked value, is not unloaded early. By default there is no limit.
    pub fn max_idle_scopes(mut self, count: usize) -> Self {
        self.max_idle_scopes = count;
        self
    }

    /// Sets how new placeholders look. The default is opaque with a [`store`](Self::store), where
    /// placeholders outlive the process, and sequential without one.
    pub fn style(mut self, style: PlaceholderStyle) -> Self {
        self.style = Some(style);
        self
    }

    /// Applies `policy` as a layer on top of the default policy.
    pub fn policy(mut self, policy: PolicyConfig) -> Self {
        self.policy = policy;
        self
    }

    /// Reads Unix milliseconds from `clock`, so that a test need not wait for a scope to expire.
    pub fn clock(mut self, clock: impl Fn() -> i64 + Send + Sync + 'static) -> Self {
        self.clock = Box::new(clock);
        self
    }

    /// Compiles the policy, and makes the engine.
    ///
    /// # Errors
    ///
    /// If the policy is unusable, there is a store and no key, or no key can be generated.
    pub fn build(self) -> Result<Privacy, ConfigError> {
        let keys = match (self.keys, &self.store) {
            (Some(keys), _) => keys,
            (None, None) => MasterKey::generate()?.into(),
            (None, Some(_)) => return Err(ConfigError::StoreWithoutKey),
        };
        let default_style = if self.store.is_some() {
            PlaceholderStyle::Opaque
        } else {
            PlaceholderStyle::Sequential
        };
        let millis = |time: Duration| time.as_millis().try_into().unwrap_or(i64::MAX);
        let vault = Vault {
            keys,
            store: self.store.unwrap_or_else(|| Arc::new(InMemoryVault::default())),
            style: self.style.unwrap_or(default_style),
            retention: millis(self.retention),
            unload_after: millis(self.unload_after.min(self.retention)),
            max_idle_scopes: self.max_idle_scopes,
            clock: self.clock,
            next_sweep: i64::MIN.into(),
            written_secrets: Default::default(),
        };
        Ok(Privacy::from_parts(vault, Policy::default().layered(self.policy)?))
    }
}

impl fmt::Debug for PrivacyBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PrivacyBuilder").field("policy", &self.policy).finish_non_exhaustive()
    }
}
