use crate::{StoreError, UnixMillis, async_trait};

/// The bytes of a record, and how long they are needed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "stores build it from their rows")]
pub struct StoredRecord {
    /// The contents, which are opaque to the store.
    pub bytes: Vec<u8>,
    /// From this moment, if there is one, a sweep may delete the record.
    pub expires_at: Option<UnixMillis>,
}

/// Keeps small records, such as OAuth grants and sign-ins, each under a kind and an id.
///
/// A kind is a short ASCII word that the program chose. An id is any text of up to
/// [`MAX_RECORD_ID_LEN`] bytes. A record that has expired is still returned until it is swept.
///
/// # Errors
///
/// A method fails only when the store is unavailable. An unknown id is a normal result.
///
/// # Examples
///
/// ```
/// use ig_store_traits::{RecordStore, StoredRecord};
///
/// # pollster::block_on(async {
/// # let store = ig_store::InMemoryStore::default();
/// let record = StoredRecord { bytes: b"first".to_vec(), expires_at: None };
/// assert!(store.swap_record("note", "a", None, Some(record.clone())).await?);
/// assert!(!store.swap_record("note", "a", None, Some(record)).await?, "it exists now");
/// assert!(store.swap_record("note", "a", Some(b"first"), None).await?);
/// # Ok::<(), ig_store_traits::StoreError>(()) }).unwrap();
/// ```
#[async_trait]
pub trait RecordStore: Send + Sync {
    /// The record, if there is one.
    async fn record(&self, kind: &str, id: &str) -> Result<Option<StoredRecord>, StoreError>;

    /// Stores `new` if the record's bytes are still `expected`, in one atomic step, and returns
    /// whether they were. On either side, `None` stands for no record.
    async fn swap_record(
        &self,
        kind: &str,
        id: &str,
        expected: Option<&[u8]>,
        new: Option<StoredRecord>,
    ) -> Result<bool, StoreError>;

    /// Up to `limit` records with their ids, in the order of the ids' bytes, starting after the id
    /// `after`.
    async fn records(
        &self,
        kind: &str,
        after: Option<&str>,
        limit: u32,
    ) -> Result<Vec<(String, StoredRecord)>, StoreError>;

    /// How many records of this kind have not expired by `now`.
    async fn count_records(&self, kind: &str, now: UnixMillis) -> Result<u64, StoreError>;

    /// Deletes the records that have expired by `now`.
    async fn sweep_records(&self, now: UnixMillis) -> Result<(), StoreError>;
}

/// The longest id that a [`RecordStore`] must take, in bytes.
pub const MAX_RECORD_ID_LEN: usize = 2000;

impl StoredRecord {
    /// Whether the record has expired.
    pub fn has_expired(&self, now: UnixMillis) -> bool {
        self.expires_at.is_some_and(|expires_at| expires_at <= now)
    }
}
