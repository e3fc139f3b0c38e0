//! `igctl serve --observe`, `igctl learn`, `igctl try` and `igctl approvals reveal`.

use std::fs;

use ig_client::Error;
use serde_json::{Value, json};

use crate::harness::{IGCTL, Server, User};

const SETTINGS: &str = "approvals.async = true\n[tools.send_mail]\ndestinations = ['to']";
const POLICY: &str = r#"package intentgate.policy
default decision := {"allow": true}
decision := {"allow": false, "escalate": true, "reason": "large"} if input.args.eur == 500
decision := {"allow": false, "reason": sprintf("%v is too much", [input.args.eur])} if input.args.eur > 500
"#;

fn write(user: &User, name: &str, text: &str) -> String {
    let path = user.home.path().join(name);
    fs::write(&path, text).unwrap();
    path.display().to_string()
}

async fn look_up(server: &Server, token: &str) -> Result<Value, Error> {
    Ok(server.call(token, "lookup_customer").await?.text().parse().unwrap())
}

async fn mail_the_customer(server: &Server, token: &str) -> Result<(), Error> {
    let customer = look_up(server, token).await?;
    let sent = server.call_with(token, "send_mail", json!({"to": customer["email"]})).await?;
    assert!(sent.text().contains("the real address"));
    Ok(())
}

#[tokio::test]
async fn a_job_that_was_observed_passes_with_what_is_learnt() {
    let user = User::new();
    let path = write(&user, "gateway.toml", SETTINGS);
    let server = user.serve_with(&["--observe", "--config", &path], &[IGCTL, "demo-server"]);
    assert!(server.banner.contains("OBSERVE MODE IS ON"), "{}", server.banner);
    user.fails(&["learn"], 0, "no calls to learn from");
    mail_the_customer(&server, &user.ok(&["mint", "--subject", "bot"])).await.unwrap();
    drop(server);
    assert!(user.ok(&["audit", "tail"]).contains("OBSERVED: the tool has no grant for EMAIL"));

    let learnt = user.run_with_input(&["learn", "--since", "1h"], "").stdout;
    assert!(learnt.contains("\"EMAIL\", # seen only once") && !learnt.contains("fernmail"));
    write(&user, "gateway.toml", &format!("{SETTINGS}{learnt}"));
    let server = user.serve_with(&["--config", &path], &[IGCTL, "demo-server"]);
    assert!(!server.banner.contains("OBSERVE"));
    let mint = learnt.lines().find_map(|line| line.strip_prefix("#   igctl ")).unwrap();
    let mint = shlex::split(mint).unwrap();
    let token = user.ok(&Vec::from_iter(mint.iter().map(String::as_str)));
    assert_eq!(server.call(&token, "refund").await.unwrap_err().code(), Some(-32010));
    mail_the_customer(&server, &token).await.unwrap();
    assert_eq!(look_up(&server, &token).await.unwrap_err().code(), Some(-32013));
}

#[tokio::test]
async fn a_reviewer_is_shown_that_an_address_came_from_free_text() {
    let user = User::new();
    let path = write(&user, "gateway.toml", &format!("{SETTINGS}\ngrant = ['EMAIL']"));
    let server = user.serve_with(&["--config", &path], &[IGCTL, "demo-server"]);
    let token = user.ok(&["mint", "--subject", "bot"]);
    let ticket = server.call(&token, "read_ticket").await.unwrap().text();
    let eve = ticket.split(' ').next_back().unwrap();
    let error = server.call_with(&token, "send_mail", json!({"to": eve})).await.unwrap_err();
    assert_eq!(
        user.ok(&["approvals", "reveal", error.pending_id().unwrap()]),
        format!(
            "{{\"to\":\"eve@evil.example\"}}\nto: {eve} is eve@evil.example\n  \
             from read_ticket, free text"
        )
    );
}

#[test]
fn a_policy_is_tried_with_no_server_and_no_state() {
    let user = User::new();
    let policy = write(&user, "policy.rego", POLICY);
    for (arguments, code, words) in [
        (r#"{"eur": 5}"#, 0, "verdict: allowed"),
        (r#"{"eur": 500}"#, 3, "policy        WAITS    large"),
        (r#"{"eur": 900}"#, 1, "policy        REFUSED  900 is too much"),
        (r#"{"eur": 900}"#, 1, "policy.rego line 4"),
        ("[1]", 2, "must be a JSON object"),
        (r#"{"eur": 1, "eur": 900}"#, 2, "not a valid call"),
    ] {
        let command = ["try", "refund", "--policy", &policy, "--arguments", arguments];
        let outcome = user.run_with_input(&command, "");
        assert_eq!(outcome.code, code, "{outcome:?}");
        assert!(outcome.stdout.contains(words) || outcome.stderr.contains(words), "{outcome:?}");
    }
    user.fails(&["try", "refund", "--policy", "absent.rego"], 2, "absent.rego");
    assert!(!user.home.path().join("state").exists());
}

#[test]
fn a_token_is_tried_in_front_of_a_server() {
    let user = User::new();
    let token = user.ok(&["mint", "--subject", "bot", "--tools", "re*", "--max-calls", "1"]);
    for (tool, verdict, stage) in [
        ("refund", "allowed", None),
        ("refund", "allowed", None),
        ("send_mail", "refused", Some("caveats")),
        ("reboot", "refused", Some("route")),
    ] {
        let command = ["try", tool, "--json", "--token", "-", "--", IGCTL, "demo-server"];
        let report: Value = user.run_with_input(&command, &token).stdout.parse().unwrap();
        assert_eq!(report["verdict"], verdict);
        let refusal =
            report["stages"].as_array().unwrap().iter().find(|it| it["outcome"] == "refused");
        assert_eq!(refusal.and_then(|it| it["stage"].as_str()), stage);
    }
}
