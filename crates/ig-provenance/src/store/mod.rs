mod error;
mod in_memory;
mod json;
mod key_value;
mod record;

use std::collections::{BTreeMap, HashMap};
use std::{fmt, string::String, sync::Arc, vec::Vec};

use async_lock::Mutex;
use ig_core::{base64url, system};
use ig_store_traits::{AppendOutcome, MemoryBackend, NewRecord};
use serde::Serialize;

use crate::{Citation, Coverage, Entry, EntryError, Envelope, SessionKey, ZERO_HASH, chain};
pub use error::MemoryError;
pub use in_memory::InMemoryBackend;
pub use key_value::{KeyValueBackend, KeyValueStore};

/// How many records are fetched at a time when walking the chain.
const PAGE: usize = 256;

/// An agent's memory for one session: signed on write, verified on read.
///
/// Any number of stores and tasks may write to one session of one backend; they extend a single
/// chain. The methods need no particular runtime.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// use ig_provenance::{Coverage, MemoryStore, SessionKey};
///
/// let memory = MemoryStore::new("token-id", SessionKey::from_bytes(&[7; 32])?);
/// memory.write("the user likes tea").await?;
/// let order = memory.write_json(&serde_json::json!({"tea": 2, "cake": 1})).await?;
///
/// assert_eq!(memory.read(&order).await?.data, br#"{"cake":1,"tea":2}"#);
/// assert_eq!(memory.cite(&[order]).await?.coverage, Coverage::Sparse);
/// # Ok(()) }
/// ```
pub struct MemoryStore {
    session_id: String,
    key: SessionKey,
    backend: Arc<dyn MemoryBackend>,
    chain: Mutex<KnownChain>,
}

/// The part of the chain that this store has written or verified.
struct KnownChain {
    head: [u8; 32],
    head_id: Option<String>,
    positions: HashMap<[u8; 32], u64>,
}

impl KnownChain {
    fn new() -> Self {
        Self { head: ZERO_HASH, head_id: None, positions: HashMap::new() }
    }

    fn len(&self) -> u64 {
        self.positions.len() as u64
    }

    fn push(&mut self, hash: [u8; 32], id: &str) {
        self.head_id = Some(id.into());
        self.positions.insert(hash, self.len());
        self.head = hash;
    }
}

impl MemoryStore {
    /// A store in this process's memory. `session_id` is the token's `jti`.
    pub fn new(session_id: impl Into<String>, key: SessionKey) -> Self {
        Self::with_backend(session_id, key, Arc::new(InMemoryBackend::default()))
    }

    /// A store that continues whatever chain `backend` holds for the session.
    pub fn with_backend(
        session_id: impl Into<String>,
        key: SessionKey,
        backend: Arc<dyn MemoryBackend>,
    ) -> Self {
        Self { session_id: session_id.into(), key, backend, chain: Mutex::new(KnownChain::new()) }
    }

    /// Creates a store on a plain [`KeyValueStore`]. It must be the session's only writer.
    pub fn with_key_value(
        session_id: impl Into<String>,
        key: SessionKey,
        store: impl KeyValueStore + 'static,
    ) -> Self {
        Self::with_backend(session_id, key, Arc::new(KeyValueBackend::new(store)))
    }

    /// Signs and stores bytes or text, and returns the new entry's id.
    ///
    /// # Errors
    ///
    /// The backend failed, or its chain is damaged or truncated.
    pub async fn write(&self, data: impl Into<Vec<u8>>) -> Result<String, MemoryError> {
        let mut entry = Entry {
            id: base64url::encode(system::random::<16>()?),
            session_id: self.session_id.clone(),
            timestamp: system::unix_millis(),
            data: data.into(),
            prev_hash: Vec::new(),
        };
        let mut chain = self.chain.lock().await;
        loop {
            let position = chain.len();
            entry.prev_hash = chain.head.to_vec();
            let hash = entry.hash().map_err(MemoryError::Unsignable)?;
            let envelope = entry.sign(&self.key).map_err(MemoryError::Unsignable)?;
            let bytes = &envelope.to_record();
            entry = envelope.entry;

            let record =
                NewRecord { follows: chain.head_id.as_deref(), position, id: &entry.id, bytes };
            match self.backend.append(&self.session_id, record).await? {
                AppendOutcome::Appended => {
                    chain.push(hash, &entry.id);
                    return Ok(entry.id);
                }
                // Another writer appended first, or a write that reported failure was stored.
                AppendOutcome::Conflict => self.walk(&mut chain, u64::MAX, drop).await?,
            }
            if chain.len() == position {
                return Err(MemoryError::Truncated);
            }
        }
    }

    /// Signs and stores `value` as JSON with sorted keys and no white space.
    ///
    /// As in the TypeScript SDK, a float that is not finite is stored as `null`.
    ///
    /// # Errors
    ///
    /// As [`write`](Self::write), or the value has no JSON form.
    pub async fn write_json(
        &self,
        value: &(impl Serialize + ?Sized),
    ) -> Result<String, MemoryError> {
        self.write(json::to_sorted(value).map_err(MemoryError::Json)?).await
    }

    /// The entry that was written as `id`, unchanged, or an error.
    ///
    /// # Errors
    ///
    /// No entry has the id, the entry was changed or swapped, or the backend failed.
    pub async fn read(&self, id: &str) -> Result<Entry, MemoryError> {
        Ok(self.fetch(id).await?.entry)
    }

    /// Cites just these entries, after checking that each lies on the session's chain.
    ///
    /// The citation is sparse, unless the entries happen to be a prefix of the chain.
    ///
    /// # Errors
    ///
    /// As [`read`](Self::read), or an entry is not on the chain.
    pub async fn cite(&self, ids: &[impl AsRef<str>]) -> Result<Citation, MemoryError> {
        let cited = self.locate(ids).await?;
        let is_prefix = cited.keys().copied().eq(0..cited.len() as u64);
        let coverage = if is_prefix { Coverage::Prefix } else { Coverage::Sparse };
        Ok(Citation { envelopes: cited.into_values().collect(), coverage })
    }

    /// Cites every entry up to the latest of these, which is what the Go gateway needs.
    ///
    /// # Errors
    ///
    /// As [`cite`](Self::cite), or an earlier entry is damaged.
    pub async fn cite_prefix(&self, ids: &[impl AsRef<str>]) -> Result<Citation, MemoryError> {
        let mut envelopes = Vec::new();
        if let Some((position, latest)) = self.locate(ids).await?.pop_last() {
            let keep = |envelope| envelopes.push(envelope);
            self.walk(&mut KnownChain::new(), position + 1, keep).await?;
            if envelopes.last() != Some(&latest) {
                return Err(MemoryError::NotOnChain(latest.entry.id));
            }
        }
        Ok(Citation { envelopes, coverage: Coverage::Prefix })
    }

    /// The number of entries in the session.
    ///
    /// # Errors
    ///
    /// The backend failed, or its chain is damaged or truncated.
    pub async fn count(&self) -> Result<u64, MemoryError> {
        let mut chain = self.chain.lock().await;
        if let Some(id) = &chain.head_id
            && self.backend.get(&self.session_id, id).await?.is_none()
        {
            return Err(MemoryError::Truncated);
        }
        self.walk(&mut chain, u64::MAX, drop).await?;
        Ok(chain.len())
    }

    async fn fetch(&self, id: &str) -> Result<Envelope, MemoryError> {
        let record = self.backend.get(&self.session_id, id).await?;
        let record = record.ok_or_else(|| MemoryError::NotFound(id.into()))?;
        let envelope = Envelope::from_record(&record)?;
        let entry = envelope.verify(&self.key).map_err(tampered(id))?;
        entry.require_session(&self.session_id).map_err(tampered(id))?;
        if envelope.entry.id != id {
            return Err(MemoryError::Swapped { requested: id.into(), found: envelope.entry.id });
        }
        Ok(envelope)
    }

    /// The envelopes with these ids, by their position on the chain.
    async fn locate(
        &self,
        ids: &[impl AsRef<str>],
    ) -> Result<BTreeMap<u64, Envelope>, MemoryError> {
        let mut located = BTreeMap::new();
        for id in ids.iter().map(AsRef::as_ref) {
            let envelope = self.fetch(id).await?;
            let hash = envelope.entry.hash().map_err(tampered(id))?;

            let mut chain = self.chain.lock().await;
            let walked = if chain.positions.contains_key(&hash) {
                Ok(())
            } else {
                self.walk(&mut chain, u64::MAX, drop).await
            };
            // Damage further along the chain does not matter to an entry that lies before it.
            let Some(&position) = chain.positions.get(&hash) else {
                walked?;
                return Err(MemoryError::NotOnChain(id.into()));
            };
            located.insert(position, envelope);
        }
        Ok(located)
    }

    /// Extends `chain` with verified entries from the backend, to its end or to `max_len`.
    async fn walk(
        &self,
        chain: &mut KnownChain,
        max_len: u64,
        mut visit: impl FnMut(Envelope),
    ) -> Result<(), MemoryError> {
        let mut scratch = Vec::new();
        while chain.len() < max_len {
            let limit = (max_len - chain.len()).min(PAGE as u64) as usize;
            let records = self.backend.list(&self.session_id, chain.len(), limit).await?;
            if records.is_empty() {
                break;
            }
            for record in records {
                let envelope = Envelope::from_record(&record)?;
                let id = &envelope.entry.id;
                envelope.entry.require_session(&self.session_id).map_err(tampered(id))?;
                let hash = chain::follow(&self.key, &chain.head, &envelope, &mut scratch);
                chain.push(hash.map_err(tampered(id))?, id);
                visit(envelope);
            }
        }
        Ok(())
    }
}

fn tampered(id: &str) -> impl FnOnce(EntryError) -> MemoryError {
    |problem| MemoryError::Tampered { id: id.into(), problem }
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryStore").field("session_id", &self.session_id).finish_non_exhaustive()
    }
}
