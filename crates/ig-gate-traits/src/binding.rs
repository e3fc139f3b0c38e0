use crate::{RateSpec, Value, VerifiedClaims, async_trait};

/// A running component whose actions and signals agents may use. A signal is a named value.
///
/// The gate calls a member only if the tag's metadata advertises it, and only for a caller that has
/// passed every check.
///
/// ```
/// use ig_gate_traits::{ActionError, LiveBinding, Value, async_trait};
///
/// struct Clock;
///
/// #[async_trait]
/// impl LiveBinding for Clock {
///     fn tag(&self) -> &str {
///         "clock"
///     }
///
///     async fn call_action(&self, _name: &str, _: Vec<Value>) -> Result<Value, ActionError> {
///         Ok("noon".into())
///     }
/// }
/// ```
#[async_trait]
pub trait LiveBinding: Send + Sync {
    /// The kind of thing that this is: the part of a tool's name before the `/`.
    fn tag(&self) -> &str;

    /// Runs an action.
    ///
    /// # Errors
    ///
    /// The arguments are wrong, or the action failed.
    async fn call_action(&self, name: &str, arguments: Vec<Value>) -> Result<Value, ActionError>;

    /// Runs an action for the `caller` with these claims. The gate calls this one, and by default
    /// it calls [`call_action`](Self::call_action).
    ///
    /// `caller` is `None` on a surface that anyone may call, because no credential is read there.
    ///
    /// # Errors
    ///
    /// The arguments are wrong, or the action failed.
    async fn call_action_as(
        &self,
        caller: Option<&VerifiedClaims>,
        name: &str,
        arguments: Vec<Value>,
    ) -> Result<Value, ActionError> {
        let _ = caller;
        self.call_action(name, arguments).await
    }

    /// The current value of a signal.
    ///
    /// # Errors
    ///
    /// The signal cannot be read. The default implementation always fails.
    fn get_signal(&self, name: &str) -> Result<Value, ActionError> {
        Err(ActionError::Failed(format!("{name:?} cannot be read")))
    }

    /// Writes a signal that is advertised as an input.
    ///
    /// # Errors
    ///
    /// The value is invalid, or the signal cannot be written. The default implementation always
    /// fails.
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
#[non_exhaustive]
pub enum ActionError {
    /// The caller's parameters are wrong: 400.
    #[error("{0}")]
    InvalidParams(String),
    /// The member failed: 500.
    #[error("{0}")]
    Failed(String),
}
