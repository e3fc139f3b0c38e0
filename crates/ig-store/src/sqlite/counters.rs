use ig_store_traits::{Charge, ChargeOutcome, CounterStore, StoreError, async_trait};
use rusqlite::{Connection, OptionalExtension};

use super::{SqliteStore, worker::Access};

#[async_trait]
impl CounterStore for SqliteStore {
    async fn charge(&self, charges: &[Charge], now: i64) -> Result<ChargeOutcome, StoreError> {
        let charges = charges.to_vec();
        self.worker.run(Access::Write, move |connection| charge(connection, &charges, now)).await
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

pub(super) fn charge(
    connection: &Connection,
    charges: &[Charge],
    now: i64,
) -> rusqlite::Result<ChargeOutcome> {
    let mut read = connection.prepare_cached(
        "SELECT used, resets_at FROM counters WHERE name = ? AND ifnull(resets_at > ?, TRUE)",
    )?;
    let mut rows = Vec::with_capacity(charges.len());
    for (position, charge) in charges.iter().enumerate() {
        let row = read.query_row((charge.counter, now), |row| row.try_into()).optional()?;
        let (used, resets_at): (i64, Option<i64>) = row.unwrap_or_default();
        let total = used.checked_add_unsigned(charge.amount);
        let Some(total) = total.filter(|total| total.cast_unsigned() <= charge.limit) else {
            return Ok(ChargeOutcome::Exhausted { position, resets_at });
        };
        let resets_at = resets_at.or(charge.window.map(|window| now.saturating_add(window)));
        rows.push((charge.counter, total, charge.expires_at, resets_at));
    }
    let mut write = connection.prepare_cached(
        "INSERT INTO counters VALUES (?1, ?2, ?3, ?4)
         ON CONFLICT DO UPDATE SET used = ?2, resets_at = ?4",
    )?;
    rows.into_iter().try_for_each(|row| write.execute(row).map(drop))?;
    Ok(ChargeOutcome::Charged)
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
