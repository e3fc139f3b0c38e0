//! Reads JSON into Rego values, with each number as it is written.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Fields, Value};
use crate::error::Failure;

type ReadNumber<'a> = &'a mut dyn FnMut(&str) -> Option<Value>;

pub(crate) fn read(text: &str, read_number: ReadNumber<'_>) -> Result<Value, Failure> {
    let mut reader = Reader { numbers: NumberTexts(text), read_number, failure: Failure::Input };
    let mut parser = serde_json::Deserializer::from_str(text);
    let value = reader.deserialize(&mut parser).and_then(|value| parser.end().map(|()| value));
    value.map_err(|_| reader.failure)
}

struct Reader<'a> {
    /// serde gives a number only after rounding it, so its source text is read from here in
    /// parallel.
    numbers: NumberTexts<'a>,
    read_number: ReadNumber<'a>,
    failure: Failure,
}

impl Reader<'_> {
    fn next_number<E: de::Error>(&mut self) -> Result<Value, E> {
        let text = self.numbers.next().ok_or_else(|| E::custom(Failure::Input))?;
        (self.read_number)(text).ok_or_else(|| {
            self.failure = Failure::Inexact;
            E::custom(self.failure)
        })
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::String(text.into()))
    }

    fn visit_u64<E: de::Error>(self, _: u64) -> Result<Value, E> {
        self.next_number()
    }

    fn visit_i64<E: de::Error>(self, _: i64) -> Result<Value, E> {
        self.next_number()
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<Value, E> {
        self.next_number()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Value, A::Error> {
        let mut items = Vec::<Value>::new();
        while let Some(item) = array.next_element_seed(&mut *self)? {
            items.push(item);
        }
        Ok(Value::Array(items.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Value, A::Error> {
        let mut members = Vec::new();
        while let Some(key) = object.next_key_seed(&mut *self)? {
            members.push((key, object.next_value_seed(&mut *self)?));
        }
        let fields = Fields::from_pairs(members).map(Value::Object);
        fields.ok_or_else(|| de::Error::custom("a key is repeated"))
    }
}

/// Iterates over the source text of the numbers in a JSON text. It only scans text that the parser
/// has already accepted.
struct NumberTexts<'a>(&'a str);

impl<'a> Iterator for NumberTexts<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let mut in_string = false;
        let mut escaped = false;
        let start = self.0.bytes().position(|byte| {
            in_string ^= byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
            !in_string && matches!(byte, b'-' | b'0'..=b'9')
        })?;
        let rest = self.0.get(start..)?;
        self.0 = rest.trim_start_matches(|c| matches!(c, '0'..='9' | '-' | '+' | '.' | 'e' | 'E'));
        rest.get(..rest.len() - self.0.len())
    }
}
