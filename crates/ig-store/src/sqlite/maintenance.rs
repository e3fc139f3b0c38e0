//! Work on the database as a whole. All of it waits for the disk.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{fs, time::SystemTime};

use ig_store_traits::{Mark, StoreError};
use rusqlite::{Connection, OpenFlags};

use super::database::{Database, IfAbsent, classify};
use super::files::with_suffix;
use super::{SqliteStore, checkpoint, generation, mark_record, schema::LOCK_TIMEOUT};
use crate::lock::lock;

impl SqliteStore {
    /// Moves the write-ahead log into the main file, which is then complete by itself. Dropping the
    /// last store that has the file open does this too.
    ///
    /// # Errors
    ///
    /// The file is lost, or cannot be written.
    pub fn checkpoint(&self) -> Result<(), StoreError> {
        checkpoint::empty_the_log(lock(self.worker.database()).inspect()?)
    }

    /// Copies the database, as it is at one instant, into the empty file `target`. Writers go on
    /// meanwhile. The copy has `mark` in place of the database's, and is on disk on return.
    ///
    /// # Errors
    ///
    /// The database is lost or damaged, or `target` cannot be written.
    ///
    /// # Examples
    ///
    /// ```
    /// use ig_store::SqliteStore;
    /// use ig_store_traits::{Mark, MarkStore, Standing};
    ///
    /// let folder = tempfile::tempdir()?;
    /// let backup = folder.path().join("backup.db");
    /// let mut mark = Mark::default();
    /// mark.standing = Standing::Backup;
    /// SqliteStore::open(folder.path().join("state.db"))?.copy_to(&backup, mark)?;
    ///
    /// let copy = SqliteStore::open_existing(&backup)?;
    /// assert_eq!(pollster::block_on(copy.mark())?, Some(mark));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn copy_to(&self, target: &Path, mark: Mark) -> Result<(), StoreError> {
        let source = {
            let mut database = lock(self.worker.database());
            database.inspect()?;
            database.files().main.clone()
        };
        let copy = || {
            let reader = Connection::open_with_flags(source, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            reader.busy_timeout(LOCK_TIMEOUT)?;
            reader
                .execute("VACUUM INTO CAST(? AS TEXT)", [target.as_os_str().as_encoded_bytes()])?;
            let copy = Connection::open_with_flags(target, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
            generation::reset(&copy)?;
            // Its commit syncs the whole file.
            mark_record::write(&copy, mark)
        };
        copy().map_err(StoreError::new)
    }

    /// Makes a lost database usable again, and returns the new names of the files that it set
    /// aside.
    ///
    /// It keeps as much as can be trusted: the file with its log, or else the file alone, or else
    /// nothing.
    ///
    /// # Errors
    ///
    /// The files cannot be read or renamed, or are of a newer format.
    ///
    /// # Examples
    ///
    /// ```
    /// use ig_store::SqliteStore;
    ///
    /// let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("state.db");
    /// std::fs::write(&path, "not a database")?;
    ///
    /// let store = SqliteStore::open_existing(&path)?;
    /// assert!(store.checkpoint().is_err_and(|error| error.is_loss()));
    /// assert_eq!(store.salvage()?.len(), 1);
    /// store.checkpoint()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn salvage(&self) -> Result<Vec<PathBuf>, StoreError> {
        let mut database = lock(self.worker.database());
        let files = database.files().clone();
        let mut moved = Vec::new();
        self.callers.forget();
        for suspect in [&files.log, &files.main] {
            if opens_whole(&mut database)? {
                return Ok(moved);
            }
            database.abandon();
            moved.extend(set_aside(suspect)?);
            // A process that still has the old files open must share nothing with the new ones.
            for leftover in [&files.log, &files.log_index] {
                match fs::remove_file(leftover) {
                    Err(error) if error.kind() == ErrorKind::NotFound => {}
                    removed => removed.map_err(StoreError::new)?,
                }
            }
        }
        database.open(IfAbsent::Create).map(|()| moved)
    }
}

fn opens_whole(database: &mut Database) -> Result<bool, StoreError> {
    let verdict = database.reopen().and_then(|()| {
        let check = "PRAGMA integrity_check(1)";
        database.connection()?.query_row(check, [], |row| row.get::<_, String>(0)).map_err(classify)
    });
    match verdict {
        Err(error) if error.is_loss() => Ok(false),
        verdict => Ok(verdict? == "ok"),
    }
}

/// Returns its new name, if it had anything in it.
fn set_aside(path: &Path) -> Result<Option<PathBuf>, StoreError> {
    if !path.metadata().is_ok_and(|file| file.len() > 0) {
        return Ok(None);
    }
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    let new_name = with_suffix(path, &format!(".lost-{now}"));
    fs::rename(path, &new_name).map_err(StoreError::new)?;
    Ok(Some(new_name))
}
