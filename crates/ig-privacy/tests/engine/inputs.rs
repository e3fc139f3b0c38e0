//! Generated texts and documents, dense with values, cues and awkward characters.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

pub(crate) fn seeded() -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(400, |cases| cases.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() }
}

pub(crate) fn email() -> impl Strategy<Value = String> {
    "(ines|tomas|wen\\.luo|o[0-9]{2})@(fernmail\\.net|quill\\.example\\.org)"
}

fn fragment() -> impl Strategy<Value = String> {
    let values = [
        "Ines Okafor",
        "José García",
        "Okafor",
        "+44 20 7946 0321",
        "(415) 555-0132",
        "4155550132",
        "4111 1111 1111 1111",
        "DE79500105175400000025",
        "536-90-4399",
        "81.143.27.9",
        "2a02:c7f::9d1e:44b0:71ac",
        "12 Baker Street",
        "1984-03-09",
    ];
    let cues = ["Dear", "phone:", "card", "SSN", "born", "Dr.", "name =", "call", "the", "and"];
    let awkward =
        ["\"", "\\", "\\n", "\n", "\t", "[", "]", "{", "}", ",", "_", "/", "😀", "谢谢", "é", "7"];
    prop_oneof![
        3 => email(),
        5 => select(values.to_vec()).prop_map(String::from),
        3 => select(cues.to_vec()).prop_map(String::from),
        3 => select(awkward.to_vec()).prop_map(String::from),
        2 => "\\[(EMAIL|PERSON|PHONE|MAX)_[1-3]\\]?",
        1 => "\\PC{1,3}",
    ]
}

pub(crate) fn text() -> impl Strategy<Value = String> {
    let gap = select(vec![" ", " ", " ", ", ", ""]);
    vec((fragment(), gap), 0..10).prop_map(|parts| parts.into_iter().map(|(a, b)| a + b).collect())
}

pub(crate) fn document() -> impl Strategy<Value = Value> {
    let numbers = [4_155_550_132_u64, 536_904_399, 4_111_111_111_111_111, 7, u64::MAX];
    let scalar = prop_oneof![
        4 => text().prop_map(Value::from),
        3 => fragment().prop_map(Value::from),
        2 => select(numbers.to_vec()).prop_map(Value::from),
        1 => any::<f64>().prop_map(Value::from),
        1 => any::<Option<bool>>().prop_map(Value::from),
    ];
    scalar.prop_recursive(4, 24, 5, |inner| {
        let keys =
            ["name", "full_name", "email", "phone", "ssn", "diagnosis", "user", "note", "id"];
        let key = prop_oneof![4 => select(keys.to_vec()).prop_map(String::from), 1 => fragment()];
        let object = btree_map(key, inner.clone(), 0..5).prop_map(Value::from_iter).boxed();
        prop_oneof![
            3 => object.clone(),
            1 => object.prop_map(|object| Value::from(object.to_string())),
            1 => vec(inner, 0..4).prop_map(Value::from),
        ]
    })
}
