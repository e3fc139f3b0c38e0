use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ig_store_traits::StoreError;
use rusqlite::{Connection, Params, Row};

use super::call_queue::CallQueue;
use super::caller_cache::CallerCache;
use super::checkpoint;
use super::database::{Database, IfAbsent};
use super::files::Files;
use super::worker::{Access, Worker};
use crate::lock::lock;

/// How many rows a sweep deletes before it lets other writers in.
pub(super) const SWEEP_BATCH: u16 = 500;

/// All of a gateway's state in one SQLite file, which several processes may share.
///
/// A change is reported only after its commit, so it survives the end of the process. A power cut
/// can lose the commits since the last [`sync`](ig_store_traits::MarkStore::sync), and leaves the
/// file whole. Once the file is deleted, replaced or overwritten, every operation fails with a
/// [loss](StoreError::is_loss).
///
/// Charges and audit records are written on the caller's thread, unless that would mean waiting for a
/// lock. Nothing there waits for the disk.
///
/// ```
/// use ig_store::SqliteStore;
/// use ig_store_traits::StepUpStore;
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("state.db");
/// pollster::block_on(SqliteStore::open(&path)?.record_step_up([7; 32], None))?;
///
/// let reopened = SqliteStore::open_existing(&path)?;
/// assert!(pollster::block_on(reopened.has_step_up([7; 32]))?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct SqliteStore {
    pub(super) worker: Worker,
    pub(super) calls: CallQueue,
    pub(super) callers: Arc<CallerCache>,
    /// Whether the next sync also runs a checkpoint. After one, a copy of the file from before a
    /// decision, or from before this store was opened, no longer matches the log.
    pub(super) needs_checkpoint: AtomicBool,
}

impl SqliteStore {
    /// Opens the file at `path`, or creates it.
    ///
    /// # Errors
    ///
    /// The file cannot be read or created, is damaged, or has a format that this release does not read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        let store = Self::closed(path.as_ref())?;
        lock(store.worker.database()).open(IfAbsent::Create)?;
        Ok(store)
    }

    /// Opens a file that has been used before, and never creates one. If it is missing, empty or
    /// damaged, the store is returned all the same: its operations fail with a
    /// [loss](StoreError::is_loss) until it is [salvaged](Self::salvage) or reopened.
    ///
    /// # Errors
    ///
    /// The file cannot be read, or has a format that this release does not read.
    pub fn open_existing(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        let store = Self::closed(path.as_ref())?;
        let opened = lock(store.worker.database()).open(IfAbsent::ReportLoss);
        match opened {
            Err(error) if !error.is_loss() => Err(error),
            _ => Ok(store),
        }
    }

    fn closed(path: &Path) -> Result<Self, StoreError> {
        let database = Arc::new_cyclic(|this| {
            Database::new(Files::of(path), checkpoint::in_the_background, this.clone()).into()
        });
        Ok(Self {
            worker: Worker::start(database).map_err(StoreError::new)?,
            calls: CallQueue::default(),
            callers: Arc::default(),
            needs_checkpoint: AtomicBool::new(true),
        })
    }

    /// Runs one statement, and returns whether it changed a row.
    pub(super) async fn write(
        &self,
        sql: &'static str,
        values: impl Params + Send + 'static,
    ) -> Result<bool, StoreError> {
        self.write_as(Access::Write, sql, values).await
    }

    pub(super) async fn write_as(
        &self,
        access: Access,
        sql: &'static str,
        values: impl Params + Send + 'static,
    ) -> Result<bool, StoreError> {
        let work = move |connection: &Connection| connection.prepare_cached(sql)?.execute(values);
        // On failure, clear the cache: a caller may have been cached under a change that was rolled
        // back.
        Ok(self.worker.run(access, work).await.inspect_err(|_| self.callers.forget())? > 0)
    }

    /// Repeats a deletion, which takes a time and a number of rows, until it finds no more.
    pub(super) async fn sweep_rows(&self, sql: &'static str, time: i64) -> Result<(), StoreError> {
        while self.write(sql, (time, SWEEP_BATCH)).await.map_err(StoreError::after_write)? {}
        Ok(())
    }

    pub(super) async fn rows<T: Send + 'static>(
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
