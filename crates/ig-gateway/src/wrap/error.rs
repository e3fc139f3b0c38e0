use std::path::{Path, PathBuf};

use ig_core::Printable;

use crate::issue::IssueError;

/// Why a client's file was left as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WrapError {
    /// A file cannot be read or written, or has a mistake.
    #[error("{}: {}", Printable(path.display()), Printable(problem))]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong.
        problem: String,
    },
    /// No token could be made.
    #[error(transparent)]
    Token(#[from] IssueError),
}

impl WrapError {
    pub(super) fn file(path: &Path, problem: impl ToString) -> Self {
        Self::File { path: path.into(), problem: problem.to_string() }
    }
}
