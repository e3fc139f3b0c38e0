use std::collections::BTreeMap;

use ig_store_traits::{Charge, ChargeOutcome, CounterStore, StoreError, async_trait};
use rusqlite::{CachedStatement, Connection, OptionalExtension};

use super::{SqliteStore, worker::Access};

#[async_trait]
impl CounterStore for SqliteStore {
    async fn charge(&self, charges: &[Charge], now: i64) -> Result<ChargeOutcome, StoreError> {
        self.write_call(charges, now, None).await
    }

    async fn refund(&self, charges: &[Charge], charged_at: i64) -> Result<(), StoreError> {
        let charges = charges.to_vec();
        let work = move |connection: &Connection| refund(connection, &charges, charged_at);
        self.worker.run(Access::Write, work).await
    }

    async fn sweep_counters(&self, now: i64) -> Result<(), StoreError> {
        let expired = "DELETE FROM counters
                       WHERE name IN (SELECT name FROM counters WHERE expires_at <= ? LIMIT ?)";
        let ended = "DELETE FROM counters
                     WHERE name IN (SELECT name FROM counters WHERE resets_at <= ? LIMIT ?)";
        self.sweep_rows(expired, now.div_euclid(1000)).await?;
        self.sweep_rows(ended, now).await
    }
}

/// The counters that one transaction charges. Each is read once and written once.
pub(super) struct Tally<'a> {
    connection: &'a Connection,
    read: CachedStatement<'a>,
    /// As each is stored, if it is, and as it is now.
    counters: BTreeMap<[u8; 32], (Option<Count>, Count)>,
}

#[derive(Clone, Copy, Default)]
struct Count {
    used: i64,
    resets_at: Option<i64>,
    /// Set once it has been charged: when it expires.
    charged: Option<Option<i64>>,
}

impl<'a> Tally<'a> {
    pub(super) fn new(connection: &'a Connection) -> rusqlite::Result<Self> {
        let read =
            connection.prepare_cached("SELECT used, resets_at FROM counters WHERE name = ?")?;
        Ok(Self { connection, read, counters: BTreeMap::new() })
    }

    pub(super) fn charge(
        &mut self,
        charges: &[Charge],
        now: i64,
    ) -> rusqlite::Result<ChargeOutcome> {
        let mut counts = Vec::with_capacity(charges.len());
        for (position, charge) in charges.iter().enumerate() {
            let open = Some(self.count(charge.counter)?)
                .filter(|it| it.resets_at.is_none_or(|end| end > now));
            let Count { used, resets_at, .. } = open.unwrap_or_default();
            let Some(used) = used
                .checked_add_unsigned(charge.amount)
                .filter(|it| it.cast_unsigned() <= charge.limit)
            else {
                return Ok(ChargeOutcome::Exhausted { position, resets_at });
            };
            let resets_at = resets_at.or(charge.window.map(|window| now.saturating_add(window)));
            counts.push((
                charge.counter,
                Count { used, resets_at, charged: Some(charge.expires_at) },
            ));
        }
        for (name, count) in counts {
            self.counters.entry(name).or_default().1 = count;
        }
        Ok(ChargeOutcome::Charged)
    }

    fn count(&mut self, name: [u8; 32]) -> rusqlite::Result<Count> {
        if let Some((_, count)) = self.counters.get(&name) {
            return Ok(*count);
        }
        let stored = self
            .read
            .query_row([name], |row| {
                Ok(Count { used: row.get(0)?, resets_at: row.get(1)?, charged: None })
            })
            .optional()?;
        Ok(self.counters.entry(name).or_insert((stored, stored.unwrap_or_default())).1)
    }

    pub(super) fn save(self) -> rusqlite::Result<()> {
        for (name, (stored, Count { used, resets_at, charged })) in self.counters {
            match (charged, stored) {
                (None, _) => 0,
                // This touches no index.
                (_, Some(stored)) if stored.resets_at == resets_at => self
                    .connection
                    .prepare_cached("UPDATE counters SET used = ? WHERE name = ?")?
                    .execute((used, name))?,
                (Some(expires_at), _) => {
                    let sql = "INSERT INTO counters VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET used = ?2, resets_at = ?4";
                    self.connection
                        .prepare_cached(sql)?
                        .execute((name, used, expires_at, resets_at))?
                }
            };
        }
        Ok(())
    }
}

fn refund(connection: &Connection, charges: &[Charge], charged_at: i64) -> rusqlite::Result<()> {
    let mut subtract = connection.prepare_cached(
        "UPDATE counters SET used = used - ?2
         WHERE name = ?1 AND used >= ?2 AND ifnull(resets_at - ?3 <= ?4, TRUE)",
    )?;
    charges.iter().try_for_each(|&Charge { counter, amount, window, .. }| {
        subtract.execute((counter, amount.cast_signed(), window, charged_at)).map(drop)
    })
}
