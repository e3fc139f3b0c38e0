//! The database connection, which is closed if its files are deleted or replaced.
//!
//! A process can keep using a file that was deleted or replaced, and would then never see another
//! process's revocations. So the paths are checked again once per [`LEASE`] while the database is
//! in use. If the files have changed, the connection is closed without writing.

use std::sync::{Mutex, Weak};
use std::time::{Duration, Instant};

use ig_store_traits::StoreError;
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE as NO_CHECKPOINT_ON_CLOSE;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::files::{FileState, Files};
use super::{generation, schema};

pub(super) const LEASE: Duration = Duration::from_millis(5);

/// Sets up each new connection.
pub(super) type Prepare = fn(&mut Connection, Weak<Mutex<Database>>) -> rusqlite::Result<()>;

/// What to do where there is no database.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IfAbsent {
    Create,
    ReportLoss,
}

#[derive(Debug)]
pub(super) struct Database {
    files: Files,
    /// The connection, or why there is none.
    open: Result<Open, StoreError>,
    prepare: Prepare,
    this: Weak<Mutex<Self>>,
}

#[derive(Debug)]
struct Open {
    connection: Connection,
    state: FileState,
    /// The [`generation`] that the file was last seen to have.
    generation: i32,
    looked_at: Instant,
}

impl Database {
    /// It is closed until [`open`](Self::open).
    pub(super) fn new(files: Files, prepare: Prepare, this: Weak<Mutex<Self>>) -> Self {
        Self { files, open: Err(closed()), prepare, this }
    }

    pub(super) fn files(&self) -> &Files {
        &self.files
    }

    pub(super) fn open(&mut self, if_absent: IfAbsent) -> Result<(), StoreError> {
        // Connections in one process share their state for a file, so close the old one first.
        self.abandon();
        self.open = self.connect(if_absent);
        self.connection().map(drop)
    }

    pub(super) fn reopen(&mut self) -> Result<(), StoreError> {
        self.open(IfAbsent::ReportLoss)
    }

    /// Closes the connection, and leaves the files as they are.
    pub(super) fn abandon(&mut self) {
        self.open = Err(closed());
    }

    /// Closes the connection. If it was the last, SQLite moves the log into the file and deletes it.
    pub(super) fn close(&mut self) {
        if let Ok(connection) = self.inspect() {
            let _ = connection.set_db_config(NO_CHECKPOINT_ON_CLOSE, false);
        }
        self.abandon();
    }

    pub(super) fn connection(&mut self) -> Result<&Connection, StoreError> {
        if self.open.as_ref().is_ok_and(|open| open.looked_at.elapsed() >= LEASE) {
            return self.inspect();
        }
        self.open.as_ref().map(|open| &open.connection).map_err(StoreError::clone)
    }

    /// As [`connection`](Self::connection), but it always looks at the files.
    pub(super) fn inspect(&mut self) -> Result<&Connection, StoreError> {
        // Any other failure, such as a lack of file descriptors, is tried again in the next lease.
        if let Ok(open) = &mut self.open
            && let Err(error) = open.check_files(&self.files)
            && error.is_loss()
        {
            self.open = Err(error);
        }
        self.open.as_ref().map(|open| &open.connection).map_err(StoreError::clone)
    }

    fn connect(&mut self, if_absent: IfAbsent) -> Result<Open, StoreError> {
        let mut flags = OpenFlags::default();
        if if_absent == IfAbsent::ReportLoss {
            flags.remove(OpenFlags::SQLITE_OPEN_CREATE);
            if !self.files.main.try_exists().map_err(StoreError::new)? {
                return Err(StoreError::loss("it is missing"));
            }
            // Check the size first, because SQLite would delete the log of an empty file.
            if self.files.main.metadata().map_err(StoreError::new)?.len() == 0 {
                return Err(emptied());
            }
        }
        let mut connection =
            Connection::open_with_flags(&self.files.main, flags).map_err(classify)?;
        self.files = Files::of(&self.files.main);
        connection.set_db_config(NO_CHECKPOINT_ON_CLOSE, true).map_err(classify)?;
        connection.busy_timeout(schema::LOCK_TIMEOUT).map_err(classify)?;

        let generation = check_generation(&connection, &self.files, 0)?;
        let is_empty = schema::format(&connection).map_err(classify_schema)? == schema::EMPTY;
        if is_empty && if_absent == IfAbsent::ReportLoss {
            return Err(emptied());
        }
        schema::prepare(&mut connection).map_err(classify_schema)?;
        // The log exists once the connection has read through it.
        schema::format(&connection).map_err(classify_schema)?;
        let state = self.files.look().map_err(StoreError::new)?.ok_or_else(replaced)?;

        connection.busy_timeout(Duration::ZERO).map_err(classify)?;
        (self.prepare)(&mut connection, self.this.clone()).map_err(classify)?;
        Ok(Open { connection, state, generation, looked_at: Instant::now() })
    }
}

impl Open {
    fn check_files(&mut self, files: &Files) -> Result<(), StoreError> {
        self.looked_at = Instant::now();
        let state = files.look().map_err(StoreError::new)?.ok_or_else(replaced)?;
        if state.identities != self.state.identities {
            return Err(replaced());
        }
        // The file was modified, either by a checkpoint or by another file being copied over it.
        if state.version != self.state.version {
            self.generation = check_generation(&self.connection, files, self.generation)?;
            self.state = state;
        }
        Ok(())
    }
}

/// Returns the file's generation, if it fits its log and is no lower than the one `seen` before.
fn check_generation(connection: &Connection, files: &Files, seen: i32) -> Result<i32, StoreError> {
    // Other processes may be writing. All three values only increase, so reading them in this order
    // cannot cause a false alarm.
    let before = generation::current(connection).map_err(classify)?;
    let in_file = generation::in_file(&files.main).map_err(classify)?;
    let after = generation::current(connection).map_err(classify)?;
    if in_file < generation::least_in_file(before).max(seen) || in_file > after {
        return Err(StoreError::loss(
            "it was overwritten, and does not match the write-ahead log beside it",
        ));
    }
    Ok(in_file)
}

/// Converts an SQLite error. A corrupt file counts as data loss.
pub(super) fn classify(error: rusqlite::Error) -> StoreError {
    match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            StoreError::loss(format_args!("it is damaged ({error})"))
        }
        _ => StoreError::new(error),
    }
}

fn classify_schema(error: schema::OpenError) -> StoreError {
    match error {
        schema::OpenError::Sqlite(error) => classify(error),
        unreadable => StoreError::new(unreadable),
    }
}

fn emptied() -> StoreError {
    StoreError::loss("it is empty")
}

fn replaced() -> StoreError {
    StoreError::loss("it or its log was deleted or replaced while in use")
}

fn closed() -> StoreError {
    StoreError::new("the database is closed")
}
