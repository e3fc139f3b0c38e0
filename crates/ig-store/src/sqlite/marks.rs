use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::{thread, time::Instant};

use ig_store_traits::{Mark, MarkStore, StoreError, async_trait};
use rusqlite::Connection;
use tokio::sync::oneshot;

use super::worker::{Access, stopped};
use super::{SqliteStore, caller_cache, checkpoint, database, mark_record};
use crate::lock::lock;

#[async_trait]
impl MarkStore for SqliteStore {
    async fn mark(&self) -> Result<Option<Mark>, StoreError> {
        let callers = Arc::clone(&self.callers);
        let work = move |connection: &Connection| {
            mark_record::read(connection).inspect(|mark| callers.note_mark(*mark))
        };
        self.worker.run(Access::Inspect, work).await
    }

    fn recent_mark(&self) -> Option<Mark> {
        self.callers.mark()
    }

    async fn replace_mark(&self, expected: Option<Mark>, new: Mark) -> Result<bool, StoreError> {
        let work = move |connection: &Connection| {
            let is_expected = mark_record::read(connection)? == expected;
            if is_expected {
                mark_record::write(connection, new)?;
            }
            Ok(is_expected)
        };
        let is_stored = self.worker.run(Access::Write, work).await?;
        if is_stored && expected.is_none_or(|old| old.decisions != new.decisions) {
            self.needs_checkpoint.store(true, Relaxed);
        }
        self.mark().await.map_err(StoreError::after_write)?;
        Ok(is_stored)
    }

    async fn sync(&self) -> Result<(), StoreError> {
        let database = Arc::clone(self.worker.database());
        let needs_checkpoint = self.needs_checkpoint.swap(false, Relaxed);
        on_a_thread(move || {
            let started = Instant::now();
            if needs_checkpoint {
                // Another process can block the checkpoint. The data then stays in the log, which
                // is synced next.
                let _ = checkpoint::beside_writers(&database);
            }
            let files = lock(&database).files().clone();
            let synced = files.sync_log();
            // Wait out both leases, so that any process that still has replaced files open has
            // noticed.
            thread::sleep(
                (database::LEASE + caller_cache::LEASE).saturating_sub(started.elapsed()),
            );
            lock(&database).inspect()?;
            synced.map_err(StoreError::new)
        })
        .await
    }

    async fn reopen(&self) -> Result<(), StoreError> {
        let database = Arc::clone(self.worker.database());
        on_a_thread(move || lock(&database).reopen()).await?;
        self.callers.forget();
        Ok(())
    }
}

/// Runs `work` on a new thread, so that the worker keeps serving while it waits for the disk.
async fn on_a_thread(
    work: impl FnOnce() -> Result<(), StoreError> + Send + 'static,
) -> Result<(), StoreError> {
    let (reply, answer) = oneshot::channel();
    let thread = thread::Builder::new().name("ig-sqlite-disk".into());
    thread.spawn(move || reply.send(work())).map_err(StoreError::new)?;
    tokio::task::unconstrained(answer).await.map_err(stopped)?
}
