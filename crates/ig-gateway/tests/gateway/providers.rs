//! JWTs as identity providers issue them.

use axum::{Router, routing::get};
use ig_client::ToolCall;
use ig_core::system::unix_seconds;
use ig_gateway::Config;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::harness::{Harness, JWT, any_tool, assert_refused, jwt};

async fn listed(harness: &Harness, mut claims: Value) -> Vec<String> {
    claims["sub"] = "u".into();
    harness.listed(&format!("Bearer {}", jwt(claims))).await
}

#[tokio::test]
async fn a_rule_can_name_groups_or_any_of_several_scopes() {
    let rules = "tools.'*'.call = 'none'\ntools.read.any_scope = ['a', 'b']\n\
                 tools.read_b.groups = ['x', 'y']\ntools.wipe = { scope = 'a', groups = ['x'] }";
    let harness = Harness::with_settings(&format!("{JWT}{rules}")).await;
    for (claims, expected) in [
        (json!({}), &[][..]),
        (json!({"scope": ["b"]}), &["read"]),
        (json!({"roles": ["a"]}), &["read"]),
        (json!({"scp": "c", "roles": ["a", "y"]}), &["read_b"]),
        (json!({"cognito:groups": ["x"]}), &["read_b"]),
        (json!({"realm_access": {"roles": ["x"]}}), &["read_b"]),
        (json!({"scope": "x"}), &[]),
        (json!({"scope": "a", "groups": "x"}), &["read", "wipe", "read_b"]),
    ] {
        assert_eq!(listed(&harness, claims.clone()).await, expected, "{claims}");
    }

    let client = harness.with_bearer(&jwt(json!({"sub": "u", "scope": "b", "groups": ["z"]})));
    client.tool_call(ToolCall::new("read")).await.unwrap();
    assert_refused(client.tool_call(ToolCall::new("read_b")).await, -32002, "GROUP_DENIED");
}

#[tokio::test]
async fn a_named_groups_claim_is_the_only_one_read() {
    let settings = JWT.replace(" }", ", groups_claim = 'https://acme.example/groups' }");
    let harness = Harness::with_settings(&format!("{settings}tools.read.groups = ['x']")).await;
    assert_eq!(listed(&harness, json!({"https://acme.example/groups": ["x"]})).await, ["read"]);
    assert!(listed(&harness, json!({"groups": ["x"]})).await.is_empty());
}

#[tokio::test]
async fn a_clock_that_is_a_little_off_is_allowed_for() {
    let harness = Harness::with_settings(&format!("{JWT}tools.read.call = 'verified'")).await;
    let call =
        async |claims| harness.with_bearer(&jwt(claims)).tool_call(ToolCall::new("read")).await;
    call(json!({"sub": "u", "nbf": unix_seconds() + 20})).await.unwrap();
    assert_refused(call(json!({"sub": "u", "exp": unix_seconds() - 31})).await, -32001, "");
}

#[tokio::test]
async fn a_jwt_of_entra_is_revoked_by_its_uti() {
    let harness = Harness::with_settings(&format!("{JWT}tools.read.call = 'verified'")).await;
    let client = harness.with_bearer(&jwt(json!({"sub": "u", "uti": "AbC"})));
    client.tool_call(ToolCall::new("read")).await.unwrap();
    let admin = [("authorization", "Bearer admin-of-a")];
    let global = format!("Bearer {}", crate::harness::ADMIN_TOKEN);
    harness.send("POST /v1/admin/revoke", &admin, r#"{"jti":"AbC"}"#).await;
    client.tool_call(ToolCall::new("read")).await.expect("another tenant's revocation");
    harness.send("POST /v1/admin/revoke", &[("authorization", &global)], r#"{"jti":"AbC"}"#).await;
    assert_refused(client.tool_call(ToolCall::new("read")).await, -32010, "revoked");
}

#[tokio::test]
async fn a_missing_scope_is_a_403_that_names_the_scopes_to_ask_for() {
    let rules = "tools.read = { call = { scope = 'staff' }, any_scope = ['a', 'b'] }";
    let harness = Harness::with_settings(&format!("{JWT}{rules}")).await;
    let authorization = format!("Bearer {}", jwt(json!({"sub": "u", "scope": "staff"})));
    let headers = [("authorization", authorization.as_str())];
    let client = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let open = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    let opened = harness.send("POST /mcp", &headers, open.to_string()).await;
    let session = ("mcp-session-id", opened.headers()["mcp-session-id"].to_str().unwrap());

    let call =
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "read"}});
    let reply = harness.send("POST /mcp", &[headers[0], session], call.to_string()).await;
    assert_eq!(reply.status(), 403);
    assert_eq!(
        reply.headers()["www-authenticate"],
        "Bearer error=\"insufficient_scope\", scope=\"staff a\", \
         resource_metadata=\"https://gate.example/.well-known/oauth-protected-resource/mcp\""
    );
}

#[tokio::test]
async fn a_reload_goes_through_while_the_provider_is_down() {
    let key = "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo";
    let keys = json!({"keys": [{"kty": "OKP", "crv": "Ed25519", "x": key}]});
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let provider = axum::serve(listener, Router::new().route("/", get(keys.to_string())));
    let provider = tokio::spawn(provider.into_future());
    let settings = |audience: &str, rule: &str| {
        let jwt = format!("jwt = {{ issuer = 'i', audience = '{audience}', jwks_url = '{url}' }}");
        toml::from_str::<Config>(&format!("{jwt}\n{rule}")).unwrap()
    };
    let harness = Harness::start_from(settings("a", ""), |_, _| ()).await;
    provider.abort();
    provider.await.unwrap_err();

    let reload = async |mut config: Config| {
        config.upstream.set_url(&harness.tools.url);
        harness.gateway.reload(&config).await
    };
    reload(settings("another", "")).await.unwrap_err();
    reload(settings("a", "tools.read.call = 'none'")).await.unwrap();
    assert_refused(harness.call(&any_tool(), "read").await, -32601, "SURFACE_UNAVAILABLE");
}
