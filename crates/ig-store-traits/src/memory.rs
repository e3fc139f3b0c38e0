use crate::{StoreError, async_trait};

/// Holds an append-only list of signed records for each session.
///
/// The backend is not trusted: its caller verifies all that it returns.
///
/// # Errors
///
/// A method fails only when the store is unavailable. A conflict and an unknown session are normal
/// results.
///
/// # Examples
///
/// ```
/// use ig_store_traits::{AppendOutcome, MemoryBackend, NewRecord};
///
/// # pollster::block_on(async {
/// # let folder = tempfile::tempdir().map_err(ig_store_traits::StoreError::new)?;
/// # let store = ig_store::SqliteStore::open(folder.path().join("state.db"))?;
/// let first = NewRecord { follows: None, position: 0, id: "a", bytes: b"signed" };
/// assert_eq!(store.append("chat", first).await?, AppendOutcome::Appended);
/// assert_eq!(store.append("chat", first).await?, AppendOutcome::Conflict);
/// assert_eq!(store.list("chat", 0, 10).await?, [b"signed"]);
/// # Ok::<(), ig_store_traits::StoreError>(()) }).unwrap();
/// ```
#[async_trait]
pub trait MemoryBackend: Send + Sync {
    /// Stores `record`, if the session's last record is the one that it follows.
    ///
    /// # Atomicity
    ///
    /// The comparison and the write must be atomic, or two writers could fork the chain. Compare
    /// the id, not only the length: after a restore from backup, a list of the same length can hold
    /// different records.
    async fn append(
        &self,
        session: &str,
        record: NewRecord<'_>,
    ) -> Result<AppendOutcome, StoreError>;

    /// The record that was appended under `id`.
    async fn get(&self, session: &str, id: &str) -> Result<Option<Vec<u8>>, StoreError>;

    /// Up to `limit` records in order, starting at `position`. Empty only past the end.
    async fn list(
        &self,
        session: &str,
        position: u64,
        limit: usize,
    ) -> Result<Vec<Vec<u8>>, StoreError>;
}

/// A record for the end of a session's list.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::exhaustive_structs, reason = "a store must heed every field")]
pub struct NewRecord<'a> {
    /// The id of the record that must be last now, or `None` if the session must be empty.
    pub follows: Option<&'a str>,
    /// How many records come before it.
    pub position: u64,
    /// The name to find it by.
    pub id: &'a str,
    /// What to store.
    pub bytes: &'a [u8],
}

/// The answer to [`MemoryBackend::append`] and [`VaultStore::append`](crate::VaultStore::append).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[expect(clippy::exhaustive_enums, reason = "a record is stored or it is not")]
pub enum AppendOutcome {
    /// It is stored.
    Appended,
    /// The list is not as the caller last saw it, and nothing changed.
    Conflict,
}
