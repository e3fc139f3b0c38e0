use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use ig_core::{KeyRing, Secret};
use ig_store_traits::{MAX_RECORD_ID_LEN, RecordStore, StoreError, StoredRecord, UnixMillis};
use serde::{Serialize, de::DeserializeOwned};

use super::cipher::Cipher;

/// How many records one request to the store lists.
const PAGE: u32 = 500;

/// A store and the keys that encrypt its records. It hands out the [`Records`] of each kind.
#[derive(Clone)]
pub struct RecordKeeper {
    store: Arc<dyn RecordStore>,
    cipher: Arc<Cipher>,
}

impl RecordKeeper {
    /// Records are written under the current key, and read under any of `keys`.
    pub fn new(store: Arc<dyn RecordStore>, keys: &KeyRing) -> Self {
        Self { store, cipher: Arc::new(Cipher::new(keys)) }
    }

    /// The records of one kind, which is a short ASCII word.
    pub fn records<T>(&self, kind: &'static str) -> Records<T> {
        Records { keeper: self.clone(), kind, value: PhantomData }
    }
}

/// Values of one type, each encrypted under an id.
///
/// Ids are stored in clear, so use the hash of a secret and never the secret. A record counts as
/// absent once it has expired, or if none of the keys opens it.
///
/// ```
/// use std::sync::Arc;
///
/// use ig_core::MasterKey;
/// use ig_store::{InMemoryStore, RecordKeeper};
/// use ig_store_traits::UnixMillis;
///
/// # pollster::block_on(async {
/// let keeper = RecordKeeper::new(Arc::new(InMemoryStore::default()), &MasterKey::generate()?.into());
/// let codes = keeper.records::<String>("code");
/// let now = UnixMillis(0);
/// codes.put("a", &"for Ada".into(), Some(UnixMillis(60_000))).await?;
/// assert_eq!(codes.take("a", now).await?.as_deref(), Some("for Ada"));
/// assert_eq!(codes.take("a", now).await?, None);
/// # Ok::<(), Box<dyn std::error::Error>>(()) }).unwrap();
/// ```
pub struct Records<T> {
    keeper: RecordKeeper,
    kind: &'static str,
    value: PhantomData<fn() -> T>,
}

/// A value with its version, which [`Records::replace`] uses to detect a concurrent change.
#[derive(Clone, Debug)]
pub struct Versioned<T> {
    /// What was stored.
    pub value: T,
    /// When it expires, if it does.
    pub expires: Option<UnixMillis>,
    /// The stored bytes serve as the version. Every write has a new nonce, so they never repeat.
    stored: Vec<u8>,
}

impl<T: Serialize + DeserializeOwned> Records<T> {
    /// The value under `id`.
    ///
    /// # Errors
    ///
    /// The store does not answer, or holds a record that this release cannot read.
    pub async fn get(&self, id: &str, now: UnixMillis) -> Result<Option<Versioned<T>>, StoreError> {
        let Some(record) = self.read(id).await? else { return Ok(None) };
        let value = self.open(id, &record, now)?;
        Ok(value.map(|value| Versioned { value, expires: record.expires_at, stored: record.bytes }))
    }

    /// Stores `value` unless `id` has one, and returns whether it did. This can serve as a lock.
    ///
    /// # Errors
    ///
    /// The store does not answer, or holds a record that this release cannot read.
    pub async fn insert(
        &self,
        id: &str,
        value: &T,
        expires: Option<UnixMillis>,
        now: UnixMillis,
    ) -> Result<bool, StoreError> {
        let new = self.seal(id, value, expires)?;
        loop {
            let present = self.read(id).await?;
            if let Some(present) = &present
                && self.open(id, present, now)?.is_some()
            {
                return Ok(false);
            }
            if self.swap(id, present.as_ref(), Some(new.clone())).await? {
                return Ok(true);
            }
        }
    }

    /// Stores `value`, whatever `id` had.
    ///
    /// # Errors
    ///
    /// The store does not answer, or holds a record that this release cannot read.
    pub async fn put(
        &self,
        id: &str,
        value: &T,
        expires: Option<UnixMillis>,
    ) -> Result<(), StoreError> {
        let new = self.seal(id, value, expires)?;
        while !self.swap(id, self.read(id).await?.as_ref(), Some(new.clone())).await? {}
        Ok(())
    }

    /// Stores `value` if `id` still has what was `seen`, and returns whether it did.
    ///
    /// # Errors
    ///
    /// The store does not answer, or holds a record that this release cannot read.
    pub async fn replace(
        &self,
        id: &str,
        seen: &Versioned<T>,
        value: &T,
        expires: Option<UnixMillis>,
        now: UnixMillis,
    ) -> Result<bool, StoreError> {
        if seen.expires.is_some_and(|expires| expires <= now) {
            return Ok(false);
        }
        let new = self.seal(id, value, expires)?;
        self.keeper.store.swap_record(self.kind, id, Some(&seen.stored), Some(new)).await
    }

    /// Removes the value and returns it. Of several callers, only one gets it.
    ///
    /// # Errors
    ///
    /// The store does not answer, or holds a record that this release cannot read.
    pub async fn take(&self, id: &str, now: UnixMillis) -> Result<Option<T>, StoreError> {
        while let Some(record) = self.read(id).await? {
            let value = self.open(id, &record, now)?;
            if self.swap(id, Some(&record), None).await? {
                return Ok(value);
            }
        }
        Ok(None)
    }

    /// Removes whatever `id` has.
    ///
    /// # Errors
    ///
    /// The store does not answer, or holds a record that this release cannot read.
    pub async fn remove(&self, id: &str) -> Result<(), StoreError> {
        while let Some(record) = self.read(id).await? {
            if self.swap(id, Some(&record), None).await? {
                break;
            }
        }
        Ok(())
    }

    /// Up to `limit` values with their ids, in the order of the ids, starting after the id `after`.
    ///
    /// # Errors
    ///
    /// The store does not answer, or holds a record that this release cannot read.
    pub async fn list(
        &self,
        after: Option<&str>,
        limit: usize,
        now: UnixMillis,
    ) -> Result<Vec<(String, T)>, StoreError> {
        let mut values = Vec::new();
        let mut after = after.map(String::from);
        while values.len() < limit {
            let wanted = u32::try_from(limit - values.len()).unwrap_or(PAGE).min(PAGE);
            let page = self.keeper.store.records(self.kind, after.as_deref(), wanted).await?;
            let is_last = page.len() < wanted as usize;
            after = page.last().map(|(id, _)| id.clone());
            for (id, record) in page {
                if let Some(value) = self.open(&id, &record, now)? {
                    values.push((id, value));
                }
            }
            if is_last {
                break;
            }
        }
        Ok(values)
    }

    /// How many records have not expired.
    ///
    /// # Errors
    ///
    /// The store does not answer.
    pub async fn count(&self, now: UnixMillis) -> Result<u64, StoreError> {
        self.keeper.store.count_records(self.kind, now).await
    }

    async fn read(&self, id: &str) -> Result<Option<StoredRecord>, StoreError> {
        self.keeper.store.record(self.kind, id).await
    }

    async fn swap(
        &self,
        id: &str,
        present: Option<&StoredRecord>,
        new: Option<StoredRecord>,
    ) -> Result<bool, StoreError> {
        let expected = present.map(|record| record.bytes.as_slice());
        self.keeper.store.swap_record(self.kind, id, expected, new).await
    }

    fn seal(
        &self,
        id: &str,
        value: &T,
        expires: Option<UnixMillis>,
    ) -> Result<StoredRecord, StoreError> {
        if id.len() > MAX_RECORD_ID_LEN {
            return Err(self.failure("has too long an id"));
        }
        let json = serde_json::to_vec(value).map_err(|_| self.failure("cannot be encoded"))?;
        self.keeper.cipher.seal(self.kind, id, Secret::new(json).expose(), expires)
    }

    fn open(
        &self,
        id: &str,
        record: &StoredRecord,
        now: UnixMillis,
    ) -> Result<Option<T>, StoreError> {
        if record.has_expired(now) {
            return Ok(None);
        }
        let Some(json) = self.keeper.cipher.open(self.kind, id, record)? else { return Ok(None) };
        serde_json::from_slice(json.expose())
            .map(Some)
            .map_err(|_| self.failure("cannot be decoded"))
    }

    /// The parser's own reason is left out, since it could quote a secret.
    fn failure(&self, problem: &str) -> StoreError {
        StoreError::new(format!("a record of kind {} {problem}", self.kind)).before_write()
    }
}

impl<T> Clone for Records<T> {
    fn clone(&self) -> Self {
        self.keeper.records(self.kind)
    }
}

impl<T> fmt::Debug for Records<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Records").field("kind", &self.kind).finish_non_exhaustive()
    }
}

impl fmt::Debug for RecordKeeper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RecordKeeper").finish_non_exhaustive()
    }
}
