//! Base64, hex and query strings. Decoding fails unless the bytes are UTF-8.

use std::collections::BTreeMap;

use base64::engine::general_purpose::{self, GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::strings::one_or_many;
use crate::value::{Object, Value};

/// Go ignores the spare bits of the last character.
const LENIENT: GeneralPurposeConfig =
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
const STANDARD: GeneralPurpose = GeneralPurpose::new(&alphabet::STANDARD, LENIENT);
const URL_SAFE: GeneralPurpose = GeneralPurpose::new(&alphabet::URL_SAFE, LENIENT);
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');
/// Go refuses a query that has more.
const MAX_PARAMETERS: usize = 10_000;

pub(super) fn base64_encode(text: &Value) -> Option<Value> {
    Some(STANDARD.encode(text.as_str()?).into())
}

pub(super) fn base64url_encode(text: &Value) -> Option<Value> {
    Some(URL_SAFE.encode(text.as_str()?).into())
}

pub(super) fn base64url_encode_unpadded(text: &Value) -> Option<Value> {
    Some(general_purpose::URL_SAFE_NO_PAD.encode(text.as_str()?).into())
}

pub(super) fn base64_decode(text: &Value) -> Option<Value> {
    from_utf8(decode(&STANDARD, text.as_str()?)?)
}

pub(super) fn base64_is_valid(text: &Value) -> Option<Value> {
    Some(text.as_str().and_then(|text| decode(&STANDARD, text)).is_some().into())
}

pub(super) fn base64url_decode(text: &Value) -> Option<Value> {
    let text = text.as_str()?;
    let padding = match text.len() % 4 {
        _ if text.ends_with('=') => "",
        0 => "",
        2 => "==",
        3 => "=",
        _ => return None,
    };
    from_utf8(decode(&URL_SAFE, &[text, padding].concat())?)
}

fn decode(engine: &GeneralPurpose, text: &str) -> Option<Vec<u8>> {
    engine.decode(text.replace(['\r', '\n'], "")).ok()
}

pub(super) fn hex_decode(text: &Value) -> Option<Value> {
    from_utf8(hex::decode(text.as_str()?).ok()?)
}

fn from_utf8(bytes: Vec<u8>) -> Option<Value> {
    String::from_utf8(bytes).ok().map(Value::from)
}

pub(super) fn escape(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string().replace(' ', "+")
}

pub(super) fn unescape(text: &str) -> Option<Value> {
    let starts_with_hex =
        |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !text.split('%').skip(1).all(starts_with_hex) {
        return None;
    }
    from_utf8(percent_decode_str(&text.replace('+', " ")).collect())
}

pub(super) fn encode_query(parameters: &Value) -> Option<Value> {
    let mut pairs = Vec::new();
    for (name, values) in parameters.as_object()?.iter() {
        let name = escape(name.as_str()?);
        pairs.extend(
            one_or_many(values)?.into_iter().map(|value| format!("{name}={}", escape(value))),
        );
    }
    Some(pairs.join("&").into())
}

pub(super) fn decode_query(query: &Value) -> Option<Value> {
    let query = query.as_str()?;
    if query.contains(';') || query.split('&').count() > MAX_PARAMETERS {
        return None;
    }
    let mut parameters = BTreeMap::<Value, Vec<Value>>::new();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        parameters.entry(unescape(name)?).or_default().push(unescape(value)?);
    }
    let fields = parameters.into_iter().map(|(name, values)| (name, Value::array(values)));
    Some(fields.collect::<Object>().into())
}
