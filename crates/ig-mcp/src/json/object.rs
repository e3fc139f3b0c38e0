use serde_json::value::RawValue;

use super::value::Json;

/// The text of a JSON value that is known to be an object. The default is `{}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RawObject<'a>(pub(super) Json<'a>);

/// Something else was found where a JSON object was needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it is not a JSON object")]
#[expect(clippy::exhaustive_structs, reason = "there is nothing more to say")]
pub struct NotAnObject;

impl<'a> RawObject<'a> {
    /// The object `{}`.
    pub const EMPTY: Self = Self(Json::EMPTY_OBJECT);

    /// Takes a value that is already known to be JSON, without parsing it again.
    ///
    /// # Errors
    ///
    /// Fails if the value is not an object.
    pub fn new(value: impl Into<Json<'a>>) -> Result<Self, NotAnObject> {
        let value = value.into();
        if value.is_object() { Ok(Self(value)) } else { Err(NotAnObject) }
    }

    /// Checks that `text` is one JSON object.
    ///
    /// # Errors
    ///
    /// Fails if `text` is not a JSON object.
    pub fn parse(text: &'a str) -> Result<Self, NotAnObject> {
        Self::new(serde_json::from_str::<&RawValue>(text).map_err(|_| NotAnObject)?)
    }

    /// As [`parse`](Self::parse), and it keeps the text.
    ///
    /// # Errors
    ///
    /// Fails if `text` is not a JSON object.
    pub fn from_text(text: String) -> Result<Self, NotAnObject> {
        Self::new(Json::from_text(text).map_err(|_| NotAnObject)?)
    }

    /// Wraps a value that is known to be an object.
    pub(crate) fn known(object: &'a RawValue) -> Self {
        Self(object.into())
    }

    /// The JSON text.
    pub fn text(&self) -> &str {
        self.0.text()
    }

    /// The same object, without a copy of its text.
    pub fn borrowed(&self) -> RawObject<'_> {
        RawObject(self.0.borrowed())
    }

    /// The same object, owning its text.
    pub fn into_owned(self) -> RawObject<'static> {
        RawObject(self.0.into_owned())
    }
}

impl Default for RawObject<'_> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<'a> From<RawObject<'a>> for Json<'a> {
    fn from(object: RawObject<'a>) -> Self {
        object.0
    }
}

impl<'a> From<&'a RawObject<'_>> for Json<'a> {
    fn from(object: &'a RawObject<'_>) -> Self {
        object.0.borrowed()
    }
}
