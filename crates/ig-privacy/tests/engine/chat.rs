//! What a chat loop needs: placeholders as models spell them, streams, and values of any type.

use std::collections::BTreeMap;

use ig_privacy::{Class, Error, Json, JsonText, PolicyConfig, Privacy, RestoreOptions};
use ig_privacy::{Session, StreamRestorer, Withheld};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::harness::{Site, protect, restore, session};
use crate::inputs::seeded;

const INES: &str = "ines@fernmail.net";
const ADDRESS: &str = "The \"Mill\"\n1 Elm St";

/// It has issued `[EMAIL_1]`, `[ADDRESS_1]`, and `[US_SSN_1]` for a number.
fn chat() -> Session {
    let session = session();
    session.protect_sync(&json!({"email": INES, "address": ADDRESS, "ssn": 536904399})).unwrap();
    session
}

fn loose_spellings(placeholder: &str) -> [String; 6] {
    let bare = placeholder.trim_matches(['[', ']']);
    let escaped = bare.replace('_', r"\_");
    [
        format!(r"\[{bare}\]"),
        format!("[{escaped}]"),
        format!(r"\[{escaped}\]"),
        format!(r"\[{escaped}]"),
        bare.into(),
        escaped,
    ]
}

/// Sends `text` through in pieces of `size` characters.
fn streamed(mut stream: StreamRestorer, text: &str, size: usize) -> String {
    let characters: Vec<_> = text.chars().collect();
    let pieces = characters.chunks(size).map(|piece| stream.push(&String::from_iter(piece)));
    pieces.collect::<String>() + &stream.flush()
}

#[test]
fn each_loose_spelling_is_the_placeholder_in_both_styles() {
    let opaque = Site::new().default_builder().build().unwrap().session("test");
    let trusted = RestoreOptions::trusted;
    let strict = RestoreOptions::default().withheld(Withheld::Refuse);
    for session in [session(), opaque] {
        for value in [INES, "536-90-4399"] {
            for spelling in loose_spellings(&protect(&session, value)) {
                let text = format!("To {spelling}, and\n{spelling}");
                let expected = format!("To {value}, and\n{value}");
                assert_eq!(restore(&session, &text), expected);
                assert_eq!(streamed(session.stream_restorer(trusted()), &text, 1), expected);
                assert!(session.has_tokens(&text));

                let json = json!([text]).to_string();
                let stream = session.json_stream_restorer(trusted());
                assert_eq!(streamed(stream, &json, 1), json!([expected]).to_string());
                let refused = session.restore(&JsonText(&json), &strict);
                assert!(matches!(refused, Err(Error::NotGranted { .. })), "{spelling}");
                assert_eq!(session.restore(&text, &RestoreOptions::default()).unwrap(), text);
            }
        }
    }
}

#[test]
fn other_words_stay_even_under_a_strict_restore() {
    let session = chat();
    let strict = RestoreOptions::trusted().withheld(Withheld::Refuse);
    let others =
        r"MY_EMAIL_1 xEMAIL_1 EMAIL_1x EMAIL_1_OLD EMAIL_1\_OLD EMAIL_10 email_1 \[EMAIL_2\]";
    assert_eq!(session.restore(others, &strict).unwrap(), others);
    // A path keeps its backslashes, a list its brackets, and a text that was cut short its end.
    let text = r"C:\[EMAIL_1]\a [EMAIL_1, US_SSN_1] [EMAIL_1";
    assert_eq!(restore(&session, text), format!(r"C:\{INES}\a [{INES}, 536904399] [EMAIL_1"));
}

#[test]
fn markdowns_emphasis_does_not_hide_a_placeholder() {
    let session = chat();
    let stressed = "_EMAIL_1_ __EMAIL_1__, _to EMAIL_1_. _EMAIL_1 is it_ [_EMAIL_1_] ___EMAIL_1___";
    let in_words = r"MY__EMAIL_1 x_EMAIL_1_ _EMAIL_1_x EMAIL_1__2 MY\_EMAIL_1 EMAIL_1____";
    for (text, expected) in
        [(stressed, stressed.replace("EMAIL_1", INES)), (in_words, in_words.into())]
    {
        assert_eq!(restore(&session, text), expected);
        for piece_len in 1..8 {
            let stream = session.stream_restorer(RestoreOptions::trusted());
            assert_eq!(streamed(stream, text, piece_len), expected);
            let stream = session.json_stream_restorer(RestoreOptions::trusted());
            let json = json!([text]).to_string();
            assert_eq!(streamed(stream, &json, piece_len), json!([expected]).to_string());
        }
    }
}

#[test]
fn input_that_spells_a_placeholder_by_chance_comes_back() {
    let code = format!("EMAIL_1 = '{INES}'");
    let fresh = session();
    assert_eq!(protect(&fresh, &code), "EMAIL_1 = '[EMAIL_2]'");
    assert_eq!(restore(&fresh, "EMAIL_1 = '[EMAIL_2]'"), code);

    let used = chat();
    assert_eq!(protect(&used, &code), "[LITERAL_1] = '[EMAIL_1]'");
    assert_eq!(restore(&used, "[LITERAL_1] = '[EMAIL_1]'"), code);
    assert_eq!(protect(&used, r"\[EMAIL_1\] EMAIL_1@fernmail.net"), r"\[EMAIL_1\] [EMAIL_2]");
}

#[test]
fn a_loose_spelling_is_fetched_from_the_store_and_its_echo_is_caught() {
    for index in 0..6 {
        let site = Site::new();
        let reader = site.open("test");
        let arguments =
            json!([format!("\n{}", loose_spellings(&protect(&site.open("test"), INES))[index])]);
        let trusted = RestoreOptions::trusted();
        let restored = pollster::block_on(reader.restore_latest(&arguments, &trusted));
        assert_eq!(restored.unwrap(), json!([format!("\n{INES}")]));

        let echoes = PolicyConfig::new().detector(reader.echoes_of(&arguments).unwrap());
        let policy = reader.policy().layered(echoes).unwrap();
        assert_eq!(policy.detect_sync(&format!("{INES}Zz")).unwrap().len(), 1);
    }
}

#[test]
fn a_loose_spelling_is_an_occurrence_and_a_server_cannot_plant_one() {
    let session = Site::new().default_builder().build().unwrap().session("test");
    let from_server = session.with_source(ig_privacy::Source::new("wiki", "read"));
    for spelling in loose_spellings(&protect(&session, INES)) {
        assert_eq!(session.occurrences(&json!({"to": spelling})).unwrap().len(), 1);
        assert_eq!(restore(&session, &protect(&from_server, &spelling)), spelling);
    }
}

#[test]
fn a_json_stream_escapes_values_and_restores_numbers() {
    let arguments = json!({
        "body": "Ship to [ADDRESS_1].",
        "inner": json!({"to": "[ADDRESS_1]"}).to_string(),
        "ssn": "[US_SSN_1]",
        "[US_SSN_1]": "\u{1f600}",
    });
    let expected = json!({
        "body": format!("Ship to {ADDRESS}."),
        "inner": json!({"to": ADDRESS}).to_string(),
        "ssn": 536904399,
        "536904399": "\u{1f600}",
    });
    for size in 1..20 {
        let stream = chat().json_stream_restorer(RestoreOptions::trusted());
        let restored = streamed(stream, &arguments.to_string(), size);
        assert_eq!(serde_json::from_str::<Value>(&restored).unwrap(), expected);
    }
}

#[test]
fn a_stream_holds_back_only_what_may_be_a_placeholder() {
    let session = chat();
    let mut text = session.stream_restorer(RestoreOptions::trusted());
    assert_eq!(text.push("Hello, I"), "Hello, I");
    assert_eq!(text.push(" am E"), " am ");
    assert_eq!(text.push("d"), "Ed");

    let mut json = session.json_stream_restorer(RestoreOptions::trusted());
    assert_eq!(json.push(r#"{"a": "[EMAIL_1], hello"#), format!(r#"{{"a": "{INES}, hello"#));
    assert_eq!(json.push(r" caf\u00"), " caf");
    assert_eq!(json.push("e9 [EMA"), r"\u00e9 ");
    assert_eq!(json.flush(), "[EMA");
}

#[test]
fn any_serializable_value_is_protected_and_restored() {
    #[derive(serde::Serialize)]
    struct Customer {
        emails: Vec<&'static str>,
        ssn: u64,
    }
    let session = session();
    let safe = session.protect_sync(&Json(Customer { emails: vec![INES], ssn: 536904399 }));
    assert_eq!(safe.unwrap(), json!({"emails": ["[EMAIL_1]"], "ssn": "[US_SSN_1]"}));
    let restored = session.restore(&Json(("[EMAIL_1]", 7)), &RestoreOptions::trusted());
    assert_eq!(restored.unwrap(), json!([INES, 7]));

    let odd_keys = BTreeMap::from([((1, 2), INES)]);
    assert!(matches!(session.protect_sync(&Json(odd_keys)), Err(Error::Serialize)));
    assert!(matches!(session.protect_sync(&Json(u128::MAX)), Err(Error::Serialize)));
}

#[test]
fn detections_and_audit_events_serialize() {
    let privacy = Privacy::builder().clock(|| 1500).build().unwrap();
    let found = serde_json::to_string(&privacy.detect(INES).unwrap()).unwrap();
    assert_eq!(found, r#"[{"entity":"EMAIL","range":{"start":0,"end":17},"confidence":0.95}]"#);

    let session = privacy.session("test");
    let safe = protect(&session, &format!("{INES} password=tr0ub4dor"));
    session.restore(&safe, &RestoreOptions::trusted().principal("ui")).unwrap();
    let expected = json!([
        {"at": 1500, "kind": {"tokenized": "[EMAIL_1]"}, "principal": null},
        {"at": 1500, "kind": {"blocked": "PASSWORD"}, "principal": null},
        {"at": 1500, "kind": {"restored": "[EMAIL_1]"}, "principal": "ui"},
    ]);
    assert_eq!(json!(session.audit()), expected);
    assert_eq!(session.audit()[0].time(), ig_privacy::UnixMillis(1500));
}

/// Texts that are made of the parts of placeholders.
fn fragments() -> impl Strategy<Value = String> {
    #[rustfmt::skip]
    const PARTS: &[&str] = &[
        "[", "]", r"\[", r"\]", r"\", "_", r"\_", "1", "_1", "EMAIL", "EMAIL_1", r"EMAIL\_1", "US_SSN_1",
        "[US_SSN_1]", "ADDRESS_1", "n", "X", " ", "\n", "\"", "é", "{", "[\"", "\"]",
        "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA",
    ];
    vec(select(PARTS), 0..10).prop_map(|parts| parts.concat())
}

fn options() -> impl Strategy<Value = RestoreOptions> {
    select(vec![
        RestoreOptions::trusted(),
        RestoreOptions::allow([Class::Sensitive]).withheld(Withheld::Mask),
    ])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, ..seeded() })]

    #[test]
    fn a_text_stream_equals_the_whole(text in fragments(), options in options(), size in 1..9_usize) {
        let session = chat();
        let whole = session.restore(&text, &options).unwrap();
        prop_assert_eq!(streamed(session.stream_restorer(options), &text, size), whole);
    }

    #[test]
    fn a_json_stream_equals_the_whole(
        key in fragments(),
        text in fragments(),
        options in options(),
        size in 1..9_usize,
    ) {
        let session = chat();
        let inner = json!([text]).to_string();
        let json = json!([{key: text, "b": [{}, text]}, inner]).to_string().replace("X", r"\u005b");
        let whole = session.restore(&JsonText(&json), &options).unwrap();
        prop_assert_eq!(streamed(session.json_stream_restorer(options), &json, size), whole);
    }

    #[test]
    fn a_json_stream_loses_nothing_of_broken_json(text in fragments(), size in 1..9_usize) {
        let stream = chat().json_stream_restorer(RestoreOptions::default());
        let broken = format!("\"{text}");
        prop_assert_eq!(streamed(stream, &broken, size), broken);
    }

    #[test]
    fn what_a_new_scope_protects_comes_back(text in fragments()) {
        let session = session();
        let text = format!("{INES} SSN 536-90-4399 {text}");
        prop_assert_eq!(restore(&session, &protect(&session, &text)), text);
    }
}
