use std::io;

use crate::Error;
use crate::text::BadRange;

/// A row that could not be read, and so was left out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
#[non_exhaustive]
pub struct BadRow {
    /// The line on which it starts, counted from 1.
    pub line: u64,
    /// What is wrong. It never quotes the row.
    pub problem: String,
}

/// A warning about a file that was processed successfully.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Notice {
    /// A table starts with data, so nothing says what its columns hold.
    #[error(
        "no header was found, so values such as surnames and passwords may be missed; add a row that names the columns"
    )]
    NoHeader,
    /// A text has a part of a mail in base64, which is hidden whole if it holds anything.
    #[error(
        "it holds a mail with parts in base64, which can only be hidden whole; --format eml keeps their text"
    )]
    EncodedMail,
    /// A mail's attachment is not text, or could not be decoded.
    #[error("an attachment cannot be read as text and was left out: {name}")]
    AttachmentLeftOut {
        /// Its name as it was written to the output.
        name: String,
    },
}

/// Why processing a file stopped. The output written before the error is valid.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// Nothing from this line on can be understood.
    #[error(transparent)]
    Unreadable(BadRow),
    /// The whole file is of a kind that the format does not read. This says which, and what to do.
    #[error("{0}")]
    WrongKind(&'static str),
    /// The bytes from this line on are not UTF-8.
    #[error(transparent)]
    Encoding(BadRow),
    /// The input failed.
    #[error("cannot read the input: {0}")]
    Read(io::Error),
    /// The output failed.
    #[error("cannot write the output: {0}")]
    Write(io::Error),
    /// The engine failed.
    #[error(transparent)]
    Privacy(#[from] Error),
}

impl From<BadRange> for FileError {
    fn from(error: BadRange) -> Self {
        Self::Privacy(error.into())
    }
}
