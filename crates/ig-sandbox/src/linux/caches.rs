//! Private views of the user's package caches. Even offline, npm and uv must write to theirs.

use std::ffi::OsStr;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::{fs, io};

/// Fills `view` with what `npx` needs to run one of `packages` from the user's `cache`.
pub(super) fn view_of_npm(cache: &Path, view: &Path, packages: &[&str]) -> io::Result<()> {
    link_tree(&cache.join("_cacache"), &view.join("_cacache"))?;
    for installation in entries(&cache.join("_npx")) {
        let manifest = fs::read_to_string(installation.path().join("package.json"));
        let manifest = manifest.unwrap_or_default();
        // npm installs afresh if it finds links here.
        if packages.iter().any(|package| manifest.contains(&format!("\"{package}\":"))) {
            copy_tree(&installation.path(), &view.join("_npx").join(installation.file_name()))?;
        }
    }
    Ok(())
}

/// Recreates the folder tree with links in place of files. A launcher can then add and replace
/// entries, but cannot change the user's cache.
pub(super) fn link_tree(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in entries(from).filter(|entry| !is_bookkeeping(&entry.file_name())) {
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() && !is_never_changed(&entry.path()) {
            link_tree(&entry.path(), &target)?;
        } else {
            symlink(entry.path(), target)?;
        }
    }
    Ok(())
}

/// Locks and markers, which a launcher opens for writing and makes anew.
fn is_bookkeeping(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    name.starts_with('.') || name.ends_with(".lock") || name == "tmp" || name == "CACHEDIR.TAG"
}

/// The folders of package contents, which are large and need no link for each file.
fn is_never_changed(folder: &Path) -> bool {
    let starts_with = |path: Option<&Path>, start| {
        path.and_then(Path::file_name).is_some_and(|it| it.to_string_lossy().starts_with(start))
    };
    starts_with(Some(folder), "content-v") || starts_with(folder.parent(), "archive-v")
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    // npm trusts its list of what is installed only if that file is newer than the folders.
    let (folders, files): (Vec<_>, Vec<_>) =
        entries(from).partition(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    for folder in folders.iter().filter(|folder| !folder.path().ends_with("concurrency.lock")) {
        copy_tree(&folder.path(), &to.join(folder.file_name()))?;
    }
    for file in files {
        let target = to.join(file.file_name());
        if file.file_type()?.is_symlink() {
            symlink(file.path().read_link()?, target)?;
        } else if file.file_type()?.is_file() {
            fs::copy(file.path(), target)?;
        }
    }
    Ok(())
}

/// A cache that is missing is an empty one.
fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}
