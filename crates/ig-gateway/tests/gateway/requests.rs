//! Only what is fully understood gets through, and it arrives as it was checked.

use serde_json::json;

use crate::harness::*;

fn with_params(params: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#)
}

#[tokio::test]
async fn a_request_with_two_readings_never_reaches_the_tool_server() {
    let harness = Harness::start().await;
    let envelope =
        |members: &str| format!(r#"{{"jsonrpc":"2.0",{members},"params":{{"name":"read"}}}}"#);
    for (body, code) in [
        (envelope(r#""id":1,"method":"tools/call","Method":"ping""#), -32600),
        (envelope(r#""id":1,"method":"ping","METHOD":"tools/call""#), -32600),
        (envelope(r#""id":1,"method":"tools/call","paramſ":{"name":"wipe"}"#), -32600),
        (envelope(r#""id":1,"method":"ping","m\u0065thod":"tools/call""#), -32700),
        (envelope(r#""id":1,"method":"tools/call","result":{}"#), -32600),
        (envelope(r#""id":1,"method":"Tools/Call""#), -32601),
        (envelope(r#""id":1,"method":"resources/read""#), -32601),
        (envelope(r#""id":{},"method":"tools/call""#), -32600),
        (envelope(r#""ID":1,"method":"tools/call""#), -32600),
        (envelope(r#""method":"tools/call""#), -32600),
        (envelope(r#""id":1"#), -32600),
        (READ.replace("2.0", "1.0"), -32600),
        (format!("[{READ}]"), -32700),
        (format!("{READ}\n{READ}"), -32700),
        (format!("\u{feff}{READ}"), -32700),
        (String::new(), -32700),
        (with_params(r#"{"name":"wipe","Name":"read"}"#), -32602),
        (with_params(r#"{"name":"wipe","name":"read"}"#), -32700),
        (with_params(r#"{"name":"read","Arguments":{"all":true}}"#), -32602),
        (with_params(r#"{"name":"read","name\u0000":"wipe"}"#), -32602),
        (with_params(r#"{"name":"read","task":{}}"#), -32602),
        (with_params(r#"{"name":"read","arguments":{"a":[{"n":1,"n":2}]}}"#), -32700),
        (with_params(r#"{"name":"read","arguments":{"a":"\ud800"}}"#), -32700),
        (with_params(r#"{"name":"read","arguments":[]}"#), -32602),
        (
            with_params(r#"{"name":"read","arguments":{"$serde_json::private::RawValue":"1"}}"#),
            -32700,
        ),
        (with_params(r#"{"name":"wipe\u0000"}"#), -32602),
        (with_params(r#"{"name":"wipe "}"#), -32602),
        (with_params(r#"{"name":"WIPE"}"#), -32602),
        (with_params(r#"{"name":["read"]}"#), -32602),
        (with_params(r#"["read"]"#), -32602),
        (with_params("{}"), -32602),
    ] {
        let response = harness.post(&body, &[]).await;
        assert_eq!(
            (response.status().as_u16(), &json_of(&response)["error"]["code"]),
            (200, &json!(code)),
            "{body}"
        );
    }
    let long_key = with_params(&format!(r#"{{"name":"read","{}":1}}"#, "k".repeat(100_000)));
    assert!(harness.post(long_key, &[]).await.body().len() < 2000);
    let not_utf8 = [&READ.as_bytes()[..READ.len() - 3], b"\xff\"}}"].concat();
    assert_eq!(json_of(&harness.post(not_utf8, &[]).await)["error"]["code"], -32700);
    assert_eq!(harness.tools.calls(), 0);
}

#[tokio::test]
async fn the_tool_server_gets_the_checked_values_exactly_and_on_one_line() {
    let harness = Harness::start().await;
    let arguments = r#"{"big":18446744073709551617,"cents":0.10,"A":"é\n","a":[-0]}"#;
    let body = format!(
        "{{\"params\":{{\"_meta\":{{\r\n\"k\":1}},\"arguments\":{arguments},\"n\\u0061me\":\"r\\u0065ad\"}},\n\
         \"method\":\"tools/call\",\"id\":9007199254740993123456,\"jsonrpc\":\"2.0\"}}"
    );
    let response = harness.post(body, &[("x-intent-prompt", "private"), ("cookie", "a=b")]).await;
    let reply = str::from_utf8(response.body()).unwrap();
    assert!(
        reply.starts_with(r#"{"jsonrpc":"2.0","id":9007199254740993123456,"result":"#),
        "{reply}"
    );

    let (headers, received) = harness.tools.received("tools/call").remove(0);
    let params = format!(r#"{{"name":"read","arguments":{arguments},"_meta":{{"k":1}}}}"#);
    assert!(
        received.ends_with(&format!(r#""method":"tools/call","params":{params}}}"#)),
        "{received}"
    );
    for name in ["authorization", "x-intent-prompt", "cookie"] {
        assert!(!headers.contains_key(name), "{name}");
    }
}

#[tokio::test]
async fn headers_that_describe_another_body_are_refused() {
    let harness = Harness::start().await;
    for (name, value, status) in [
        ("content-type", "Application/JSON; Charset=UTF-8", 200),
        ("content-type", "text/plain", 415),
        ("content-type", "application/json; charset=utf-16", 415),
        ("content-encoding", "gzip", 415),
        ("authorization", "Bearer second", 400),
    ] {
        assert_eq!(harness.post(READ, &[(name, value)]).await.status(), status, "{value}");
    }
    let unauthorized =
        harness.send("POST /v1/mcp", &[("content-type", "Application/json")], READ).await;
    assert_eq!(json_of(&unauthorized)["error"]["code"], -32010);
    assert_eq!(harness.tools.calls(), 1);
}

#[tokio::test]
async fn each_limit_is_exact_and_is_named() {
    let harness = Harness::start().await;
    let nested = |depth: usize| {
        let value = "[".repeat(depth - 3) + &"]".repeat(depth - 3);
        with_params(&format!(r#"{{"name":"read","arguments":{{"a":{value}}}}}"#))
    };
    let padded = |len: usize| format!("{READ}{}", " ".repeat(len - READ.len()));
    let named = |len: usize| with_params(&format!(r#"{{"name":"{}"}}"#, "n".repeat(len)));
    let bodies: [(&dyn Fn(usize) -> String, usize); 3] =
        [(&nested, 128), (&padded, 8 << 20), (&named, 256)];
    for (body, limit) in bodies {
        assert!(json_of(&harness.post(body(limit), &[]).await)["result"].is_object(), "{limit}");
        for over in [limit + 1, limit + 100_000] {
            let reason = json_of(&harness.post(body(over), &[]).await)["error"]["data"].to_string();
            assert!(reason.contains(&format!("limit of {limit} ")), "{reason}");
        }
    }

    let deepest = Harness::start_with(|config, _| config.limits.json_depth = 512).await;
    assert!(json_of(&deepest.post(nested(512), &[]).await)["result"].is_object());
}

#[tokio::test]
async fn a_foreign_origin_is_forbidden() {
    let harness = Harness::start_with(|config, _| {
        config.allowed_origins = vec!["https://app.example".into()]
    })
    .await;
    for origin in
        ["https://evil.example", "null", "http://localhost:1", "http://127.0.0.1.evil.example"]
    {
        assert_eq!(harness.post(READ, &[("origin", origin)]).await.status(), 403, "{origin}");
    }
    let rebound = [("origin", "http://evil.example"), ("host", "evil.example")];
    assert_eq!(harness.send("POST /v1/admin/mint", &rebound, "{}").await.status(), 403);
    assert_eq!(harness.tools.calls(), 0);
    for origin in [harness.url.as_str(), "https://app.example"] {
        assert_eq!(harness.post(READ, &[("origin", origin)]).await.status(), 200, "{origin}");
    }
}

#[tokio::test]
async fn only_the_documented_routes_exist() {
    let harness = Harness::start().await;
    assert_eq!(json_of(&harness.send("GET /healthz", &[], "").await)["status"], "ok");
    assert_eq!(harness.send("GET /v1/mcp", &[], "").await.status(), 405);
    assert_eq!(harness.send("POST /v1/tool-call", &[], READ).await.status(), 404);
}

#[tokio::test]
async fn the_gateway_answers_the_handshake_itself() {
    let harness = Harness::start().await;
    let initialize = r#"{"jsonrpc":"2.0","id":"a","method":"initialize","params":{"protocolVersion":"2025-06-18"}}"#;
    let reply = json_of(&harness.post(initialize, &[]).await);
    assert_eq!(
        (&reply["id"], &reply["result"]["protocolVersion"]),
        (&json!("a"), &json!("2025-06-18"))
    );
    assert_eq!(reply["result"]["capabilities"], json!({"tools": {}}));

    let notification = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
    assert_eq!(harness.post(notification, &[]).await.status(), 204);
    let ping = r#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#;
    assert_eq!(
        json_of(&harness.post(ping, &[]).await),
        json!({"jsonrpc": "2.0", "id": null, "result": {}})
    );
    assert_eq!(harness.tools.received("initialize").len(), 2, "only the gateway's own two");
}
