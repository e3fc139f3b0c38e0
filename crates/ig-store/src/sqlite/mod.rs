mod counters;
mod revocations;
mod schema;
mod vault;
mod worker;

use std::path::Path;

use ig_store_traits::StoreError;

use worker::Worker;

/// Counters, revocations and a vault in one SQLite file, which several processes may share.
///
/// A change is reported only after its commit, so it survives the end of the process. A power cut
/// can lose the latest commits, and leaves the file whole.
#[derive(Debug)]
pub struct SqliteStore {
    worker: Worker,
}

impl SqliteStore {
    /// Opens the file at `path`, or creates it. A file of a newer format is refused.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        let connection = schema::open(path.as_ref()).map_err(StoreError::new)?;
        Ok(Self { worker: Worker::start(connection).map_err(StoreError::new)? })
    }
}
