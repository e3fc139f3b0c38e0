use alloc::{borrow::Cow, vec::Vec};
use core::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::members::Key;

/// Walks a whole value and fails on a repeated key or on nesting past a limit.
///
/// It builds no value. It returns the number of JSON values, so that the caller can estimate the
/// cost of parsing them.
#[derive(Clone, Copy, Debug)]
pub struct Unambiguous<O = ()> {
    depth: usize,
    max_depth: usize,
    observer: O,
}

/// Receives the keys of each object that an [`Unambiguous`] visits, which saves a second pass.
pub trait KeyObserver<'de>: Copy {
    /// Returns the observer for a nested value: the member `key`, or an array item if `key` is
    /// `None`.
    #[must_use]
    fn inside(self, key: Option<&str>) -> Self;

    /// Receives this value's keys, in order. It is called only for objects.
    fn object(self, keys: &[Cow<'de, str>]);
}

impl<'de> KeyObserver<'de> for () {
    fn inside(self, _: Option<&str>) {}

    fn object(self, _: &[Cow<'de, str>]) {}
}

impl Unambiguous {
    /// The deepest that `serde_json` reads.
    pub const READABLE_DEPTH: usize = 127;

    /// Allows `max_depth` nested arrays and objects.
    pub fn new(max_depth: usize) -> Self {
        Self { depth: 0, max_depth, observer: () }
    }

    /// The same walk, which also reports to `observer`.
    pub fn observed_by<O>(self, observer: O) -> Unambiguous<O> {
        Unambiguous { depth: self.depth, max_depth: self.max_depth, observer }
    }
}

impl<'de, O: KeyObserver<'de>> Unambiguous<O> {
    fn inside(self, key: Option<&str>) -> Self {
        Self { observer: self.observer.inside(key), ..self }
    }

    fn nested<E: Error>(self) -> Result<Self, E> {
        if self.depth >= self.max_depth {
            let limit = self.max_depth;
            return Err(E::custom(format_args!("nested deeper than the limit of {limit} levels")));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

impl<'de, O: KeyObserver<'de>> DeserializeSeed<'de> for Unambiguous<O> {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<usize, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($method:ident($type:ty)),*) => {
        $(fn $method<E>(self, _: $type) -> Result<usize, E> {
            Ok(1)
        })*
    };
}

impl<'de, O: KeyObserver<'de>> Visitor<'de> for Unambiguous<O> {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    accept!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E>(self) -> Result<usize, E> {
        Ok(1)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<usize, A::Error> {
        let nested = self.nested()?.inside(None);
        let mut values = 1;
        while let Some(inside) = items.next_element_seed(nested)? {
            values += inside;
        }
        Ok(values)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<usize, A::Error> {
        let nested = self.nested()?;
        let mut keys = Vec::new();
        let mut values = 1;
        while let Some(Key(key)) = members.next_key()? {
            values += members.next_value_seed(nested.inside(Some(&key)))?;
            keys.push(key);
        }
        self.observer.object(&keys);
        keys.sort_unstable();
        match keys.array_windows().find(|[left, right]| left == right) {
            Some([key, _]) => Err(A::Error::custom(format_args!("duplicate key {key:?}"))),
            None => Ok(values),
        }
    }
}
