//! The list of tokens, and reading the audit.

use std::io::{BufRead, BufReader};

use serde_json::Value;

use crate::harness::{IGCTL, User};

fn lines_of(output: &str) -> Vec<Value> {
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn mint_says_what_a_token_allows_and_the_list_shows_it_without_its_secret() {
    let user = User::new();
    let mint = ["mint", "--subject", "b\u{1b}ot", "--tools", "read_*", "--max-calls", "4"];
    let minted = user.run_with_input(&[&mint[..], &["--arg-under", "path=/data"]].concat(), "");
    let said = "allows: tools read_*; 4 calls; path under /data. It never expires";
    assert!(minted.stderr.contains(said) && !minted.stderr.contains('\u{1b}'), "{minted:?}");
    let brief = user.run_with_input(&["mint", "--subject", "brief", "--ttl", "90m"], "");
    assert!(brief.stderr.contains("allows: every tool. It expires in 1h 30m."), "{brief:?}");

    let token = user.decode(minted.stdout.trim());
    let list = user.ok(&["tokens", "list"]);
    assert_eq!(list.lines().count(), 2);
    let line = list.lines().find(|line| line.starts_with(token["jti"].as_str().unwrap())).unwrap();
    assert!(line.contains("never expires") && line.contains("4 of 4 calls left"), "{line}");
    let json = user.ok(&["tokens", "list", "--json"]);
    assert!(!list.contains('\u{1b}') && !json.contains(token["sig"].as_str().unwrap()));
    assert_eq!(lines_of(&user.ok(&["tokens", "list", "--agent", "brief", "--json"])).len(), 1);

    let revoke = |id| user.run_with_input(&["revoke", "--jti", id], "");
    assert!(!revoke(token["jti"].as_str().unwrap()).stderr.contains("never seen"));
    let typo = revoke("typo");
    assert!(typo.code == 0 && typo.stderr.contains("never seen"), "{typo:?}");
}

#[test]
fn a_token_under_a_foreign_key_is_minted_and_leaves_the_state_alone() {
    let user = User::new();
    let key = user.ok(&["gen-key"]);
    let minted = user.run_with_input(&["mint", "--subject", "bot", "--master-key", &key], "");
    assert!(minted.code == 0 && minted.stderr.contains("not the one that the state"), "{minted:?}");
    assert!(!user.home.path().join("state").exists());
}

#[tokio::test]
async fn tail_filters_by_agent_tool_decision_and_time() {
    let user = User::new();
    let server = user.serve(&[IGCTL, "demo-server"]);
    for agent in ["ann", "bob"] {
        let token = user.ok(&["mint", "--subject", agent, "--tools", "lookup_*"]);
        server.call(&token, "lookup_customer").await.unwrap();
        server.call(&token, "wipe").await.unwrap_err();
    }
    let ids = |flags: &[&str]| -> Vec<i64> {
        let output = user.ok(&[&["audit", "tail", "--json"], flags].concat());
        lines_of(&output).iter().map(|event| event["id"].as_i64().unwrap()).collect()
    };
    assert_eq!(ids(&["--agent", "bob"]), [4, 5, 6]);
    assert_eq!(ids(&["--tool", "admin/mint"]), [1, 4]);
    assert_eq!(ids(&["--decision", "block"]), [3, 6]);
    assert_eq!(ids(&["--decision", "refused", "--agent", "ann", "--since", "1h"]), [3]);
    assert_eq!(ids(&["--since", "2020-01-02", "-n", "2"]), [5, 6]);
    assert_eq!(ids(&["--since", "2999-01-02T00:00:00+01:00"]), [0; 0]);
    user.fails(&["audit", "tail", "--since", "yesterday"], 2, "15m, 2h");
    user.fails(&["audit", "tail", "--decision", "maybe"], 2, "allow, block, escalate");
}

#[tokio::test]
async fn standard_output_gets_every_record_once_with_its_id() {
    let user = User::new().with("INTENTGATE_AUDIT_TARGET", "stdout");
    let mut server = user.serve(&[IGCTL, "demo-server"]);
    let token = user.ok(&["mint", "--subject", "bot"]);
    server.call(&token, "lookup_customer").await.unwrap();
    user.ok(&["revoke", "--token", &token]);
    let next_three = |server: &mut crate::harness::Server| -> Vec<String> {
        let lines = BufReader::new(server.child.stdout.take().unwrap()).lines().take(3);
        let events = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        events.map(|event| format!("{} {}", event["id"], event["tool"].as_str().unwrap())).collect()
    };
    assert_eq!(next_three(&mut server), ["1 admin/mint", "2 lookup_customer", "3 admin/revoke"]);

    // What is done while no gateway runs is printed by the next one.
    drop(server);
    for subject in ["a", "b", "c"] {
        user.ok(&["mint", "--subject", subject]);
    }
    let mut server = user.serve(&[IGCTL, "demo-server"]);
    assert_eq!(next_three(&mut server), ["4 admin/mint", "5 admin/mint", "6 admin/mint"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_read_only_copy_is_verified_with_its_log_and_stays_as_it_is() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    let user = User::new();
    let server = user.serve(&[IGCTL, "demo-server"]);
    server.call(&user.ok(&["mint", "--subject", "bot"]), "lookup_customer").await.unwrap();
    // A gateway that is killed leaves its last records in the log.
    drop(server);
    let state = user.home.path().join("state");
    let contents = || -> std::collections::BTreeMap<_, _> {
        let paths = fs::read_dir(&state).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    };
    let before = contents();
    for path in before.keys() {
        fs::set_permissions(path, Permissions::from_mode(0o400)).unwrap();
    }
    fs::set_permissions(&state, Permissions::from_mode(0o500)).unwrap();

    assert_eq!(user.ok(&["audit", "verify"]), "ok: 2 records verified");
    assert_eq!(user.ok(&["audit", "tail", "--agent", "bot"]).lines().count(), 2);
    assert!(contents() == before);
    fs::set_permissions(&state, Permissions::from_mode(0o700)).unwrap();
}
