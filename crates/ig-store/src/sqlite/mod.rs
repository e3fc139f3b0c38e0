mod approvals;
mod audit;
mod calls;
mod checkpoint;
mod clearances;
mod counters;
mod memory;
mod pins;
mod revocations;
mod schema;
mod step_ups;
mod vault;
mod worker;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ig_store_traits::StoreError;
use rusqlite::{Connection, Params, Row};

use worker::{Access, Worker};

/// How many rows a sweep deletes before it lets other writers in.
const SWEEP_BATCH: u16 = 500;

/// All of a gateway's state in one SQLite file, which several processes may share.
///
/// A change is reported only after its commit, so it survives the end of the process. A power cut
/// can lose the latest commits, and leaves the file whole.
///
/// Charges and audit records are written on the caller's thread, unless that would mean waiting for a
/// lock. Nothing there waits for the disk.
#[derive(Debug)]
pub struct SqliteStore {
    worker: Worker,
    gathered: calls::Gathered,
    clearances: Arc<clearances::Clearances>,
}

impl SqliteStore {
    /// Opens the file at `path`, or creates it. A file of a newer format is refused.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        let connection = schema::open(path.as_ref()).map_err(StoreError::new)?;
        let worker = Worker::start(connection).map_err(StoreError::new)?;
        Ok(Self { worker, gathered: Default::default(), clearances: Arc::default() })
    }

    /// Runs one statement, and returns whether it changed a row.
    async fn write(
        &self,
        sql: &'static str,
        values: impl Params + Send + 'static,
    ) -> Result<bool, StoreError> {
        self.write_as(Access::Write, sql, values).await
    }

    async fn write_as(
        &self,
        access: Access,
        sql: &'static str,
        values: impl Params + Send + 'static,
    ) -> Result<bool, StoreError> {
        let work = move |connection: &Connection| connection.prepare_cached(sql)?.execute(values);
        // A caller may have been cleared against a change that was then rolled back.
        Ok(self.worker.run(access, work).await.inspect_err(|_| self.clearances.forget())? > 0)
    }

    /// Repeats a deletion, which takes a time and a number of rows, until it finds no more.
    async fn sweep_rows(&self, sql: &'static str, time: i64) -> Result<(), StoreError> {
        while self.write(sql, (time, SWEEP_BATCH)).await? {}
        Ok(())
    }

    async fn rows<T: Send + 'static>(
        &self,
        sql: &'static str,
        values: impl Params + Send + 'static,
        read: fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, StoreError> {
        let work = move |connection: &Connection| {
            connection.prepare_cached(sql)?.query_map(values, read)?.collect()
        };
        self.worker.run(Access::Read, work).await
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
