use ig_core::Printable;
use ig_core::system::RandomError;
use ig_store_traits::StoreError;

/// Why a login, a refresh or a logout failed. The message holds no token or secret.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is wrong, or one is missing that this server needs.
    #[error("{}", Printable(.0))]
    Config(String),
    /// The server or its authorization server said something that cannot be used or trusted.
    #[error("{}", Printable(.0))]
    Unusable(String),
    /// A server or the store did not answer, so a later attempt may work.
    #[error("{}", Printable(.0))]
    Unavailable(String),
    /// The authorization server refused the request.
    #[error("the authorization server refused: {}", Printable(explained(code, description)))]
    Refused {
        /// OAuth's code, such as `invalid_grant`.
        code: String,
        /// The server's own words, if any.
        description: String,
    },
}

impl Error {
    pub(crate) fn refused(code: &str, description: &str) -> Self {
        Self::Refused { code: format!("{code:.100}"), description: format!("{description:.300}") }
    }

    pub(crate) fn has_code(&self, codes: &[&str]) -> bool {
        matches!(self, Self::Refused { code, .. } if codes.contains(&code.as_str()))
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::Unavailable(format!("the store of logins failed: {error}"))
    }
}

impl From<RandomError> for Error {
    fn from(error: RandomError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

fn explained(code: &str, description: &str) -> String {
    if description.is_empty() { code.into() } else { format!("{code} ({description})") }
}
