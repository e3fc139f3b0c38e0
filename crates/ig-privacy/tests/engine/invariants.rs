//! What holds for every input.

use std::collections::HashMap;

use ig_privacy::{Class, PlaceholderStyle, Privacy, RestoreOptions, StreamRestorer, Withheld};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::harness::{MINUTE, Site, protect, restore, session};
use crate::inputs::{document, email, seeded, text};

fn style() -> impl Strategy<Value = PlaceholderStyle> {
    prop_oneof![Just(PlaceholderStyle::Sequential), Just(PlaceholderStyle::Opaque)]
}

/// The containers and their sizes, also inside strings.
fn shape(value: &Value) -> String {
    let sorted = |inside: &mut dyn Iterator<Item = &Value>| {
        let mut shapes: Vec<_> = inside.map(shape).collect();
        shapes.sort();
        shapes.concat()
    };
    match value {
        Value::Array(items) => format!("[{}]", sorted(&mut items.iter())),
        Value::Object(members) => format!("{{{}}}", sorted(&mut members.values())),
        Value::String(text) => match serde_json::from_str(text) {
            Ok(inner @ Value::Object(_)) => format!("'{}'", shape(&inner)),
            _ => ".".into(),
        },
        Value::Number(_) => ".".into(),
        other => other.to_string(),
    }
}

#[derive(Clone, Debug)]
enum Step {
    Protect { process: usize, value: String },
    Restart { process: usize },
    Destroy { process: usize },
    Wait { minutes: i64 },
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        8 => (0..3_usize, email()).prop_map(|(process, value)| Step::Protect { process, value }),
        2 => (0..3_usize).prop_map(|process| Step::Restart { process }),
        1 => (0..3_usize).prop_map(|process| Step::Destroy { process }),
        2 => (0..90_i64).prop_map(|minutes| Step::Wait { minutes }),
    ]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn text_comes_back_and_is_protected_only_once(text in text(), style in style()) {
        let session = Privacy::builder().style(style).build().unwrap().session("test");
        let protected = protect(&session, &text);
        prop_assert_eq!(&protect(&session, &protected), &protected);
        prop_assume!(!protected.contains("[BLOCKED_"));
        prop_assert_eq!(restore(&session, &protected), text);
    }

    #[test]
    fn json_keeps_its_shape_comes_back_and_is_protected_only_once(document in document()) {
        let session = session();
        let protected = session.protect_sync(&document).unwrap();
        prop_assert_eq!(shape(&protected), shape(&document));
        prop_assert_eq!(&session.protect_sync(&protected).unwrap(), &protected);
        for withheld in [Withheld::Mask, Withheld::Redact] {
            let options = RestoreOptions::allow([Class::Sensitive]).withheld(withheld);
            prop_assert_eq!(shape(&session.restore(&protected, &options).unwrap()), shape(&document));
        }
        prop_assume!(!protected.to_string().contains("[BLOCKED_"));
        prop_assert_eq!(session.restore(&protected, &RestoreOptions::trusted()).unwrap(), document);
    }

    #[test]
    fn a_value_keeps_its_placeholder_and_is_caught_in_later_text(
        value in "[A-Z][a-z]{2,8}q [a-z]{3,8}q",
        between in document(),
        style in style(),
    ) {
        let site = Site::new();
        let open = || site.builder().style(style).build().unwrap().session("test");
        let first = open().protect_sync(&json!({"diagnosis": value})).unwrap();
        let placeholder = first["diagnosis"].as_str().unwrap();
        prop_assert!(placeholder.starts_with("[HEALTH_"));
        open().protect_sync(&between).unwrap();
        prop_assert_eq!(protect(&open(), &format!("it is {value}.")), format!("it is {placeholder}."));
    }

    #[test]
    fn a_placeholder_never_means_another_value(steps in vec(step(), 1..40), style in style()) {
        let site = Site::new();
        let start = || site.builder().style(style).build().unwrap();
        let mut processes = [start(), start(), start()];
        let mut meanings = HashMap::new();
        for step in steps {
            match step {
                Step::Protect { process, value } => {
                    let session = processes[process].session("test");
                    let placeholder = protect(&session, &value);
                    prop_assert_eq!(&restore(&session, &placeholder), &value);
                    prop_assert_eq!(&*meanings.entry(placeholder).or_insert(value.clone()), &value);
                }
                Step::Restart { process } => processes[process] = start(),
                Step::Destroy { process } => {
                    pollster::block_on(processes[process].destroy("test")).unwrap();
                }
                Step::Wait { minutes } => site.wait(minutes * MINUTE),
            }
        }
        let session = site.open("test");
        for (placeholder, value) in meanings {
            prop_assert!([&placeholder, &value].contains(&&restore(&session, &placeholder)));
        }
    }

    #[test]
    fn a_stream_equals_the_whole_text_at_every_split(text in text(), style in style()) {
        let session = Privacy::builder().style(style).build().unwrap().session("test");
        let protected = protect(&session, &text) + "[" + &"A".repeat(60);
        let options = RestoreOptions::allow([Class::Pii]).withheld(Withheld::Mask);
        let whole = session.restore(&protected, &options).unwrap();
        for (split, _) in protected.char_indices() {
            let mut stream = session.stream_restorer(options.clone());
            let (head, tail) = protected.split_at(split);
            prop_assert_eq!(&(stream.push(head) + &stream.push(tail) + &stream.flush()), &whole);
            // With no grant, what is flushed is what was held back.
let mut stream = session.stream_restorer(RestoreOptions::default());
let _ = stream.push(head);
prop_assert!(stream.flush().len() < StreamRestorer::HOLD_BACK_LIMIT);
        }
        let mut stream = session.stream_restorer(options);
        let by_character: String = protected.chars().map(|it| stream.push(&it.to_string())).collect();
        prop_assert_eq!(by_character + &stream.flush(), whole);
    }

    #[test]
    fn no_plaintext_is_in_the_store_the_audit_errors_or_debug(secret in "[a-z]{12}") {
        let site = Site::new();
        let scope = format!("{secret}@fernmail.net");
        let privacy = site.process();
        let options = RestoreOptions::trusted();
        let session = privacy.session(&scope);
        let record = json!({"email": scope, "diagnosis": secret, "password": secret.repeat(2)});
        session.restore(&session.protect_sync(&record).unwrap(), &options).map(drop).unwrap();
        let mut stream = session.stream_restorer(options);
        let _ = stream.push(&format!("[{secret}"));
        let broken = format!("{{\"{secret}\": {secret}}}");
        let error = session.protect_sync(&ig_privacy::JsonText(&broken)).unwrap_err();

        let stored = site.records(&scope);
        prop_assert_eq!(stored.len(), 1, "both values share a block");
        let shown = format!(
            "{privacy:?} {session:?} {stream:?} {:?} {:?} {error} {error:?} {}",
            session.audit(),
            session.summary(),
            String::from_utf8_lossy(&stored.concat()),
        );
        prop_assert!(!shown.contains(&secret), "{shown}");
    }
}
