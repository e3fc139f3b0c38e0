use std::{borrow::Cow, fmt};

use ig_core::canonical_json;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::object::{NotAnObject, RawObject};
use super::value::Json;

/// The fields of a JSON object, in their order. They can be edited while the values keep their text.
///
/// ```
/// use ig_mcp::Fields;
///
/// let fields = Fields::parse(r#"{"price":1.10,"Name":"a"}"#)?.with_string("name", "b");
/// assert_eq!(fields.to_object().text(), r#"{"price":1.10,"name":"b"}"#);
/// assert!(Fields::parse("[]").is_err());
/// # Ok::<(), ig_mcp::NotAnObject>(())
/// ```
#[derive(Clone, Default)]
pub struct Fields<'a>(Vec<(Cow<'a, str>, Json<'a>)>);

impl<'a> Fields<'a> {
    /// An object with no fields.
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// Reads the top level of an object.
    ///
    /// # Errors
    ///
    /// Fails if `text` is not a JSON object.
    pub fn parse(text: &'a str) -> Result<Self, NotAnObject> {
        serde_json::from_str(text).map_err(|_| NotAnObject)
    }

    /// Whether it has no fields.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each key with its value, repeats included.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Json<'a>)> {
        self.0.iter().map(|(key, value)| (&**key, value))
    }

    /// As [`iter`](Self::iter), with values that can be replaced.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut Json<'a>)> {
        self.0.iter_mut().map(|(key, value)| (&**key, value))
    }

    /// The first value under `key`, unless it is `null`.
    pub fn get(&self, key: &str) -> Option<&Json<'a>> {
        let (_, value) = self.iter().find(|(other, _)| *other == key)?;
        Some(value).filter(|value| !value.is_null())
    }

    /// The value under `key`, if it is a `T`.
    pub fn get_as<'s, T: Deserialize<'s>>(&'s self, key: &str) -> Option<T> {
        self.get(key)?.parse()
    }

    /// The value under `key`, if it is a string.
    pub fn get_string(&self, key: &str) -> Option<Cow<'_, str>> {
        self.get(key)?.as_string()
    }

    /// The fields of the value under `key`, if it is an object.
    pub fn get_fields(&self, key: &str) -> Option<Fields<'_>> {
        Fields::parse(self.get(key)?.text()).ok()
    }

    /// Sets a field, replacing any whose key is equal ignoring case, since some parsers ignore
    /// case.
    pub fn set(&mut self, key: impl Into<Cow<'a, str>>, value: impl Into<Json<'a>>) {
        let key = key.into();
        match self.0.iter().position(|(other, _)| is_alike(other, &key)) {
            Some(place) => {
                self.retain(|other| !is_alike(other, &key));
                self.0.insert(place, (key, value.into()));
            }
            None => self.0.push((key, value.into())),
        }
    }

    /// As [`set`](Self::set), for building an object.
    #[must_use]
    pub fn with(mut self, key: impl Into<Cow<'a, str>>, value: impl Into<Json<'a>>) -> Self {
        self.set(key, value);
        self
    }

    /// As [`with`](Self::with), if there is a value.
    #[must_use]
    pub fn with_some(self, key: &'a str, value: Option<impl Into<Json<'a>>>) -> Self {
        match value {
            Some(value) => self.with(key, value),
            None => self,
        }
    }

    /// As [`with`](Self::with), for a string.
    #[must_use]
    pub fn with_string(self, key: &'a str, text: &str) -> Self {
        self.with(key, Json::string(text))
    }

    /// Adds the fields of `other` at the end. Unlike [`set`](Self::set), it replaces none.
    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Removes every field with this key, and returns what [`get`](Self::get) would have.
    pub fn remove(&mut self, key: &str) -> Option<Json<'a>> {
        let place = self.0.iter().position(|(other, _)| other == key)?;
        let (_, value) = self.0.remove(place);
        self.retain(|other| other != key);
        Some(value).filter(|value| !value.is_null())
    }

    /// Keeps the fields whose keys pass `keep`.
    pub fn retain(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.0.retain(|(key, _)| keep(key));
    }

    /// The fields whose keys pass `keep`.
    #[must_use]
    pub fn only(&self, keep: impl Fn(&str) -> bool) -> Self {
        Self(self.0.iter().filter(|(key, _)| keep(key)).cloned().collect())
    }

    /// The same fields, owning their text.
    pub fn into_owned(self) -> Fields<'static> {
        let owned = |(key, value): (Cow<'_, str>, Json<'_>)| {
            (Cow::Owned(key.into_owned()), value.into_owned())
        };
        Fields(self.0.into_iter().map(owned).collect())
    }

    /// Writes the object.
    pub fn to_object(&self) -> RawObject<'static> {
        RawObject(Json::from_valid(self.text_between(&[], "")))
    }

    /// Writes the object inside other text. It allocates once, as the object may be large.
    pub(crate) fn text_between(&self, before: &[&str], after: &str) -> String {
        let inside: usize = self.iter().map(|(key, it)| key.len() + it.text().len() + 4).sum();
        let around = before.iter().map(|part| part.len()).sum::<usize>() + after.len();
        let mut out = String::with_capacity(inside + around + 2);
        out.extend(before.iter().copied());
        write_object(&mut out, self.iter(), |out, value| out.push_str(value.text()));
        out + after
    }
}

impl<'a> RawObject<'a> {
    /// Reads its top level.
    pub fn fields(&self) -> Fields<'_> {
        fields_of_object(self.text())
    }

    /// As [`fields`](Self::fields). The values are copied only if the object owns its text.
    pub fn into_fields(self) -> Fields<'a> {
        match self.0.0 {
            Cow::Borrowed(text) => fields_of_object(text),
            Cow::Owned(text) => fields_of_object(&text).into_owned(),
        }
    }
}

#[expect(clippy::expect_used, reason = "the text is an object, and `Key` takes any key")]
fn fields_of_object(text: &str) -> Fields<'_> {
    Fields::parse(text).expect("a RawObject holds a JSON object")
}

impl<'a, K: Into<Cow<'a, str>>> FromIterator<(K, Json<'a>)> for Fields<'a> {
    /// Keeps every field, repeats included.
    fn from_iter<I: IntoIterator<Item = (K, Json<'a>)>>(fields: I) -> Self {
        Self(fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }
}

impl From<Fields<'_>> for Json<'_> {
    fn from(fields: Fields<'_>) -> Self {
        fields.to_object().into()
    }
}

pub(super) fn write_object<'k, V>(
    out: &mut String,
    fields: impl IntoIterator<Item = (&'k str, V)>,
    write_value: impl Fn(&mut String, V),
) {
    out.push('{');
    for (index, (key, value)) in fields.into_iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        canonical_json::write_string(out, key);
        out.push(':');
        write_value(out, value);
    }
    out.push('}');
}

fn is_alike(left: &str, right: &str) -> bool {
    if left.is_ascii() && right.is_ascii() {
        left.eq_ignore_ascii_case(right)
    } else {
        unicase::eq(left, right)
    }
}

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(FieldsVisitor)
    }
}

struct FieldsVisitor;

impl<'de> Visitor<'de> for FieldsVisitor {
    type Value = Fields<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::new();
        while let Some((Key(key), value)) = map.next_entry::<_, &RawValue>()? {
            let key = match key {
                Cow::Borrowed(bytes) => String::from_utf8_lossy(bytes),
                Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
            };
            fields.push((key, value.into()));
        }
        Ok(Fields(fields))
    }
}

/// A key is read as bytes, because JSON allows half a surrogate pair and a `str` does not.
#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, [u8]>);

// The values may hold a user's data.
impl fmt::Debug for Fields<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter().map(|(key, _)| key)).finish()
    }
}
