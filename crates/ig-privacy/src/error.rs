use ig_core::system::RandomError;
use ig_privacy_traits::{DetectorError, EntityType};
use ig_store_traits::StoreError;

use crate::Placeholder;
use crate::text::BadRange;

/// Why nothing was protected or restored. No error quotes the input.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input should be JSON, and is not.
    #[error("not valid JSON: {problem}")]
    Json {
        /// What is wrong.
        problem: &'static str,
        /// Where, in bytes from the start of the input.
        offset: usize,
    },
    /// The value failed to serialize, or has a key or a number that JSON cannot hold.
    #[error("the value cannot be serialized as JSON")]
    Serialize,
    /// An object has both a value and that value's placeholder as keys, so one member would be lost.
    #[error("two keys of one JSON object would become the same")]
    KeysCollide,
    /// Under [`Withheld::Refuse`](crate::Withheld::Refuse): this placeholder is not granted.
    #[error("{placeholder} is not granted")]
    NotGranted {
        /// The placeholder that was refused.
        placeholder: Placeholder,
        /// The type to grant.
        needs: EntityType,
    },
    /// Under `Withheld::Refuse`: this placeholder has expired, or is from another scope or made up.
    #[error("{0} stands for nothing in this scope")]
    UnknownPlaceholder(Placeholder),
    /// Under `Withheld::Refuse`: the text holds a blocked marker.
    #[error("a blocked value cannot be restored")]
    Blocked,
    /// Under `Withheld::Refuse`: this is a secret, and the recipient is not a closed-world tool of
    /// the server that it came from.
    #[error("{0} is a secret, which can only return to where it came from")]
    SecretWithheld(Placeholder),
    /// For a [`Recipient`](crate::Recipient): the value holds a quote, a backslash or a line break,
    /// and stands in a text where that may not be safe.
    #[error(
        "the value of {0} holds a character that could change the meaning of the text around it"
    )]
    ChangesMeaning(Placeholder),
    /// A detector failed, or reported a range that is not in the text.
    #[error("a detector failed: {0}")]
    Detector(DetectorError),
    /// The store failed.
    #[error("the vault's store failed: {0}")]
    Store(StoreError),
    /// None of the keys is the one that the scope was written under.
    #[error("this scope's vault was written under another master key")]
    WrongKey,
    /// The record at this position was changed, moved or lost.
    #[error("record {0} of this scope's vault is damaged")]
    DamagedRecord(u64),
    /// A later release wrote the scope, in this format.
    #[error("this scope's vault has format {0}; upgrade to use it")]
    NewerFormat(u8),
    /// The store has lost records that it had confirmed, so a placeholder number could be reused.
    #[error("the store has lost records of this scope; use another scope")]
    StoreWentBack,
    /// The scope has used every number that a placeholder can have.
    #[error("this scope has run out of placeholders; use another scope")]
    ScopeFull,
    /// A bug in this crate produced a range outside its text, so the text must be withheld.
    #[error("a replacement does not fit its text; please report this fault")]
    BadRange,
    /// There are no random bytes for a nonce.
    #[error(transparent)]
    Random(#[from] RandomError),
}

impl From<DetectorError> for Error {
    fn from(error: DetectorError) -> Self {
        Self::Detector(error)
    }
}

impl From<BadRange> for Error {
    fn from(_: BadRange) -> Self {
        Self::BadRange
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

/// Why an engine, a policy or a schema cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// One setting is unusable.
    #[error("{setting}: {problem}")]
    Invalid {
        /// The name of the setting.
        setting: String,
        /// What is wrong with it.
        problem: String,
    },
    /// A store was given without a key. A generated key would be lost on exit, leaving the store
    /// unreadable.
    #[error("a vault store needs a master key")]
    StoreWithoutKey,
    /// No key could be generated.
    #[error(transparent)]
    Key(#[from] ig_core::KeyError),
}

impl ConfigError {
    pub(crate) fn invalid(setting: impl ToString, problem: impl ToString) -> Self {
        Self::Invalid { setting: setting.to_string(), problem: problem.to_string() }
    }
}
