//! The identity and capability stages.

use ig_capability::{Caveat, MasterKey, Mint, Restrictions, Token};
use ig_client::{Client, ToolCall};
use serde_json::json;

use crate::harness::*;
use crate::tool_server::{input_schema, output_schema};

#[tokio::test]
async fn an_allowed_call_carries_the_gateways_note() {
    let harness = Harness::start().await;
    let result =
        harness.call(&mint(Restrictions::new().allow_tools(["rea*"])), "read").await.unwrap();
    assert_eq!((result.text().as_str(), result.is_error), ("done", false));
    let note = result.intentgate.unwrap();
    assert_eq!((note.decision.as_str(), note.reason.as_str()), ("allow", "forwarded"));
}

#[tokio::test]
async fn every_method_needs_a_live_token() {
    let harness = Harness::start().await;
    let expired = bearer(&mint(Restrictions::new().expires_at(1)));
    let forged =
        bearer(&Mint::new("bot").issue(&MasterKey::from_bytes(&[9; 32]).unwrap()).unwrap());
    let lowercase = bearer(&any_tool()).replace("Bearer", "bearer");
    let methods = ["initialize", "ping", "tools/list"];
    let bodies =
        methods.map(|method| json!({"jsonrpc": "2.0", "id": 1, "method": method}).to_string());
    let notification = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;

    for body in bodies.iter().map(String::as_str).chain([READ, notification]) {
        for (authorization, reason) in [
            (None, "token required"),
            (Some(&expired), "caveat 1 (exp): expired"),
            (Some(&forged), "signature mismatch"),
            (Some(&lowercase), "Authorization header"),
        ] {
            let headers =
                Vec::from_iter(authorization.map(|value| ("authorization", value.as_str())));
            let error =
                json_of(&harness.send("POST /v1/mcp", &headers, body).await)["error"].take();
            assert_eq!(error["code"], -32010, "{body}");
            assert!(error["data"].as_str().unwrap().contains(reason), "{error}");
        }
    }
    assert_eq!(harness.tools.calls(), 0);
}

#[tokio::test]
async fn a_control_that_cannot_be_enforced_refuses() {
    let harness = Harness::start().await;
    for (restrictions, reason) in [
        (Restrictions::new().max_cents(100), "caveat 1 (max_cost)"),
        (Restrictions::new().risk_max(70), "caveat 1 (risk_max)"),
        (Restrictions::new().extra(Caveat::new("geo".into())), "caveat 1 (geo)"),
    ] {
        assert_refused(harness.call(&mint(restrictions), "read").await, -32010, reason);
    }
    assert_eq!(harness.tools.calls(), 0);
}

#[tokio::test]
async fn a_token_over_the_limit_is_told_so() {
    let harness = Harness::start().await;
    let client = Client::new(&harness.url).unwrap().with_token("A".repeat(500_000)).unwrap();
    assert_refused(client.tool_call(ToolCall::new("read")).await, -32010, "limit of 32768 bytes");
}

#[tokio::test]
async fn revoking_an_id_ends_its_whole_family_and_no_other() {
    let harness = Harness::start().await;
    let parent = any_tool();
    let child = parent.attenuate(Restrictions::new().max_calls(5)).unwrap();
    let header = ig_capability::Header { id: "own-id".into(), ..parent.header().clone() };
    let same_root = Token::sign(&key(), header, Vec::new());
    harness.call(&child, "read").await.unwrap();

    harness.admin().revoke(&parent.header().id, "leaked").await.unwrap();
    for token in [parent, child, same_root] {
        assert_refused(harness.call(&token, "read").await, -32010, "token revoked");
    }
    harness.call(&any_tool(), "read").await.unwrap();
}

#[tokio::test]
async fn the_tool_list_shows_what_the_token_allows_from_every_page() {
    let harness = Harness::with_settings("privacy.enabled = false").await;
    assert_eq!(harness.gateway.tools(), ["read", "wipe", "read_b"]);

    let authorization = bearer(&mint(Restrictions::new().allow_tools(["read*"])));
    let second =
        json!({"name": "read_b", "inputSchema": input_schema(), "outputSchema": output_schema()});
    assert_eq!(harness.list(&authorization).await, [json!({"name": "read", "x": 1}), second]);
}

#[tokio::test]
async fn a_token_that_can_never_call_lists_no_tools() {
    let harness = Harness::start().await;
    for restrictions in [Restrictions::new().max_calls(0), Restrictions::new().rate_per_min(0)] {
        let (authorization, list) =
            (bearer(&mint(restrictions)), r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#);
        let response =
            harness.send("POST /v1/mcp", &[("authorization", &authorization)], list).await;
        assert_eq!(json_of(&response)["result"]["tools"], json!([]));
    }
}
