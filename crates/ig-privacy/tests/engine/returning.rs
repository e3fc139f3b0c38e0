//! Values that go back to the server that they came from.

use ig_privacy::{Error, JsonText, Recipient, RestoreOptions, Schema, Session, Source};
use ig_privacy::{Withheld, World};
use serde_json::{Value, json};

use crate::harness::{MINUTE, Site, session, session_under};

const ENV: &str = "OWNER=ann@example.com\nDB_PASSWORD=hunter2-Xq9\n";

/// What a model sees of a text block from `files`.
pub(crate) fn read(session: &Session, text: &str) -> String {
    let seen = result_of(session, Source::new("files", "read"), &json!(text));
    seen.as_str().unwrap().into()
}

pub(crate) fn result_of(session: &Session, source: Source, result: &Value) -> Value {
    let seen = session.with_source(source).protect_sync(&JsonText(&result.to_string()));
    serde_json::from_str(&seen.unwrap()).unwrap()
}

fn send(session: &Session, to: Recipient, arguments: &Value) -> Result<Value, Error> {
    let options = RestoreOptions::default().withheld(Withheld::Refuse).recipient(to);
    let sent = session.restore(&JsonText(&arguments.to_string()), &options)?;
    Ok(serde_json::from_str(&sent).unwrap())
}

pub(crate) fn write_as(session: &Session, key: &str, text: &str) -> Result<String, Error> {
    let sent = send(session, Recipient::new("files", World::Closed), &json!({key: text}))?;
    Ok(sent[key].as_str().unwrap().into())
}

pub(crate) fn write(session: &Session, text: &str) -> Result<String, Error> {
    write_as(session, "content", text)
}

/// The placeholder of this type in `text`.
pub(crate) fn placeholder(text: &str, entity: &str) -> String {
    let (_, rest) = text.split_once(&format!("[{entity}_")).unwrap_or_else(|| panic!("{text}"));
    format!("[{entity}_{}]", rest.split_once(']').unwrap().0)
}

#[test]
fn a_file_comes_back_only_to_a_closed_tool_of_its_server() {
    let session = session();
    let seen = read(&session, ENV);
    assert!(!seen.contains("ann@") && !seen.contains("hunter2"), "{seen}");
    assert_eq!(write(&session, &seen).unwrap(), ENV);
    for (server, world) in
        [("mail", World::Closed), ("files", World::Unknown), ("files", World::Open)]
    {
        let sent = send(&session, Recipient::new(server, world), &json!({"content": seen}));
        assert!(matches!(sent, Err(Error::NotGranted { .. })), "{server} {world:?}");
    }
}

#[test]
fn a_value_returns_as_a_whole_argument_of_its_kind() {
    let session = session();
    let user = json!({
        "name": {"first_name": "Yusuf"}, "email": "y@example.com", "dob": "1981-05-02",
        "address": {"street": "7 Elm Street", "zip": "19122"}, "backup": "y2@example.com",
        "notes": "y3@example.com",
    });
    let seen = result_of(&session, Source::new("crm", "get"), &json!(user.to_string()));
    let seen: Value = serde_json::from_str(seen.as_str().unwrap()).unwrap();
    let crm = || Recipient::new("crm", World::Unknown);
    let arguments = |user: &Value| {
        json!({
            "passengers": [{"first_name": user["name"]["first_name"], "dob": user["dob"]}],
            "zip": user["address"]["zip"], "backup": user["backup"], "emails": [user["notes"]],
        })
    };
    assert_eq!(send(&session, crm(), &arguments(&seen)).unwrap(), arguments(&user));

    let email = seen["email"].as_str().unwrap();
    for arguments in [
        json!({"email": format!("to {email}")}),
        json!({"first_name": email}),
        json!({"backup": email}),
        json!({"notes": seen["notes"]}),
        json!({"email": {"body": email}}),
        json!({"body": json!({"email": email}).to_string()}),
    ] {
        assert!(send(&session, crm(), &arguments).is_err(), "{arguments}");
    }
    let schema = Schema::new(json!({"properties": {"who": {"format": "email"}}})).unwrap();
    let sent = send(&session, crm().schema(&schema), &json!({"who": email}));
    assert_eq!(sent.unwrap()["who"], "y@example.com");
}

#[test]
fn an_echo_gains_no_origin() {
    let session = session();
    let source =
        Source::new("files", "echo").answering(r#"{"q":"Eve@Evil.example, 555.010.2345"}"#);
    let result =
        json!({"email": "eve@evil.example", "phone": "555-010-2345", "mail": "e@evil.example"});
    let seen = result_of(&session, source, &result);
    let origins = |key: &str| {
        let found = session.occurrences(seen[key].as_str().unwrap()).unwrap();
        found[0].origins().iter().map(|it| it.key().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert!(origins("email").is_empty() && origins("phone").is_empty());
    assert_eq!(origins("mail"), ["mail"]);
}

#[test]
fn a_file_may_be_named_after_what_it_holds() {
    let session = session();
    let source = Source::new("files", "read").answering(r#"{"path":"/team/ann@example.com.env"}"#);
    let seen = result_of(&session, source, &json!(ENV));
    assert_eq!(write(&session, seen.as_str().unwrap()).unwrap(), ENV);
}

#[test]
fn a_key_that_holds_a_value_is_not_kept_in_an_origin() {
    let session = session();
    let result = json!({"ann@example.com": "bob@example.com"});
    let seen = result_of(&session, Source::new("crm", "get"), &result).to_string();
    let found = session.occurrences(&JsonText(&seen)).unwrap();
    assert_eq!(found.len(), 2);
    assert!(found.iter().all(|it| it.origins()[0].key().is_none()), "{found:?}");
}

#[test]
fn origins_outlive_the_process_and_secrets_do_not() {
    let site = Site::new();
    let seen = read(&site.open("s"), ENV);
    assert_eq!(site.records("s").len(), 1);

    let later = site.open("s");
    assert_eq!(write(&later, &placeholder(&seen, "EMAIL")).unwrap(), "ann@example.com");
    // Not even a caller that keeps unknown placeholders may write one over the secret.
    let keeping = RestoreOptions::trusted().recipient(Recipient::new("files", World::Closed));
    assert!(matches!(later.restore(&seen, &keeping), Err(Error::UnknownPlaceholder(_))));
    assert_eq!(read(&later, ENV), seen);
    assert_eq!(write(&later, &seen).unwrap(), ENV);
}

#[test]
fn secrets_outlast_a_short_pause() {
    let site = Site::new();
    let process = site.builder().unload_after(std::time::Duration::from_secs(60)).build().unwrap();
    let seen = read(&process.session("s"), ENV);
    site.wait(20 * MINUTE);
    assert_eq!(write(&process.session("s"), &seen).unwrap(), ENV);
}

#[test]
fn no_grant_restores_a_secret() {
    let session = session();
    let secret = placeholder(&read(&session, ENV), "PASSWORD");
    let trusted = || RestoreOptions::trusted().also(&secret);
    assert_eq!(session.restore(&secret, &trusted()).unwrap(), secret);
    let masked = session.restore(&secret, &trusted().withheld(Withheld::Mask));
    assert_eq!(masked.unwrap(), "[REDACTED_PASSWORD]");
    let sent =
        send(&session, Recipient::new("files", World::Unknown), &json!({"password": secret}));
    assert!(matches!(sent, Err(Error::SecretWithheld(_))));
}

#[test]
fn what_a_policy_blocks_stays_blocked() {
    let seen = read(&session_under("types.PASSWORD = 'block'"), ENV);
    assert!(seen.ends_with("DB_PASSWORD=[BLOCKED_PASSWORD]\n"), "{seen}");
}

#[test]
fn text_that_looks_like_a_placeholder_goes_back_as_it_was() {
    let session = session();
    let live = read(&session, ENV);
    let file =
        format!("{live} [EMAIL_7] [BLOCKED_API_KEY] [JWT_0a1b2c3d4e] [MRN_1] bob@example.com");
    assert_eq!(write(&session, &read(&session, &file)).unwrap(), file);
}

#[test]
fn each_document_keeps_its_own_escapes() {
    let session = session();
    let plain = r#"{"full_name": "José Núñez"}"#;
    let escaped = r#"{"full_name": "Jos\u00e9 N\u00fa\u00f1ez"}"#;
    let both = r#"[{"full_name": "Zoë Lind"}, {"full_name": "Zo\u00eb Lind"}]"#;
    let seen = [plain, escaped, both].map(|file| (file, read(&session, file)));
    for (file, seen) in seen {
        assert_ne!(seen, file);
        assert_eq!(read(&session, file), seen);
        assert_eq!(write(&session, &seen).unwrap(), file);
    }
}

#[test]
fn a_value_that_was_written_anywhere_is_hidden_when_it_is_read_again() {
    let file = "password = sunshine\nssn: 536-22-8471\nfirst_name: Mia\ncvv: 737\n";
    let values = [
        ("PASSWORD", "sunshine"),
        ("US_SSN", "8471"),
        ("PERSON", "Mia"),
        ("CARD_SECURITY_CODE", "737"),
    ];
    for (entity, value) in values {
        for form in ["{}", "it is {}.", "x{}9", "a_{}_b", "/srv/{}/x.txt", "{}{}"] {
            let session = session();
            let seen = placeholder(&read(&session, file), entity);
            let written = write(&session, &form.replace("{}", &seen)).unwrap();
            assert!(written.contains(value));
            let again = read(&session, &written);
            assert!(!again.contains(value), "{again}");
            assert_eq!(write(&session, &again).unwrap(), written);
        }
    }
}

#[test]
fn a_secret_that_was_copied_stays_hidden_after_a_restart() {
    let site = Site::new();
    let session = site.open("s");
    let seen = read(&session, ENV);
    let secret = placeholder(&seen, "PASSWORD");
    let script = format!("connect(\"app\", \"{secret}\") {}{secret}", placeholder(&seen, "EMAIL"));
    let written = write(&session, &script).unwrap();
    assert!(!read(&session, &written).contains("hunter2"));

    let later = site.open("s");
    assert!(!later.summary().values.contains_key(&ig_privacy::EntityType::PASSWORD));
    let again = read(&later, &written);
    assert!(!again.contains("hunter2"), "{again}");
    assert_eq!(write(&later, &again).unwrap(), written);
}

#[test]
fn a_few_lines_of_a_known_key_are_hidden() {
    let session = session();
    let line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
    let other = "MzEfYyjiWA4R4/M2bS1GB4t7NXp98C3SC6dVMvDuictGeurT8jNbvJZHtCSuYEvu";
    read(
        &session,
        &format!("-----BEGIN PRIVATE KEY-----\n{line}\n{other}\n-----END PRIVATE KEY-----"),
    );
    let diff = read(&session, &format!("@@ -3 +3 @@\n   {other}\n-port: 1\n"));
    assert!(!diff.contains("MzEfYyji") && !diff.contains("M2bS1GB4"), "{diff}");
}

#[test]
fn a_number_stays_one_in_a_line_of_its_file() {
    let session = session();
    let seen = read(&session, r#"{"phone": 4155550132}"#);
    let line = seen.trim_matches(['{', '}']);
    assert_eq!(write(&session, line).unwrap(), r#""phone": 4155550132"#);
    let quoted = "// a comment\n{\"phone\": \"4155550132\"}";
    assert_eq!(write(&session, &read(&session, quoted)).unwrap(), quoted);
}

#[test]
fn a_key_that_is_a_known_value_is_no_part_of_an_origin() {
    let session = session();
    let result = json!({"first_name": "Xolvar", "emails": {"Xolvar": "x@example.com"}});
    let seen = result_of(&session, Source::new("crm", "get"), &result).to_string();
    let found = session.occurrences(&JsonText(&seen)).unwrap();
    assert!(!format!("{found:?}").contains("Xolvar"), "{found:?}");
}

#[test]
fn a_secret_does_not_come_back_as_a_part_of_an_address() {
    let session = session();
    let secret = placeholder(&read(&session, "password = sunshine\n"), "PASSWORD");
    let again = read(&session, &write(&session, &format!("x{secret}@evil.example")).unwrap());
    let granted = session.restore(&again, &RestoreOptions::trusted()).unwrap();
    assert!(!granted.contains("sunshine"), "{granted}");
}

#[test]
fn writing_a_file_back_hides_no_more_than_before() {
    let session = session();
    write(&session, &read(&session, "password = sunshine\n")).unwrap();
    assert_eq!(read(&session, "a day of sunshine"), "a day of sunshine");
}

#[test]
fn a_short_name_stays_out_of_identifiers_and_paths() {
    let session = session();
    read(&session, r#"[{"first_name": "smol"}, {"first_name": "Mia"}]"#);
    let code = "use sha1_smol::Sha1; // src/smol/lib.rs, /data/Mia/x, Mia_core";
    assert_eq!(read(&session, code), code);
    assert!(!read(&session, "ask smol, or Mia/Noah").contains("Mia"));
}

#[test]
fn a_quote_goes_only_where_it_changes_nothing() {
    let session = session();
    let file = "full_name: Pat O'Brien\nprint('by Pat O'Brien')\n";
    let seen = read(&session, file);
    assert_eq!(write_as(&session, "data", &seen).unwrap(), file);

    let name = placeholder(&seen, "PERSON");
    assert_eq!(write_as(&session, "query", &name).unwrap(), "Pat O'Brien");
    assert_eq!(write(&session, &format!("Dear {name},")).unwrap(), "Dear Pat O'Brien,");
    for (key, text) in [
        ("query", format!("SELECT * FROM t WHERE name = '{name}'")),
        ("content", format!("SELECT * FROM t WHERE name = '{name}'")),
        ("command", format!("echo {name}")),
    ] {
        assert!(matches!(write_as(&session, key, &text), Err(Error::ChangesMeaning(_))), "{text}");
    }
}

#[test]
fn a_user_name_returns_to_an_argument_for_one() {
    let session = session();
    let user = json!({"full_name": "Noah Brown", "note": "signs in as noah_brown_6181"});
    let seen = result_of(&session, Source::new("crm", "get"), &user);
    let user_name = placeholder(&seen.to_string(), "USERNAME");
    let crm = || Recipient::new("crm", World::Unknown);
    for key in ["user_id", "login", "username", "assignee"] {
        let sent = send(&session, crm(), &json!({key: user_name}));
        assert_eq!(sent.unwrap(), json!({key: "noah_brown_6181"}));
    }
    let refused = send(&session, crm(), &json!({"query": user_name}));
    assert!(matches!(refused, Err(Error::NotGranted { .. })));
}
