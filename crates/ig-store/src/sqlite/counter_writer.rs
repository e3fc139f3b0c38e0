//! The counters that one transaction changes. Each is read once and written once.

use std::collections::btree_map::{BTreeMap, Entry};

use ig_store_traits::{Charge, ChargeOutcome, Count, UnixMillis, UnixSeconds};
use rusqlite::{CachedStatement, Connection, OptionalExtension, Row};

/// The highest limit that can be stored, since SQLite's integers are signed.
const HIGHEST_LIMIT: u64 = i64::MAX.cast_unsigned();

pub(super) const READ_COUNT: &str = "SELECT used, resets_at FROM counters WHERE name = ?";

pub(super) struct CounterWriter<'a> {
    connection: &'a Connection,
    read: CachedStatement<'a>,
    rows: BTreeMap<[u8; 32], CounterRow>,
}

struct CounterRow {
    /// `None` if the table has no such row yet.
    stored: Option<Count>,
    current: Count,
    expires_at: Option<UnixSeconds>,
}

impl<'a> CounterWriter<'a> {
    pub(super) fn new(connection: &'a Connection) -> rusqlite::Result<Self> {
        let read = connection.prepare_cached(READ_COUNT)?;
        Ok(Self { connection, read, rows: BTreeMap::new() })
    }

    pub(super) fn charge(
        &mut self,
        charges: &[Charge],
        now: UnixMillis,
    ) -> rusqlite::Result<ChargeOutcome> {
        let mut counts = Vec::with_capacity(charges.len());
        for (position, charge) in charges.iter().enumerate() {
            let before = self.row(charge)?.current.at(now);
            let Some(count) = before.charged(charge, now).filter(|it| it.used <= HIGHEST_LIMIT)
            else {
                return Ok(ChargeOutcome::Exhausted { position, resets_at: before.resets_at });
            };
            counts.push(count);
        }
        for (charge, count) in charges.iter().zip(counts) {
            self.row(charge)?.current = count;
        }
        Ok(ChargeOutcome::Charged)
    }

    pub(super) fn refund(
        &mut self,
        charge: &Charge,
        charged_at: UnixMillis,
    ) -> rusqlite::Result<()> {
        let row = self.row(charge)?;
        row.current = row.current.refunded(charge, charged_at).unwrap_or(row.current);
        Ok(())
    }

    pub(super) fn save(self) -> rusqlite::Result<()> {
        for (name, CounterRow { stored, current, expires_at }) in self.rows {
            if current == stored.unwrap_or_default() {
                continue;
            }
            let used = current.used.cast_signed();
            if stored.is_some_and(|stored| stored.resets_at == current.resets_at) {
                // This touches no index.
                let sql = "UPDATE counters SET used = ? WHERE name = ?";
                self.connection.prepare_cached(sql)?.execute((used, name))?;
            } else {
                let sql = "INSERT INTO counters VALUES (?1, ?2, ?3, ?4)
                           ON CONFLICT DO UPDATE SET used = ?2, resets_at = ?4";
                let expires_at = expires_at.map(|time| time.0);
                let resets_at = current.resets_at.map(|time| time.0);
                self.connection
                    .prepare_cached(sql)?
                    .execute((name, used, expires_at, resets_at))?;
            }
        }
        Ok(())
    }

    fn row(&mut self, charge: &Charge) -> rusqlite::Result<&mut CounterRow> {
        match self.rows.entry(charge.counter) {
            Entry::Occupied(entry) => Ok(entry.into_mut()),
            Entry::Vacant(entry) => {
                let stored = self.read.query_row([charge.counter], read_count).optional()?;
                let current = stored.unwrap_or_default();
                Ok(entry.insert(CounterRow { stored, current, expires_at: charge.expires_at }))
            }
        }
    }
}

pub(super) fn read_count(row: &Row<'_>) -> rusqlite::Result<Count> {
    let (used, resets_at): (i64, Option<i64>) = row.try_into()?;
    Ok(Count { used: used.cast_unsigned(), resets_at: resets_at.map(UnixMillis) })
}
