//! Each case marks the names that must be found, and no others, with `«` and `»`.

use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn detections(text: &str) -> Vec<ig_privacy_traits::Detection> {
    let mut found = Vec::new();
    find(text, std::slice::from_ref(&(0..text.len())), &mut found);
    found
}

#[track_caller]
fn check(cases: &[&str]) {
    let marked = cases.iter().map(|case| {
        let mut text = case.replace(['«', '»'], "");
        for detection in detections(&text).iter().rev() {
            text.insert(detection.range.end, '»');
            text.insert(detection.range.start, '«');
        }
        text
    });
    let wrong: Vec<_> = marked.zip(cases).filter(|(got, wanted)| got != *wanted).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn names_need_no_cue() {
    check(&[
        "«Ines Okafor» opened the account.",
        "The parcel went to «Priya Raghunathan» and «Nguyen Van Minh».",
        "«Mark Brown» is away, so «Samantha» has the keys.",
        "A note from «Wisława Szczepańska», «Ömer Yılmaz» and «Иван Петров».",
        "It reached «Takamizawa Brzezowski» late.",
    ]);
}

#[test]
fn a_name_keeps_all_its_parts() {
    check(&[
        "Ask «Ludwig van der Meer» or «Maria de la Cruz».",
        "«Omar al-Rashid», «Jean-Luc O'Brien» and «Kim Ji-won» left.",
        "«J. R. Okafor» met «Anna K. McAllister» and «Ines O.» today.",
        "«Robert Downey Jr.» and «Henry Okafor III» came; «Ines Okafor», MD did not.",
        "«Okafor, Ines» | «DUPONT Jean» | «Jean DUPONT» | «MARIA GONZALEZ»",
        "«May Chen», «Li Wei» and «La Toya Jackson» came.",
        "«John Smith» Software Engineer",
        "It is «Ines Okafor»'s turn.",
    ]);
}

#[test]
fn cues_make_a_name_of_a_doubtful_word() {
    check(&[
        "Please see Dr. «Early» and Mrs «Young».",
        "Sehr geehrter Herr «Vogel»,",
        "Dear «Hope»,\nIt is done.\n\nKind regards,\n«Zorvana»",
        "My name is «Quillon».",
        "Then «Baker» said that it rained.",
        "Judge «Ines Okafor» ruled.",
        "«Xiv Qarn» <xq@example.com>",
        "Brown paint and Hope Springs are on the Table.",
    ]);
}

#[test]
fn lower_case_needs_a_cue_or_a_chat_message() {
    let padding = "Nothing To See Here. ";
    check(&[
        "can you send it to «maria gonzalez» before friday?",
        &format!("{padding}Well, my name is «zorvana okafor» and I am locked out."),
        &format!("{padding}Hi «ines», it is done."),
        &format!("{padding}The file name is zorvana and it is empty."),
        "will you mark the bill as paid?",
    ]);
}

#[test]
fn a_part_of_a_name_is_found_again() {
    check(&["«Ines Baker» joined us. Later, «Baker» left.", "It was late. Later, Baker left."]);
}

#[test]
fn other_scripts_emoji_and_escapes_end_a_word() {
    check(&[
        "请联系«Ines Okafor»确认🎉«Maria Gonzalez»🎉",
        r"first line\n«Ines Okafor»\nlast line",
    ]);
}

#[test]
fn firms_places_dates_and_headings_are_not_people() {
    check(&[
        "Invoice from Morgan Stanley Inc. and Maria Gonzalez S.A. today",
        "Our auditors are Barton, Hancock and Griffin, not Schneider & Kowalski.",
        "Turn into George Washington Avenue, then 4553 Brian Pass, near Lake Victoria.",
        "We fly from Paris to San Diego in April, on a Monday.",
        "Terms And Conditions Of The Annual Service Agreement",
        "Don't go. DON’T!",
        "MS Teams shows [~~~~~~~] as away",
    ]);
}

#[test]
fn identifiers_are_not_people() {
    check(&[
        "let x = Alice::new(JohnSmith, MARIA_KEY, user.Martin, Vec<Julia>);",
        "GET /users/Maria/photos Content-Type: NaN",
        "\t// Uses Myers with max_len = len(a);\n",
        "The Aho-Corasick automaton runs on Jenkins with Ruby.",
    ]);
}

#[test]
fn values_in_payloads_are_found() {
    check(&[
        "INSERT INTO t VALUES (1, '«Maria»', '«Kowalski»', 'Pending');",
        r#"{"to": "«Ines Okafor»", "item": "Wireless Mouse"}"#,
        "<td>«Samantha»</td><td>On Hold</td>",
    ]);
}

#[test]
fn more_evidence_gives_more_confidence() {
    let confidence = |text| detections(text)[0].confidence;
    assert!(confidence("Okafor") >= 0.5);
    assert!(confidence("Ines Okafor") > confidence("Okafor"));
    assert!(confidence("Dr. Ines Okafor") > confidence("Ines Okafor"));
}

#[test]
fn a_weak_key_takes_only_names() {
    let names = [
        "Ines Okafor",
        "Dr. Ines Okafor",
        "Okafor, Ines",
        "Alice",
        "maria gonzalez",
        "JOHN SMITH",
        "Mark Brown Jr.",
        "王伟",
        "田中 太郎",
        "김민수",
    ];
    for value in names {
        assert!(looks_like_name(value), "{value}");
    }
    let things = [
        "send_mail",
        "README.md",
        "Wireless Mouse",
        "Acme Corp",
        "Jenkins",
        "jose",
        "San Diego",
        "文件",
    ];
    for value in things {
        assert!(!looks_like_name(value), "{value}");
    }
}

/// At this size, anything quadratic would take minutes.
#[test]
fn hostile_text_takes_linear_time() {
    for unit in
        ["A", "Aa", "É", "Ab-", "A. ", "Ines ", "Smith, ", "De ", "Mr ", "my name is a", "O'"]
    {
        let text = unit.repeat(100_000 / unit.len());
        let started = Instant::now();
        detections(&text);
        assert!(started.elapsed() < Duration::from_secs(10), "{unit}");
    }
}

fn pieces() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        "Ines|Okafor|ines|MÜLLER|van|al-|Dr|Jr|É|O|my name is|and|Inc|S\\.A\\.|王|🎉|e\u{301}",
        "[ ]|, |\\. |[-'’.,&<\n\u{a0}]",
        "[ ]",
        "\\PC{0,3}",
    ];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4096,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn ranges_are_ordered_and_on_character_boundaries(text in pieces()) {
        let mut end = 0;
        for detection in detections(&text) {
            prop_assert!(detection.range.start >= end && !detection.range.is_empty());
            prop_assert!((0.5..=1.0).contains(&detection.confidence));
            end = detection.range.end;
            prop_assert!(text.get(detection.range).is_some());
        }
        prop_assert!(!looks_like_name(&text) || text.contains(char::is_alphabetic));
    }
}
