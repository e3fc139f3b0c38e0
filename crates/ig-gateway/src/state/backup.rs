//! Copies the state folder while it is in use.

use std::path::Path;
use std::{fs, io};

use ig_core::SecretString;
use ig_store::SqliteStore;
use ig_store_traits::{Mark, Standing};
use tempfile::NamedTempFile;

use super::StateError;
use super::dir::{StateDir, is_key_in_environment};
use super::folder::{DATABASE, KEY_FILE, WRAPPED};
use crate::{disk, watch};

/// What a backup holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Backup {
    /// Whether it has the master key that is in use. If not, that must be kept some other way.
    pub has_key: bool,
    /// Whether it holds only the audit log, because the rest of the state is in Redis.
    pub is_audit_only: bool,
}

impl StateDir {
    /// Copies the database as it is at one instant, the key file and any wrapped servers into `target`,
    /// which must be new or empty. Gateways go on serving meanwhile.
    ///
    /// The copy is marked as a backup, so it serves only after [`recover`](crate::Stores::recover).
    ///
    /// # Errors
    ///
    /// Fails if the state is in Postgres, is absent or fails its [`check`](crate::Stores::check).
    /// Also fails if `target` is not empty or cannot be written.
    pub async fn back_up(&self, target: &Path) -> Result<Backup, StateError> {
        if self.servers.postgres.is_some() {
            return Err(StateError::BackupOfPostgres);
        }
        let absent = || StateError::file(&self.folder.store_path(), "there is no state to back up");
        if !self.folder.has_been_used() {
            return Err(absent());
        }
        let keys = self.keys()?;
        let stores = self.open_checked(&keys).await?;
        let file = stores.file.clone().ok_or_else(absent)?;

        let mut mark = Mark::default();
        for store in stores.watch.stores().iter().filter(|store| store.contents.audit) {
            mark = store.read().await?.stored.unwrap_or_default();
        }
        mark.standing = Standing::Backup;
        mark.key_id = watch::key_id(keys.current());

        let source = self.folder.path.clone();
        let folder = target.to_owned();
        let written = disk::blocking(move || write(&file, mark, &source, &folder)).await;
        let has_key_file = written.map_err(|error| StateError::file(target, error))?;
        let has_key = has_key_file && !is_key_in_environment();
        Ok(Backup { has_key, is_audit_only: self.is_shared() })
    }
}

/// Returns whether there was a key file.
fn write(file: &SqliteStore, mark: Mark, source: &Path, target: &Path) -> io::Result<bool> {
    disk::create_private_folder(target)?;
    let target = &target.canonicalize()?;
    if target.read_dir()?.next().is_some() {
        return Err(io::Error::other("it is not empty, and a backup needs a folder of its own"));
    }
    // The database is renamed into place last, so an interrupted backup never looks complete.
    let copy = NamedTempFile::new_in(target)?;
    file.copy_to(copy.path(), mark).map_err(io::Error::other)?;
    copy.as_file().sync_all()?;
    let has_key = source.join(KEY_FILE).try_exists()?;
    for name in [KEY_FILE, WRAPPED] {
        copy_privately(&source.join(name), &target.join(name))?;
    }
    copy.persist_noclobber(target.join(DATABASE))?;
    disk::sync_folder(target)?;
    target.parent().map_or(Ok(()), disk::sync_folder)?;
    Ok(has_key)
}

/// Copies a text file, or a folder of them, if there is one at `source`.
fn copy_privately(source: &Path, target: &Path) -> io::Result<()> {
    if source.is_dir() {
        disk::create_private_folder(target)?;
        for entry in source.read_dir()? {
            let entry = entry?;
            copy_privately(&entry.path(), &target.join(entry.file_name()))?;
        }
        return disk::sync_folder(target);
    }
    if source.try_exists()? {
        let text = SecretString::from(fs::read_to_string(source)?);
        disk::replace(target, text.expose())?;
    }
    Ok(())
}
