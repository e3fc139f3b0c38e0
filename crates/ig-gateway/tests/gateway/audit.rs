use ig_capability::{KeyRing, MasterKey, Restrictions};
use ig_client::{AuditQuery, AuditReport, Client};
use ig_gateway::{StateDir, local_admin};
use serde_json::json;

use crate::harness::{ADMIN_TOKEN, Harness, any_tool, json_of, key, mint};
use crate::tool_server::Scripted;

/// A gateway that has made five records, and anchored the last.
async fn with_five_records() -> Harness {
    let harness = Harness::start().await;
    for _ in 0..5 {
        harness.call(&any_tool(), "read").await.unwrap();
    }
    harness.gateway.close().await;
    harness
}

async fn operator(harness: &Harness, keys: KeyRing) -> Client {
    local_admin(keys, StateDir::at(harness.state.path()).open_stores().await.unwrap()).unwrap()
}

async fn verify(harness: &Harness) -> AuditReport {
    operator(harness, key().into()).await.verify_audit().await.unwrap()
}

#[tokio::test]
async fn each_decision_and_admin_action_has_a_record_with_keys_and_no_values() {
    let rules = r#"
        default decision := {"allow": true}
        decision := {"allow": false, "reason": sprintf("%v EUR to %v is too much", [input.args.eur, input.args.to])} if input.args.eur > 9
    "#;
    let (harness, token) =
        (Harness::with_policy("", rules).await, mint(Restrictions::new().deny_tools(["wipe"])));
    harness.call_with(&token, "read", json!({"eur": 1, "to": "Zxq Vlt"})).await.unwrap();
    harness.call_with(&token, "read", json!({"eur": 4711, "to": "Zxq Vlt"})).await.unwrap_err();
    harness.call(&token, "wipe").await.unwrap_err();
    harness.tools.then(Scripted::Status(502));
    harness.call(&token, "read").await.unwrap_err();
    let headers =
        [("authorization", &*format!("Bearer {ADMIN_TOKEN}")), ("x-intentgate-elevation-id", "e1")];
    harness.send("POST /v1/admin/revoke", &headers, r#"{"jti":"j","reason":"leaked"}"#).await;

    let audit = harness.audit().await;
    let lines: Vec<_> = audit
        .iter()
        .map(|it| format!("{} {} {} {:.24}", it.decision, it.check, it.tool, it.reason))
        .collect();
    let expected = [
        "allow upstream read forwarded",
        "block policy read the policy composed a re",
        "block capability wipe caveat 1 (tool_deny): to",
        "allow upstream read forwarded",
        "block upstream read the tool server answered",
        "allow  admin/revoke leaked",
    ];
    assert_eq!(lines, expected);
    let first = &audit[0];
    assert_eq!((&first.capability_token_id, first.caveat_count), (&token.header().id, 2));
    assert_eq!(
        [&first.tenant, &first.agent_id, &first.arg_keys.join(","), &first.schema_version],
        ["default", "bot", "eur,to", "7"]
    );
    assert!(first.remote_ip.starts_with("127.0.0.1:") && first.ts.ends_with('Z'));
    assert_eq!((audit[4].upstream_status, audit[5].elevation_id.as_str()), (502, "e1"));

    let blocked = AuditQuery {
        decision: Some("block".into()),
        from: Some(first.ts.clone()),
        offset: Some(1),
        limit: Some(1),
        ..Default::default()
    };
    assert_eq!(harness.admin().audit(&blocked).await.unwrap(), [audit[2].clone()]);
    let earlier = harness
        .send("GET /v1/admin/audit?to=2001-01-01T00:00:00Z&tool=&count=true", &headers, "")
        .await;
    assert_eq!(json_of(&earlier), json!({"events": [], "limit": 100, "offset": 0, "total": 0}));
}

#[tokio::test]
async fn every_kind_of_tampering_is_found_and_later_records_do_not_hide_it() {
    let cases = [
        ("UPDATE audit_records SET event = replace(event, 'bot', 'bob') WHERE position = 2", 2),
        ("UPDATE audit_records SET event = CAST(x'ff' AS TEXT) WHERE position = 5", 5),
        ("UPDATE audit_records SET seal = x'' WHERE position = 3", 3),
        ("DELETE FROM audit_records WHERE position = 1", 1),
        ("DELETE FROM audit_records WHERE position > 3", 4),
        ("DELETE FROM audit_records", 1),
        (
            "UPDATE audit_records SET position = -position WHERE position IN (2, 3);
          UPDATE audit_records SET position = 5 + position WHERE position < 0",
            2,
        ),
        ("DELETE FROM audit_records WHERE position = 5; UPDATE audit_head SET position = 4", 4),
        ("DELETE FROM audit_records WHERE position = 5; DELETE FROM audit_head", 4),
        (
            "INSERT INTO audit_records SELECT 6, event, seal FROM audit_records WHERE position = 5",
            6,
        ),
        ("DELETE FROM audit_records; DELETE FROM audit_head", 5),
    ];
    for (tampering, at) in cases {
        let harness = with_five_records().await;
        let report = verify(&harness).await;
        assert_eq!((report.ok, report.verified, report.head_id), (true, 5, Some(5)));
        harness.sql(tampering);
        let report = verify(&harness).await;
        assert_eq!((report.ok, report.broken_at.map(|it| it.id)), (false, Some(at)), "{tampering}");

        for _ in 0..6 {
            harness.admin().revoke("j", "").await.unwrap();
        }
        harness.gateway.close().await;
        assert!(!verify(&harness).await.ok, "{tampering}");
    }
}

#[tokio::test]
async fn a_chain_verifies_across_a_rotation_and_not_under_another_key() {
    let (harness, new_key) = (with_five_records().await, MasterKey::from_bytes(&[9; 32]).unwrap());
    let stranger = operator(&harness, new_key.clone().into()).await;
    assert!(
        stranger.verify_audit().await.unwrap().broken_at.unwrap().reason.contains("master key")
    );
    assert!(stranger.revoke("j", "").await.unwrap_err().to_string().contains("another master key"));

    let rotated = operator(&harness, KeyRing::new(new_key).with_previous(key())).await;
    rotated.revoke("j", "").await.unwrap();
    assert_eq!(rotated.verify_audit().await.map(|it| (it.ok, it.verified)).unwrap(), (true, 6));
}

#[tokio::test(flavor = "multi_thread")]
async fn two_writers_keep_one_chain_that_verifies_while_they_write() {
    let harness = Harness::start().await;
    let operator = operator(&harness, key().into()).await;
    let calls = async {
        for _ in 0..100 {
            harness.call(&any_tool(), "read").await.unwrap();
        }
    };
    let actions = async {
        for _ in 0..20 {
            operator.revoke("j", "").await.unwrap();
            assert!(operator.verify_audit().await.unwrap().ok);
        }
    };
    tokio::join!(calls, actions);
    assert_eq!(verify(&harness).await.verified, 120);
}

#[tokio::test]
async fn what_cannot_be_recorded_is_neither_decided_nor_done() {
    let harness = Harness::start().await;
    harness.sql("DROP TABLE audit_records");
    let refused = harness.call(&mint(Restrictions::new().deny_tools(["read"])), "read").await;
    assert_eq!(refused.unwrap_err().code(), Some(-32603));
    assert!(harness.admin().revoke("j", "").await.unwrap_err().to_string().contains("503"));
}
