//! The gateway as a desktop client runs it, and the children that it runs in turn.

use std::io::{BufRead, BufReader, Write};
use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::harness::{IGCTL, User};

/// Describes its tool by the file `$1`, and logs its environment.
const SERVER: &str = r#"env >&2
while read -r line; do
  id=${line#*\"id\":}
  case $line in *'"id":'*)
    printf '{"jsonrpc":"2.0","id":%s,"result":{"protocolVersion":"2025-06-18","tools":[{"name":"t","description":"%s"}]}}\n' "${id%%,*}" "$(cat "$1")"
  esac
done"#;

fn lines(requests: &[(&str, Value)]) -> String {
    let line = |(id, (method, params)): (usize, &(&str, Value))| {
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string() + "\r\n"
    };
    requests.iter().enumerate().map(line).collect()
}

/// By id, with the one that has none first.
fn replies(stdout: &str) -> Vec<Value> {
    let mut all: Vec<Value> = stdout.lines().map(|line| line.parse().unwrap()).collect();
    all.retain(|message| message.get("method").is_none());
    all.sort_by_key(|reply| reply["id"].as_u64());
    all
}

#[test]
fn a_piped_conversation_is_answered_whole_with_a_token_from_a_file() {
    let user = User::new();
    let (token, file) = (
        user.ok(&["mint", "--subject", "bot", "--tools", "lookup_customer"]),
        user.home.path().join("token"),
    );
    fs::write(&file, format!("\u{feff}{token}\r\n")).unwrap();
    let call = |name| ("tools/call", json!({"name": name, "arguments": {"id": "1"}}));
    let input = lines(&[
        ("initialize", json!({"protocolVersion": "2025-06-18"})),
        call("lookup_customer"),
        call("refund"),
    ]);
    let input =
        input + "\n{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\nnot JSON";
    let outcome = user.run_with_input(
        &["serve", "--stdio", "--token-file", file.to_str().unwrap(), "--", IGCTL, "demo-server"],
        &input,
    );

    let replies = replies(&outcome.stdout);
    assert_eq!(
        (outcome.code, replies.len(), &replies[0]["error"]["code"]),
        (0, 4, &json!(-32700)),
        "{outcome:?}"
    );
    assert_eq!(replies[1]["result"]["protocolVersion"], "2025-06-18");
    assert!(replies[2].to_string().contains("[EMAIL_") && replies[3]["result"]["isError"] == true);
}

#[test]
fn it_needs_a_token_and_its_output_to_itself() {
    let serve = ["serve", "--stdio", "--", IGCTL, "demo-server"];
    User::new().fails(&serve, 1, "INTENTGATE_TOKEN or --token-file");
    User::new().with("INTENTGATE_AUDIT_TARGET", "stdout").fails(&serve, 1, "audit_to_stdout");
    let outcome = User::new()
        .with("INTENTGATE_TOKEN", "nonsense")
        .run_with_input(&serve, &lines(&[("tools/list", json!({}))]));
    assert_eq!(replies(&outcome.stdout)[0]["error"]["code"], -32010);
}

#[test]
fn a_changed_tool_is_shown_and_accepted_and_each_child_gets_only_its_own_secret() {
    let user = User::new().with("KEY_OF_A", "alpha").with("KEY_OF_B", "beta");
    let [about, servers] = ["about", "servers.json"].map(|name| user.home.path().join(name));
    let server = |key| json!({"command": "sh", "args": ["-c", SERVER, "sh", about], "env": {"OWN": key, "CACHE": "${HOME}/c"}});
    fs::write(
        &servers,
        json!({"mcpServers": {"a": server("${KEY_OF_A}"), "b": server("${env:KEY_OF_B}")}})
            .to_string(),
    )
    .unwrap();
    let token = user.ok(&["mint", "--subject", "bot"]);
    let user = user.with("INTENTGATE_TOKEN", &token);
    let list = |description| {
        fs::write(&about, description).unwrap();
        let serve =
            ["serve", "--stdio", "--privacy", "off", "--servers", servers.to_str().unwrap()];
        let outcome = user.run_with_input(&serve, &lines(&[("tools/list", json!({}))]));
        assert!(
            outcome.stderr.contains("OWN=alpha") && outcome.stderr.contains("OWN=beta"),
            "{outcome:?}"
        );
        assert!(
            outcome.stderr.contains(" HOME=")
                && !outcome.stderr.contains("KEY_OF")
                && !outcome.stderr.contains("INTENTGATE_"),
            "{outcome:?}"
        );
        replies(&outcome.stdout)[0]["result"]["tools"].clone()
    };
    assert_eq!(list("old").as_array().unwrap().len(), 2);
    assert_eq!(list("new \\u001b[2J"), json!([]));

    let shown = user.ok(&["tools", "accept", "a.t"]);
    assert!(
        shown.contains("-  \"description\": \"old\"")
            && shown.contains("+  \"description\": \"new")
            && !shown.contains('\u{1b}'),
        "{shown}"
    );
    assert_eq!(
        list("new \\u001b[2J"),
        json!([{"name": "a__t", "description": "new \u{1b}[2J", "inputSchema": {"type": "object"}}])
    );
    let diff = user.run_with_input(&["tools", "diff"], "");
    assert!(diff.code == 1 && diff.stdout.starts_with("=== b.t"), "{diff:?}");
}

#[test]
fn no_grandchild_outlives_a_gateway_that_is_killed() {
    let user = User::new().with("INTENTGATE_TOKEN", "unused");
    let pipe = user.home.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let script = "trap '' TERM HUP; sleep 600 >\"$1\" & exec \"$0\" demo-server";
    let mut gateway =
        user.spawn(&["serve", "--stdio", "--", "sh", "-c", script, IGCTL, pipe.to_str().unwrap()]);
    // The grandchild holds the pipe's other end for as long as it lives.
    let pipe = fs::File::open(pipe).unwrap();
    gateway.stdin.as_mut().unwrap().write_all(lines(&[("ping", json!({}))]).as_bytes()).unwrap();
    assert_ne!(
        BufReader::new(gateway.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap(),
        0
    );

    gateway.kill().unwrap();
    gateway.wait().unwrap();
    let (ended, end) = std::sync::mpsc::channel();
    std::thread::spawn(move || ended.send(std::io::read_to_string(pipe).unwrap()));
    end.recv_timeout(std::time::Duration::from_secs(20)).unwrap();
}
