use ig_store_traits::{Charge, ChargeOutcome, Count, CounterStore};
use ig_store_traits::{StoreError, UnixMillis, async_trait};
use tokio_postgres::Row;

use super::executor::{Values, values};
use super::{PostgresStore, batch::Call};

#[async_trait]
impl CounterStore for PostgresStore {
    async fn charge(
        &self,
        charges: &[Charge],
        now: UnixMillis,
    ) -> Result<ChargeOutcome, StoreError> {
        self.commits.submit(Call { charges: charges.to_vec(), now, seal: None }).await
    }

    async fn refund(&self, charges: &[Charge], charged_at: UnixMillis) -> Result<(), StoreError> {
        if charges.is_empty() {
            return Ok(());
        }
        let sql = "UPDATE ig_counters SET used = used - amount
                   FROM unnest($1::bytea[], $2::text[]::numeric[], $3::bigint[])
                       AS refund (counter, amount, latest_end)
                   WHERE name = counter AND used >= amount
                       AND coalesce(resets_at <= latest_end, true)";
        let names: Vec<_> = charges.iter().map(|charge| charge.counter.to_vec()).collect();
        let amounts: Vec<_> = charges.iter().map(|charge| charge.amount.to_string()).collect();
        let end = |charge: &Charge| charge.window_end(charged_at).map(|end| end.0);
        let ends: Vec<_> = charges.iter().map(end).collect();
        let columns: Values = values![names, amounts, ends];
        self.database.write_locked("ig_counters", Vec::new(), sql, columns).await.map(drop)
    }

    async fn count(&self, counter: [u8; 32]) -> Result<Option<Count>, StoreError> {
        let sql = "SELECT used::text, resets_at FROM ig_counters WHERE name = $1";
        let read = |row: &Row| {
            let used = row.try_get::<_, &str>(0)?.parse().unwrap_or(u64::MAX);
            Ok(Count { used, resets_at: row.try_get::<_, Option<i64>>(1)?.map(UnixMillis) })
        };
        let mut counts = self.database.rows(sql, values![counter.to_vec()], read).await?;
        Ok(Some(counts.pop().unwrap_or_default()))
    }

    async fn sweep_counters(&self, now: UnixMillis) -> Result<(), StoreError> {
        let expired = "DELETE FROM ig_counters WHERE name = ANY (ARRAY(
                           SELECT name FROM ig_counters WHERE expiry_second <= $1
                           ORDER BY expiry_second LIMIT $2 FOR UPDATE SKIP LOCKED))";
        let ended = "DELETE FROM ig_counters WHERE name = ANY (ARRAY(
                         SELECT name FROM ig_counters WHERE resets_at <= $1
                         ORDER BY resets_at LIMIT $2 FOR UPDATE SKIP LOCKED))";
        self.database.sweep(expired, now.to_seconds().0).await?;
        self.database.sweep(ended, now.0).await
    }
}
