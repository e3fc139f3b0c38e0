use serde::Deserialize;

/// What happens to a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    /// It is stored, and replaced by a placeholder.
    Tokenize,
    /// It is replaced by `[BLOCKED_<TYPE>]`, and never stored.
    Block,
    /// It is left unchanged.
    Public,
}
