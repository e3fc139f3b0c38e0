//! Opens a state folder that cannot be written to, such as a copy that is kept as evidence.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use tempfile::TempDir;

use super::folder::{ANCHOR, DATABASE, Folder, WITNESS};
use super::{StateDir, StateError};
use crate::{Stores, disk};

/// SQLite's log, which can hold the latest records.
const LOG: &str = "state.db-wal";

/// Stores to read from. Keep it for as long as they are used.
#[derive(Debug)]
pub struct ReadableState {
    /// The stores. Writes to them may be discarded.
    pub stores: Stores,
    _scratch: Option<TempDir>,
}

impl StateDir {
    /// As [`open_stores`](Self::open_stores), but the folder may be read-only. SQLite must write
    /// beside a database to read its log, so the database is then read from a temporary copy.
    ///
    /// # Errors
    ///
    /// Fails as `open_stores` does, or if there is no disk space for the copy.
    pub async fn open_for_reading(&self) -> Result<ReadableState, StateError> {
        let folder = self.path();
        if self.servers.postgres.is_some() || !folder.is_dir() || is_writable(folder) {
            return Ok(ReadableState { stores: self.open_stores().await?, _scratch: None });
        }
        let scratch = TempDir::new().map_err(|error| StateError::file(folder, error))?;
        let copy = Folder { path: scratch.path().join("state") };
        copy.create()?;
        // If a gateway is writing meanwhile, these two must not be newer than the database.
        for name in [ANCHOR, WITNESS, DATABASE, LOG] {
            let source = folder.join(name);
            let target = copy.path.join(name);
            let copied = disk::blocking(move || copy_if_present(&source, &target)).await;
            copied.map_err(|error| StateError::file(&folder.join(name), error))?;
        }
        let stores = Box::pin(self.servers.open(&copy)).await?;
        Ok(ReadableState { stores, _scratch: Some(scratch) })
    }
}

fn is_writable(folder: &Path) -> bool {
    let is_marked = |path: &Path| path.metadata().is_ok_and(|it| it.permissions().readonly());
    !is_marked(folder)
        && !is_marked(&folder.join(DATABASE))
        && tempfile::tempfile_in(folder).is_ok()
}

/// `fs::copy` would make the copy read-only too.
fn copy_if_present(source: &Path, target: &Path) -> io::Result<()> {
    match File::open(source) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        source => io::copy(&mut source?, &mut File::create(target)?).map(drop),
    }
}
