use std::{thread, time::Duration, time::Instant};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

/// The steps that lead to each format from the one before. A released step never changes.
const MIGRATIONS: [(u32, &str); 2] =
    [(FIRST_FORMAT, include_str!("format_4.sql")), (FORMAT, include_str!("format_5.sql"))];

/// The first format that was released.
const FIRST_FORMAT: u32 = 4;

const FORMAT: u32 = 5;

/// The format of a file that has no tables yet.
pub(super) const EMPTY: u32 = 0;

/// How long to wait for another process's lock before reporting an outage.
pub(super) const LOCK_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub(super) enum OpenError {
    #[error(
        "the database has format {0}, and this release reads up to {FORMAT}; upgrade to use it"
    )]
    NewerFormat(u32),
    #[error(
        "the database has format {0}, which is from before the first release and cannot be read; \
         move its folder away to start afresh"
    )]
    UnreleasedFormat(u32),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
}

/// Creates or upgrades the tables, and sets the connection up.
pub(super) fn prepare(connection: &mut Connection) -> Result<(), OpenError> {
    connection.set_prepared_statement_cache_capacity(64);
    let is_current = format(connection)? == FORMAT;
    // Always enable WAL mode, because a copy of a database has its tables but no log.
    enable_write_ahead_log(connection)?;
    // The encryption key outlives a deleted vault record, so its bytes must not stay in a free
    // page.
    connection.pragma_update(None, "secure_delete", "ON")?;
    if !is_current {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Another process may have migrated while this one waited for the lock.
        let found = format(&transaction)?;
        for (format, step) in MIGRATIONS.into_iter().filter(|(format, _)| *format > found) {
            transaction.execute_batch(step)?;
            transaction.pragma_update(None, "user_version", format)?;
        }
        transaction.commit()?;
    }
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    // Limit the log's size, because a long-running reader lets it grow.
    connection.pragma_update(None, "journal_size_limit", 64 << 20)?;
    Ok(())
}

pub(super) fn format(connection: &Connection) -> Result<u32, OpenError> {
    let format =
        connection.prepare_cached("PRAGMA user_version")?.query_row([], |row| row.get(0))?;
    match format {
        EMPTY | FIRST_FORMAT..=FORMAT => Ok(format),
        1..FIRST_FORMAT => Err(OpenError::UnreleasedFormat(format)),
        _ => Err(OpenError::NewerFormat(format)),
    }
}

/// SQLite does not wait for the lock here, so processes that start together must try again.
fn enable_write_ahead_log(connection: &Connection) -> rusqlite::Result<()> {
    let started = Instant::now();
    loop {
        match connection.pragma_update(None, "journal_mode", "WAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && started.elapsed() < LOCK_TIMEOUT =>
            {
                thread::sleep(Duration::from_millis(5));
            }
            outcome => return outcome,
        }
    }
}
