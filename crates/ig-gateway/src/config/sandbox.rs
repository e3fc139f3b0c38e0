//! The `sandbox` of a server.

use std::path::PathBuf;

use ig_mcp::client::Sandbox;
use serde::Deserialize;

/// What a server's process may reach, besides the system's programs and its own runtime. The state
/// folder is never included.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SandboxConfig {
    /// The files and folders that it may read and run.
    pub read: Vec<PathBuf>,
    /// The files and folders that it may also change.
    pub write: Vec<PathBuf>,
    /// Whether it may use the network, which includes loopback.
    pub network: bool,
}

impl SandboxConfig {
    pub(super) fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.read.iter_mut().chain(&mut self.write)
    }

    pub(crate) fn to_sandbox(&self) -> Sandbox {
        let mut sandbox = Sandbox::default();
        sandbox.read.clone_from(&self.read);
        sandbox.write.clone_from(&self.write);
        sandbox.network = self.network;
        sandbox
    }
}
