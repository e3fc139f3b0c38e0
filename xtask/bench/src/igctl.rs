use std::path::{Path, PathBuf};
use std::{io, process::Command};

use tempfile::TempDir;

/// `igctl` with a state folder of its own.
pub struct Igctl {
    program: PathBuf,
    state: TempDir,
}

impl Igctl {
    pub fn new(program: &Path) -> io::Result<Self> {
        Ok(Self { program: program.into(), state: tempfile::tempdir()? })
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).env_clear().env("INTENTGATE_STATE_DIR", self.state.path());
        command
    }
}
