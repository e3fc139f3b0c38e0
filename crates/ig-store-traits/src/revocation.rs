use std::sync::Arc;

use crate::{MarkStore, Page, StoreError, UnixSeconds, async_trait};

/// Remembers which tokens were revoked, and which callers are halted.
///
/// # Errors
///
/// A method fails only when the store is unavailable. A store that cannot tell whether a caller is
/// blocked must return an error, never `None`.
///
/// # Examples
///
/// ```
/// use ig_store_traits::{Obstacle, Revocation, RevocationStore, UnixSeconds};
///
/// # pollster::block_on(async {
/// # let store = ig_store::InMemoryStore::default();
/// let revocation = Revocation {
///     id: "leaked".into(),
///     tenant: None,
///     reason: "found in a log".into(),
///     revoked_at: UnixSeconds(1_800_000_000),
/// };
/// store.revoke(revocation).await?;
/// assert_eq!(store.obstacle("acme", "bot", &["leaked".into()]).await?, Some(Obstacle::Revoked));
/// # Ok::<(), ig_store_traits::StoreError>(()) }).unwrap();
/// ```
#[async_trait]
pub trait RevocationStore: Send + Sync {
    /// Stores `revocation` permanently. Repeating an id and tenant succeeds and keeps the first.
    async fn revoke(&self, revocation: Revocation) -> Result<(), StoreError>;

    /// The revocations that name `tenant`, or all of them, newest first.
    async fn revocations(
        &self,
        tenant: Option<&str>,
        page: Page,
    ) -> Result<Vec<Revocation>, StoreError>;

    /// Stores `switch`, in place of any with the same target.
    async fn engage(&self, switch: KillSwitch) -> Result<(), StoreError>;

    /// Removes the switch with exactly this target, if there is one.
    async fn release(&self, target: Target) -> Result<(), StoreError>;

    /// Every switch that is engaged.
    async fn kill_switches(&self) -> Result<Vec<KillSwitch>, StoreError>;

    /// Returns what blocks `agent` of `tenant`, whose credential has these `ids`: the broadest kill
    /// switch, or else a revocation.
    ///
    /// It must reflect this handle's writes at once, and those of other handles within a second.
    async fn obstacle(
        &self,
        tenant: &str,
        agent: &str,
        ids: &[String],
    ) -> Result<Option<Obstacle>, StoreError>;

    /// Returns this store as a [`MarkStore`], if it is one. Without a mark, lost revocations go
    /// undetected, so a wrapper must forward this call to its inner store.
    fn marks(self: Arc<Self>) -> Option<Arc<dyn MarkStore>>;
}

/// The revocation of a token and of every token derived from it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "a store must keep every field")]
pub struct Revocation {
    /// An id that the revoked tokens share, such as their `jti`.
    pub id: String,
    /// The tenant that it applies to, or `None` for all tenants. It is never empty.
    pub tenant: Option<String>,
    /// Why, in the operator's words.
    pub reason: String,
    /// When it was made.
    pub revoked_at: UnixSeconds,
}

/// A halt of all calls, until it is released.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "a store must keep every field")]
pub struct KillSwitch {
    /// Whom it halts.
    pub target: Target,
    /// Why, in the operator's words.
    pub reason: String,
    /// When it was made.
    pub set_at: UnixSeconds,
    /// Who engaged it.
    pub set_by: String,
}

/// Whom a [`KillSwitch`] halts. No name is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "a store must keep every kind")]
pub enum Target {
    /// Everyone.
    Global,
    /// One tenant.
    Tenant(String),
    /// One agent.
    Agent {
        /// Its tenant.
        tenant: String,
        /// Its name.
        agent: String,
    },
}

/// Why a caller may not call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Obstacle {
    /// A kill switch with this target is engaged.
    Halted(Target),
    /// Its credential was revoked.
    Revoked,
}
