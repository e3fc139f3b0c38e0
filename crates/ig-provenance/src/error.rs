use alloc::string::String;

use ig_core::{Printable, length_prefixed::FieldTooLong};

/// Why a key, a chain or a citation was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProvenanceError {
    /// A key cannot be derived for an empty session id.
    #[error("the session id is empty")]
    EmptySessionId,
    /// A session key has this length instead of 32 bytes.
    #[error("the session key has {0} bytes; expected 32")]
    KeyLength(usize),
    /// A session key or a header is not unpadded base64url.
    #[error("{0} is not valid base64url")]
    NotBase64(&'static str),
    /// A header is not a JSON array of entries.
    #[error("provenance header is malformed: {}", Printable(.0))]
    Malformed(String),
    /// The first entry that failed.
    #[error("entry {index}: {problem}")]
    Entry {
        /// Its position in the list, from zero.
        index: usize,
        /// What is wrong with it.
        problem: EntryError,
    },
}

/// What is wrong with one entry.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EntryError {
    /// This field is not unpadded base64url.
    #[error("{0} field is not valid base64url")]
    NotBase64(&'static str),
    /// A field cannot be encoded.
    #[error(transparent)]
    TooLong(#[from] FieldTooLong),
    /// The signature has this length instead of 32 bytes.
    #[error("hmac field is {0} bytes; expected 32")]
    HmacLength(usize),
    /// The entry was changed, or signed with another key.
    #[error("hmac mismatch")]
    HmacMismatch,
    /// The entry does not follow the one before it.
    #[error("prev_hash does not match previous entry's canonical hash")]
    BrokenLink,
    /// The entry is cited twice.
    #[error("cited more than once")]
    Repeated,
    /// The entry belongs to another session.
    #[error("session_id {found:?} does not match capability jti {expected:?}")]
    WrongSession {
        /// The session in the entry.
        found: String,
        /// The session that it was presented in.
        expected: String,
    },
}

impl EntryError {
    pub(crate) fn at(self, index: usize) -> ProvenanceError {
        ProvenanceError::Entry { index, problem: self }
    }
}
