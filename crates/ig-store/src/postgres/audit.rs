use std::ops::RangeInclusive;
use std::sync::Arc;

use ig_store_traits::{AuditHead, AuditRecord, AuditStore, Order, Sealer, StoreError, async_trait};
use ig_store_traits::{Charge, ChargeOutcome, Ledger, UnixMillis};
use tokio_postgres::Row;

use super::executor::{bigint, text, values};
use super::{PostgresStore, batch::Call, failure::Result as Outcome};

#[async_trait]
impl Ledger for PostgresStore {
    async fn charge_and_append(
        &self,
        charges: &[Charge],
        now: UnixMillis,
        seal: Sealer,
    ) -> Result<ChargeOutcome, StoreError> {
        let seal = Arc::new(seal);
        let submit = || {
            let seal = Arc::clone(&seal);
            let seal: Sealer = Box::new(move |position, state| seal(position, state));
            self.commits.submit(Call { charges: charges.to_vec(), now, seal: Some(seal) })
        };
        let checked = self.mirror.mark();
        match submit().await {
            // A database restored from a backup has its spent budgets back, and the next poll would
            // notice that too late. Retry only if the caller has already seen the new mark, which
            // means that the database has been recovered.
            Err(error) if error.is_loss() => {
                let fresh = self.mirror.fresh_mark().await?;
                let is_as_checked = checked.is_none_or(|checked| {
                    fresh.is_some_and(|it| {
                        it.history == checked.history && it.position >= checked.position
                    })
                });
                if is_as_checked { submit().await } else { Err(error) }
            }
            outcome => outcome,
        }
    }
}

#[async_trait]
impl AuditStore for PostgresStore {
    async fn append_audit(&self, seal: Sealer) -> Result<(), StoreError> {
        self.charge_and_append(&[], UnixMillis::default(), seal).await.map(drop)
    }

    async fn audit_head(&self) -> Result<AuditHead, StoreError> {
        let head = |row: &Row| Ok(AuditHead { position: position(row)?, state: row.try_get(1)? });
        let sql = "SELECT position, state FROM ig_audit_head";
        Ok(self.database.rows(sql, Vec::new(), head).await?.pop().unwrap_or_default())
    }

    async fn audit_records(
        &self,
        positions: RangeInclusive<u64>,
        order: Order,
        limit: u32,
    ) -> Result<Vec<AuditRecord>, StoreError> {
        let sql = match order {
            Order::OldestFirst => {
                "SELECT * FROM ig_audit_records
                 WHERE position BETWEEN greatest($1, (SELECT through + 1 FROM ig_audit_trim)) AND $2
                 ORDER BY position LIMIT $3"
            }
            Order::NewestFirst => {
                "SELECT * FROM ig_audit_records
                 WHERE position BETWEEN greatest($1, (SELECT through + 1 FROM ig_audit_trim)) AND $2
                 ORDER BY position DESC LIMIT $3"
            }
        };
        let (first, last) = positions.into_inner();
        self.database.rows(sql, values![bigint(first), bigint(last), bigint(limit)], record).await
    }

    async fn audit_records_at(&self, positions: &[u64]) -> Result<Vec<AuditRecord>, StoreError> {
        let sql = "SELECT * FROM ig_audit_records
                   WHERE position = ANY ($1)
                       AND position > (SELECT coalesce(max(through), -1) FROM ig_audit_trim)
                   ORDER BY position DESC";
        let positions: Vec<i64> = positions.iter().copied().map(bigint).collect();
        self.database.rows(sql, values![positions], record).await
    }

    async fn trim_audit(&self, through: u64) -> Result<(), StoreError> {
        let hide = "INSERT INTO ig_audit_trim AS trimmed
                    SELECT 1, position FROM ig_audit_records WHERE position <= $1
                    ORDER BY position DESC LIMIT 1
                    ON CONFLICT (id) DO UPDATE
                    SET through = greatest(trimmed.through, excluded.through)";
        let remove = "DELETE FROM ig_audit_records WHERE position = ANY (ARRAY(
                          SELECT position FROM ig_audit_records
                          WHERE position <= least($1, (SELECT coalesce(max(through), 0)
                                                       FROM ig_audit_trim))
                          ORDER BY position LIMIT $2 FOR UPDATE SKIP LOCKED))";
        self.database.write(hide, values![bigint(through)]).await?;
        self.database.sweep(remove, bigint(through)).await
    }
}

fn position(row: &Row) -> Outcome<u64> {
    Ok(row.try_get::<_, i64>("position")?.try_into().unwrap_or(0))
}

fn record(row: &Row) -> Outcome<AuditRecord> {
    Ok(AuditRecord {
        position: position(row)?,
        event: text(row, "event")?,
        seal: row.try_get("seal")?,
    })
}
