//! Reads and transactions, run on the store's thread within a time limit.

use std::time::Duration;

use ig_store_traits::StoreError;
use tokio::time::Instant;
use tokio_postgres::Row;
use tokio_postgres::types::ToSql;

use super::failure::Result as Outcome;
use super::pool::{Pool, TIME_LIMIT};
use super::session::Session;
use crate::background::Spawner;

/// How many rows a sweep takes in one transaction.
const SWEEP_BATCH: i64 = 2000;

pub(super) type Values = Vec<Box<dyn ToSql + Send + Sync>>;

macro_rules! values {
    ($($value:expr),*) => { vec![$(Box::new($value)),*] };
}
pub(super) use values;

pub(super) struct Executor {
    pool: Pool,
    spawner: Spawner,
}

impl Executor {
    pub(super) fn new(pool: Pool, spawner: Spawner) -> Self {
        Self { pool, spawner }
    }

    pub(super) async fn run<T, F>(
        &self,
        limit: Duration,
        work: impl FnOnce(Session) -> F + Send + 'static,
    ) -> Result<T, StoreError>
    where
        T: Send + 'static,
        F: Future<Output = Outcome<T>> + Send + 'static,
    {
        let pool = self.pool.clone();
        self.spawner.run(async move { Ok(pool.run(Instant::now() + limit, work).await?) }).await
    }

    /// Runs `work` in a transaction. The commit is sent only after `work` has finished, so a
    /// stalled server that resumes after the caller has timed out finds no commit and rolls back.
    pub(super) async fn transaction<T, F>(
        &self,
        work: impl FnOnce(Session) -> F + Send + 'static,
    ) -> Result<T, StoreError>
    where
        T: Send + 'static,
        F: Future<Output = Outcome<T>> + Send + 'static,
    {
        let transaction = |session: Session| async move {
            let answer = session.begin(work(session.clone())).await?;
            session.commit().await.map(|()| answer)
        };
        self.run(TIME_LIMIT, transaction).await
    }

    pub(super) async fn rows<T>(
        &self,
        sql: &'static str,
        values: Values,
        read: fn(&Row) -> Outcome<T>,
    ) -> Result<Vec<T>, StoreError> {
        let query = move |session: Session| async move { session.query(sql, &refs(&values)).await };
        let rows = self.run(TIME_LIMIT, query).await?;
        Ok(rows.iter().map(read).collect::<Outcome<_>>()?)
    }

    /// Commits one statement, and returns whether it changed or found a row.
    pub(super) async fn write(
        &self,
        sql: &'static str,
        values: Values,
    ) -> Result<bool, StoreError> {
        self.transaction(move |session| async move { session.execute(sql, &refs(&values)).await })
            .await
    }

    /// Like [`write`](Self::write), under [`Session::lock`].
    pub(super) async fn write_locked(
        &self,
        table: &'static str,
        key: Vec<u8>,
        sql: &'static str,
        values: Values,
    ) -> Result<bool, StoreError> {
        let write = move |session: Session| async move {
            session.lock(table, &key).await?;
            session.execute(sql, &refs(&values)).await
        };
        self.transaction(write).await
    }

    /// Repeats a statement, which takes `bound` and a number of rows, until it finds no more.
    pub(super) async fn sweep(&self, sql: &'static str, bound: i64) -> Result<(), StoreError> {
        while self.write(sql, values![bound, SWEEP_BATCH]).await.map_err(StoreError::after_write)? {
        }
        Ok(())
    }
}

fn refs(values: &Values) -> Vec<&(dyn ToSql + Sync)> {
    values.iter().map(|value| &**value as _).collect()
}

/// Converts a string for a `bytea` column. `text` cannot hold NUL, and depends on the database's
/// encoding.
pub(super) fn bytes(text: impl Into<String>) -> Vec<u8> {
    text.into().into_bytes()
}

/// Reads text lossily, so that damaged text reaches the audit verifier, which reports the record.
pub(super) fn text(row: &Row, column: &str) -> Outcome<String> {
    Ok(String::from_utf8_lossy(row.try_get(column)?).into_owned())
}

/// Converts to `bigint`, saturating. No stored position or count comes near the limit.
pub(super) fn bigint(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}
