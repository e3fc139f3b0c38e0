use ig_store_traits::{Charge, ChargeOutcome, CounterStore, StoreError, async_trait};
use rusqlite::{Connection, OptionalExtension};

use super::{SqliteStore, worker::Access};

#[async_trait]
impl CounterStore for SqliteStore {
    async fn charge(&self, charges: &[Charge]) -> Result<ChargeOutcome, StoreError> {
        let charges = charges.to_vec();
        self.worker.run(Access::Write, move |connection| charge(connection, &charges)).await
    }

    async fn refund(&self, charges: &[Charge]) -> Result<(), StoreError> {
        let charges = charges.to_vec();
        self.worker.run(Access::Write, move |connection| refund(connection, &charges)).await
    }
}

fn charge(connection: &Connection, charges: &[Charge]) -> rusqlite::Result<ChargeOutcome> {
    let mut read = connection.prepare_cached("SELECT used FROM counters WHERE name = ?")?;
    for (position, charge) in charges.iter().enumerate() {
        let used: Option<i64> = read.query_row([charge.counter], |row| row.get(0)).optional()?;
        if i128::from(used.unwrap_or(0)) >= charge.limit.into() {
            return Ok(ChargeOutcome::Exhausted { position });
        }
    }
    let mut add = connection.prepare_cached(
        "INSERT INTO counters VALUES (?, 1, ?) ON CONFLICT DO UPDATE SET used = used + 1",
    )?;
    for charge in charges {
        add.execute((charge.counter, charge.expires_at))?;
    }
    Ok(ChargeOutcome::Charged)
}

fn refund(connection: &Connection, charges: &[Charge]) -> rusqlite::Result<()> {
    let mut subtract = connection
        .prepare_cached("UPDATE counters SET used = used - 1 WHERE name = ? AND used > 0")?;
    charges.iter().try_for_each(|charge| subtract.execute([charge.counter]).map(drop))
}
