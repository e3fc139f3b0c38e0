//! Moves the log into the file on a thread of its own. SQLite would do so in the middle of a commit,
//! and make that caller wait for the disk.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::{thread, time::Duration};

use rusqlite::{Connection, OpenFlags, hooks::Wal};

use super::lock;

/// A reader may keep the log from starting again, and trying at once would not help.
const PAUSE: Duration = Duration::from_millis(50);

/// 16 MiB.
const LOG_PAGES: i32 = 4096;

pub(super) fn in_the_background(shared: &Arc<Mutex<Connection>>) -> rusqlite::Result<()> {
    let (writer, is_running) = (Arc::downgrade(shared), Arc::new(AtomicBool::new(false)));
    let mut connection = lock(shared);
    let path = connection.path().unwrap_or_default().to_owned();
    connection.wal_hook(Some(move |_: &mut Wal, pages| {
        if pages >= LOG_PAGES
            && let Some(writer) = writer.upgrade()
            && !is_running.swap(true, Relaxed)
        {
            let (path, was_running) = (path.clone(), Arc::clone(&is_running));
            let started = thread::Builder::new().name("ig-checkpoint".into()).spawn(move || {
                // If it fails, a later commit starts another.
                let _ = checkpoint(&path, &writer);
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

fn checkpoint(path: &str, writer: &Mutex<Connection>) -> rusqlite::Result<()> {
    let copy = |connection: &Connection| {
        connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))
    };
    let own = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    copy(&own)?;
    copy(&own)?;
    // The log starts again only if nothing is written meanwhile, and the write that starts it waits
    // for the disk too.
    let writer = lock(writer);
    copy(&writer)?;
    writer.pragma_update(None, "application_id", 0)
}
