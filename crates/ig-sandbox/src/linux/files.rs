//! The Landlock rules.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
};

use crate::error::Error;

/// The oldest Landlock version that is supported. Before it, a child could truncate any file of its
/// user.
const OLDEST: ABI = ABI::V3;
const NEWEST: ABI = ABI::V9;

#[derive(Clone, Copy)]
pub(super) enum Right {
    Read,
    Write,
}

impl Right {
    fn access(self) -> BitFlags<AccessFs> {
        match self {
            Self::Read => AccessFs::from_read(NEWEST),
            // Creating a device file could give access to a whole disk.
            Self::Write => AccessFs::from_all(NEWEST) & !(AccessFs::MakeBlock | AccessFs::MakeChar),
        }
    }
}

pub(super) struct FileRules {
    ruleset: RulesetCreated,
    hidden: Vec<PathBuf>,
}

impl FileRules {
    /// Rules that allow nothing yet.
    pub(super) fn new(hidden: Vec<PathBuf>) -> Result<Self, Error> {
        Ok(Self { ruleset: empty_ruleset().map_err(Error::unsupported)?, hidden })
    }

    /// Allows what is at `path`, except the hidden folders. A link or a missing file allows
    /// nothing.
    ///
    /// The folders that lead to `path` must not be links.
    pub(super) fn allow(&mut self, path: &Path, right: Right) -> Result<(), Error> {
        if self.hidden.iter().any(|hidden| path.starts_with(hidden)) {
            return Ok(());
        }
        if self.hidden.iter().any(|hidden| hidden.starts_with(path)) {
            let mut entries = fs::read_dir(path).into_iter().flatten().flatten();
            return entries.try_for_each(|entry| self.allow(&entry.path(), right));
        }
        let flags = libc::O_PATH | libc::O_NOFOLLOW;
        let Ok(file) = File::options().read(true).custom_flags(flags).open(path) else {
            return Ok(());
        };
        let access = match file.metadata() {
            Ok(found) if found.is_dir() => right.access(),
            Ok(found) if !found.is_symlink() => right.access() & AccessFs::from_file(NEWEST),
            _ => return Ok(()),
        };
        let added = (&mut self.ruleset).add_rule(PathBeneath::new(file, access));
        added.map(drop).map_err(Error::unsupported)
    }

    pub(super) fn enforce(&self) -> Result<(), Error> {
        let ruleset = self.ruleset.try_clone().map_err(Error::unsupported)?;
        let status = ruleset.restrict_self().map_err(Error::unsupported)?;
        if status.ruleset == RulesetStatus::NotEnforced || !status.no_new_privs {
            return Err(Error::unsupported("the kernel did not take the rules"));
        }
        Ok(())
    }
}

/// Whether the kernel can keep a child from the Unix sockets outside its writable folders.
pub(super) fn can_limit_unix_sockets() -> bool {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    strict.handle_access(AccessFs::ResolveUnix).is_ok()
}

fn empty_ruleset() -> Result<RulesetCreated, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(OLDEST))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(NEWEST))?
        .scope(Scope::from_all(NEWEST))?
        .create()
}
