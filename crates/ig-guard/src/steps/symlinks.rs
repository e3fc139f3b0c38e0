//! Follows the symbolic links in a path, as a tool server on this machine would.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use ig_capability::ConfinedPath;
use unicode_normalization::UnicodeNormalization;

use crate::error::Error;

/// The most links to follow, as on Linux. This also ends any loop.
const MAX_LINKS: usize = 40;

/// Looks up each path in this machine's file system. It blocks while it does.
///
/// # Errors
///
/// Symbolic links lead a path out of its folder, or cannot be resolved.
pub fn check_links(paths: Vec<ConfinedPath>) -> Result<(), Error> {
    let leads_out = |it: &ConfinedPath| !stays_under(it.path().as_ref(), it.folder().as_ref());
    match paths.into_iter().find(leads_out) {
        Some(path) => Err(path.refusal().into()),
        None => Ok(()),
    }
}

/// Whether `path`, whose text is under `folder`, stays there at every step.
///
/// A path that leaves the folder and comes back is refused, because deleting its last link would
/// change another folder.
fn stays_under(path: &Path, folder: &Path) -> bool {
    let mut walk = Walk { here: PathBuf::new(), links_left: MAX_LINKS };
    let mut components = path.components();
    for component in components.by_ref().take(folder.components().count()) {
        if walk.step_as_named(component).is_none() {
            return false;
        }
    }
    let real_folder = walk.here.clone();
    components.all(|next| walk.step_as_named(next).is_some() && walk.here.starts_with(&real_folder))
}

/// Resolves a path one component at a time. A step returns `None` if it cannot be resolved.
struct Walk {
    /// The path resolved so far. It contains no links, and need not exist.
    here: PathBuf,
    links_left: usize,
}

impl Walk {
    /// Resolves a component that the caller wrote. If the name is missing, some servers use one
    /// that differs only in Unicode normalisation or surrounding spaces, so this does too.
    fn step_as_named(&mut self, component: Component<'_>) -> Option<()> {
        let Component::Normal(name) = component else { return self.step(component) };
        if self.here.join(name).symlink_metadata().is_ok() {
            return self.step(component);
        }
        match self.entries_like(name).as_slice() {
            [] => self.step(component),
            [alike] => self.step(Component::Normal(alike)),
            _ => None,
        }
    }

    fn entries_like(&self, name: &OsStr) -> Vec<OsString> {
        let wanted: String = name.to_string_lossy().trim().nfc().collect();
        let entries = fs::read_dir(&self.here).into_iter().flatten().flatten();
        let names = entries.map(|entry| entry.file_name());
        names.filter(|name| name.to_string_lossy().trim().nfc().eq(wanted.chars())).collect()
    }

    fn step(&mut self, component: Component<'_>) -> Option<()> {
        match component {
            Component::CurDir => {}
            Component::Prefix(_) | Component::RootDir => self.here.push(component),
            Component::ParentDir => {
                // Refuse `..` after a missing directory, which could later be created as a link.
                self.here.is_dir().then_some(())?;
                self.here.pop();
            }
            Component::Normal(name) => {
                self.here.push(name);
                match self.here.symlink_metadata() {
                    Ok(entry) if entry.is_symlink() => self.follow_link()?,
                    Ok(_) => {}
                    Err(error) => {
                        let is_missing =
                            matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
                        is_missing.then_some(())?;
                    }
                }
            }
        }
        Some(())
    }

    fn follow_link(&mut self) -> Option<()> {
        // A link such as `/proc/self` leads elsewhere for the server than for a gateway.
        if self.here.starts_with("/proc") {
            return None;
        }
        self.links_left = self.links_left.checked_sub(1)?;
        let target = fs::read_link(&self.here).ok()?;
        self.here.pop();
        target.components().try_for_each(|component| self.step(component))
    }
}
