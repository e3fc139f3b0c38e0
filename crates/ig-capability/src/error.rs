use alloc::string::String;

use ig_core::Printable;

use crate::{CaveatKind, InvalidRule};

/// Why some text is not a token, or a token is not genuine.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TokenError {
    /// The text is longer than this limit.
    #[error("token is longer than the limit of {0} bytes")]
    TooLong(usize),
    /// There are more caveats than this limit.
    #[error("token has more than the limit of {0} caveats")]
    TooManyCaveats(usize),
    /// The text is not unpadded base64url.
    #[error("token is not valid base64url")]
    NotBase64,
    /// The JSON is broken, or has an unknown, repeated or mistyped field.
    #[error("token JSON is malformed: {}", Printable(.0))]
    Malformed(String),
    /// The schema version is not 4.
    #[error("unknown token schema version")]
    UnknownVersion,
    /// This header field is empty.
    #[error("token {0} is required")]
    MissingField(&'static str),
    /// The signature is not unpadded base64url.
    #[error("signature is not valid base64url")]
    SignatureNotBase64,
    /// No key in the ring signed this token, or it was changed.
    #[error("signature mismatch")]
    SignatureMismatch,
}

/// Why a token was not minted, narrowed or renewed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// An allow list names nothing. Leaving it out instead would allow everything.
    #[error("the {0} list is empty; name at least one entry, or leave the list out to allow all")]
    EmptyAllowList(CaveatKind),
    /// A limit does not fit in a signed 64-bit integer.
    #[error("the {0} value is too large")]
    TooLarge(CaveatKind),
    /// The rule for this argument is invalid.
    #[error("the rule for argument {0:?} is invalid: {1}")]
    InvalidRule(String, InvalidRule),
    /// The child would be the same as its parent.
    #[error("nothing to narrow: give at least one restriction")]
    NoRestriction,
    /// A renewal was given a lifetime of zero, or none for a token that has none.
    #[error("the renewal needs a lifetime of more than zero")]
    NoLifetime,
    /// The result could never verify.
    #[error(transparent)]
    Token(#[from] TokenError),
    /// No token id could be made.
    #[cfg(feature = "std")]
    #[error(transparent)]
    Random(#[from] ig_core::system::RandomError),
}
