//! The paths of a sandbox, with their links resolved.

use std::path::{self, Path, PathBuf};

use crate::error::Error;
use crate::rules::Sandbox;

pub(super) struct Paths {
    pub(super) read: Vec<PathBuf>,
    pub(super) write: Vec<PathBuf>,
    pub(super) hidden: Vec<PathBuf>,
}

impl Paths {
    pub(super) fn resolve(sandbox: &Sandbox) -> Result<Self, Error> {
        let paths = Self {
            read: sandbox.read.iter().map(|path| real(path)).collect::<Result<_, _>>()?,
            write: sandbox.write.iter().map(|path| real(path)).collect::<Result<_, _>>()?,
            hidden: sandbox.hidden.iter().map(|path| future(path)).collect::<Result<_, _>>()?,
        };
        for path in sandbox.read.iter().chain(&sandbox.write) {
            paths.check(path)?;
        }
        Ok(paths)
    }

    pub(super) fn can_write(&self, path: &Path) -> bool {
        is_within(path, &self.write)
    }

    pub(super) fn can_read(&self, path: &Path) -> bool {
        is_within(path, &self.read) || self.can_write(path)
    }

    fn check(&self, path: &Path) -> Result<(), Error> {
        let target = real(path)?;
        if let Some(hidden) = self.hidden.iter().find(|hidden| target.starts_with(hidden)) {
            return Err(Error::Hidden { path: path.into(), hidden: hidden.clone() });
        }
        let is_writable_link =
            |step: &Path| step.is_symlink() && step.parent().is_some_and(|it| self.can_write(it));
        // Remove any trailing slash, which would cause the last link to be followed.
        let steps: PathBuf = absolute(path)?.components().collect();
        if steps.ancestors().any(is_writable_link) {
            return Err(Error::WritableLink(path.into()));
        }
        Ok(())
    }
}

fn is_within(path: &Path, folders: &[PathBuf]) -> bool {
    future(path).is_ok_and(|path| folders.iter().any(|folder| path.starts_with(folder)))
}

fn absolute(path: &Path) -> Result<PathBuf, Error> {
    path::absolute(path).map_err(|cause| Error::Path { path: path.into(), cause })
}

fn real(path: &Path) -> Result<PathBuf, Error> {
    path.canonicalize().map_err(|cause| Error::Path { path: path.into(), cause })
}

/// Resolves the links in a path that may not exist yet.
fn future(path: &Path) -> Result<PathBuf, Error> {
    let path = absolute(path)?;
    match (real(&path), path.parent().zip(path.file_name())) {
        (Err(_), Some((parent, name))) => Ok(future(parent)?.join(name)),
        (outcome, _) => outcome,
    }
}
