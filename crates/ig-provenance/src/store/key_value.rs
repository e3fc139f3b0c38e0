//! Keeps a session's chain in a store that can only get and put.
//!
//! An entry takes two keys: one holds its record, and the other holds its id under its position.
//! The second is written last, so a write that fails halfway leaves the chain as it was.

use std::{boxed::Box, fmt, format, string::String, sync::Arc, vec::Vec};

use async_lock::Mutex;
use ig_store_traits::{AppendOutcome, MemoryBackend, NewRecord, StoreError, async_trait};

/// Every key starts with this. The number is the version of the layout.
const PREFIX: &str = "ig-memory/1";

/// Any place that keeps bytes under a key. It is not trusted: all that it returns is verified.
///
/// # One writer
///
/// Nothing here is atomic, so only one [`KeyValueBackend`] may write to a session at a time. Two
/// would overwrite each other's entries. For several writers, implement [`MemoryBackend`].
///
/// ```
/// use ig_provenance::{KeyValueStore, MemoryStore, SessionKey, StoreError, async_trait};
/// use std::collections::HashMap;
/// use tokio::sync::Mutex;
///
/// #[derive(Default)]
/// struct Table(Mutex<HashMap<String, Vec<u8>>>);
///
/// #[async_trait]
/// impl KeyValueStore for Table {
///     async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, StoreError> {
///         Ok(self.0.lock().await.get(key).cloned())
///     }
///
///     async fn put(&self, key: &str, value: &[u8]) -> Result<(), StoreError> {
///         self.0.lock().await.insert(key.into(), value.into());
///         Ok(())
///     }
/// }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let key = SessionKey::from_bytes(&[7; 32])?;
/// let memory = MemoryStore::with_key_value("token-id", key, Table::default());
/// let id = memory.write("the user likes tea").await?;
/// assert_eq!(memory.read(&id).await?.data, b"the user likes tea");
/// # Ok(()) }
/// ```
#[async_trait]
pub trait KeyValueStore: Send + Sync {
    /// The value that was last put under `key`, or `None` if there never was one.
    ///
    /// # Errors
    ///
    /// The store failed. Never report a failure as `None`.
    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, StoreError>;

    /// Stores `value` under `key`, so that every later `get` sees it.
    ///
    /// # Errors
    ///
    /// The write failed. The value may or may not have been stored, but the write must not take
    /// effect after this call has returned.
    async fn put(&self, key: &str, value: &[u8]) -> Result<(), StoreError>;
}

#[async_trait]
impl<T: KeyValueStore + ?Sized> KeyValueStore for Arc<T> {
    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, StoreError> {
        T::get(self, key).await
    }

    async fn put(&self, key: &str, value: &[u8]) -> Result<(), StoreError> {
        T::put(self, key, value).await
    }
}

/// Adapts a [`KeyValueStore`] to a [`MemoryBackend`]. Memory stores that share one adapter count as
/// a single writer.
pub struct KeyValueBackend<S> {
    store: S,
    appending: Mutex<()>,
}

impl<S: KeyValueStore> KeyValueBackend<S> {
    /// Keeps the records in `store`, under keys that start with `ig-memory/1/`.
    pub fn new(store: S) -> Self {
        Self { store, appending: Mutex::new(()) }
    }

    async fn id_at(&self, session: &str, position: u64) -> Result<Option<String>, StoreError> {
        let id = self.store.get(&key("position", session, position)).await?;
        id.map(String::from_utf8).transpose().map_err(StoreError::new)
    }
}

#[async_trait]
impl<S: KeyValueStore> MemoryBackend for KeyValueBackend<S> {
    async fn append(
        &self,
        session: &str,
        record: NewRecord<'_>,
    ) -> Result<AppendOutcome, StoreError> {
        let _appending = self.appending.lock().await;
        let previous = match record.position.checked_sub(1) {
            Some(position) => self.id_at(session, position).await?,
            None => None,
        };
        let is_taken = self.id_at(session, record.position).await?.is_some();
        if is_taken || previous.as_deref() != record.follows {
            return Ok(AppendOutcome::Conflict);
        }
        self.store.put(&key("entry", session, record.id), record.bytes).await?;
        self.store.put(&key("position", session, record.position), record.id.as_bytes()).await?;
        Ok(AppendOutcome::Appended)
    }

    async fn get(&self, session: &str, id: &str) -> Result<Option<Vec<u8>>, StoreError> {
        self.store.get(&key("entry", session, id)).await
    }

    async fn list(
        &self,
        session: &str,
        position: u64,
        limit: usize,
    ) -> Result<Vec<Vec<u8>>, StoreError> {
        let mut records = Vec::new();
        for position in (position..u64::MAX).take(limit) {
            let Some(id) = self.id_at(session, position).await? else { break };
            match MemoryBackend::get(self, session, &id).await? {
                Some(record) => records.push(record),
                // Return the entries before the gap. The next page starts at the gap and fails.
                None if !records.is_empty() => break,
                None => return Err(StoreError::new(format!("entry {position} is missing"))),
            }
        }
        Ok(records)
    }
}

/// Builds a storage key. It includes the length of the session id, so that the keys of different
/// sessions cannot collide.
fn key(kind: &str, session: &str, name: impl fmt::Display) -> String {
    format!("{PREFIX}/{kind}/{}/{session}/{name}", session.len())
}

impl<S> fmt::Debug for KeyValueBackend<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeyValueBackend").finish_non_exhaustive()
    }
}
