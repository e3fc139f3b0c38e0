use ig_store_traits::{Charge, ChargeOutcome, Count, CounterStore};
use ig_store_traits::{StoreError, UnixMillis, async_trait};
use rusqlite::Connection;

use super::counter_writer::{CounterWriter, READ_COUNT, read_count};
use super::{SqliteStore, worker::Access};

#[async_trait]
impl CounterStore for SqliteStore {
    async fn charge(
        &self,
        charges: &[Charge],
        now: UnixMillis,
    ) -> Result<ChargeOutcome, StoreError> {
        self.calls.submit(&self.worker, charges, now, None).await
    }

    async fn refund(&self, charges: &[Charge], charged_at: UnixMillis) -> Result<(), StoreError> {
        let charges = charges.to_vec();
        let work = move |connection: &Connection| {
            let mut counters = CounterWriter::new(connection)?;
            for charge in &charges {
                counters.refund(charge, charged_at)?;
            }
            counters.save()
        };
        self.worker.run(Access::Write, work).await
    }

    async fn count(&self, counter: [u8; 32]) -> Result<Option<Count>, StoreError> {
        let mut counts = self.rows(READ_COUNT, [counter], read_count).await?;
        Ok(Some(counts.pop().unwrap_or_default()))
    }

    async fn sweep_counters(&self, now: UnixMillis) -> Result<(), StoreError> {
        let expired = "DELETE FROM counters
                       WHERE name IN (SELECT name FROM counters WHERE expires_at <= ? LIMIT ?)";
        let ended = "DELETE FROM counters
                     WHERE name IN (SELECT name FROM counters WHERE resets_at <= ? LIMIT ?)";
        self.sweep_rows(expired, now.to_seconds().0).await?;
        self.sweep_rows(ended, now.0).await
    }
}
