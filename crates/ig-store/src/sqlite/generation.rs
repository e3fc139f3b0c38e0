//! Tells whether a database file and the log beside it belong together.
//!
//! SQLite applies any write-ahead log to any database file. If an older copy of the file is
//! restored, its pages mix with the log's newer ones: the mark looks current, but revocations that
//! a checkpoint had moved out of the log are gone. So checkpoints are counted in the header's
//! `application_id`. The count becomes odd before a checkpoint, and even after a complete one. The
//! count read through the log then gives a lower bound for the count in the file itself.

use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};

const PRAGMA: &str = "application_id";

/// The count as the log has it.
pub(super) fn current(connection: &Connection) -> rusqlite::Result<i32> {
    connection.pragma_query_value(None, PRAGMA, |row| row.get(0))
}

/// The count in the file alone.
///
/// SQLite reads it, because closing the file any other way would release this process's locks.
pub(super) fn in_file(path: &Path) -> rusqlite::Result<i32> {
    let path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let file = Connection::open_with_flags(format!("file:{path}?immutable=1"), flags)?;
    // During a checkpoint the header can count pages that the file does not have yet. This setting
    // makes SQLite accept that.
    file.pragma_update(None, "writable_schema", "ON")?;
    current(&file)
}

/// The lowest count that a file can have, if its log has `current`.
pub(super) fn least_in_file(current: i32) -> i32 {
    current.saturating_sub(1 + current % 2)
}

/// Call it before a checkpoint. Returns the count that the checkpoint will put in the file.
pub(super) fn begin(connection: &Connection) -> rusqlite::Result<i32> {
    match current(connection)? {
        odd if odd % 2 == 1 => Ok(odd),
        _ => update(connection, |count| count | 1),
    }
}

/// Call it once a checkpoint has put `begun` in the file.
pub(super) fn finish(connection: &Connection, begun: i32) -> rusqlite::Result<()> {
    update(connection, |count| count.max(begun.saturating_add(1))).map(drop)
}

/// Resets the count in a copy of the database, which has no log yet.
pub(super) fn reset(connection: &Connection) -> rusqlite::Result<()> {
    connection.pragma_update(None, PRAGMA, 0)
}

fn update(connection: &Connection, change: impl Fn(i32) -> i32) -> rusqlite::Result<i32> {
    let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    let count = change(current(connection)?);
    connection.pragma_update(None, PRAGMA, count)?;
    transaction.commit().map(|()| count)
}
