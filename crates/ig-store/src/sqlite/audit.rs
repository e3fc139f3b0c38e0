use std::ops::RangeInclusive;

use ig_store_traits::{AuditHead, AuditRecord, AuditStore, Order, Sealer, StoreError, async_trait};
use ig_store_traits::{Charge, ChargeOutcome, Ledger, UnixMillis};
use rusqlite::Row;

use super::{SqliteStore, audit_writer::read_head, worker::Access};

#[async_trait]
impl Ledger for SqliteStore {
    async fn charge_and_append(
        &self,
        charges: &[Charge],
        now: UnixMillis,
        seal: Sealer,
    ) -> Result<ChargeOutcome, StoreError> {
        self.calls.submit(&self.worker, charges, now, Some(seal)).await
    }
}

#[async_trait]
impl AuditStore for SqliteStore {
    async fn append_audit(&self, seal: Sealer) -> Result<(), StoreError> {
        self.charge_and_append(&[], UnixMillis::default(), seal).await.map(drop)
    }

    async fn audit_head(&self) -> Result<AuditHead, StoreError> {
        self.worker.run(Access::Read, read_head).await
    }

    async fn audit_records(
        &self,
        positions: RangeInclusive<u64>,
        order: Order,
        limit: u32,
    ) -> Result<Vec<AuditRecord>, StoreError> {
        let sql = match order {
            Order::OldestFirst => {
                "SELECT * FROM audit_records WHERE position BETWEEN ? AND ? ORDER BY 1 LIMIT ?"
            }
            Order::NewestFirst => {
                "SELECT * FROM audit_records WHERE position BETWEEN ? AND ? ORDER BY 1 DESC LIMIT ?"
            }
        };
        let [first, last] =
            [positions.start(), positions.end()].map(|it| i64::try_from(*it).unwrap_or(i64::MAX));
        self.rows(sql, (first, last, limit), record).await
    }

    async fn audit_records_at(&self, positions: &[u64]) -> Result<Vec<AuditRecord>, StoreError> {
        let sql = "SELECT * FROM audit_records
                   WHERE position IN (SELECT value FROM json_each(?)) ORDER BY 1 DESC";
        self.rows(sql, [format!("{positions:?}")], record).await
    }

    async fn trim_audit(&self, through: u64) -> Result<(), StoreError> {
        let through = i64::try_from(through).unwrap_or(i64::MAX);
        self.write("DELETE FROM audit_records WHERE position <= ?", [through]).await.map(drop)
    }
}

fn record(row: &Row<'_>) -> rusqlite::Result<AuditRecord> {
    // Damaged text must reach the verifier, which names the record.
    let event = String::from_utf8_lossy(row.get_ref(1)?.as_bytes().unwrap_or_default()).into();
    Ok(AuditRecord { position: row.get::<_, i64>(0)?.cast_unsigned(), event, seal: row.get(2)? })
}
