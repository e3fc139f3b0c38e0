use std::ops::Range;

use ig_store_traits::{AppendOutcome, ScopeId, StoreError, VaultLog, VaultStore, async_trait};
use rusqlite::{Connection, OptionalExtension};

use super::store::{SWEEP_BATCH, SqliteStore};
use super::worker::{Access, Worker};

/// Reading this many records, or writing this many bytes, is faster than waking the worker thread.
const QUICK_RECORDS: u32 = 16;
const QUICK_BYTES: usize = 32 << 10;

#[async_trait]
impl VaultStore for SqliteStore {
    async fn read(&self, scope: ScopeId, from: u64) -> Result<VaultLog, StoreError> {
        self.read_page(scope, from, u32::MAX).await
    }

    async fn read_page(
        &self,
        scope: ScopeId,
        from: u64,
        limit: u32,
    ) -> Result<VaultLog, StoreError> {
        let work = move |connection: &Connection| read(connection, scope, from, limit);
        let start = if limit <= QUICK_RECORDS { Worker::run_here } else { Worker::queue };
        self.worker.run_by(start, Access::Read, work).await
    }

    async fn append(
        &self,
        scope: ScopeId,
        held: Range<u64>,
        records: Vec<Vec<u8>>,
        expires_at: i64,
    ) -> Result<AppendOutcome, StoreError> {
        let bytes: usize = records.iter().map(Vec::len).sum();
        let is_quick = records.len() <= QUICK_RECORDS as usize && bytes <= QUICK_BYTES;
        let start = if is_quick { Worker::run_here } else { Worker::queue };
        let work =
            move |connection: &Connection| append(connection, scope, held, &records, expires_at);
        self.worker.run_by(start, Access::Write, work).await
    }

    async fn clear(&self, scope: ScopeId) -> Result<(), StoreError> {
        let work = move |connection: &Connection| clear(connection, scope);
        if self.worker.run(Access::Write, work).await? > 0 {
            self.erase().await?;
        }
        Ok(())
    }

    async fn sweep(&self, now: i64) -> Result<(), StoreError> {
        let work = move |connection: &Connection| clear_some_expired(connection, now);
        let mut has_cleared = false;
        while self.worker.run(Access::Write, work).await.map_err(StoreError::after_write)? {
            has_cleared = true;
        }
        if has_cleared { self.erase().await } else { Ok(()) }
    }
}

impl SqliteStore {
    /// Removes deleted records from the file and its log, since their encryption key still exists.
    async fn erase(&self) -> Result<(), StoreError> {
        self.worker.run(Access::Erase, |_| Ok(())).await.map_err(StoreError::after_write)
    }
}

/// A row of `vault_scopes`.
struct StoredScope {
    id: i64,
    held: Range<u64>,
    expires_at: Option<i64>,
}

fn find(connection: &Connection, scope: ScopeId) -> rusqlite::Result<Option<StoredScope>> {
    let mut find = connection.prepare_cached(
        "SELECT id, first_position, next_position, expires_at FROM vault_scopes WHERE name = ?",
    )?;
    let found = find.query_row([scope], |row| {
        let position = |column| row.get(column).map(i64::cast_unsigned);
        let held = position(1)?..position(2)?;
        Ok(StoredScope { id: row.get(0)?, held, expires_at: row.get(3)? })
    });
    found.optional()
}

fn read(
    connection: &Connection,
    scope: ScopeId,
    from: u64,
    limit: u32,
) -> rusqlite::Result<VaultLog> {
    let Some(StoredScope { id, held, expires_at }) = find(connection, scope)? else {
        return Ok(VaultLog::default());
    };
    let mut records = Vec::new();
    // Nearly always, the caller has every record already.
    if from < held.end && !held.is_empty() {
        let mut list = connection.prepare_cached(
            "SELECT record FROM vault_records WHERE scope = ? AND position >= ? ORDER BY position",
        )?;
        let rows = list.query_map((id, from.cast_signed()), |row| row.get(0))?;
        records = rows.take(limit as usize).collect::<Result<_, _>>()?;
    }
    Ok(VaultLog { held, records, expires_at })
}

fn append(
    connection: &Connection,
    scope: ScopeId,
    held: Range<u64>,
    records: &[Vec<u8>],
    expires_at: i64,
) -> rusqlite::Result<AppendOutcome> {
    let end = held.end.cast_signed().saturating_add(records.len() as i64);
    let id = match find(connection, scope)? {
        Some(stored) if stored.held == held => {
            let sql = "UPDATE vault_scopes SET next_position = ? WHERE id = ?";
            connection.prepare_cached(sql)?.execute((end, stored.id))?;
            // Skip the update if possible, because setting the expiry writes to its index even when
            // unchanged.
            if stored.expires_at < Some(expires_at) {
                let sql = "UPDATE vault_scopes SET expires_at = ? WHERE id = ?";
                connection.prepare_cached(sql)?.execute((expires_at, stored.id))?;
            }
            stored.id
        }
        None if held == (0..0) => {
            let sql = "INSERT INTO vault_scopes VALUES (NULL, ?, 0, ?, ?)";
            connection.prepare_cached(sql)?.insert((scope, end, expires_at))?
        }
        _ => return Ok(AppendOutcome::Conflict),
    };
    let mut insert = connection.prepare_cached("INSERT INTO vault_records VALUES (?, ?, ?)")?;
    for (record, position) in records.iter().zip(held.end.cast_signed()..) {
        insert.execute((id, position, record))?;
    }
    Ok(AppendOutcome::Appended)
}

/// Returns how many records it deleted.
fn clear(connection: &Connection, scope: ScopeId) -> rusqlite::Result<usize> {
    let mut empty = connection.prepare_cached(
        "UPDATE vault_scopes SET first_position = next_position, expires_at = NULL WHERE name = ?",
    )?;
    let mut delete = connection.prepare_cached(
        "DELETE FROM vault_records WHERE scope = (SELECT id FROM vault_scopes WHERE name = ?)",
    )?;
    empty.execute([scope])?;
    delete.execute([scope])
}

/// Clears whole scopes, up to about a batch of rows. Returns whether there was one.
fn clear_some_expired(connection: &Connection, now: i64) -> rusqlite::Result<bool> {
    let mut find =
        connection.prepare_cached("SELECT name FROM vault_scopes WHERE expires_at <= ? LIMIT 1")?;
    let mut rows = 0;
    while rows < SWEEP_BATCH.into()
        && let Some(scope) = find.query_row([now], |row| row.get(0)).optional()?
    {
        rows += 1 + clear(connection, scope)?;
    }
    Ok(rows > 0)
}
