//! Names that try to forge a line, secrets in bad settings, and a crowd of idle connections.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::harness::{IGCTL, Server, User};
use crate::serve::TOOL_SERVER;

const FORGERY: &str = "a\x1b[2J\u{9b}\u{202e}\nFORGED";

/// Gives `$1` as the result of every request, and logs it.
const SERVER: &str = r#"while read -r line; do
  id=${line#*\"id\":}
  case $line in *'"id":'*) printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "${id%%,*}" "$1" | tee /dev/stderr
  esac
done"#;

#[tokio::test]
async fn no_name_forges_a_line_or_reaches_the_terminal() {
    let user = User::new();
    let tools = json!([{"name": FORGERY, "outputSchema": {"$ref": FORGERY}}]);
    let result = json!({"protocolVersion": "2025-06-18", "tools": tools, "content": []});
    let server = user.serve(&["sh", "-c", SERVER, "sh", &result.to_string()]);
    let token = user.ok(&["mint", "--subject", FORGERY, "--tools", "t"]);
    for tool in [FORGERY, "a\u{202e}\u{2028}FORGED"] {
        server.call(&token, tool).await.unwrap_err();
    }
    let verdict = user.run_with_input(&["verify", &token, "--tool", FORGERY], "");
    for shown in [&server.banner, &user.ok(&["audit", "tail"]), &(verdict.stdout + &verdict.stderr)]
    {
        assert!(shown.contains("FORGED") && !shown.contains("\nFORGED"), "{shown:?}");
        assert!(!shown.contains(['\x1b', '\u{9b}', '\u{202e}', '\u{2028}']), "{shown:?}");
    }
}

#[test]
fn a_bad_setting_is_not_quoted_with_its_secret() {
    for (variable, value) in [
        ("INTENTGATE_REDIS_URL", "redis://:canary/a@127.0.0.1:x"),
        ("INTENTGATE_POSTGRES_URL", "postgres://u:a?canary=b@127.0.0.1:x/d"),
        ("INTENTGATE_POSTGRES_URL", "password=a canary"),
        ("INTENTGATE_MASTER_KEY", "canary!"),
        ("INTENTGATE_PREVIOUS_MASTER_KEYS", "canary"),
        ("INTENTGATE_TENANT_ADMINS", "canary"),
        ("INTENTGATE_MISSPELLED", "canary"),
    ] {
        let user = User::new().with("INTENTGATE_MASTER_KEY", "MDEyMzQ1Njc4OWFiY2RlZg");
        let serve = ["serve", "--listen", "127.0.0.1:0", "--", "true"];
        let error = user.with(variable, value).run_with_input(&serve, "").stderr;
        assert!(error.contains(variable) && !error.contains("canary"), "{error}");
    }
}

#[tokio::test]
async fn idle_connections_make_way_when_descriptors_run_out() {
    let user = User::new();
    let token = user.ok(&["mint", "--subject", "bot"]);
    let mut child = Command::new("/bin/sh")
        .args(["-c", r#"ulimit -n 64 && exec "$0" serve --listen 127.0.0.1:0 -- "$@""#, IGCTL])
        .args(TOOL_SERVER)
        .env_clear()
        .envs(user.env.clone())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let url =
        log.find_map(|line| Some(line.split(' ').find(|it| it.starts_with("http://"))?.into()));
    let server = Server { child, url: url.unwrap(), banner: String::new() };

    let connect = |_| TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let _idle: Vec<_> = (0..64).map(connect).collect();
    assert!(log.any(|line| line.contains("idle ones are closed")));
    server.call(&token, "lookup_customer").await.unwrap();
}
