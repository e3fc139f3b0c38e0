//! Parts of files that a model writes back.

use ig_privacy::{Error, Privacy, Source};
use serde_json::json;

use crate::harness::session;
use crate::returning::{placeholder, read, result_of, write, write_as};

#[test]
fn a_line_of_a_json_file_goes_back_with_its_escapes() {
    for line in [
        r#"  "last_name": "Zo\u00eb Qvx","#,
        r#"  "password": "a\"b\\c-19x","#,
        r#"  "address": "12 Mill Lane\nLeeds","#,
        r#"  "note": "ask \"Jos\u00e9 Okafor\" first","#,
    ] {
        let session = session();
        let seen = read(&session, &format!("{{\n{line}\n  \"id\": 1\n}}\n"));
        let seen_line = seen.lines().nth(1).unwrap();
        assert_ne!(seen_line, line);
        for key in ["oldText", "old_string"] {
            assert_eq!(write_as(&session, key, seen_line).unwrap(), line);
        }
    }
}

#[test]
fn a_line_that_was_read_alone_is_not_escaped_twice() {
    let session = session();
    let line = r#"  "password": "a\\c-19x","#;
    let seen = read(&session, line);
    assert_ne!(seen, line);
    assert_eq!(write_as(&session, "oldText", &seen).unwrap(), line);
}

#[test]
fn a_comma_cannot_split_a_cell() {
    let session = session();
    let file = "id,last_name\n1,\"Qvx, Ines\"\n";
    let seen = read(&session, file);
    assert_eq!(write(&session, &seen).unwrap(), file);
    let name = placeholder(&seen, "PERSON");
    for row in [format!("{name},7"), format!("id,who\n7,{name}\n"), format!("7,{name},")] {
        assert!(matches!(write(&session, &row), Err(Error::ChangesMeaning(_))), "{row}");
    }
    assert_eq!(write(&session, &format!("\"{name}\",7")).unwrap(), "\"Qvx, Ines\",7");
    assert_eq!(write(&session, &format!("{name},\nthank you")).unwrap(), "Qvx, Ines,\nthank you");

    let log = "7,Qvx, Ines,paid";
    assert_eq!(write(&session, &read(&session, log)).unwrap(), log);
}

#[test]
fn json_escapes_do_not_make_an_apostrophe_safe() {
    let session = session();
    let name = placeholder(&read(&session, r#"{"last_name": "O'Qvx"}"#), "PERSON");
    let command = format!("curl -d '{{\n\"name\": \"{name}\"}}'");
    assert!(matches!(write_as(&session, "command", &command), Err(Error::ChangesMeaning(_))));
}

#[test]
fn a_secret_that_one_caller_wrote_without_its_label_is_hidden_from_the_others() {
    let privacy = Privacy::new().unwrap();
    let writer = privacy.session("writer");
    let seen = read(&writer, "DB_PASSWORD=hunter2-Xq9\n");
    let written = write(&writer, &format!("remember {}", placeholder(&seen, "PASSWORD"))).unwrap();
    assert_eq!(written, "remember hunter2-Xq9");

    let reader = privacy.session("reader");
    let elsewhere = result_of(&reader, Source::new("wiki", "read"), &json!(written));
    assert_eq!(elsewhere, json!(written));
    let seen = read(&reader, &written);
    assert_eq!(seen, format!("remember {}", placeholder(&seen, "PASSWORD")));
    assert_eq!(write(&reader, &seen).unwrap(), written);
}
