use std::{borrow::Cow, fmt};

use ig_core::{canonical_json, strict::Unambiguous};
use serde::{Deserialize, de::DeserializeSeed};
use serde_json::{Value, value::RawValue};

/// The text of one JSON value, with no white space around it.
///
/// Unlike a [`RawValue`], it can be put together from valid parts without being parsed again.
/// Two values are equal if their texts are.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Json<'a>(pub(super) Cow<'a, str>);

impl<'a> Json<'a> {
    /// The value `null`.
    pub const NULL: Self = Self(Cow::Borrowed("null"));

    pub(super) const EMPTY_OBJECT: Self = Self(Cow::Borrowed("{}"));

    /// Takes `text` without reading it, for a caller that has put it together from valid parts.
    ///
    /// # Panics
    ///
    /// `text` must be one JSON value, with no white space around it. If it is not, the messages that
    /// hold it are malformed, and reading its [fields](super::RawObject::fields) may panic.
    pub fn from_valid(text: String) -> Self {
        Self(text.into())
    }

    /// Checks that `text` is one JSON value, and keeps it.
    ///
    /// # Errors
    ///
    /// Fails if `text` is not exactly one JSON value.
    pub fn from_text(text: String) -> serde_json::Result<Self> {
        RawValue::from_string(text).map(Self::from)
    }

    /// A JSON string that holds `text`.
    pub fn string(text: &str) -> Self {
        let mut json = String::with_capacity(text.len() + 2);
        canonical_json::write_string(&mut json, text);
        Self::from_valid(json)
    }

    /// An array of these items.
    pub fn array<'i>(items: impl IntoIterator<Item = impl Into<Json<'i>>>) -> Self {
        let mut json = String::new();
        canonical_json::write_array(&mut json, items, |out, item| out.push_str(item.into().text()));
        Self::from_valid(json)
    }

    /// The JSON text.
    pub fn text(&self) -> &str {
        &self.0
    }

    /// The JSON text.
    pub fn into_text(self) -> String {
        self.0.into_owned()
    }

    /// Whether it is `null`.
    pub fn is_null(&self) -> bool {
        self.text() == "null"
    }

    /// Whether it is an object.
    pub fn is_object(&self) -> bool {
        self.text().starts_with('{')
    }

    /// The value as a `T`, if it is one.
    pub fn parse<'s, T: Deserialize<'s>>(&'s self) -> Option<T> {
        serde_json::from_str(self.text()).ok()
    }

    /// What it holds, if it is a string. It is copied only if it has escapes.
    pub fn as_string(&self) -> Option<Cow<'_, str>> {
        let inside = self.text().strip_prefix('"')?.strip_suffix('"')?;
        if inside.contains('\\') { self.parse().map(Cow::Owned) } else { Some(inside.into()) }
    }

    /// Its items, if it is an array.
    pub fn items(&self) -> Option<Vec<Json<'_>>> {
        let items: Vec<&RawValue> = self.parse()?;
        Some(items.into_iter().map(Json::from).collect())
    }

    /// The same value, without a copy of its text.
    pub fn borrowed(&self) -> Json<'_> {
        Json(Cow::Borrowed(self.text()))
    }

    /// The same value, owning its text.
    pub fn into_owned(self) -> Json<'static> {
        Json::from_valid(self.into_text())
    }
}

/// Checks that every parser reads `json` in the same way.
///
/// # Errors
///
/// Fails if it is not JSON, repeats a key, or nests deeper than `max_depth`. The error may quote a
/// key.
pub fn check_unambiguous(json: &str, max_depth: usize) -> serde_json::Result<()> {
    let mut reader = serde_json::Deserializer::from_str(json);
    reader.disable_recursion_limit();
    Unambiguous::new(max_depth).deserialize(&mut reader).map(drop)
}

impl<'a> From<&'a RawValue> for Json<'a> {
    fn from(value: &'a RawValue) -> Self {
        Self(value.get().into())
    }
}

impl From<Box<RawValue>> for Json<'_> {
    fn from(value: Box<RawValue>) -> Self {
        Self::from_valid(Box::<str>::from(value).into())
    }
}

impl<'a> From<&'a Json<'_>> for Json<'a> {
    fn from(value: &'a Json<'_>) -> Self {
        value.borrowed()
    }
}

impl From<Value> for Json<'_> {
    fn from(value: Value) -> Self {
        Self::from_valid(value.to_string())
    }
}

impl From<bool> for Json<'_> {
    fn from(value: bool) -> Self {
        Self(Cow::Borrowed(if value { "true" } else { "false" }))
    }
}

impl From<i64> for Json<'_> {
    fn from(value: i64) -> Self {
        Self::from_valid(value.to_string())
    }
}

impl From<u64> for Json<'_> {
    fn from(value: u64) -> Self {
        Self::from_valid(value.to_string())
    }
}

// The text may hold a user's data.
impl fmt::Debug for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Json({} bytes)", self.text().len())
    }
}
