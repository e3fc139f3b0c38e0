use std::error::Error;
use std::fmt::{self, Display};
use std::sync::Arc;

/// A store operation failed. Callers treat this as an outage, never as a refusal.
///
/// A write can be committed even though its reply is lost. So by default an error means that the
/// write may have been applied. A store that knows otherwise can say so:
///
/// ```
/// use ig_store_traits::StoreError;
///
/// assert!(StoreError::new("no answer in time").may_have_been_applied());
/// assert!(!StoreError::new("no connection").before_write().may_have_been_applied());
/// ```
#[derive(Clone, Debug)]
pub struct StoreError {
    cause: Arc<dyn Error + Send + Sync>,
    is_loss: bool,
    may_have_been_applied: bool,
}

impl StoreError {
    /// Wraps an error or a message. It may be logged, so it must hold no secret.
    pub fn new(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self { cause: cause.into().into(), is_loss: false, may_have_been_applied: true }
    }

    /// Creates an error for state that is missing or was replaced. Retrying will not help.
    pub fn loss(reason: impl Display) -> Self {
        Self { is_loss: true, ..Self::new(reason.to_string()) }
    }

    /// Marks the error as coming from an operation that changed nothing and cannot take effect
    /// later.
    #[must_use]
    pub fn before_write(self) -> Self {
        Self { may_have_been_applied: false, ..self }
    }

    /// Marks the error as coming from a multi-step operation in which an earlier step has written.
    #[must_use]
    pub fn after_write(self) -> Self {
        Self { may_have_been_applied: true, ..self }
    }

    /// Whether the operation may have changed the store despite the error.
    pub fn may_have_been_applied(&self) -> bool {
        self.may_have_been_applied
    }

    /// Whether it was made by [`loss`](Self::loss).
    pub fn is_loss(&self) -> bool {
        self.is_loss
    }
}

impl Display for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(&self.cause, f)
    }
}

impl Error for StoreError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.cause.source()
    }
}
