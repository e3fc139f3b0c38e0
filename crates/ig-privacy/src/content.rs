use std::borrow::Cow;

use serde_json::Value;

use crate::Error;

/// What a session can protect and restore: a `str` or `String` as plain text, a
/// [`serde_json::Value`], or [`JsonText`].
pub trait Content {
    /// What it becomes.
    type Output;

    #[doc(hidden)]
    const IS_JSON: bool;

    #[doc(hidden)]
    fn source(&self) -> Cow<'_, str>;

    #[doc(hidden)]
    fn rebuild(&self, source: Cow<'_, str>) -> Result<Self::Output, Error>;
}

/// JSON as its source text. It is the faster form, and every byte that is not replaced stays:
/// spacing, the order of keys, escapes, and numbers of any size.
#[derive(Clone, Copy)]
pub struct JsonText<'a>(pub &'a str);

impl std::fmt::Debug for JsonText<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("JsonText(..)")
    }
}

macro_rules! text_content {
    ($($type:ty, $is_json:literal, |$this:ident| $source:expr;)*) => {$(
        impl Content for $type {
            type Output = String;
            const IS_JSON: bool = $is_json;

            fn source(&self) -> Cow<'_, str> {
                let $this = self;
                $source.into()
            }

            fn rebuild(&self, source: Cow<'_, str>) -> Result<String, Error> {
                Ok(source.into_owned())
            }
        }
    )*};
}

text_content! {
    str, false, |text| text;
    String, false, |text| text;
    JsonText<'_>, true, |json| json.0;
}

impl Content for Value {
    type Output = Self;
    const IS_JSON: bool = true;

    fn source(&self) -> Cow<'_, str> {
        serde_json::to_string(self).unwrap_or_default().into()
    }

    fn rebuild(&self, source: Cow<'_, str>) -> Result<Self, Error> {
        let Cow::Owned(changed) = source else { return Ok(self.clone()) };
        let too_much = Error::Json { problem: "it is too deep or a number too big", offset: 0 };
        let changed = serde_json::from_str(&changed).map_err(|_| too_much)?;
        if size(&changed) == size(self) { Ok(changed) } else { Err(Error::KeysCollide) }
    }
}

fn size(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(size).sum::<usize>(),
        Value::Object(members) => 1 + members.values().map(size).sum::<usize>(),
        _ => 1,
    }
}
