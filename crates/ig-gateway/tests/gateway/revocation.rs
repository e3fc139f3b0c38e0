use ig_capability::{Mint, Restrictions, Token};
use ig_client::{KillScope, KillSwitchRequest, MintRequest, ToolCall};
use serde_json::json;

use crate::harness::{Harness, JWT, any_tool, assert_refused, json_of, jwt, key};

fn token_of(tenant: &str, agent: &str) -> Token {
    Mint::new(agent).tenant(tenant).issue(&key()).unwrap()
}

fn switch(scope: KillScope, tenant: &str, agent: &str) -> KillSwitchRequest {
    KillSwitchRequest { scope, tenant: tenant.into(), value: agent.into(), reason: "test".into() }
}

#[tokio::test]
async fn revoking_a_child_ends_its_descendants_and_nobody_else() {
    let (harness, parent) = (Harness::start().await, any_tool());
    let narrow =
        |token: &Token, calls| token.attenuate(Restrictions::new().max_calls(calls)).unwrap();
    let (child, sibling) = (narrow(&parent, 5), narrow(&parent, 6));
    harness.admin().revoke_child(&child, "").await.unwrap();
    for ended in [&child, &narrow(&child, 1)] {
        assert_refused(harness.call(ended, "read").await, -32010, "token revoked");
    }
    for alive in [&parent, &sibling, &narrow(&any_tool(), 5)] {
        harness.call(alive, "read").await.unwrap();
    }
}

#[tokio::test]
async fn a_kill_switch_halts_its_target_until_it_is_released() {
    let harness = Harness::start().await;
    let tokens = [token_of("a", "x"), token_of("a", "y"), token_of("b", "x")];
    let switches = [
        switch(KillScope::Agent, "a", "x"),
        switch(KillScope::Tenant, "a", ""),
        switch(KillScope::Global, "", ""),
    ];
    for (widest, request) in switches.iter().enumerate() {
        harness.admin().engage_kill_switch(request).await.unwrap();
        for (index, token) in tokens.iter().enumerate() {
            match harness.call(token, "read").await {
                outcome if index <= widest => {
                    assert_refused(outcome, -32010, "halted by kill switch")
                }
                outcome => drop(outcome.unwrap()),
            }
        }
        harness.admin().release_kill_switch(request).await.unwrap();
        harness.call(&tokens[0], "read").await.unwrap();
    }
}

#[tokio::test]
async fn switches_and_revocations_bind_jwts_too() {
    let harness = Harness::with_settings(&format!("{JWT}tools.read.call = 'verified'")).await;
    harness.admin().revoke("j1", "").await.unwrap();
    harness.admin().engage_kill_switch(&switch(KillScope::Agent, "default", "v")).await.unwrap();
    for (claims, reason) in
        [(json!({"sub": "u", "jti": "j1"}), "revoked"), (json!({"sub": "v"}), "(agent)")]
    {
        assert_refused(
            harness.with_bearer(&jwt(claims)).tool_call(ToolCall::new("read")).await,
            -32010,
            reason,
        );
    }
}

#[tokio::test]
async fn a_tenants_admin_reaches_only_that_tenant() {
    let harness = Harness::start().await;
    let (admin_of_a, theirs) = (harness.with_bearer("admin-of-a"), token_of("b", "x"));
    let mint = |tenant: Option<&str>| MintRequest {
        subject: "x".into(),
        tenant: tenant.map(Into::into),
        ..Default::default()
    };
    let own = Token::decode(admin_of_a.mint(&mint(None)).await.unwrap().token.expose()).unwrap();
    assert_eq!(own.header().tenant, "a");
    harness.admin().engage_kill_switch(&switch(KillScope::Agent, "a", "y")).await.unwrap();
    assert!(
        harness.admin().engage_kill_switch(&switch(KillScope::Global, "a", "x")).await.is_err()
    );
    let refusals = [
        admin_of_a.revoke_child(&theirs, "").await,
        admin_of_a.release_kill_switch(&switch(KillScope::Agent, "a", "y")).await,
        admin_of_a.mint(&mint(Some("b"))).await.map(drop),
        admin_of_a.engage_kill_switch(&switch(KillScope::Tenant, "b", "")).await,
        admin_of_a.engage_kill_switch(&switch(KillScope::Global, "", "")).await,
        admin_of_a.release_kill_switch(&switch(KillScope::Global, "", "")).await,
    ];
    assert!(refusals.iter().all(|it| it.as_ref().unwrap_err().to_string().contains("403")));

    for token in [&own, &theirs] {
        admin_of_a.revoke(&token.header().id, "leaked").await.unwrap();
    }
    assert_refused(harness.call(&own, "read").await, -32010, "token revoked");
    harness.call(&theirs, "read").await.unwrap();
    admin_of_a.engage_kill_switch(&switch(KillScope::Agent, "", "x")).await.unwrap();

    let get = async |path: &str, tenant: &str| {
        let authorization = format!("Bearer admin-of-{tenant}");
        harness
            .send(&format!("GET /v1/admin/{path}"), &[("authorization", &authorization)], "")
            .await
    };
    let listed = json_of(&get("revocations?limit=1", "a").await);
    assert_eq!(
        (&listed["revocations"][0]["jti"], &listed["limit"]),
        (&json!(theirs.header().id), &json!(1))
    );
    assert_eq!(json_of(&get("revocations", "b").await)["revocations"], json!([]));
    assert_eq!(json_of(&get("kill-switch", "a").await)["kill_switch"][0]["type"], "agent");
    assert_eq!(json_of(&get("kill-switch", "b").await)["kill_switch"], json!([]));
    assert_eq!(json_of(&get("audit?count=true", "b").await)["total"], 1);
    for path in ["audit", "audit/verify", "approvals", "revocations"] {
        assert_eq!(get(&format!("{path}?tenant=a"), "b").await.status(), 403);
        assert_eq!(get(path, "nobody").await.status(), 401);
    }
}
