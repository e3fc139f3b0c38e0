//! Manages the private folder of a wrapped file, and rewrites the client's file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ig_core::SecretString;
use ig_core::crypto::sha256;
use tempfile::NamedTempFile;

use super::error::WrapError;
use crate::config::desktop::DesktopFile;
use crate::disk;
use crate::state::{StateDir, WRAPPED};

pub(super) const SERVERS: &str = "servers.json";

/// The folder that holds all the others. It is locked for as long as this value lives.
pub(super) struct WrapFolders {
    path: PathBuf,
    _lock: File,
}

pub(super) struct WrapFolder {
    pub(super) path: PathBuf,
}

impl WrapFolders {
    pub(super) fn lock(state: &StateDir) -> Result<Self, WrapError> {
        let open = || {
            let path = std::path::absolute(state.path())?.join(WRAPPED);
            disk::create_private_folder(&path)?;
            let lock = File::create(path.join("lock"))?;
            lock.lock()?;
            io::Result::Ok(Self { path, _lock: lock })
        };
        open().map_err(|error| WrapError::file(state.path(), error))
    }

    pub(super) fn state_folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// A folder that does not exist yet.
    pub(super) fn new_folder(&self, id: &str) -> WrapFolder {
        WrapFolder { path: self.path.join(format!("{:.16}", hex::encode(sha256(id.as_bytes())))) }
    }

    /// The folder that the gateway's entry in `file` names. That file may come from anyone, so only
    /// one of this state's folders is accepted.
    pub(super) fn named_by(&self, file: &Path, named: &Path) -> Result<WrapFolder, WrapError> {
        let own = self.path.join(named.file_name().unwrap_or_default());
        if !named.join(SERVERS).exists() {
            let problem = format!("it is wrapped, but its servers in {} are gone", named.display());
            return Err(WrapError::file(file, problem));
        }
        if !is_same_file(&own, named) {
            let state = named.ancestors().nth(2).unwrap_or(named).display();
            let problem = format!("it was wrapped with INTENTGATE_STATE_DIR={state}; set that too");
            return Err(WrapError::file(file, problem));
        }
        Ok(WrapFolder { path: own })
    }

    /// The latest folder that `file` was wrapped into, for when the file no longer says.
    pub(super) fn latest_of(&self, file: &Path) -> Option<WrapFolder> {
        let all = fs::read_dir(&self.path).ok()?.flatten().map(|it| WrapFolder { path: it.path() });
        all.filter(|folder| folder.origin().is_some_and(|origin| origin == file))
            .max_by_key(|folder| folder.servers().metadata().and_then(|it| it.modified()).ok())
    }
}

impl WrapFolder {
    pub(super) fn servers(&self) -> PathBuf {
        self.path.join(SERVERS)
    }

    /// The client's file as it would be without the gateway.
    pub(super) fn copy(&self) -> PathBuf {
        self.path.join("original.json")
    }

    pub(super) fn token(&self) -> PathBuf {
        self.path.join("token")
    }

    fn fingerprint(&self) -> PathBuf {
        self.path.join("written.sha256")
    }

    /// The client's file that the servers came from.
    pub(super) fn origin(&self) -> Option<PathBuf> {
        Some(DesktopFile::parse(read(&self.servers()).ok()?.expose()).ok()?.wrapped?.from)
    }

    /// Writes all but the token. `client` is what the client's file is about to hold.
    pub(super) fn save(&self, copy: &str, servers: &str, client: &str) -> Result<(), WrapError> {
        disk::create_private_folder(&self.path).map_err(|it| WrapError::file(&self.path, it))?;
        write_private(&self.copy(), copy)?;
        write_private(&self.servers(), servers)?;
        write_private(&self.fingerprint(), &fingerprint(servers, client))
    }

    /// Whether both texts are as they were saved.
    pub(super) fn is_unedited(&self, servers: &str, client: &str) -> bool {
        fs::read_to_string(self.fingerprint()).is_ok_and(|it| it == fingerprint(servers, client))
    }
}

fn fingerprint(servers: &str, client: &str) -> String {
    hex::encode([sha256(servers.as_bytes()), sha256(client.as_bytes())].as_flattened())
}

pub(super) fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

pub(super) fn read(path: &Path) -> Result<SecretString, WrapError> {
    fs::read_to_string(path).map(Into::into).map_err(|error| WrapError::file(path, error))
}

pub(super) fn write_private(path: &Path, text: &str) -> Result<(), WrapError> {
    disk::replace(path, text).map_err(|error| WrapError::file(path, error))
}

/// Atomically replaces a client's file. A symbolic link stays a link, and the permissions are kept.
pub(super) fn rewrite(path: &Path, text: &str) -> Result<(), WrapError> {
    let replace = || {
        let target = path.canonicalize()?;
        let old = target.metadata()?;
        if old.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let mut new = NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            fchown(new.as_file(), Some(old.uid()), Some(old.gid()))?;
        }
        new.as_file().set_permissions(old.permissions())?;
        new.write_all(text.as_bytes())?;
        new.as_file().sync_all()?;
        new.persist(&target).map(drop).map_err(io::Error::from)
    };
    replace().map_err(|error| WrapError::file(path, error))
}
