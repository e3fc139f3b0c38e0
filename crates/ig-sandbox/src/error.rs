use std::io;
use std::path::PathBuf;

/// Why a sandbox cannot be enforced.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system lacks what a sandbox needs, or refuses it.
    #[error(
        "the sandbox cannot be enforced, as it needs Linux 6.2 or later with Landlock and seccomp \
         switched on: {0}"
    )]
    Unsupported(String),
    /// A path cannot be used.
    #[error("the sandbox cannot use {path:?}: {cause}")]
    Path {
        /// The path.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A path to allow lies in a hidden folder.
    #[error("the sandbox never includes {hidden:?}, so it cannot allow {path:?}")]
    Hidden {
        /// The path to allow.
        path: PathBuf,
        /// The hidden folder.
        hidden: PathBuf,
    },
    /// A path to allow goes through a link that the child could point elsewhere for its next start.
    #[error("{0:?} goes through a link in a folder that the sandbox may write; name its target")]
    WritableLink(PathBuf),
}

impl Error {
    pub(crate) fn unsupported(cause: impl ToString) -> Self {
        Self::Unsupported(cause.to_string())
    }
}
