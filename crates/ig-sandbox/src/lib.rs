#![doc = include_str!("../README.md")]

mod error;
#[cfg(target_os = "linux")]
mod linux;
mod rules;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::io;
use std::path::Path;
use std::process::Command;

pub use error::Error;
#[cfg(target_os = "linux")]
use linux as platform;
pub use rules::Sandbox;
#[cfg(not(target_os = "linux"))]
use unsupported as platform;

/// A sandbox that is ready for one command. Dropping it deletes the child's temporary folder.
#[derive(Debug)]
pub struct Confinement(platform::Confinement);

impl Sandbox {
    /// Checks for the problems that would make [`prepare`](Self::prepare) fail for any command.
    ///
    /// # Errors
    ///
    /// Fails if the system cannot enforce a sandbox, or if a path is missing or lies in a hidden
    /// folder.
    pub fn check(&self) -> Result<(), Error> {
        platform::check(self)
    }

    /// Works out what `command` needs in order to run, and gives it a temporary folder of its own.
    /// Set the command's arguments, variables and folder first.
    ///
    /// # Errors
    ///
    /// Fails as [`check`](Self::check) does, or if the temporary folder cannot be made.
    pub fn prepare(&self, command: &mut Command) -> Result<Confinement, Error> {
        platform::prepare(self, command).map(Confinement)
    }
}

impl Confinement {
    /// The child's own folder, which its `TMPDIR` names.
    pub fn temporary_folder(&self) -> &Path {
        self.0.temporary_folder()
    }

    /// Calls `spawn` on a new thread inside the sandbox, so that the process it starts is confined
    /// from its first instruction. This process becomes non-dumpable, and is otherwise unaffected.
    ///
    /// # Errors
    ///
    /// Returns the error of `spawn`. If the sandbox cannot be entered, `spawn` is not called.
    pub fn run<T: Send>(&self, spawn: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
        std::thread::scope(|scope| {
            let spawner = std::thread::Builder::new().spawn_scoped(scope, || {
                self.0.enter().map_err(io::Error::other)?;
                spawn()
            })?;
            spawner.join().map_err(|_| io::Error::other("the thread that starts it panicked"))?
        })
    }
}
