use std::time::Duration;

use ig_capability::Restrictions;
use ig_client::StageOutcome::{Failed, NotReached, Passed, Refused, Skipped, Waiting};
use serde_json::{Value, json};

use super::{ESCALATE_WIPE, INES, last_record, look_up_ines, read, stages_that};
use crate::harness::{Harness, any_tool, mint};
use crate::tool_server::Scripted;

#[tokio::test]
async fn a_record_names_the_types_that_were_hidden_and_restored() {
    let harness = Harness::with_settings("tools.wipe.grant = ['EMAIL']").await;
    let token = any_tool();
    let ines = look_up_ines(&harness, &token).await;
    read(&harness, &token, json!({"ssn": "536-90-4399", "email": INES, "code": "a[MAX_1]"})).await;
    harness.call_with(&token, "wipe", json!({"to": ines})).await.unwrap();

    let mut audit = harness.audit().await;
    for _ in 0..1000 {
        if !audit[1].hidden.is_empty() {
            break;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
        audit = harness.audit().await;
    }
    let types: Vec<_> =
        audit.iter().map(|it| [it.hidden.join(" "), it.restored.join(" ")]).collect();
    assert_eq!(types, [["EMAIL", ""], ["EMAIL US_SSN", ""], ["", "EMAIL"]]);
    assert_eq!(audit[0].stage_results().pop().unwrap().detail, "hid EMAIL");
    let skipped = ["intent", "provenance", "destinations", "policy", "approval"];
    assert_eq!(stages_that(Skipped, &audit[2]), skipped);
    assert!(stages_that(Passed, &audit[2]).contains(&"restore"));
    assert!(harness.admin().verify_audit().await.unwrap().ok);
}

#[tokio::test]
async fn a_placeholder_that_is_passed_on_does_not_count_as_restored() {
    let rule = "tools.wipe = { grant = ['EMAIL'], pass_placeholders = true }";
    let harness = Harness::with_settings(rule).await;
    let token = any_tool();
    let record = read(&harness, &token, json!({"ssn": "536-90-4399", "email": INES})).await;
    harness.call_with(&token, "wipe", json!({"body": record})).await.unwrap();
    assert_eq!(last_record(&harness).await.restored, ["EMAIL"]);
}

#[tokio::test]
async fn a_refusal_names_its_stage_and_the_setting_that_would_allow_it() {
    let settings = "
        tools.closed.call = 'none'
        tools.cited.require_provenance = true
        tools.rare.rate_limit = '1/hour'
        tools.send.destinations = ['to']
        approvals.enabled = false
    ";
    let rules = r#"decision := {"allow": input.tool != "banned"}"#;
    let harness = Harness::with_policy(settings, rules).await;
    let token = mint(Restrictions::new().deny_tools(["denied"]).max_calls(2));
    let ines = look_up_ines(&harness, &token).await;
    harness.call(&token, "rare").await.unwrap();

    for (tool, to, stage, remedy) in [
        ("closed", "", "ladder", r#"remove call = "none""#),
        ("rare", "", "ladder", r#"tools."rare".rate_limit, which is 1/hour"#),
        ("denied", "", "caveats", "igctl mint --tools"),
        ("cited", "", "provenance", r#"tools."cited".require_provenance = false"#),
        ("wipe", ines.as_str(), "restore", r#"add "EMAIL" to tools."wipe".grant"#),
        ("send", "eve@evil.example", "approval", r#"tools."send".destinations_allow"#),
        ("banned", "", "policy", "line 2"),
        ("read", "", "budget", "--max-calls"),
    ] {
        harness.call_with(&token, tool, json!({"to": to})).await.unwrap_err();
        let record = last_record(&harness).await;
        assert_eq!(stages_that(Refused, &record), [stage], "{tool}");
        assert_eq!(stages_that(NotReached, &record).last(), Some(&"audit"));
        assert!(record.remedy.contains(remedy), "{record:?}");
        assert!(!record.to_json().contains("evil.example"));
    }

    harness.tools.then(Scripted::Status(502));
    harness.call(&any_tool(), "read").await.unwrap_err();
    assert_eq!(stages_that(Failed, &last_record(&harness).await), ["upstream"]);
}

#[tokio::test]
async fn a_composed_reason_is_recorded_with_its_rule_and_line() {
    for (keeps_arguments, words) in
        [(false, "a mail to …"), (true, "a mail to Zxq [REDACTED_EMAIL]")]
    {
        let settings = format!("approvals.async = true\naudit_arguments = {keeps_arguments}");
        let harness = Harness::with_policy(&settings, ESCALATE_WIPE).await;
        let arguments = json!({"to": format!("Zxq {INES}")});
        harness.call_with(&any_tool(), "wipe", arguments).await.unwrap_err();
        let record = last_record(&harness).await;
        assert_eq!(stages_that(Waiting, &record), ["approval"]);
        assert!(record.reason.starts_with("the policy composed a reason (rule decision, "));
        assert!(record.reason.ends_with(&format!(" line 4): {words}")), "{}", record.reason);
    }
}

#[tokio::test]
async fn kept_arguments_show_the_file_and_no_protected_value() {
    for privacy in ["", "privacy.enabled = false"] {
        let harness = Harness::with_settings(&format!("audit_arguments = true\n{privacy}")).await;
        let content = format!("Dear\n{INES}\npassword = hunter2-Xq9\n{}", "so long ".repeat(9000));
        let arguments = json!({
            "content": content,
            "key": crate::harness::ADMIN_TOKEN,
            "more": [{"text": content, "url": "/b.txt"}],
            "path": "/srv/notes/a.txt",
            "ssn": 536_904_399,
        });
        harness.call_with(&any_tool(), "wipe", arguments.clone()).await.unwrap();
        assert_eq!(harness.tools.last_arguments(), arguments);

        let kept = last_record(&harness).await.arguments;
        for value in [INES, "hunter2", "536904399", crate::harness::ADMIN_TOKEN] {
            assert!(!kept.contains(value), "{kept}");
        }
        assert!(kept.len() < 1500 && kept.contains("[REDACTED_EMAIL]"), "{kept}");
        let kept: Value = kept.parse().unwrap();
        assert_eq!([&kept["path"], &kept["more"][0]["url"]], ["/srv/notes/a.txt", "/b.txt"]);
    }
}

#[tokio::test]
async fn kept_arguments_have_the_placeholders_that_were_sent() {
    let harness =
        Harness::with_settings("audit_arguments = true\ntools.wipe.grant = ['EMAIL']").await;
    let token = any_tool();
    let arguments = json!({"to": look_up_ines(&harness, &token).await});
    harness.call_with(&token, "wipe", arguments.clone()).await.unwrap();
    assert_eq!(last_record(&harness).await.arguments, arguments.to_string());
}
