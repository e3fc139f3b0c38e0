/// Why a request was not protected, or an answer not restored. No error quotes either.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request cannot be read. Nothing of it may be sent.
    #[error("the request cannot be protected: {0}")]
    Request(&'static str),
    /// The request holds binary data, and [that is refused](crate::Conversation::refusing_binary).
    #[error("the request holds binary data, which cannot be checked")]
    Binary,
    /// The provider's answer cannot be read.
    #[error("the provider's answer cannot be read: {0}")]
    Answer(&'static str),
    /// The provider's stream ended before its answer did.
    #[error("the provider's stream ended before the answer was complete")]
    CutOff,
    /// A detector or the vault failed.
    #[error(transparent)]
    Privacy(#[from] ig_privacy::Error),
}
