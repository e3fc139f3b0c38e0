//! The operator's commands, beside a gateway that runs.

use std::time::Duration;

use ig_client::Error;
use serde_json::Value;

use crate::harness::User;
use crate::serve::TOOL_SERVER;

fn policy(decision: &str) -> String {
    format!("package intentgate.policy\ndecision := {decision}\n")
}

async fn eventually(condition: impl AsyncFn() -> bool) {
    for _ in 0..500 {
        if condition().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("it never happened");
}

#[tokio::test]
async fn a_gateway_obeys_the_state_folder_from_its_next_call() {
    let user = User::new();
    let (server, parent) = (user.serve(TOOL_SERVER), user.ok(&["mint", "--subject", "bot"]));
    let child = user.ok(&["attenuate", &parent, "--max-calls", "9"]);
    user.ok(&["revoke", "--token", &child]);
    assert!(matches!(server.call(&child, "refund").await, Err(Error::Capability(_))));
    user.fails(&["verify", &child], 1, "token revoked");
    server.call(&parent, "refund").await.unwrap();

    user.ok(&["kill-switch", "engage", "--agent", "bot", "--reason", "looping"]);
    assert!(server.call(&parent, "refund").await.unwrap_err().to_string().contains("kill switch"));
    assert!(
        user.ok(&["kill-switch", "list"]).ends_with(r#"agent "bot" of tenant "default"  looping"#)
    );
    user.fails(&["kill-switch", "release", "--global"], 1, "no switch is engaged");
    user.ok(&["kill-switch", "release", "--agent", "bot"]);
    server.call(&parent, "refund").await.unwrap();
    assert_eq!(user.ok(&["audit", "verify"]), "ok: 8 records verified");
}

#[tokio::test]
async fn the_audit_is_safe_to_read_and_fails_to_verify_once_its_database_is_gone() {
    let user = User::new();
    let (server, token) =
        (user.serve(TOOL_SERVER), user.ok(&["mint", "--subject", "b\u{1b}[2J\not"]));
    for _ in 0..3 {
        server.call(&token, "refund").await.unwrap();
    }
    let tail = user.ok(&["audit", "tail", "-n", "2"]);
    assert!(
        tail.lines().count() == 2 && !tail.contains('\u{1b}') && !tail.contains("900 "),
        "{tail}"
    );
    assert!(tail.ends_with("refund(body, eur, id, url)  forwarded"), "{tail}");
    let lines = user.ok(&["audit", "tail", "--json"]);
    let ids: Vec<_> =
        lines.lines().map(|line| line.parse::<Value>().unwrap()["id"].clone()).collect();
    assert_eq!(ids, [1, 2, 3, 4]);

    let state = user.home.path().join("state");
    eventually(async || state.join("audit.anchor").exists()).await;
    drop(server);
    for file in ["state.db", "state.db-wal", "state.db-shm"] {
        std::fs::remove_file(state.join(file)).unwrap();
    }
    user.fails(&["audit", "verify"], 1, "no longer has it");
}

#[tokio::test]
async fn a_held_call_is_approved_from_the_command_line_and_a_changed_policy_is_loaded() {
    let user = User::new();
    let file = user
        .file("policy.rego", &policy(r#"{"allow": false, "escalate": true, "reason": "large"}"#));
    let server = user.serve_with(&["--policy", &file], TOOL_SERVER);
    let token = user.ok(&["mint", "--subject", "bot"]);
    let approve = async {
        eventually(async || !user.ok(&["approvals", "list"]).is_empty()).await;
        let pending: Value = user.ok(&["approvals", "list", "--json"]).parse().unwrap();
        let id = pending["pending_id"].as_str().unwrap();
        user.fails(&["approvals", "approve", id, "--by", "bot"], 1, "its own call");
        user.ok(&["approvals", "approve", id]);
        user.fails(&["approvals", "reject", id], 1, "already decided");
    };
    assert_eq!(
        tokio::join!(server.call(&token, "refund"), approve).0.unwrap().text(),
        "900 EUR refunded"
    );

    user.file("policy.rego", &policy(r#"{"allow": false}"#));
    let is_refused = async || {
        let outcome =
            tokio::time::timeout(Duration::from_millis(200), server.call(&token, "refund"));
        matches!(outcome.await, Ok(Err(Error::Policy(_))))
    };
    eventually(is_refused).await;
}

#[tokio::test]
async fn placeholders_survive_a_restart_and_go_only_where_they_are_granted() {
    let user = User::new();
    let (server, token) = (user.serve(TOOL_SERVER), user.ok(&["mint", "--subject", "bot"]));
    let customer: Value =
        server.call(&token, "lookup_customer").await.unwrap().text().parse().unwrap();
    let mail = serde_json::json!({"to": customer["email"]});
    let refused = server.call_with(&token, "send_mail", mail.clone()).await;
    assert!(matches!(refused, Err(Error::Privacy(_))));
    let reason = refused.unwrap_err().data().unwrap().to_string();
    assert!(reason.contains("the operator can add --grant 'send_mail=EMAIL'"), "{reason}");
    drop(server);

    let server = user.serve_with(&["--grant", "send_*=email,PHONE"], TOOL_SERVER);
    let sent = server.call_with(&token, "send_mail", mail).await.unwrap();
    assert!(sent.text().contains("the real address"));
    let server = user.serve_with(&["--privacy", "off"], TOOL_SERVER);
    assert!(
        server.call(&token, "lookup_customer").await.unwrap().text().contains("ines@fernmail.net")
    );
}

#[test]
fn check_finds_what_would_stop_serve_and_makes_no_state() {
    let user = User::new();
    user.file("policy.rego", &policy(r#"{"allow": true}"#));
    let good = user.file("good.toml", "policy = 'policy.rego'\n[tools.a]\ncall = 'none'");
    let report = user.ok(&["check", "--config", &good, "--", "server"]);
    assert!(report.starts_with("ok: 1 tool rules and the policy"));
    user.fails(&["check", "--config", &good], 1, "no tool server");
    let bad = user.file("bad.toml", "[tools.a]\ncal = 'none'");
    user.fails(&["check", "--config", &bad], 1, "bad.toml: line 2: tools.a.cal");
    user.fails(&["check", "--policy", &bad], 1, "bad.toml: line 1");
    user.fails(&["check", "--grant", "a"], 1, "--grant: write it as in send_mail=EMAIL");
    assert!(!user.home.path().join("state").exists());
}
