//! The three files of a database, as the file system sees them.

use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};
use std::{fs, time::SystemTime};

#[derive(Clone, Debug)]
pub(super) struct Files {
    pub(super) main: PathBuf,
    pub(super) log: PathBuf,
    pub(super) log_index: PathBuf,
}

/// A snapshot of the three files' identities and the main file's version.
#[derive(Clone, Copy, Debug)]
pub(super) struct FileState {
    /// The device and inode of each.
    pub(super) identities: [(u64, u64); 3],
    /// When the main file was last written, and its length.
    pub(super) version: (Option<SystemTime>, u64),
}

impl Files {
    pub(super) fn of(path: &Path) -> Self {
        // SQLite puts the log beside the target of a symbolic link.
        let main = path.canonicalize().or_else(|_| path::absolute(path));
        let main = main.unwrap_or_else(|_| path.into());
        Self { log: with_suffix(&main, "-wal"), log_index: with_suffix(&main, "-shm"), main }
    }

    /// `None` if one of them is missing.
    pub(super) fn look(&self) -> io::Result<Option<FileState>> {
        let look = || {
            let main = fs::metadata(&self.main)?;
            let log = fs::metadata(&self.log)?;
            let log_index = fs::metadata(&self.log_index)?;
            let identities = [&main, &log, &log_index].map(identity);
            io::Result::Ok(FileState { identities, version: (main.modified().ok(), main.len()) })
        };
        match look() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            state => state.map(Some),
        }
    }

    pub(super) fn sync_log(&self) -> io::Result<()> {
        fs::File::options().write(true).open(&self.log)?.sync_data()
    }
}

pub(super) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

#[cfg(unix)]
fn identity(file: &fs::Metadata) -> (u64, u64) {
    use std::os::unix::fs::MetadataExt;
    (file.dev(), file.ino())
}

/// On other platforms an open file cannot be deleted or replaced, so no identity is needed.
#[cfg(not(unix))]
fn identity(_: &fs::Metadata) -> (u64, u64) {
    (0, 0)
}
