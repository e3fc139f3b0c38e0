use ig_core::Printable;

/// Why the JWT plugin cannot be set up.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JwtError {
    /// Without both, a token that was meant for another service would pass.
    #[error("an issuer and an audience are required")]
    NoIssuerOrAudience,
    /// The secret has only this many bytes.
    #[error("the secret has {0} bytes, and HS256 needs at least 32")]
    ShortSecret(usize),
    /// The key cannot be used, for this reason.
    #[error("unusable key: {0}")]
    UnusableKey(&'static str),
    /// The key set cannot be had, for this reason.
    #[error("cannot load the JWKS: {}", Printable(.0))]
    Jwks(String),
}

impl JwtError {
    pub(super) fn jwks(cause: impl ToString) -> Self {
        Self::Jwks(cause.to_string())
    }
}
