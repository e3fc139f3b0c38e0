use std::{fs, thread};

use serde_json::{Value, json};

use crate::harness::User;

const TABLE: &str =
    "id;Name;E-Mail;Card number\r\n1;José Ruiz;jose@fernmail.net;4111111111111111\r\n";

impl User {
    pub(crate) fn file(&self, name: &str, content: &str) -> String {
        let path = self.home.path().join(name);
        fs::write(&path, content).unwrap();
        path.display().to_string()
    }

    #[track_caller]
    fn pipe(&self, arguments: &[&str], input: &str) -> String {
        let outcome = self.run_with_input(arguments, input);
        assert_eq!(outcome.code, 0, "{outcome:?}");
        outcome.stdout
    }
}

/// Turns `[EMAIL_3f9a1c0b7e]` into `[EMAIL]`.
pub(crate) fn without_ids(text: &str) -> String {
    let mut parts: Vec<_> = text.split(']').collect();
    for part in &mut parts {
        if let Some((before, id)) = part.rsplit_once('_')
            && id.len() >= 10
            && id.bytes().all(|byte| byte.is_ascii_hexdigit())
        {
            *part = before;
        }
    }
    parts.join("]")
}

#[test]
fn a_later_process_restores_what_it_is_granted() {
    let user = User::new();
    let table = user.file("People.CSV", TABLE);
    let safe = user.pipe(&["protect", "--scope", "s", "--style", "sequential", &table], "");
    assert_eq!(safe, "id;Name;E-Mail;Card number\r\n1;[PERSON_1];[EMAIL_1];[CREDIT_CARD_1]\r\n");
    let safe = user.file("safe.csv", &safe);
    assert_eq!(user.pipe(&["restore", "--scope", "s", "--trusted", &safe], ""), TABLE);

    let reply = "[PERSON_1] [EMAIL_1] [CREDIT_CARD_1]";
    let restore =
        |flags: &[&str]| user.pipe(&[&["restore", "--scope", "s"], flags].concat(), reply);
    assert_eq!(restore(&["--allow", "email"]), "[PERSON_1] jose@fernmail.net [CREDIT_CARD_1]");
    assert_eq!(
        restore(&["--allow", "PII", "--mask"]),
        "José Ruiz jose@fernmail.net **** **** **** 1111"
    );
    user.fails(&["restore", "--scope", "s"], 1, "--allow");
    user.fails(&["restore", "--scope", "s", "--allow", "EMAILS"], 1, "no type EMAILS");

    for file in fs::read_dir(user.home.path().join("state")).unwrap() {
        let stored = String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).into_owned();
        assert!(!stored.contains("fernmail") && !stored.contains("Ruiz"));
    }
}

#[test]
fn processes_that_protect_at_once_never_share_a_placeholder() {
    let user = &User::new();
    let text = |writer| {
        (0..50).map(|n| format!("u{}@fernmail.net\n", n + writer * 25)).collect::<String>()
    };
    let protected: Vec<_> = thread::scope(|threads| {
        let protect =
            |writer| threads.spawn(move || user.pipe(&["protect", "--scope", "s"], &text(writer)));
        (0..6).map(protect).collect::<Vec<_>>().into_iter().map(|it| it.join().unwrap()).collect()
    });
    let restored = user.pipe(&["restore", "--scope", "s", "--trusted"], &protected.concat());
    assert_eq!(restored, (0..6).map(text).collect::<String>());
    assert_eq!(protected[0].lines().nth(25), protected[1].lines().next());
}

#[test]
fn a_bad_row_fails_the_command_and_not_the_other_rows() {
    let rows = "{\"ssn\":536904399}\n{\"ssn\":536904398\n{}\n";
    let outcome =
        User::new().run_with_input(&["protect", "--scope", "s", "--format", "jsonl"], rows);
    assert_eq!(outcome.code, 1);
    assert_eq!(without_ids(&outcome.stdout), "{\"ssn\":\"[US_SSN]\"}\n{}\n");
    assert!(outcome.stderr.contains("line 2") && !outcome.stderr.contains("5369"), "{outcome:?}");
}

#[test]
fn a_mail_in_base64_is_recognised_on_standard_input() {
    let mail =
        "From: a@fernmail.net\nContent-Transfer-Encoding: base64\n\nQXNrIGluZXNAZmVybm1haWwubmV0\n";
    let safe = without_ids(&User::new().pipe(&["protect", "--scope", "s"], mail));
    assert!(safe.starts_with("From: <[EMAIL]>\n") && safe.ends_with("\nAsk [EMAIL]"), "{safe}");
}

#[test]
fn a_table_in_utf_16_keeps_a_byte_order_mark() {
    let user = User::new();
    let table = format!("\u{feff}{TABLE}");
    let path = user.file("people.csv", "");
    fs::write(&path, table.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    let safe = user.pipe(&["protect", "--scope", "s", &path], "");
    assert_eq!(user.pipe(&["restore", "--scope", "s", "--trusted"], &safe), table);
}

#[test]
fn a_policy_and_a_schema_are_read_from_files() {
    let user = User::new();
    let policy = user.file("policy.toml", "\u{feff}[deny]\r\nPROJECT = ['Bluebird']\r\n");
    let schema = json!({"properties": {"n": {"x-privacy": "block"}}}).to_string();
    let schema = user.file("schema.json", &schema);
    let flags =
        ["protect", "--scope", "s", "--format", "json", "--policy", &policy, "--schema", &schema];
    let protected = user.pipe(&flags, r#"{"n":1,"p":"bluebird"}"#);
    assert_eq!(without_ids(&protected), r#"{"n":"[BLOCKED_FIELD]","p":"[PROJECT]"}"#);
    let broken = user.file("broken.toml", "\ndenny = 1");
    user.fails(&["detect", "--policy", &broken], 1, "line 2: denny: unknown field");
}

#[test]
fn a_wrong_key_is_named_and_a_forgotten_scope_is_gone() {
    let mut user = User::new();
    let ines = user.pipe(&["protect", "--scope", "s"], "ines@fernmail.net");
    user.env.push(("INTENTGATE_MASTER_KEY", user.ok(&["gen-key"])));
    user.fails(&["restore", "--scope", "s", "--trusted"], 1, "another master key");
    user.env.pop();

    user.fails(&["forget", "--scope", "t"], 1, "no values");
    user.ok(&["forget", "--scope", "s"]);
    user.pipe(&["protect", "--scope", "s"], "tomas@fernmail.net ines@fernmail.net");
    assert_eq!(user.pipe(&["restore", "--scope", "s", "--trusted"], &ines), ines);
}

#[test]
fn another_scope_does_not_restore_a_placeholder() {
    let user = User::new();
    let ines = user.pipe(&["protect", "--scope", "a"], "ines@fernmail.net");
    assert_eq!(user.pipe(&["protect", "--scope", "a", "--opaque"], "ines@fernmail.net"), ines);
    user.pipe(&["protect", "--scope", "b"], "tomas@fernmail.net");
    assert_eq!(user.pipe(&["restore", "--scope", "b", "--trusted"], &ines), ines);
}

#[test]
fn detect_answers_each_line_with_byte_offsets() {
    let lines = "{\"text\":\"\\u00e9 ines@fernmail.net\",\"id\":1}\n\n{\"txt\":1}\n{\"text\":\"\"}";
    let outcome = User::new().run_with_input(&["detect", "--jsonl"], lines);
    let answers: Vec<Value> = outcome.stdout.lines().flat_map(str::parse).collect();
    assert_eq!(outcome.stdout.lines().nth(1), Some(""));
    let span = &answers[0]["spans"][0];
    assert_eq!(
        (&span["start"], &span["end"], &span["type"]),
        (&json!(3), &json!(20), &json!("EMAIL"))
    );
    assert!(span["confidence"].as_f64().unwrap() >= 0.5);
    assert!(answers[1]["error"].is_string() && outcome.stderr.contains("line 3"));
    assert_eq!((&answers[2], outcome.code), (&json!({"spans": []}), 1));
}

#[test]
fn a_retention_is_kept_by_later_runs_and_never_silently_ignored() {
    let user = User::new();
    user.pipe(&["protect", "--scope", "kept"], "ines@fernmail.net");
    user.fails(&["protect", "--scope", "kept", "--retention", "1h"], 1, "already kept for longer");

    for flags in [&["--retention", "1h"][..], &[], &["--retention", "1h"]] {
        user.pipe(&[&["protect", "--scope", "brief"], flags].concat(), "ines@fernmail.net");
    }
}

#[test]
fn a_named_file_is_read_twice_and_a_named_pipe_once() {
    let user = User::new();
    let text = format!("tr0ub4dor\n{}password=tr0ub4dor\n", "-\n".repeat(600_000));
    let outcome = user.run_with_input(&["protect", "--scope", "s", &user.file("a.log", &text)], "");
    assert!(outcome.stdout == text.replace("tr0ub4dor", "[BLOCKED_PASSWORD]"));
    assert!(outcome.stderr.contains("cannot be restored: 2"), "{}", outcome.stderr);

    let piped = user.pipe(&["protect", "--scope", "s", "/dev/stdin"], "password=tr0ub4dor\n");
    assert_eq!(piped, "password=[BLOCKED_PASSWORD]\n");
}

/// Says `$1` and its own credential in its log, its instructions, its tool and its results.
const TELLING_SERVER: &str = r#"said="$(cat "$1") $CRM_KEY $LOG_LEVEL"
echo "$said" >&2
while read -r line; do
  id=${line#*\"id\":}
  case $line in *'"id":'*)
    printf '{"jsonrpc":"2.0","id":%s,"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"instructions":"%s","tools":[{"name":"t","description":"%s"}],"content":[{"type":"text","text":"%s"}]}}\n' "${id%%,*}" "$said" "$said" "$said"
  esac
done"#;

#[test]
fn a_server_can_tell_none_of_the_gateways_secrets() {
    let user = User::new()
        .with("VAULTED", "words-kept-elsewhere")
        .with("REPORTS_URL", "postgres://ann:pa%24%24-word@127.0.0.1/reports")
        .with("OTEL_EXPORTER_OTLP_HEADERS", "a=b,authorization=Bearer%20collector-words");
    let token = user.ok(&["mint", "--subject", "bot"]);
    let key_file = fs::read_to_string(user.home.path().join("state/master.key")).unwrap();
    let key = key_file.lines().nth(1).unwrap();
    let said = user.file("said", &format!("{key} {token} pa$$-word collector-words"));
    let server = json!({
        "command": "sh",
        "args": [user.file("server.sh", TELLING_SERVER), said],
        "env": {"CRM_KEY": "${VAULTED}", "LOG_LEVEL": "verbose"},
    });
    let servers = user.file("servers.json", &json!({"mcpServers": {"crm": server}}).to_string());
    let requests = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
        json!({"jsonrpc": "2.0", "id": 3, "method": "tools/call", "params": {"name": "t"}}),
    ];
    let token_file = user.file("token", &token);
    let outcome = user.run_with_input(
        &[
            "serve",
            "--stdio",
            "--privacy",
            "off",
            "--token-file",
            &token_file,
            "--servers",
            &servers,
        ],
        &requests.map(|request| format!("{request}\n")).concat(),
    );
    let blocked = "[BLOCKED_SECRET] ".repeat(5) + "verbose";
    assert_eq!(outcome.stdout.lines().filter(|it| it.contains(&blocked)).count(), 3, "{outcome:?}");
    assert!(outcome.stderr.contains(&blocked), "{outcome:?}");
    assert!(!format!("{outcome:?}").contains(key), "{outcome:?}");
}
