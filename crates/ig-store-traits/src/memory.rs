use crate::{StoreError, async_trait};

/// Holds an append-only list of signed records for each session.
///
/// The backend is not trusted: its caller verifies all that it returns.
#[async_trait]
pub trait MemoryBackend: Send + Sync {
    /// Stores `record` at `position`, if the session holds exactly that many records.
    ///
    /// # Atomicity
    ///
    /// The test and the write must be one step, such as an insert under a unique key on the
    /// session and the position. Otherwise two writers can fork the chain.
    async fn append(
        &self,
        session: &str,
        position: u64,
        id: &str,
        record: &[u8],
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

/// The answer to [`MemoryBackend::append`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum AppendOutcome {
    /// The record is now the session's last.
    Appended,
    /// The session has another length, and nothing changed.
    Conflict,
}
