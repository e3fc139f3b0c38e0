//! Landlock limits files and signals, and seccomp limits sockets. Both apply to one thread and
//! everything that it starts.

mod caches;
mod command;
mod files;
mod launchers;
mod paths;
mod runtimes;
mod sockets;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::{env, fmt, io};

use rustix::process::{DumpableBehavior, set_dumpable_behavior};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};
use seccompiler::BpfProgram;
use tempfile::TempDir;

use self::files::{FileRules, Right};
use self::launchers::Launchers;
use self::paths::Paths;
use self::sockets::Sockets;
use crate::error::Error;
use crate::rules::Sandbox;

pub(crate) struct Confinement {
    files: FileRules,
    socket_filter: BpfProgram,
    temporary_folder: TempDir,
}

pub(crate) fn check(sandbox: &Sandbox) -> Result<(), Error> {
    FileRules::new(Paths::resolve(sandbox)?.hidden)?;
    socket_filter(sandbox).map(drop)
}

pub(crate) fn prepare(sandbox: &Sandbox, command: &mut Command) -> Result<Confinement, Error> {
    let paths = Paths::resolve(sandbox)?;
    let mut files = FileRules::new(paths.hidden.clone())?;

    let unusable = |cause| Error::Path { path: env::temp_dir(), cause };
    let temporary_folder = tempfile::Builder::new()
        .prefix("sandbox-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
        .map_err(unusable)?;
    let own_folder = temporary_folder.path().canonicalize().map_err(unusable)?;
    // This must come first, since it uses the user's folders, which the next step replaces.
    let runtime = runtimes::needed_by(command);
    let launchers =
        Launchers { paths: &paths, has_network: sandbox.network, own_folder: &own_folder };
    let caches = launchers.adapt(command).map_err(unusable)?;

    for path in runtime.iter().chain(&caches).chain(&paths.read) {
        files.allow(path, Right::Read)?;
    }
    for path in runtimes::devices().iter().chain(&paths.write).chain([&own_folder]) {
        files.allow(path, Right::Write)?;
    }
    Ok(Confinement { files, socket_filter: socket_filter(sandbox)?, temporary_folder })
}

fn socket_filter(sandbox: &Sandbox) -> Result<BpfProgram, Error> {
    let allowed = Sockets { network: sandbox.network, unix: files::can_limit_unix_sockets() };
    allowed.filter().map_err(Error::unsupported)
}

impl Confinement {
    pub(crate) fn temporary_folder(&self) -> &Path {
        self.temporary_folder.path()
    }

    /// Permanently confines the calling thread.
    pub(crate) fn enter(&self) -> Result<(), Error> {
        give_up_privileges().map_err(Error::unsupported)?;
        self.files.enforce()?;
        seccompiler::apply_filter(&self.socket_filter).map_err(Error::unsupported)
    }
}

/// Drops this thread's capabilities. Landlock then sets `no_new_privs`, so no program that the
/// child runs can regain them.
fn give_up_privileges() -> io::Result<()> {
    // For a moment this thread shares the child's sandbox, which would let the child trace it.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    // Keep this capability, so that root can still use an allowed folder that another user owns.
    let kept = CapabilitySet::DAC_OVERRIDE;
    let mut sets = capabilities(None)?;
    sets.effective &= kept;
    sets.permitted &= kept;
    sets.inheritable &= kept;
    Ok(set_capabilities(None, sets)?)
}

impl fmt::Debug for Confinement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Confinement")
            .field("temporary_folder", &self.temporary_folder.path())
            .finish_non_exhaustive()
    }
}
