use std::{borrow::Cow, fmt};

use serde::Serialize;
use serde_json::Value;

use crate::Error;

/// What a session can protect and restore: a `str` or `String` as plain text, a
/// [`serde_json::Value`], [`JsonText`], any `Serialize` value in [`Json`], or a reference to one.
pub trait Content {
    /// The type of the protected or restored output.
    type Output;

    #[doc(hidden)]
    const IS_JSON: bool;

    #[doc(hidden)]
    fn source(&self) -> Result<Cow<'_, str>, Error>;

    #[doc(hidden)]
    fn rebuild(&self, source: Cow<'_, str>) -> Result<Self::Output, Error>;
}

/// JSON as its source text. It is the faster form, and every byte that is not replaced stays:
/// spacing, the order of keys, escapes, and numbers of any size.
///
/// ```
/// use ig_privacy::{JsonText, Privacy};
///
/// let session = Privacy::new()?.session("chat");
/// let safe = session.protect_sync(&JsonText(r#"{ "ssn": 536904399, "total": 1.50 }"#))?;
/// assert_eq!(safe, r#"{ "ssn": "[US_SSN_1]", "total": 1.50 }"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
#[expect(clippy::exhaustive_structs, reason = "callers write it as a literal")]
pub struct JsonText<'a>(pub &'a str);

/// Any `Serialize` value, treated as JSON. The output is a [`Value`], because the original type's
/// fields may be unable to hold a placeholder.
///
/// ```
/// use ig_privacy::{Json, Privacy, RestoreOptions};
/// use serde_json::json;
///
/// #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
/// struct Customer {
///     email: String,
///     ssn: u64,
/// }
///
/// let session = Privacy::new()?.session("chat");
/// let customer = Customer { email: "ines@fernmail.net".into(), ssn: 536904399 };
/// let safe = session.protect_sync(&Json(&customer))?;
/// assert_eq!(safe, json!({"email": "[EMAIL_1]", "ssn": "[US_SSN_1]"}));
///
/// let restored = session.restore(&safe, &RestoreOptions::trusted())?;
/// assert_eq!(serde_json::from_value::<Customer>(restored)?, customer);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
#[expect(clippy::exhaustive_structs, reason = "callers write it as a literal")]
pub struct Json<T>(pub T);

impl fmt::Debug for JsonText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JsonText(..)")
    }
}

impl<T> fmt::Debug for Json<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Json(..)")
    }
}

impl Content for str {
    type Output = String;
    const IS_JSON: bool = false;

    fn source(&self) -> Result<Cow<'_, str>, Error> {
        Ok(self.into())
    }

    fn rebuild(&self, source: Cow<'_, str>) -> Result<String, Error> {
        Ok(source.into_owned())
    }
}

impl Content for String {
    type Output = String;
    const IS_JSON: bool = false;

    fn source(&self) -> Result<Cow<'_, str>, Error> {
        Ok(self.into())
    }

    fn rebuild(&self, source: Cow<'_, str>) -> Result<String, Error> {
        Ok(source.into_owned())
    }
}

impl Content for JsonText<'_> {
    type Output = String;
    const IS_JSON: bool = true;

    fn source(&self) -> Result<Cow<'_, str>, Error> {
        Ok(self.0.into())
    }

    fn rebuild(&self, source: Cow<'_, str>) -> Result<String, Error> {
        Ok(source.into_owned())
    }
}

impl Content for Value {
    type Output = Self;
    const IS_JSON: bool = true;

    fn source(&self) -> Result<Cow<'_, str>, Error> {
        serde_json::to_string(self).map(Cow::Owned).map_err(|_| Error::Serialize)
    }

    fn rebuild(&self, source: Cow<'_, str>) -> Result<Self, Error> {
        let Cow::Owned(changed) = source else { return Ok(self.clone()) };
        let too_much = Error::Json {
            problem: "it is nested too deeply, or holds a number that is too big",
            offset: 0,
        };
        let changed = serde_json::from_str(&changed).map_err(|_| too_much)?;
        if size(&changed) == size(self) { Ok(changed) } else { Err(Error::KeysCollide) }
    }
}

impl<T: Serialize> Json<T> {
    /// Discards the cause of a failure, because it may quote the value.
    fn to_value(&self) -> Result<Value, Error> {
        serde_json::to_value(&self.0).map_err(|_| Error::Serialize)
    }
}

impl<T: Serialize> Content for Json<T> {
    type Output = Value;
    const IS_JSON: bool = true;

    fn source(&self) -> Result<Cow<'_, str>, Error> {
        Ok(self.to_value()?.source()?.into_owned().into())
    }

    fn rebuild(&self, source: Cow<'_, str>) -> Result<Value, Error> {
        // Rebuild from the text that was scanned, because the value may have changed since.
        self.to_value()?.rebuild(source.into_owned().into())
    }
}

impl<C: Content + ?Sized> Content for &C {
    type Output = C::Output;
    const IS_JSON: bool = C::IS_JSON;

    fn source(&self) -> Result<Cow<'_, str>, Error> {
        C::source(self)
    }

    fn rebuild(&self, source: Cow<'_, str>) -> Result<C::Output, Error> {
        C::rebuild(self, source)
    }
}

fn size(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(size).sum::<usize>(),
        Value::Object(members) => 1 + members.values().map(size).sum::<usize>(),
        _ => 1,
    }
}
