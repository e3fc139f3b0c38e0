use ig_store_traits::{RecordStore, StoreError, StoredRecord, UnixMillis, async_trait};
use rusqlite::Row;

use super::SqliteStore;

#[async_trait]
impl RecordStore for SqliteStore {
    async fn record(&self, kind: &str, id: &str) -> Result<Option<StoredRecord>, StoreError> {
        let sql = "SELECT * FROM records WHERE kind = ? AND id = ?";
        Ok(self.rows(sql, [kind, id].map(String::from), record).await?.pop())
    }

    async fn swap_record(
        &self,
        kind: &str,
        id: &str,
        expected: Option<&[u8]>,
        new: Option<StoredRecord>,
    ) -> Result<bool, StoreError> {
        let [kind_value, id_value] = [kind, id].map(String::from);
        match (expected.map(Vec::from), new) {
            (None, None) => Ok(self.record(kind, id).await?.is_none()),
            (None, Some(new)) => {
                let sql = "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?)";
                let expires_at = new.expires_at.map(|time| time.0);
                self.write(sql, (kind_value, id_value, new.bytes, expires_at)).await
            }
            (Some(expected), Some(new)) => {
                let sql = "UPDATE records SET bytes = ?, expires_at = ?
                           WHERE kind = ? AND id = ? AND bytes = ?";
                let expires_at = new.expires_at.map(|time| time.0);
                self.write(sql, (new.bytes, expires_at, kind_value, id_value, expected)).await
            }
            (Some(expected), None) => {
                let sql = "DELETE FROM records WHERE kind = ? AND id = ? AND bytes = ?";
                self.write(sql, (kind_value, id_value, expected)).await
            }
        }
    }

    async fn records(
        &self,
        kind: &str,
        after: Option<&str>,
        limit: u32,
    ) -> Result<Vec<(String, StoredRecord)>, StoreError> {
        let sql = "SELECT * FROM records
                   WHERE kind = ?1 AND id >= coalesce(?2, '') AND id IS NOT ?2 ORDER BY id LIMIT ?3";
        let values = (kind.to_owned(), after.map(String::from), limit);
        self.rows(sql, values, |row| Ok((row.get("id")?, record(row)?))).await
    }

    async fn count_records(&self, kind: &str, now: UnixMillis) -> Result<u64, StoreError> {
        let sql = "SELECT count(*) FROM records
                   WHERE kind = ? AND (expires_at IS NULL OR expires_at > ?)";
        let counts = self.rows(sql, (kind.to_owned(), now.0), |row| row.get(0)).await?;
        Ok(counts.into_iter().map(i64::unsigned_abs).sum())
    }

    async fn sweep_records(&self, now: UnixMillis) -> Result<(), StoreError> {
        let sql = "DELETE FROM records
                   WHERE rowid IN (SELECT rowid FROM records WHERE expires_at <= ? LIMIT ?)";
        self.sweep_rows(sql, now.0).await
    }
}

fn record(row: &Row<'_>) -> rusqlite::Result<StoredRecord> {
    let expires_at: Option<i64> = row.get("expires_at")?;
    Ok(StoredRecord { bytes: row.get("bytes")?, expires_at: expires_at.map(UnixMillis) })
}
