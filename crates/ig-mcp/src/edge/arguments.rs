use std::{borrow::Cow, fmt};

use serde::de::Error;
use serde_json::value::RawValue;

use super::outline::{Outline, Place};
use crate::json::{NotAnObject, RawObject};

/// A call's arguments, in the client's own text and checked to be unambiguous JSON. The default
/// value stands for a call without arguments.
#[derive(Clone, Default)]
pub struct Arguments<'a> {
    object: Option<Cow<'a, RawValue>>,
    keys: Vec<Cow<'a, str>>,
    has_twin_keys: bool,
}

impl<'a> Arguments<'a> {
    /// `outline` is that of the message in which `object` was found.
    pub(super) fn found(object: Option<&'a RawValue>, outline: Outline<'a>) -> Self {
        Self {
            object: object.map(Cow::Borrowed),
            keys: outline.argument_keys,
            has_twin_keys: outline.arguments_have_twin_keys,
        }
    }

    /// Reads arguments that a proxy has rewritten, as strictly as a client's.
    ///
    /// # Errors
    ///
    /// Fails if `text` is not a JSON object, repeats a key, or nests deeper than `max_depth`. The
    /// error may quote a key.
    pub fn parse(text: String, max_depth: usize) -> serde_json::Result<Self> {
        let outline = Outline::of(&text, Place::Arguments, max_depth)?;
        let has_twin_keys = outline.arguments_have_twin_keys;
        let keys = outline.argument_keys.into_iter().map(|key| key.into_owned().into()).collect();
        let object = RawValue::from_string(text)?;
        if !object.get().starts_with('{') {
            return Err(Error::custom(NotAnObject));
        }
        Ok(Self { object: Some(Cow::Owned(object)), keys, has_twin_keys })
    }

    /// The object, if the call has one.
    pub fn as_raw(&self) -> Option<&RawValue> {
        self.object.as_deref()
    }

    /// The object, which is `{}` if the call has none.
    pub fn as_object(&self) -> RawObject<'_> {
        self.as_raw().map_or(RawObject::EMPTY, RawObject::known)
    }

    /// The JSON text, which is `{}` if the call has none.
    pub fn text(&self) -> &str {
        self.as_raw().map_or("{}", RawValue::get)
    }

    /// Whether there is no argument.
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// The name of each argument, in the client's order.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.keys.iter().map(|key| &**key)
    }

    /// Whether an object, at any depth, has two keys that differ only by case. A check might then
    /// look at one, while a server that ignores case uses the other.
    pub fn has_twin_keys(&self) -> bool {
        self.has_twin_keys
    }
}

// The values may hold a user's data.
impl fmt::Debug for Arguments<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.keys()).finish()
    }
}
