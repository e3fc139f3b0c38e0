use std::{path::Path, process::Command};

use anyhow::Result;
use tempfile::TempDir;

use crate::{process::Core, setup};

/// `igctl` with a state folder of its own, and none of the user's settings.
pub struct Igctl {
    program: String,
    state: TempDir,
}

impl Igctl {
    pub fn new() -> Result<Self> {
        Ok(Self { program: setup::igctl()?, state: tempfile::tempdir()? })
    }

    pub fn state(&self) -> &Path {
        self.state.path()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.configure(Command::new(&self.program), arguments)
    }

    pub fn pinned(&self, core: Core, arguments: &[&str]) -> Result<Command> {
        Ok(self.configure(core.command(&self.program)?, arguments))
    }

    fn configure(&self, mut command: Command, arguments: &[&str]) -> Command {
        command.args(arguments).env_clear().env("INTENTGATE_STATE_DIR", self.state.path());
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
    }
}
