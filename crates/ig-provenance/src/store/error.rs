use std::string::String;

use ig_core::system::RandomError;
use ig_store_traits::StoreError;

use crate::EntryError;

/// Why a [`MemoryStore`](crate::MemoryStore) could not write, read or cite.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MemoryError {
    /// No entry has this id.
    #[error("no memory entry has the id {0:?}")]
    NotFound(String),
    /// The entry is not what was written.
    #[error("memory entry {id:?} was tampered with: {problem}")]
    Tampered {
        /// The id in the stored entry.
        id: String,
        /// Which check it failed.
        problem: EntryError,
    },
    /// The backend returned a genuine entry in place of another.
    #[error("memory entry {requested:?} was replaced by entry {found:?}")]
    Swapped {
        /// The id that was asked for.
        requested: String,
        /// The id that came back.
        found: String,
    },
    /// The entry with this id is genuine, but the session's chain does not lead to it.
    #[error("memory entry {0:?} is not on this session's chain")]
    NotOnChain(String),
    /// The backend no longer holds entries that this store has seen.
    #[error("the memory backend has lost entries from the end of the chain")]
    Truncated,
    /// A stored record cannot be read.
    #[error("a memory record is damaged")]
    DamagedRecord,
    /// A stored record has this format, which this release does not know.
    #[error("a memory record has format {0}: it is damaged, or from a newer release")]
    UnknownFormat(u8),
    /// The value cannot be written as JSON.
    #[error("the value cannot be stored as JSON: {0}")]
    Json(serde_json::Error),
    /// The entry cannot be signed.
    #[error(transparent)]
    Unsignable(EntryError),
    /// No id could be made for the entry.
    #[error(transparent)]
    Random(#[from] RandomError),
    /// The backend failed. A write may still have been stored.
    #[error("the memory backend failed: {0}")]
    Backend(StoreError),
}

impl From<StoreError> for MemoryError {
    fn from(error: StoreError) -> Self {
        Self::Backend(error)
    }
}
