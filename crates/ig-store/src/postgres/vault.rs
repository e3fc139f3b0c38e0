use std::ops::Range;

use ig_store_traits::{AppendOutcome, ScopeId, StoreError, VaultLog, VaultStore, async_trait};
use tokio_postgres::Row;

use super::executor::{Values, bigint, values};
use super::{PostgresStore, failure::Result as Outcome};

/// Empties the scopes that `$choice` selects. A scope may have more records than one transaction
/// has time to delete, so their ranges are only queued for erasure.
macro_rules! empty_scopes {
    ($choice:literal) => {
        concat!(
            "WITH chosen AS MATERIALIZED (SELECT * FROM ig_vault_scopes ",
            $choice,
            "), noted AS (
                 INSERT INTO ig_vault_erasures
                 SELECT name, start, least(start + 500, next_position)
                 FROM chosen, generate_series(first_position, next_position - 1, 500) AS start)
             UPDATE ig_vault_scopes SET first_position = next_position, expires_at = NULL
             WHERE name = ANY (ARRAY(SELECT name FROM chosen))"
        )
    };
}

#[async_trait]
impl VaultStore for PostgresStore {
    async fn read(&self, scope: ScopeId, from: u64) -> Result<VaultLog, StoreError> {
        self.read_page(scope, from, u32::MAX).await
    }

    async fn read_page(
        &self,
        scope: ScopeId,
        from: u64,
        limit: u32,
    ) -> Result<VaultLog, StoreError> {
        // Both bounds are given, so that no plan reads more than the page.
        let sql = "SELECT *, ARRAY(SELECT record FROM ig_vault_records
                                   WHERE scope = name AND position >= greatest($2, first_position)
                                       AND position < greatest(least($2, next_position), first_position) + $3
                                   ORDER BY position) AS records
                   FROM ig_vault_scopes WHERE name = $1";
        let page: Values = values![scope.to_vec(), bigint(from), bigint(limit)];
        Ok(self.database.rows(sql, page, log).await?.pop().unwrap_or_default())
    }

    async fn append(
        &self,
        scope: ScopeId,
        held: Range<u64>,
        records: Vec<Vec<u8>>,
        expires_at: i64,
    ) -> Result<AppendOutcome, StoreError> {
        let sql = "WITH extended AS (
                       INSERT INTO ig_vault_scopes AS stored
                       SELECT $1, $2, $3::bigint + cardinality($4::bytea[]), $5
                       WHERE ($2::bigint = 0 AND $3 = 0)
                           OR EXISTS (SELECT FROM ig_vault_scopes WHERE name = $1
                                      AND first_position = $2 AND next_position = $3)
                       ON CONFLICT (name) DO UPDATE
                       SET next_position = excluded.next_position,
                           expires_at = greatest(stored.expires_at, excluded.expires_at)
                       WHERE stored.first_position = $2 AND stored.next_position = $3
                       RETURNING name
                   ), added AS (
                       INSERT INTO ig_vault_records SELECT name, $3 + n - 1, record
                       FROM extended, unnest($4) WITH ORDINALITY AS new (record, n))
                   SELECT FROM extended";
        // The sum with the number of records must not overflow, even where it goes unused.
        if held.end > u64::MAX / 4 {
            return Ok(AppendOutcome::Conflict);
        }
        let first = bigint(held.start);
        let next = bigint(held.end);
        let row: Values = values![scope.to_vec(), first, next, records, expires_at];
        let is_stored = self.database.write(sql, row).await?;
        Ok(if is_stored { AppendOutcome::Appended } else { AppendOutcome::Conflict })
    }

    async fn clear(&self, scope: ScopeId) -> Result<(), StoreError> {
        let sql = empty_scopes!("WHERE name = $1 FOR UPDATE");
        self.database.write(sql, values![scope.to_vec()]).await?;
        self.erase(scope, scope).await
    }

    async fn sweep(&self, now: i64) -> Result<(), StoreError> {
        let sql = empty_scopes!(
            "WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2 FOR UPDATE SKIP LOCKED"
        );
        self.database.sweep(sql, now).await?;
        self.erase([u8::MIN; 32], [u8::MAX; 32]).await
    }
}

impl PostgresStore {
    /// Deletes the records that were cleared from the scopes between `first` and `last`.
    async fn erase(&self, first: ScopeId, last: ScopeId) -> Result<(), StoreError> {
        let sql = "WITH run AS (
                       DELETE FROM ig_vault_erasures WHERE ctid = ANY (ARRAY(
                           SELECT ctid FROM ig_vault_erasures WHERE scope BETWEEN $1 AND $2
                           LIMIT 50 FOR UPDATE SKIP LOCKED))
                       RETURNING *
                   ), erased AS (
                       DELETE FROM ig_vault_records AS stored USING run
                       WHERE stored.scope = run.scope
                           AND position >= first_position AND position < next_position)
                   SELECT FROM run";
        while self
            .database
            .write(sql, values![first.to_vec(), last.to_vec()])
            .await
            .map_err(StoreError::after_write)?
        {}
        Ok(())
    }
}

fn log(row: &Row) -> Outcome<VaultLog> {
    let position = |column| row.try_get(column).map(i64::cast_unsigned);
    Ok(VaultLog {
        held: position("first_position")?..position("next_position")?,
        records: row.try_get("records")?,
        expires_at: row.try_get("expires_at")?,
    })
}
