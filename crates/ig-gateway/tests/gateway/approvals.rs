use std::time::Duration;

use ig_client::{Approval, ApprovalQuery, ApprovalStatus, Client, Decision, DecisionRequest};
use ig_client::{Error, Restrictions, Token, ToolCall, ToolResult};
use serde_json::{json, value::RawValue};
use tokio::task::JoinSet;

use crate::harness::{ADMIN_TOKEN, Harness, any_tool, assert_refused, json_of, mint};
use crate::tool_server::Scripted;

const ESCALATE: &str = r#"decision := {"allow": false, "escalate": true, "reason": "large"}"#;
const ARGUMENTS: &str = r#"{"eur":9007199254740993,"to":["a"]}"#;

async fn call(client: Client, arguments: &str, approval: &str) -> Result<ToolResult, Error> {
    let arguments = RawValue::from_string(arguments.into()).unwrap();
    client.tool_call(ToolCall::new("wipe").arguments(&arguments).approval(approval)).await
}

async fn ask(harness: &Harness, token: &Token) -> String {
    ask_for(harness, token, ARGUMENTS).await
}

async fn ask_for(harness: &Harness, token: &Token, arguments: &str) -> String {
    call(harness.client(token), arguments, "").await.unwrap_err().pending_id().unwrap().into()
}

async fn decide(admin: &Client, id: &str, decision: Decision, by: &str) -> Result<Approval, Error> {
    admin
        .decide(id, &DecisionRequest { decision, decided_by: by.into(), note: String::new() })
        .await
}

/// Waits for an approval with this status.
async fn one_that_is(harness: &Harness, status: ApprovalStatus) -> Approval {
    for _ in 0..1000 {
        let query = ApprovalQuery { status: Some(status), ..Default::default() };
        if let Some(approval) = harness.admin().approvals(&query).await.unwrap().pop() {
            return approval;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("there never was one");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_approval_covers_one_exact_call_once() {
    let (harness, token) =
        (Harness::with_policy("approvals.async = true", ESCALATE).await, any_tool());
    let (client, id) = (|| harness.client(&token), ask(&harness, &token).await);
    assert_eq!(call(client(), ARGUMENTS, &id).await.unwrap_err().pending_id(), Some(id.as_str()));
    let shown = one_that_is(&harness, ApprovalStatus::Pending).await;
    assert_eq!((shown.args.unwrap().get(), shown.reason.as_str()), (ARGUMENTS, "large"));
    decide(&harness.admin(), &id, Decision::Approve, "ines").await.unwrap();

    let child = token.attenuate(Restrictions::new().max_calls(9)).unwrap();
    assert_refused(call(client(), &ARGUMENTS.replace("993", "992"), &id).await, -32012, "mismatch");
    assert_refused(call(client(), ARGUMENTS, "made-up").await, -32012, "not found");
    assert_refused(call(harness.client(&child), ARGUMENTS, &id).await, -32012, "mismatch");
    assert_refused(call(harness.client(&any_tool()), ARGUMENTS, &id).await, -32012, "mismatch");

    let respelt = r#"{ "to": ["\u0061"], "eur": 9007199254740993 }"#;
    let racing = (0..20).map(|_| (client(), id.clone()));
    let racing: JoinSet<_> =
        racing.map(|(client, id)| async move { call(client, respelt, &id).await }).collect();
    assert_eq!(racing.join_all().await.iter().filter(|it| it.is_ok()).count(), 1);
    assert_refused(call(client(), ARGUMENTS, &id).await, -32012, "already used");
    assert_eq!(harness.tools.calls(), 1);
    let forwarded = harness.audit().await.into_iter().find(|it| it.reason == "forwarded").unwrap();
    assert_eq!((forwarded.pending_id, forwarded.decided_by), (id, "ines".into()));
}

#[tokio::test]
async fn only_the_call_that_asked_for_an_approval_is_spared_the_rate_limit() {
    let settings = "approvals.async = true\ntools.wipe.rate_limit = '1/hour'";
    let harness = Harness::with_policy(settings, ESCALATE).await;
    let token = any_tool();
    let client = || harness.client(&token);
    let id = ask(&harness, &token).await;
    assert_refused(call(client(), ARGUMENTS, "made-up").await, -32003, "");
    assert_refused(call(client(), r#"{"eur":1}"#, &id).await, -32003, "");
    assert_refused(call(client(), ARGUMENTS, &id).await, -32019, "");

    decide(&harness.admin(), &id, Decision::Approve, "ines").await.unwrap();
    call(client(), ARGUMENTS, &id).await.unwrap();
    assert_refused(call(client(), ARGUMENTS, &id).await, -32003, "");
}

#[tokio::test]
async fn a_rejected_or_expired_approval_is_not_spared_the_rate_limit() {
    for is_rejected in [true, false] {
        let settings = "approvals.async = true\ntools.wipe.rate_limit = '1/hour'";
        let harness = Harness::with_policy(settings, ESCALATE).await;
        let token = any_tool();
        let id = ask(&harness, &token).await;
        if is_rejected {
            decide(&harness.admin(), &id, Decision::Reject, "ines").await.unwrap();
        } else {
            harness.sql("UPDATE approvals SET expires_at = expires_at - 300000");
        }
        assert_refused(call(harness.client(&token), ARGUMENTS, &id).await, -32003, "");
    }
}

#[tokio::test]
async fn a_held_call_that_is_rejected_counts_once() {
    let harness = Harness::with_policy("tools.wipe.rate_limit = '1/hour'", ESCALATE).await;
    let held = tokio::spawn(call(harness.client(&any_tool()), ARGUMENTS, ""));
    let id = one_that_is(&harness, ApprovalStatus::Pending).await.pending_id;
    decide(&harness.admin(), &id, Decision::Reject, "ines").await.unwrap();
    assert_refused(held.await.unwrap(), -32012, "rejected by reviewer");
}

#[tokio::test]
async fn an_approval_is_used_up_only_by_a_call_that_may_have_run() {
    let harness = Harness::with_policy("approvals.async = true", ESCALATE).await;
    let token = any_tool().attenuate(Restrictions::new().rate_per_min(1)).unwrap();
    let client = || harness.client(&token);
    let other = r#"{"eur":2}"#;
    let mut ids = Vec::new();
    for arguments in [ARGUMENTS, other] {
        let id = ask_for(&harness, &token, arguments).await;
        decide(&harness.admin(), &id, Decision::Approve, "ines").await.unwrap();
        ids.push(id);
    }

    // The server turns the first call away, and the store fails the second.
    harness.tools.then(Scripted::Status(401));
    let error = call(client(), ARGUMENTS, &ids[0]).await.unwrap_err();
    assert_eq!(error.data().unwrap()["may_have_run"], false);
    harness.sql(
        "CREATE TRIGGER full BEFORE INSERT ON audit_records BEGIN SELECT RAISE(FAIL, 'full'); END",
    );
    assert_refused(call(client(), ARGUMENTS, &ids[0]).await, -32603, "store unavailable");
    harness.sql("DROP TRIGGER full");
    call(client(), ARGUMENTS, &ids[0]).await.unwrap();

    // The budget refuses the next, until its minute is over.
    assert_refused(call(client(), other, &ids[1]).await, -32013, "rate_limit");
    harness.sql("DELETE FROM counters");
    harness.tools.then(Scripted::Status(500));
    let error = call(client(), other, &ids[1]).await.unwrap_err();
    assert_eq!(error.data().unwrap()["may_have_run"], true);
    for (arguments, id) in [ARGUMENTS, other].into_iter().zip(&ids) {
        assert_refused(call(client(), arguments, id).await, -32012, "already used");
    }
}

#[tokio::test]
async fn only_a_person_of_its_tenant_decides_and_only_once() {
    let (harness, token) =
        (Harness::with_policy("approvals.async = true", ESCALATE).await, any_tool());
    let (admin, id) = (harness.admin(), ask(&harness, &token).await);
    let status = async |client: &Client, by| {
        decide(client, &id, Decision::Approve, by).await.unwrap_err().to_string()
    };
    assert!(status(&harness.client(&token), "ines").await.contains("401"));
    assert!(status(&admin, " Bot").await.contains("403"));
    assert!(status(&harness.with_bearer("admin-of-a"), "ines").await.contains("404"));

    decide(&admin, &id, Decision::Reject, "ines").await.unwrap();
    assert!(status(&admin, "ines").await.contains("409"));
    assert_refused(
        call(harness.client(&token), ARGUMENTS, &id).await,
        -32012,
        "rejected by reviewer",
    );
}

#[tokio::test]
async fn an_approval_expires_whether_or_not_it_was_given() {
    let (harness, token) =
        (Harness::with_policy("approvals.async = true", ESCALATE).await, any_tool());
    let given = ask(&harness, &token).await;
    let ignored = ask_for(&harness, &token, "{}").await;
    decide(&harness.admin(), &given, Decision::Approve, "ines").await.unwrap();
    harness.sql("UPDATE approvals SET expires_at = expires_at - 300000");
    for (arguments, id) in [(ARGUMENTS, &given), ("{}", &ignored)] {
        assert_refused(call(harness.client(&token), arguments, id).await, -32012, "window expired");
        assert_ne!(ask_for(&harness, &token, arguments).await, *id);
    }
    assert!(decide(&harness.admin(), &ignored, Decision::Approve, "ines").await.is_err());
}

#[tokio::test]
async fn a_held_call_goes_on_once_approved_unless_its_token_was_revoked_meanwhile() {
    let (harness, token) =
        (Harness::with_policy("tools.wipe.rate_limit = '2/hour'", ESCALATE).await, any_tool());
    for is_revoked in [false, true] {
        let held = tokio::spawn(call(harness.client(&token), ARGUMENTS, ""));
        let id = one_that_is(&harness, ApprovalStatus::Pending).await.pending_id;
        if is_revoked {
            harness.admin().revoke(&token.header().id, "").await.unwrap();
        }
        decide(&harness.admin(), &id, Decision::Approve, "ines").await.unwrap();
        match held.await.unwrap() {
            outcome if is_revoked => assert_refused(outcome, -32010, "token revoked"),
            outcome => assert_eq!(outcome.unwrap().text(), "done"),
        }
    }
    assert_eq!(harness.tools.calls(), 1);
}

#[tokio::test]
async fn an_approval_outlives_a_hang_up_and_waits_for_the_repeat() {
    let harness = Harness::with_policy("", ESCALATE).await;
    let token = any_tool();
    let held = tokio::spawn(call(harness.client(&token), ARGUMENTS, ""));
    let id = one_that_is(&harness, ApprovalStatus::Pending).await.pending_id;
    held.abort();
    tokio::time::sleep(Duration::from_millis(500)).await;
    decide(&harness.admin(), &id, Decision::Approve, "ines").await.unwrap();
    tokio::time::sleep(Duration::from_millis(500)).await;
    assert_eq!(harness.tools.calls(), 0);

    call(harness.client(&token), ARGUMENTS, "").await.unwrap();
    assert_eq!(harness.tools.calls(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_same_call_finds_its_approval_with_no_id_and_runs_once() {
    let harness = Harness::with_policy("approvals.async = true", ESCALATE).await;
    let token = any_tool();
    let twenty_at_once = |arguments| {
        let calls: JoinSet<_> =
            (0..20).map(|_| call(harness.client(&token), arguments, "")).collect();
        calls.join_all()
    };
    let asked = twenty_at_once(ARGUMENTS).await;
    let approvals = harness.admin().approvals(&ApprovalQuery::default()).await.unwrap();
    let [Approval { pending_id: id, .. }] = &approvals[..] else { panic!("{approvals:?}") };
    assert!(asked.iter().all(|it| it.as_ref().unwrap_err().pending_id() == Some(id)));
    decide(&harness.admin(), id, Decision::Approve, "ines").await.unwrap();

    let child = token.attenuate(Restrictions::new().max_calls(9)).unwrap();
    assert_ne!(ask(&harness, &child).await, *id);
    assert_ne!(ask(&harness, &any_tool()).await, *id);
    assert_ne!(ask_for(&harness, &token, &ARGUMENTS.replace("993", "992")).await, *id);

    let repeated = twenty_at_once(r#"{ "to": ["\u0061"], "eur": 9007199254740993 }"#).await;
    assert_eq!(repeated.iter().filter(|it| it.is_ok()).count(), 1);
    assert_ne!(ask(&harness, &token).await, *id);
    assert_eq!(harness.tools.calls(), 1);
}

#[tokio::test]
async fn a_repeat_is_spared_the_rate_limit_and_cannot_ask_again_after_a_no() {
    let settings = "approvals.async = true\ntools.wipe.rate_limit = '2/hour'";
    let harness = Harness::with_policy(settings, ESCALATE).await;
    let token = any_tool();
    let id = ask(&harness, &token).await;
    for _ in 0..3 {
        assert_eq!(ask(&harness, &token).await, id);
    }
    decide(&harness.admin(), &id, Decision::Reject, "ines").await.unwrap();
    let repeat = || call(harness.client(&token), ARGUMENTS, "");
    assert_refused(repeat().await, -32012, "rejected by reviewer");
    assert_refused(repeat().await, -32003, "");
}

#[tokio::test]
async fn an_approval_lasts_through_a_renewal_of_the_token() {
    let harness = Harness::with_policy("approvals.async = true", ESCALATE).await;
    let token = mint(Restrictions::new().expires_at(4_000_000_000_i64));
    let id = ask(&harness, &token).await;
    decide(&harness.admin(), &id, Decision::Approve, "ines").await.unwrap();
    let request = json!({"token": token.encode().expose(), "ttl_seconds": 3600}).to_string();
    let admin = format!("Bearer {ADMIN_TOKEN}");
    let reply = harness.send("POST /v1/admin/renew", &[("authorization", &admin)], request).await;
    let renewed = harness.with_bearer(json_of(&reply)["token"].as_str().unwrap());
    call(renewed, ARGUMENTS, "").await.unwrap();
}

#[tokio::test]
async fn with_approvals_off_an_escalation_refuses() {
    let harness = Harness::with_policy("approvals.enabled = false", ESCALATE).await;
    assert_refused(harness.call(&any_tool(), "wipe").await, -32012, "escalation required");
}

#[tokio::test]
async fn arguments_too_long_to_review_are_refused() {
    let (harness, long) = (
        Harness::with_policy("", ESCALATE).await,
        format!(r#"{{"a":"{}"}}"#, "x".repeat(256 << 10)),
    );
    assert_refused(
        call(harness.client(&any_tool()), &long, "").await,
        -32012,
        "limit of 262144 bytes",
    );
}
