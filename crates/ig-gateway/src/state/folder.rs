//! The files of the state folder.

use std::path::PathBuf;

use ig_store::SqliteStore;

use super::StateError;
use crate::disk;

pub(super) const KEY_FILE: &str = "master.key";
pub(super) const DATABASE: &str = "state.db";
/// It has a folder for each desktop client's file that was wrapped.
pub(crate) const WRAPPED: &str = "wrapped";
pub(super) const ANCHOR: &str = "audit.anchor";
pub(super) const WITNESS: &str = "sqlite.witness";

#[derive(Clone, Debug)]
pub(super) struct Folder {
    pub(super) path: PathBuf,
}

impl Folder {
    pub(super) fn open_file(&self) -> Result<SqliteStore, StateError> {
        let path = self.store_path();
        let opened = if self.has(ANCHOR) || self.has(WITNESS) {
            SqliteStore::open_existing(&path)
        } else {
            match SqliteStore::open(&path) {
                Err(error) if error.is_loss() => SqliteStore::open_existing(&path),
                opened => opened,
            }
        };
        opened.map_err(|error| StateError::file(&path, error))
    }

    /// Whether the folder has a database, or shows that it once had.
    pub(super) fn has_been_used(&self) -> bool {
        [DATABASE, ANCHOR, WITNESS].into_iter().any(|name| self.has(name))
    }

    /// If checking for the file fails, it counts as present, so that opening it reports the error.
    fn has(&self, name: &str) -> bool {
        self.path.join(name).try_exists().unwrap_or(true)
    }

    pub(super) fn create(&self) -> Result<(), StateError> {
        disk::create_private_folder(&self.path).map_err(|error| StateError::file(&self.path, error))
    }

    pub(super) fn key_path(&self) -> PathBuf {
        self.path.join(KEY_FILE)
    }

    pub(super) fn store_path(&self) -> PathBuf {
        self.path.join(DATABASE)
    }
}
