//! What a sandbox allows.

use std::path::PathBuf;

/// What a child may reach, besides the system's programs and its own runtime. By default, nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sandbox {
    /// The files and folders that it may read and run.
    pub read: Vec<PathBuf>,
    /// The files and folders that it may also change.
    pub write: Vec<PathBuf>,
    /// Whether it may use the network, which includes loopback.
    pub network: bool,
    /// The folders that stay closed even inside an allowed one.
    ///
    /// Landlock has no deny rules, so each sibling of a hidden folder is allowed separately. The
    /// folders above a hidden one therefore cannot be listed or added to.
    pub hidden: Vec<PathBuf>,
}
