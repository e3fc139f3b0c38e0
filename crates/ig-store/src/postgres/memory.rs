use ig_store_traits::{AppendOutcome, MemoryBackend, NewRecord, StoreError, async_trait};

use super::PostgresStore;
use super::executor::{Values, bigint, bytes, values};

#[async_trait]
impl MemoryBackend for PostgresStore {
    async fn append(
        &self,
        session: &str,
        record: NewRecord<'_>,
    ) -> Result<AppendOutcome, StoreError> {
        // If two writers append after the same record, the unique position lets only one succeed.
        let sql = "WITH latest AS (SELECT position, id FROM ig_memory_records
                                   WHERE sha256(session) = sha256($1)
                                   ORDER BY position DESC LIMIT 1)
                   INSERT INTO ig_memory_records
                   SELECT $1, coalesce((SELECT position + 1 FROM latest), 0), $2, $3
                   WHERE (SELECT id FROM latest) IS NOT DISTINCT FROM $4
                   ON CONFLICT DO NOTHING";
        let id = bytes(record.id);
        let follows = record.follows.map(bytes);
        let row: Values = values![bytes(session), id, record.bytes.to_vec(), follows];
        let is_stored = self.database.write(sql, row).await?;
        Ok(if is_stored { AppendOutcome::Appended } else { AppendOutcome::Conflict })
    }

    async fn get(&self, session: &str, id: &str) -> Result<Option<Vec<u8>>, StoreError> {
        let sql = "SELECT record FROM ig_memory_records
                   WHERE sha256(session) = sha256($1) AND sha256(id) = sha256($2)
                   ORDER BY position DESC LIMIT 1";
        let key: Values = values![bytes(session), bytes(id)];
        Ok(self.database.rows(sql, key, |row| Ok(row.try_get(0)?)).await?.pop())
    }

    async fn list(
        &self,
        session: &str,
        position: u64,
        limit: usize,
    ) -> Result<Vec<Vec<u8>>, StoreError> {
        let sql = "SELECT record FROM ig_memory_records
                   WHERE sha256(session) = sha256($1) AND position >= $2
                   ORDER BY position LIMIT $3";
        let range: Values = values![bytes(session), bigint(position), bigint(limit)];
        self.database.rows(sql, range, |row| Ok(row.try_get(0)?)).await
    }
}
