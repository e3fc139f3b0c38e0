use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ig_store::InMemoryStore;
use ig_store_traits::{RecordStore, StoreError, StoredRecord, UnixMillis, async_trait};

/// One process's way to the store, which can be cut.
#[derive(Default)]
pub(crate) struct Connection {
    pub(crate) records: Arc<InMemoryStore>,
    pub(crate) is_down: AtomicBool,
}

impl Connection {
    fn reach(&self) -> Result<&InMemoryStore, StoreError> {
        if self.is_down.load(Relaxed) { Err(StoreError::new("down")) } else { Ok(&self.records) }
    }
}

#[async_trait]
impl RecordStore for Connection {
    async fn record(&self, kind: &str, id: &str) -> Result<Option<StoredRecord>, StoreError> {
        self.reach()?.record(kind, id).await
    }

    async fn swap_record(
        &self,
        kind: &str,
        id: &str,
        expected: Option<&[u8]>,
        new: Option<StoredRecord>,
    ) -> Result<bool, StoreError> {
        self.reach()?.swap_record(kind, id, expected, new).await
    }

    async fn records(
        &self,
        kind: &str,
        after: Option<&str>,
        limit: u32,
    ) -> Result<Vec<(String, StoredRecord)>, StoreError> {
        self.reach()?.records(kind, after, limit).await
    }

    async fn count_records(&self, kind: &str, now: UnixMillis) -> Result<u64, StoreError> {
        self.reach()?.count_records(kind, now).await
    }

    async fn sweep_records(&self, now: UnixMillis) -> Result<(), StoreError> {
        self.reach()?.sweep_records(now).await
    }
}
