use crate::{StoreError, async_trait};

/// Remembers which tokens were revoked.
#[async_trait]
pub trait RevocationStore: Send + Sync {
    /// Stores `revocation` for good. Revoking an id again succeeds and keeps the first record.
    async fn revoke(&self, revocation: Revocation) -> Result<(), StoreError>;

    /// Whether any of `ids` was revoked, by this process or another.
    async fn any_revoked(&self, ids: &[&str]) -> Result<bool, StoreError>;
}

/// The end of a token and of all that were derived from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revocation {
    /// The token's `jti`.
    pub id: String,
    /// Why, in the operator's words.
    pub reason: String,
    /// When, in Unix seconds.
    pub revoked_at: i64,
}
