use std::fmt;
use std::sync::Arc;

use ig_privacy_traits::Detection;
use ig_store_traits::UnixMillis;

use crate::vault::{LoadedScopes, Scope, Vault, id_of};
use crate::{ConfigError, Error, Policy, PolicyConfig, Session};

/// The privacy engine, which holds the keys, the store and the loaded scopes.
///
/// Create one for each process, or for each tenant that needs its own keys, and a [`Session`] for
/// each conversation. Clones share everything.
///
/// ```
/// use ig_privacy::{Privacy, RestoreOptions};
///
/// let privacy = Privacy::new()?;
/// let safe = privacy.session("chat-1").protect_sync("ines@fernmail.net")?;
/// // A placeholder stands for nothing in another scope.
/// assert_eq!(privacy.session("chat-2").restore(&safe, &RestoreOptions::trusted())?, safe);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Privacy {
    vault: Arc<Vault>,
    policy: Policy,
    scopes: Arc<LoadedScopes>,
}

impl Privacy {
    pub(crate) fn from_parts(vault: Vault, policy: Policy) -> Self {
        Self { vault: vault.into(), policy, scopes: Arc::default() }
    }

    /// Compiles `layer` over this engine's policy, for [`Session::with_policy`].
    ///
    /// ```
    /// # use ig_privacy::*;
    /// # let privacy = Privacy::new()?;
    /// let policy = privacy.policy(PolicyConfig::new().action(EntityType::EMAIL, Action::Block))?;
    /// let session = privacy.session("chat").with_policy(&policy);
    /// assert_eq!(session.protect_sync("ines@fernmail.net")?, "[BLOCKED_EMAIL]");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a setting of `layer` is unusable, such as a pattern that does not compile or a type that
    /// nothing finds.
    pub fn policy(&self, layer: PolicyConfig) -> Result<Policy, ConfigError> {
        self.policy.layered(layer)
    }

    /// What this engine's policy would hide in `text`, without the asynchronous detectors.
    ///
    /// ```
    /// # use ig_privacy::*;
    /// # let privacy = Privacy::new()?;
    /// let found = privacy.detect("Mail ines@fernmail.net")?;
    /// assert_eq!(found[0].entity, EntityType::EMAIL);
    /// assert_eq!(found[0].range, 5..22);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a detector fails, or reports a range that is not in `text`.
    pub fn detect(&self, text: &str) -> Result<Vec<Detection>, Error> {
        self.policy.detect_sync(text)
    }

    /// Returns a session of `scope` without reading the store.
    ///
    /// Stored values are loaded on the first `protect`. To restore before that, use
    /// [`open`](Self::open).
    pub fn session(&self, scope: &str) -> Session {
        Session {
            scope: self.scope(scope),
            policy: self.policy.clone(),
            schema: None,
            source: None,
            is_for_chat: false,
        }
    }

    /// Returns a session of `scope`, after loading its stored values.
    ///
    /// ```
    /// # use ig_privacy::*;
    /// # let privacy = Privacy::new()?;
    /// # pollster::block_on(async {
    /// privacy.session("chat").protect("ines@fernmail.net").await?;
    /// assert!(privacy.open("chat").await?.has_tokens("[EMAIL_1]"));
    /// # Ok::<(), Box<dyn std::error::Error>>(()) })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the store fails, or holds records of the scope that these keys cannot read.
    pub async fn open(&self, scope: &str) -> Result<Session, Error> {
        let session = self.session(scope);
        session.refresh().await?;
        Ok(session)
    }

    /// Deletes a scope's values, here and in the store. Its placeholders are never issued again.
    ///
    /// ```
    /// # use ig_privacy::*;
    /// # let privacy = Privacy::new()?;
    /// # pollster::block_on(async {
    /// privacy.session("chat").protect("ines@fernmail.net").await?;
    /// privacy.destroy("chat").await?;
    /// assert!(!privacy.open("chat").await?.has_tokens("[EMAIL_1]"));
    /// # Ok::<(), Box<dyn std::error::Error>>(()) })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn destroy(&self, scope: &str) -> Result<(), Error> {
        self.scope(scope).destroy().await
    }

    /// Until when the store keeps `scope`, in Unix milliseconds. `None` if it has no values.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn expires_at(&self, scope: &str) -> Result<Option<i64>, Error> {
        let log = self.vault.store.read(id_of(scope), u64::MAX).await?;
        Ok(log.expires_at.filter(|at| *at > (self.vault.clock)()))
    }

    /// Like [`expires_at`](Self::expires_at), but returns a typed value.
    ///
    /// ```
    /// # use ig_privacy::*;
    /// # let privacy = Privacy::new()?;
    /// # pollster::block_on(async {
    /// privacy.session("chat").protect("ines@fernmail.net").await?;
    /// assert!(privacy.expiry("chat").await? > Some(UnixMillis(ig_core::system::unix_millis())));
    /// # Ok::<(), Box<dyn std::error::Error>>(()) })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn expiry(&self, scope: &str) -> Result<Option<UnixMillis>, Error> {
        Ok(self.expires_at(scope).await?.map(UnixMillis))
    }

    /// Deletes every expired scope. The engine also does this periodically as it is used.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn sweep(&self) -> Result<(), Error> {
        let now = (self.vault.clock)();
        self.scopes.sweep(now);
        Ok(self.vault.store.sweep(now).await?)
    }

    /// Makes new sessions reload their scopes from the store. Call it after the store was restored
    /// from a backup.
    pub fn unload(&self) {
        self.scopes.clear();
    }

    fn scope(&self, name: &str) -> Arc<Scope> {
        self.scopes.get(&self.vault, name)
    }
}

impl fmt::Debug for Privacy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Privacy").field("policy", &self.policy).finish_non_exhaustive()
    }
}
