//! Runs WAL checkpoints on a background thread. SQLite would run them during a commit, and make
//! that caller wait for the disk.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::{thread, time::Duration};

use ig_store_traits::StoreError;
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE as NO_CHECKPOINT_ON_CLOSE;
use rusqlite::{Connection, OpenFlags, hooks::Wal};

use super::{database::Database, generation};
use crate::lock::lock;

/// The pause between checkpoints. A reader may keep the log from restarting, and retrying at once
/// would not help.
const PAUSE: Duration = Duration::from_millis(50);

/// How long a checkpoint waits for another process's write.
const WRITER_TIMEOUT: Duration = Duration::from_millis(100);

/// How long emptying the log may wait for readers, and hold up every writer.
const READER_TIMEOUT: Duration = Duration::from_secs(1);

/// 16 MiB.
const LOG_PAGES: i32 = 4096;

const COPY: &str = "PRAGMA wal_checkpoint(PASSIVE)";
const COPY_AND_EMPTY: &str = "PRAGMA wal_checkpoint(TRUNCATE)";

pub(super) fn in_the_background(
    connection: &mut Connection,
    database: Weak<Mutex<Database>>,
) -> rusqlite::Result<()> {
    let is_running = Arc::new(AtomicBool::new(false));
    connection.wal_hook(Some(move |_: &mut Wal, pages| {
        if pages >= LOG_PAGES
            && let Some(database) = database.upgrade()
            && !is_running.swap(true, Relaxed)
        {
            let was_running = Arc::clone(&is_running);
            let started = thread::Builder::new().name("ig-checkpoint".into()).spawn(move || {
                // If it fails, a later commit starts another.
                let _ = beside_writers(&database);
                thread::sleep(PAUSE);
                was_running.store(false, Relaxed);
            });
            if started.is_err() {
                is_running.store(false, Relaxed);
            }
        }
        Ok(())
    }))
}

/// Runs a checkpoint that copies most of the log while writers continue, and blocks them only for
/// the rest.
pub(super) fn beside_writers(database: &Mutex<Database>) -> Result<(), StoreError> {
    let path = lock(database).files().main.clone();
    waiting(lock(database).inspect()?, WRITER_TIMEOUT, generation::begin)?;
    let copy_most = || {
        let own = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        own.set_db_config(NO_CHECKPOINT_ON_CLOSE, true)?;
        run(&own, COPY)?;
        run(&own, COPY)
    };
    copy_most().map_err(StoreError::new)?;
    // The log restarts only if nothing is written meanwhile, and the write that restarts it also
    // waits for the disk. The update of the checkpoint count serves as that write.
    waiting(lock(database).inspect()?, WRITER_TIMEOUT, |writer| counted(writer, COPY))
}

/// Checkpoints and truncates the log. If another process's read outlasts the timeout, the log stays
/// until the next checkpoint.
pub(super) fn empty_the_log(connection: &Connection) -> Result<(), StoreError> {
    waiting(connection, READER_TIMEOUT, |connection| counted(connection, COPY_AND_EMPTY))
}

fn counted(connection: &Connection, checkpoint: &str) -> rusqlite::Result<()> {
    let begun = generation::begin(connection)?;
    if run(connection, checkpoint)? {
        generation::finish(connection, begun)?;
    }
    Ok(())
}

/// Returns whether the file now has all of the log.
fn run(connection: &Connection, checkpoint: &str) -> rusqlite::Result<bool> {
    let (is_busy, logged, copied): (bool, i64, i64) =
        connection.query_row(checkpoint, [], |row| row.try_into())?;
    Ok(!is_busy && logged == copied)
}

fn waiting<T>(
    connection: &Connection,
    timeout: Duration,
    work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
) -> Result<T, StoreError> {
    let outcome = connection.busy_timeout(timeout).and_then(|()| work(connection));
    let _ = connection.busy_timeout(Duration::ZERO);
    outcome.map_err(StoreError::new)
}
