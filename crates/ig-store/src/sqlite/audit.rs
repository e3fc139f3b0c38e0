use std::{ops::RangeInclusive, ptr};

use ig_store_traits::{AuditHead, AuditRecord, AuditStore, Order, Sealer, StoreError, async_trait};
use ig_store_traits::{Charge, ChargeOutcome, CounterStore, charge_then_append};
use rusqlite::{CachedStatement, Connection, OptionalExtension, Row};

use super::{SqliteStore, worker::Access};

#[async_trait]
impl AuditStore for SqliteStore {
    async fn append_audit(&self, seal: Sealer) -> Result<(), StoreError> {
        self.write_call(&[], 0, Some(seal)).await.map(drop)
    }

    async fn charge_and_append(
        &self,
        counters: &dyn CounterStore,
        charges: &[Charge],
        now: i64,
        seal: Sealer,
    ) -> Result<ChargeOutcome, StoreError> {
        if !ptr::addr_eq(self, counters) {
            return charge_then_append(self, counters, charges, now, seal).await;
        }
        self.write_call(charges, now, Some(seal)).await
    }

    async fn audit_head(&self) -> Result<AuditHead, StoreError> {
        self.worker.run(Access::Read, head).await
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

    async fn trim_audit(&self, through: u64) -> Result<(), StoreError> {
        let through = i64::try_from(through).unwrap_or(i64::MAX);
        self.write("DELETE FROM audit_records WHERE position <= ?", [through]).await.map(drop)
    }
}

fn head(connection: &Connection) -> rusqlite::Result<AuditHead> {
    let mut read = connection.prepare_cached("SELECT position, state FROM audit_head")?;
    let (position, state): (i64, _) =
        read.query_row([], |row| row.try_into()).optional()?.unwrap_or_default();
    Ok(AuditHead { position: position.try_into().unwrap_or(0), state })
}

/// The records that one transaction appends. The head is read once and written once.
pub(super) struct Chain<'a> {
    connection: &'a Connection,
    insert: CachedStatement<'a>,
    /// `None` until a record is appended.
    head: Option<(i64, Vec<u8>)>,
}

impl<'a> Chain<'a> {
    pub(super) fn new(connection: &'a Connection) -> rusqlite::Result<Self> {
        Ok(Self {
            connection,
            insert: connection.prepare_cached("INSERT INTO audit_records VALUES (?, ?, ?)")?,
            head: None,
        })
    }

    pub(super) fn append(&mut self, seal: &Sealer) -> rusqlite::Result<()> {
        let (last, state) = self.head.take().map_or_else(|| self.end(), Ok)?;
        let position = last.saturating_add(1);
        let (record, state) = seal(position.cast_unsigned(), &state);
        self.head = Some((position, state));
        self.insert.execute((position, record.event, record.seal)).map(drop)
    }

    fn end(&self) -> rusqlite::Result<(i64, Vec<u8>)> {
        let mut last = self.connection.prepare_cached("SELECT max(position) FROM audit_records")?;
        let (last, head): (Option<i64>, _) =
            (last.query_row([], |row| row.get(0))?, head(self.connection)?);
        Ok((last.unwrap_or(0).max(head.position.cast_signed()), head.state))
    }

    pub(super) fn save(self) -> rusqlite::Result<()> {
        let sql = "INSERT INTO audit_head VALUES (1, ?1, ?2) ON CONFLICT DO UPDATE SET position = ?1, state = ?2";
        self.head
            .map_or(Ok(()), |head| self.connection.prepare_cached(sql)?.execute(head).map(drop))
    }
}

fn record(row: &Row<'_>) -> rusqlite::Result<AuditRecord> {
    // Damaged text must reach the verifier, which names the record.
    let event = String::from_utf8_lossy(row.get_ref(1)?.as_bytes().unwrap_or_default()).into();
    Ok(AuditRecord { position: row.get::<_, i64>(0)?.cast_unsigned(), event, seal: row.get(2)? })
}
