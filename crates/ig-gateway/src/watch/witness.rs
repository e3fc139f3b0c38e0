//! A store's mark, remembered in a file outside the store.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use ig_store_traits::{Mark, Standing, StoreError};

use super::loss;
use crate::disk;

const NAME: &str = "intentgate-witness ";
const FORMAT: &str = "1";

#[derive(Clone)]
pub(crate) struct Witness {
    pub(crate) path: PathBuf,
    /// The anchor of the store's audit. After a recovery it may name a record that is gone.
    pub(crate) anchor: Option<PathBuf>,
}

impl Witness {
    pub(super) fn read(&self) -> Result<Option<Mark>, StoreError> {
        read(&self.path).map_err(|error| self.failure(&error))
    }

    /// Adds `mark` to what the file knows. It never forgets what another process put there.
    pub(super) async fn remember(&self, mark: Mark) -> Result<(), StoreError> {
        let witness = self.clone();
        disk::blocking(move || witness.merge_in(mark)).await.map_err(|error| self.failure(&error))
    }

    fn merge_in(&self, mark: Mark) -> io::Result<()> {
        let lock = fs::File::create(self.path.with_file_name("witness.lock"))?;
        lock.lock()?;
        let old = read(&self.path)?;
        let Some(new) = loss::merge(old, Some(mark)).filter(|new| Some(*new) != old) else {
            return Ok(());
        };
        let is_recovery = new.recovered_at > old.unwrap_or_default().recovered_at;
        if let Some(anchor) = self.anchor.as_ref().filter(|_| is_recovery) {
            match fs::remove_file(anchor) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                removed => removed?,
            }
        }
        disk::replace(&self.path, &format!("{NAME}{FORMAT}\n{new}\n"))
    }

    fn failure(&self, error: &io::Error) -> StoreError {
        StoreError::new(format!("{}: {error}", self.path.display()))
    }
}

fn read(path: &Path) -> io::Result<Option<Mark>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        bytes => bytes?,
    };
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = text.lines();
    if lines.next().and_then(|line| line.strip_prefix(NAME)).is_some_and(|it| it != FORMAT) {
        return Err(io::Error::other("it is of a newer format; upgrade to use it"));
    }
    // A damaged witness file cannot confirm the store's state, so it counts as a loss. A recovery
    // writes a new one.
    let mut unknown = Mark::default();
    unknown.standing = Standing::Lost;
    Ok(Some(lines.next().and_then(|line| line.parse().ok()).unwrap_or(unknown)))
}
