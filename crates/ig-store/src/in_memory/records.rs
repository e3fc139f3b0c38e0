use std::ops::Bound;

use ig_store_traits::{RecordStore, StoreError, StoredRecord, UnixMillis, async_trait};

use super::InMemoryStore;
use crate::lock::lock;

#[async_trait]
impl RecordStore for InMemoryStore {
    async fn record(&self, kind: &str, id: &str) -> Result<Option<StoredRecord>, StoreError> {
        Ok(lock(&self.records).get(kind).and_then(|records| records.get(id)).cloned())
    }

    async fn swap_record(
        &self,
        kind: &str,
        id: &str,
        expected: Option<&[u8]>,
        new: Option<StoredRecord>,
    ) -> Result<bool, StoreError> {
        let mut kinds = lock(&self.records);
        let records = kinds.entry(kind.to_owned()).or_default();
        if records.get(id).map(|record| record.bytes.as_slice()) != expected {
            return Ok(false);
        }
        match new {
            Some(record) => records.insert(id.to_owned(), record),
            None => records.remove(id),
        };
        Ok(true)
    }

    async fn records(
        &self,
        kind: &str,
        after: Option<&str>,
        limit: u32,
    ) -> Result<Vec<(String, StoredRecord)>, StoreError> {
        let kinds = lock(&self.records);
        let Some(records) = kinds.get(kind) else { return Ok(Vec::new()) };
        let start = after.map_or(Bound::Unbounded, Bound::Excluded);
        let page = records.range::<str, _>((start, Bound::Unbounded)).take(limit as usize);
        Ok(page.map(|(id, record)| (id.clone(), record.clone())).collect())
    }

    async fn count_records(&self, kind: &str, now: UnixMillis) -> Result<u64, StoreError> {
        let kinds = lock(&self.records);
        let Some(records) = kinds.get(kind) else { return Ok(0) };
        Ok(records.values().filter(|record| !record.has_expired(now)).count() as u64)
    }

    async fn sweep_records(&self, now: UnixMillis) -> Result<(), StoreError> {
        for records in lock(&self.records).values_mut() {
            records.retain(|_, record| !record.has_expired(now));
        }
        Ok(())
    }
}
