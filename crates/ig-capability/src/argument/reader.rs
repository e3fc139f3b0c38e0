//! Picks the restricted values out of the arguments in one pass, and skips the rest.

use alloc::{borrow::Cow, collections::BTreeMap, string::String, vec, vec::Vec};
use core::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::condition::{ArgumentFault, Value};

/// The index of a node in the tree of wanted keys. Keys that differ only by case share a node.
type Place = usize;

const TOP: Place = 0;

/// The tree of keys that the rules name: for each place, the places inside it by folded key.
pub(crate) struct Wanted(Vec<BTreeMap<String, Place>>);

/// What the arguments hold at each wanted place.
pub(crate) struct Found<'a> {
    wanted: Wanted,
    members: BTreeMap<Place, Member<'a>>,
}

enum Member<'a> {
    Single { key: Cow<'a, str>, value: Value<'a> },
    Repeated,
}

impl Wanted {
    pub(crate) fn new<'k>(key_paths: impl Iterator<Item = &'k [String]>) -> Self {
        let mut wanted = Self(vec![BTreeMap::new()]);
        for keys in key_paths {
            let mut place = TOP;
            for key in keys {
                place = wanted.add(place, key);
            }
        }
        wanted
    }

    pub(crate) fn read(self, json: &str) -> Result<Found<'_>, ArgumentFault> {
        let mut members = BTreeMap::new();
        let mut parser = serde_json::Deserializer::from_str(json);
        let outcome = Reader { wanted: &self, members: &mut members, place: TOP }
            .deserialize(&mut parser)
            .and_then(|_| parser.end());
        // The parser's own message could quote a value.
        outcome.map_err(|_| ArgumentFault::Unreadable)?;
        Ok(Found { wanted: self, members })
    }

    fn add(&mut self, outer: Place, key: &str) -> Place {
        if let Some(place) = self.inside(outer, key) {
            return place;
        }
        let place = self.0.len();
        self.0.push(BTreeMap::new());
        if let Some(inside) = self.0.get_mut(outer) {
            inside.insert(fold_case(key), place);
        }
        place
    }

    fn inside(&self, outer: Place, key: &str) -> Option<Place> {
        self.0.get(outer)?.get(&fold_case(key)).copied()
    }
}

impl<'a> Found<'a> {
    /// Returns the value at the path `keys`. Each key must occur once, with exactly this spelling.
    pub(crate) fn get(&self, keys: &[String]) -> Result<&Value<'a>, ArgumentFault> {
        let mut place = TOP;
        let mut last = None;
        for expected in keys {
            place = self.wanted.inside(place, expected).ok_or(ArgumentFault::Missing)?;
            last = match self.members.get(&place) {
                Some(Member::Single { key, value }) if key == expected => Some(value),
                Some(Member::Repeated) => return Err(ArgumentFault::Ambiguous),
                _ => return Err(ArgumentFault::Missing),
            };
        }
        last.ok_or(ArgumentFault::Missing)
    }
}

/// Case-folds a key, so that keys which any server treats as equal compare equal. Examples are `ſ`
/// and `s` in Go, and `İ` and `i` in Java.
fn fold_case(key: &str) -> String {
    const DOT_ABOVE: char = '\u{307}';
    let mut folded = key.to_lowercase().to_uppercase();
    folded.retain(|character| character != DOT_ABOVE);
    folded
}

/// Reads the value at one place, and records the wanted members inside it.
struct Reader<'r, 'a> {
    wanted: &'r Wanted,
    members: &'r mut BTreeMap<Place, Member<'a>>,
    place: Place,
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> DeserializeSeed<'a> for Reader<'_, 'a> {
    type Value = Value<'a>;

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<Value<'a>, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Reader<'_, 'a> {
    type Value = Value<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Value<'a>, A::Error> {
        while let Some(Key(key)) = object.next_key()? {
            let Some(place) = self.wanted.inside(self.place, &key) else {
                object.next_value::<IgnoredAny>()?;
                continue;
            };
            let inner = Reader { wanted: self.wanted, members: self.members, place };
            let value = object.next_value_seed(inner)?;
            let member = if self.members.contains_key(&place) {
                Member::Repeated
            } else {
                Member::Single { key, value }
            };
            self.members.insert(place, member);
        }
        Ok(Value::Other)
    }

    fn visit_seq<A: SeqAccess<'a>>(self, list: A) -> Result<Value<'a>, A::Error> {
        IgnoredAny.visit_seq(list).map(|_| Value::Other)
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Value<'a>, E> {
        Ok(Value::string(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value<'a>, E> {
        Ok(Value::string(Cow::Owned(text.into())))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value<'a>, E> {
        Ok(Value::Integer(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value<'a>, E> {
        Ok(Value::Integer(number.into()))
    }

    /// Fractions, exponents, `-0` and integers beyond 64 bits all arrive here.
    fn visit_f64<E>(self, _: f64) -> Result<Value<'a>, E> {
        Ok(Value::Other)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value<'a>, E> {
        Ok(Value::Boolean(truth))
    }

    fn visit_unit<E>(self) -> Result<Value<'a>, E> {
        Ok(Value::Other)
    }
}
