use ig_store_traits::{AppendOutcome, MemoryBackend, NewRecord, StoreError, async_trait};

use super::SqliteStore;

#[async_trait]
impl MemoryBackend for SqliteStore {
    async fn append(
        &self,
        session: &str,
        record: NewRecord<'_>,
    ) -> Result<AppendOutcome, StoreError> {
        let sql = "WITH last AS (SELECT position, id FROM memory_records WHERE session = ?1
                                 ORDER BY position DESC LIMIT 1)
                   INSERT INTO memory_records
                   SELECT ?1, ifnull((SELECT position + 1 FROM last), 0), ?2, ?3
                   WHERE (SELECT id FROM last) IS ?4";
        let NewRecord { follows, id, bytes, .. } = record;
        let row = (session.to_owned(), id.to_owned(), bytes.to_vec(), follows.map(String::from));
        let is_stored = self.write(sql, row).await?;
        Ok(if is_stored { AppendOutcome::Appended } else { AppendOutcome::Conflict })
    }

    async fn get(&self, session: &str, id: &str) -> Result<Option<Vec<u8>>, StoreError> {
        let sql = "SELECT record FROM memory_records WHERE session = ? AND id = ?
                   ORDER BY position DESC LIMIT 1";
        Ok(self.rows(sql, [session, id].map(String::from), |row| row.get(0)).await?.pop())
    }

    async fn list(
        &self,
        session: &str,
        position: u64,
        limit: usize,
    ) -> Result<Vec<Vec<u8>>, StoreError> {
        let sql = "SELECT record FROM memory_records WHERE session = ? AND position >= ?
                   ORDER BY position LIMIT ?";
        let position = i64::try_from(position).unwrap_or(i64::MAX);
        let limit = i64::try_from(limit).unwrap_or(i64::MAX);
        self.rows(sql, (session.to_owned(), position, limit), |row| row.get(0)).await
    }
}
