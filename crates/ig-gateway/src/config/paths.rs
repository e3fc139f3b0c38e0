//! Paths as people write them in settings.

use std::path::{Path, PathBuf};
use std::{env, io};

/// Resolves `path` against `folder`, or against the home folder if it starts with `~`.
pub(crate) fn resolve(folder: &Path, path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => folder.join(path),
    }
}

/// The absolute path of a file, with no `..` in it. If the file itself is a link, that is kept.
pub(crate) fn in_real_folder(file: &Path) -> io::Result<PathBuf> {
    let file = std::path::absolute(file)?;
    match file.parent().zip(file.file_name()) {
        // On Windows, a canonical path has a prefix that many programs cannot read.
        Some((folder, name)) if cfg!(unix) => Ok(folder.canonicalize()?.join(name)),
        _ => Ok(file),
    }
}
