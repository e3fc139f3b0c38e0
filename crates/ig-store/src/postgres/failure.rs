//! Errors that are safe to log.

use std::error::Error;
use std::fmt::Display;
use std::iter;

use ig_store_traits::StoreError;

/// The classes of SQLSTATE whose messages are about the server, the session or the schema.
/// Others may quote a value.
const QUOTABLE_CLASSES: [&str; 12] =
    ["08", "25", "28", "3D", "3F", "40", "42", "53", "54", "55", "57", "58"];

pub(super) type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub(super) struct Failure(String);

impl Failure {
    pub(super) fn new(message: impl Display) -> Self {
        Self(format!("Postgres: {message}"))
    }

    pub(super) fn hint(self, advice: &str) -> Self {
        Self(format!("{}; {advice}", self.0))
    }

    pub(super) fn late() -> Self {
        Self::new("no answer in time")
    }

    pub(super) fn stopped() -> Self {
        Self::new("the store's thread has stopped")
    }
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(refusal) = error.as_db_error() else {
            let causes = iter::successors(Some(&error as &dyn Error), |&error| error.source());
            return Self::new(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "));
        };
        let code = refusal.code().code();
        let is_quotable = QUOTABLE_CLASSES.iter().any(|class| code.starts_with(class));
        let message = if is_quotable { refusal.message() } else { "a statement was refused" };
        Self::new(format_args!("{message} (SQLSTATE {code})"))
    }
}

impl From<Failure> for StoreError {
    fn from(failure: Failure) -> Self {
        Self::new(failure.0)
    }
}
