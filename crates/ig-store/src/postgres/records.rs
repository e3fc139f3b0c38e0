use ig_store_traits::{RecordStore, StoreError, StoredRecord, UnixMillis, async_trait};
use tokio_postgres::Row;

use super::executor::{Values, bytes, text, values};
use super::{PostgresStore, failure::Result as Outcome};

#[async_trait]
impl RecordStore for PostgresStore {
    async fn record(&self, kind: &str, id: &str) -> Result<Option<StoredRecord>, StoreError> {
        let sql = "SELECT * FROM ig_records WHERE kind = $1 AND id = $2";
        Ok(self.database.rows(sql, values![bytes(kind), bytes(id)], record).await?.pop())
    }

    async fn swap_record(
        &self,
        kind: &str,
        id: &str,
        expected: Option<&[u8]>,
        new: Option<StoredRecord>,
    ) -> Result<bool, StoreError> {
        match (expected.map(Vec::from), new) {
            (None, None) => Ok(self.record(kind, id).await?.is_none()),
            (None, Some(new)) => {
                let sql = "INSERT INTO ig_records VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
                let expires_at = new.expires_at.map(|time| time.0);
                self.database
                    .write(sql, values![bytes(kind), bytes(id), new.bytes, expires_at])
                    .await
            }
            (Some(expected), Some(new)) => {
                let sql = "UPDATE ig_records SET bytes = $4, expires_at = $5
                           WHERE kind = $1 AND id = $2 AND bytes = $3";
                let expires_at = new.expires_at.map(|time| time.0);
                self.database
                    .write(sql, values![bytes(kind), bytes(id), expected, new.bytes, expires_at])
                    .await
            }
            (Some(expected), None) => {
                let sql = "DELETE FROM ig_records WHERE kind = $1 AND id = $2 AND bytes = $3";
                self.database.write(sql, values![bytes(kind), bytes(id), expected]).await
            }
        }
    }

    async fn records(
        &self,
        kind: &str,
        after: Option<&str>,
        limit: u32,
    ) -> Result<Vec<(String, StoredRecord)>, StoreError> {
        let sql = "SELECT * FROM ig_records
                   WHERE kind = $1 AND id >= coalesce($2, ''::bytea) AND id IS DISTINCT FROM $2
                   ORDER BY id LIMIT $3";
        let values: Values = values![bytes(kind), after.map(bytes), i64::from(limit)];
        self.database.rows(sql, values, |row| Ok((text(row, "id")?, record(row)?))).await
    }

    async fn count_records(&self, kind: &str, now: UnixMillis) -> Result<u64, StoreError> {
        let sql = "SELECT count(*) FROM ig_records
                   WHERE kind = $1 AND (expires_at IS NULL OR expires_at > $2)";
        let counts =
            self.database.rows(sql, values![bytes(kind), now.0], |row| Ok(row.try_get(0)?));
        Ok(counts.await?.into_iter().map(i64::unsigned_abs).sum())
    }

    async fn sweep_records(&self, now: UnixMillis) -> Result<(), StoreError> {
        let sql = "DELETE FROM ig_records WHERE (kind, id) IN (
                       SELECT kind, id FROM ig_records WHERE expires_at <= $1
                       ORDER BY expires_at LIMIT $2 FOR UPDATE SKIP LOCKED)";
        self.database.sweep(sql, now.0).await
    }
}

fn record(row: &Row) -> Outcome<StoredRecord> {
    let expires_at: Option<i64> = row.try_get("expires_at")?;
    Ok(StoredRecord { bytes: row.try_get("bytes")?, expires_at: expires_at.map(UnixMillis) })
}
