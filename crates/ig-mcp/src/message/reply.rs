use ig_core::ErrorCode;

use crate::json::{Fields, Json, RawObject};

/// What a request is answered with.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "JSON-RPC has only these")]
pub enum Reply {
    /// It succeeded.
    Result(RawObject<'static>),
    /// It failed.
    Error(ErrorObject),
}

/// A JSON-RPC `error`. A peer's is taken as it is, even if it lacks a code or a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ErrorObject(RawObject<'static>);

impl Reply {
    /// The result `{}`.
    pub const EMPTY: Self = Self::Result(RawObject::EMPTY);

    /// Converts the reply into a `Result`.
    ///
    /// # Errors
    ///
    /// Returns the error object if the reply is an error.
    pub fn into_result(self) -> Result<RawObject<'static>, ErrorObject> {
        match self {
            Self::Result(result) => Ok(result),
            Self::Error(error) => Err(error),
        }
    }
}

impl ErrorObject {
    /// A header of a modern request is missing, or differs from the body.
    pub const HEADER_MISMATCH: i64 = -32020;
    /// A modern client has not declared a capability that the request needs.
    pub const MISSING_CAPABILITY: i64 = -32021;
    /// A modern request is in a revision that the server does not speak.
    pub const UNSUPPORTED_VERSION: i64 = -32022;
    /// There is no such resource. Only the legacy era has this code.
    pub const RESOURCE_NOT_FOUND: i64 = -32002;

    /// An error with no data.
    pub fn new(code: i64, message: &str) -> Self {
        Self(Fields::new().with("code", code).with_string("message", message).to_object())
    }

    /// An error with data.
    pub fn with_data(code: i64, message: &str, data: Json<'_>) -> Self {
        let fields = Fields::new().with("code", code).with("data", data);
        Self(fields.with_string("message", message).to_object())
    }

    /// The error that a server gets for a request that nobody can answer.
    pub fn unanswerable() -> Self {
        Self::new(ErrorCode::MethodNotFound.code(), "no client can answer this request")
    }

    /// The same error, with another code.
    #[must_use]
    pub fn with_code(&self, code: i64) -> Self {
        Self(self.0.fields().with("code", code).to_object())
    }

    /// Its code, if that is an integer.
    pub fn code(&self) -> Option<i64> {
        self.0.fields().get_as("code")
    }

    /// The whole object.
    pub fn as_object(&self) -> &RawObject<'static> {
        &self.0
    }
}

impl From<RawObject<'_>> for ErrorObject {
    fn from(object: RawObject<'_>) -> Self {
        Self(object.into_owned())
    }
}
