//! A vault store with one file for each scope, which several processes can share.
//!
//! It blocks on the disk and rewrites a scope whole, so it suits small vaults.

mod file;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{io, ops::Range};

use ig_store_traits::{AppendOutcome, ScopeId, StoreError, VaultLog, VaultStore, async_trait};

const EXTENSION: &str = "scope";

/// The folder, which must exist.
pub struct FolderVault(PathBuf);

impl FolderVault {
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    fn path(&self, scope: ScopeId) -> PathBuf {
        let name: String = scope.iter().map(|byte| format!("{byte:02x}")).collect();
        self.0.join(name).with_extension(EXTENSION)
    }

    /// Makes a read and the write that depends on it one step, across processes too.
    fn locked<T>(&self, work: impl FnOnce() -> io::Result<T>) -> Result<T, StoreError> {
        let lock = File::create(self.0.join("lock")).map_err(StoreError::new)?;
        lock.lock().and_then(|()| work()).map_err(StoreError::new)
    }
}

#[async_trait]
impl VaultStore for FolderVault {
    async fn read(&self, scope: ScopeId, from: u64) -> Result<VaultLog, StoreError> {
        let log = file::load(&self.path(scope)).map_err(StoreError::new)?;
        let wanted = log.held.clone().zip(log.records).filter(|(position, _)| *position >= from);
        Ok(VaultLog { records: wanted.map(|(_, record)| record).collect(), ..log })
    }

    async fn append(
        &self,
        scope: ScopeId,
        held: Range<u64>,
        records: Vec<Vec<u8>>,
        expires_at: i64,
    ) -> Result<AppendOutcome, StoreError> {
        let path = self.path(scope);
        self.locked(|| {
            let mut log = file::load(&path)?;
            if log.held != held {
                return Ok(AppendOutcome::Conflict);
            }
            log.held.end = log.held.end.saturating_add(records.len() as u64);
            log.records.extend(records);
            log.expires_at = log.expires_at.max(Some(expires_at));
            file::save(&path, &log).map(|()| AppendOutcome::Appended)
        })
    }

    async fn clear(&self, scope: ScopeId) -> Result<(), StoreError> {
        self.locked(|| clear_if(&self.path(scope), |_| true))
    }

    async fn sweep(&self, now: i64) -> Result<(), StoreError> {
        self.locked(|| {
            for entry in fs::read_dir(&self.0)? {
                let path = entry?.path();
                if path.extension().is_some_and(|extension| extension == EXTENSION) {
                    clear_if(&path, |expires_at| expires_at <= now)?;
                }
            }
            Ok(())
        })
    }
}

/// The file stays, because the scope's position must never start again from zero.
fn clear_if(path: &Path, is_due: impl FnOnce(i64) -> bool) -> io::Result<()> {
    let VaultLog { held, expires_at, .. } = file::load(path)?;
    if !expires_at.is_some_and(is_due) {
        return Ok(());
    }
    file::save(path, &VaultLog { held: held.end..held.end, ..VaultLog::default() })
}
