use std::ops::Range;

use ig_store_traits::{AppendOutcome, ScopeId, StoreError, VaultLog, VaultStore, async_trait};
use rusqlite::{Connection, OptionalExtension, ToSql};

use super::{SqliteStore, worker::Access};

#[async_trait]
impl VaultStore for SqliteStore {
    async fn read(&self, scope: ScopeId, from: u64) -> Result<VaultLog, StoreError> {
        self.worker.run(Access::Read, move |connection| read(connection, scope, from)).await
    }

    async fn append(
        &self,
        scope: ScopeId,
        held: Range<u64>,
        records: Vec<Vec<u8>>,
        expires_at: i64,
    ) -> Result<AppendOutcome, StoreError> {
        let work = move |connection: &Connection| match summary(connection, scope)?.held == held {
            true => append(connection, scope, held.end, &records, expires_at),
            false => Ok(AppendOutcome::Conflict),
        };
        self.worker.run(Access::Write, work).await
    }

    async fn clear(&self, scope: ScopeId) -> Result<(), StoreError> {
        self.clear_where("name = ?", scope).await
    }

    async fn sweep(&self, now: i64) -> Result<(), StoreError> {
        self.clear_where("expires_at <= ?", now).await
    }
}

impl SqliteStore {
    async fn clear_where(
        &self,
        condition: &'static str,
        value: impl ToSql + Send + 'static,
    ) -> Result<(), StoreError> {
        let deleted = self
            .worker
            .run(Access::Write, move |connection| clear(connection, condition, value))
            .await?;
        // The key outlives the records, so no copy of them may stay in the file or its log.
        if deleted > 0 {
            self.worker.run(Access::Erase, |_| Ok(())).await?;
        }
        Ok(())
    }
}

/// The scope, without its records.
fn summary(connection: &Connection, scope: ScopeId) -> rusqlite::Result<VaultLog> {
    let mut find = connection.prepare_cached(
        "SELECT first_position, next_position, expires_at FROM vault_scopes WHERE name = ?",
    )?;
    let found = find.query_row([scope], |row| {
        let position = |column| row.get(column).map(i64::cast_unsigned);
        let held = position(0)?..position(1)?;
        Ok(VaultLog { held, records: Vec::new(), expires_at: row.get(2)? })
    });
    found.optional().map(Option::unwrap_or_default)
}

fn read(connection: &Connection, scope: ScopeId, from: u64) -> rusqlite::Result<VaultLog> {
    let mut list = connection.prepare_cached(
        "SELECT record FROM vault_records
         WHERE scope = (SELECT id FROM vault_scopes WHERE name = ?) AND position >= ?
         ORDER BY position",
    )?;
    let records =
        list.query_map((scope, i64::try_from(from).unwrap_or(i64::MAX)), |row| row.get(0))?;
    Ok(VaultLog { records: records.collect::<Result<_, _>>()?, ..summary(connection, scope)? })
}

fn append(
    connection: &Connection,
    scope: ScopeId,
    position: u64,
    records: &[Vec<u8>],
    expires_at: i64,
) -> rusqlite::Result<AppendOutcome> {
    let mut extend = connection.prepare_cached(
        "INSERT INTO vault_scopes VALUES (NULL, ?1, 0, ?2, ?3) ON CONFLICT DO UPDATE
         SET next_position = next_position + ?2, expires_at = max(ifnull(expires_at, ?3), ?3)
         RETURNING id",
    )?;
    let id: i64 = extend.query_row((scope, records.len() as i64, expires_at), |row| row.get(0))?;
    let mut insert = connection.prepare_cached("INSERT INTO vault_records VALUES (?, ?, ?)")?;
    for (record, position) in records.iter().zip(position.cast_signed()..) {
        insert.execute((id, position, record))?;
    }
    Ok(AppendOutcome::Appended)
}

fn clear(
    connection: &Connection,
    condition: &'static str,
    value: impl ToSql,
) -> rusqlite::Result<usize> {
    let delete = "DELETE FROM vault_records WHERE scope IN (SELECT id FROM vault_scopes WHERE";
    let empty = "UPDATE vault_scopes SET first_position = next_position, expires_at = NULL WHERE";
    let deleted = connection.execute(&format!("{delete} {condition})"), [&value])?;
    connection.execute(&format!("{empty} {condition}"), [&value]).map(|_| deleted)
}
