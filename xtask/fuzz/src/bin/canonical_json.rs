//! The writer differs from `serde_json` only by Go's extra escapes, and the strict reader by
//! refusing repeated keys.
#![no_main]

use ig_core::canonical_json::write_string;
use ig_core::strict::Unambiguous;
use serde::de::DeserializeSeed;
use serde_json::Value;

fn count(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(count).sum(),
        Value::Object(members) => members.values().map(count).sum(),
        _ => 0,
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut ours = String::new();
    write_string(&mut ours, text);
    let escape = |json: String, it: char| json.replace(it, &format!("\\u{:04x}", u32::from(it)));
    assert_eq!(ours, "<>&\u{2028}\u{2029}".chars().fold(Value::from(text).to_string(), escape));
    assert_eq!(serde_json::from_str::<String>(&ours).unwrap(), text);

    let mut reader = serde_json::Deserializer::from_str(text);
    let values = Unambiguous::new(Unambiguous::READABLE_DEPTH).deserialize(&mut reader);
    match (values.and_then(|it| reader.end().map(|()| it)), fuzz::second_opinion(text.as_bytes())) {
        // A repeated key would have lost the other parser a value.
        (Ok(values), Some(theirs)) => assert_eq!(values, count(&theirs.unwrap())),
        (Err(error), Some(Ok(_))) => assert!(error.to_string().starts_with("duplicate key")),
        _ => {}
    }
});
