use crate::{RateSpec, Value, async_trait};

/// One running instance of something that agents may use.
///
/// The gate calls a member only if the tag's metadata advertises it, and only for a caller that has
/// passed every check.
#[async_trait]
pub trait LiveBinding: Send + Sync {
    /// The kind of thing that this is: the part of a tool's name before the `/`.
    fn tag(&self) -> &str;

    /// Runs an action.
    async fn call_action(&self, name: &str, arguments: Vec<Value>) -> Result<Value, ActionError>;

    /// The current value of a signal.
    fn get_signal(&self, name: &str) -> Result<Value, ActionError> {
        Err(ActionError::Failed(format!("{name:?} cannot be read")))
    }

    /// Writes a signal that is advertised as an input.
    fn set_signal(&self, name: &str, value: Value) -> Result<(), ActionError> {
        let _ = value;
        Err(ActionError::Failed(format!("{name:?} cannot be written")))
    }

    /// The scope that every caller needs, on top of any that the metadata asks for.
    fn scope(&self) -> Option<&str> {
        None
    }

    /// How often each caller may use the tag. Declaring a limit shuts out anonymous callers.
    fn rate_limit(&self) -> Option<RateSpec> {
        None
    }
}

/// Why a member gave no result. The caller sees the text, so it must hold nothing private.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ActionError {
    /// The caller's parameters are wrong: 400.
    #[error("{0}")]
    InvalidParams(String),
    /// The member failed: 500.
    #[error("{0}")]
    Failed(String),
}
