use std::ops::Range;

use crate::{AppendOutcome, StoreError, async_trait};

/// A hash of a scope's name.
pub type ScopeId = [u8; 32];

/// Holds a list of encrypted records for each scope.
///
/// Positions count every record that the scope ever had. A scope that was never written to holds
/// `0..0`; after three records it holds `0..3`, and once cleared, `3..3`.
///
/// # Never start again from zero
///
/// New placeholders are numbered from the scope's first position. If a store resets that position,
/// an old placeholder can be reused for a different value.
///
/// # Blocking callers
///
/// `protect_sync` waits for these futures on its own thread. To serve it, they must finish without
/// help from that thread's runtime. A future may also be dropped before it has finished.
///
/// # Errors
///
/// A method fails only when the store is unavailable. A conflict and an unknown scope are normal
/// results.
///
/// # Examples
///
/// ```
/// use ig_store_traits::{AppendOutcome, VaultStore};
///
/// # pollster::block_on(async {
/// # let folder = tempfile::tempdir().map_err(ig_store_traits::StoreError::new)?;
/// # let store = ig_store::SqliteStore::open(folder.path().join("state.db"))?;
/// let scope = [7; 32];
/// let outcome = store.append(scope, 0..0, vec![b"sealed".to_vec()], i64::MAX).await?;
/// assert_eq!(outcome, AppendOutcome::Appended);
/// store.clear(scope).await?;
/// assert_eq!(store.read(scope, 0).await?.held, 1..1);
/// # Ok::<(), ig_store_traits::StoreError>(()) }).unwrap();
/// ```
#[async_trait]
pub trait VaultStore: Send + Sync {
    /// The scope as it is at one instant, with its records from position `from` on.
    async fn read(&self, scope: ScopeId, from: u64) -> Result<VaultLog, StoreError>;

    /// As [`read`](Self::read), but it may stop after `limit` records. The engine reads with this.
    ///
    /// By default it reads them all. Override it if a long answer could time out or hold up others.
    async fn read_page(
        &self,
        scope: ScopeId,
        from: u64,
        limit: u32,
    ) -> Result<VaultLog, StoreError> {
        let _ = limit;
        self.read(scope, from).await
    }

    /// Appends `records` if the scope's range of positions is exactly `held`, and keeps the scope
    /// until at least `expires_at`, in Unix milliseconds. With no records, this only extends the
    /// expiry.
    ///
    /// # Atomicity
    ///
    /// The comparison and the write must be atomic, or two writers could give one placeholder to
    /// two values. Return only once the write would survive a crash of the process.
    async fn append(
        &self,
        scope: ScopeId,
        held: Range<u64>,
        records: Vec<Vec<u8>>,
        expires_at: i64,
    ) -> Result<AppendOutcome, StoreError>;

    /// Deletes the scope's records and its expiry, and keeps its position.
    async fn clear(&self, scope: ScopeId) -> Result<(), StoreError>;

    /// Clears every scope that expires at or before `now`, in Unix milliseconds.
    async fn sweep(&self, now: i64) -> Result<(), StoreError>;
}

/// The answer to [`VaultStore::read`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "a store must fill in every field")]
pub struct VaultLog {
    /// The positions of all the records that the scope has.
    pub held: Range<u64>,
    /// Those that were asked for, in order.
    pub records: Vec<Vec<u8>>,
    /// When the scope may be swept, in Unix milliseconds. `None` if it is new or cleared.
    pub expires_at: Option<i64>,
}

/// Helpers for a [`VaultStore`] that keeps each scope's whole log under a lock.
impl VaultLog {
    /// This whole log, as [`VaultStore::read`] gives it from position `from` on.
    #[must_use]
    pub fn read(&self, from: u64) -> Self {
        let skipped = usize::try_from(from.saturating_sub(self.held.start)).unwrap_or(usize::MAX);
        let records = self.records.iter().skip(skipped).cloned().collect();
        Self { held: self.held.clone(), records, expires_at: self.expires_at }
    }

    /// Does to this whole log what [`VaultStore::append`] does.
    pub fn append(
        &mut self,
        held: Range<u64>,
        records: Vec<Vec<u8>>,
        expires_at: i64,
    ) -> AppendOutcome {
        if self.held != held {
            return AppendOutcome::Conflict;
        }
        self.held.end += records.len() as u64;
        self.records.extend(records);
        self.expires_at = self.expires_at.max(Some(expires_at));
        AppendOutcome::Appended
    }

    /// Deletes the records and the expiry, and keeps the position.
    pub fn clear(&mut self) {
        *self = Self { held: self.held.end..self.held.end, ..Self::default() };
    }

    /// Clears it if it expires at or before `now`, in Unix milliseconds.
    pub fn sweep(&mut self, now: i64) {
        if self.expires_at.is_some_and(|at| at <= now) {
            self.clear();
        }
    }
}
