//! Statuses, sessions and headers.

use ig_capability::Restrictions;
use serde_json::json;

use super::peer::{ERAS, Era, Peer};
use super::puppet::{KINDS, Kind};
use super::{INES, one, one_with};
use crate::harness::{any_tool, bearer, mint};
use crate::privacy::email_in;

#[tokio::test]
async fn a_client_of_either_era_calls_a_server_of_either_era_event_by_event() {
    for kind in KINDS {
        let (harness, server) = one(kind).await;
        for era in ERAS {
            let peer = Peer::new(&harness, era, &any_tool()).await;
            let mut call = peer.start(
                "tools/call",
                json!({"name": "read", "_meta": {"progressToken": "mine", "traceparent": "t"}}),
            );
            let heard = server.hear().await;
            let meta = &heard.params()["_meta"];
            assert_eq!(
                (
                    meta.get("io.modelcontextprotocol/protocolVersion").is_some(),
                    &meta["traceparent"]
                ),
                (kind.is_modern(), &json!("t"))
            );
            heard.progress(1, INES).await;
            let params = call.next().await["params"].take();
            assert_eq!(
                params,
                json!({"progressToken": "mine", "progress": 1, "message": email_in(&params)})
            );
            heard.reply(json!({"content": [], "_meta": {"dev.intentgate/denial": {}}})).await;
            let result = call.next().await["result"].take();
            assert_eq!(result["resultType"] == "complete", era == Era::Modern);
            assert!(
                result["_meta"].get("dev.intentgate/denial").is_none()
                    && call.next().await.is_null()
            );
        }
    }
}

#[tokio::test]
async fn a_bad_credential_is_401_and_any_other_refusal_is_a_result_for_the_model() {
    let (harness, server) = one(Kind::LegacyHttp).await;
    let (expired, revoked) = (mint(Restrictions::new().expires_at(5)), any_tool());
    harness.admin().revoke(&revoked.header().id, "").await.unwrap();
    for era in ERAS {
        for authorization in ["", "Bearer nonsense", &bearer(&expired), &bearer(&revoked)] {
            let peer = Peer::unconnected(&harness, era).with("authorization", authorization);
            for mut request in [
                peer.call("read"),
                peer.start("initialize", json!({})),
                peer.start("tasks/list", json!({})),
                peer.send("GET", ""),
            ] {
                let reply = request.head().await;
                let metadata = format!(
                    "resource_metadata=\"{}/.well-known/oauth-protected-resource/mcp\"",
                    harness.url
                );
                assert_eq!(reply.status, 401);
                assert!(reply.headers["www-authenticate"].to_str().unwrap().ends_with(&metadata));
            }
        }
        let peer = Peer::new(&harness, era, &mint(Restrictions::new().allow_tools(["read"]))).await;
        let result = peer.call("send").next().await["result"].take();
        let denial = &result["_meta"]["dev.intentgate/denial"];
        assert_eq!(
            (&result["isError"], &denial["code"], &denial["reason"]),
            (&json!(true), &json!(-32010), &json!("capability check failed"))
        );
        assert!(result["content"][0]["text"].as_str().unwrap().contains("\"send\""));
        assert_eq!(peer.tools().await, ["read"]);
    }
    assert!(server.has_heard_nothing());
}

#[tokio::test]
async fn a_session_is_its_makers_alone_until_it_ends() {
    let ((harness, _server), token) = (one(Kind::LegacyHttp).await, any_tool());
    let peer = Peer::new(&harness, Era::Legacy, &token).await;
    for other in [any_tool(), token.attenuate(Restrictions::new().max_calls(5)).unwrap()] {
        let thief = peer.with("authorization", &bearer(&other));
        for mut request in [thief.call("read"), thief.send("GET", ""), thief.send("DELETE", "")] {
            assert_eq!(request.status().await, 404);
        }
    }
    assert_eq!(peer.with("mcp-session-id", "").call("read").status().await, 400);
    assert_eq!(peer.with("mcp-protocol-version", "1999-01-01").call("read").status().await, 400);
    assert_eq!(peer.tell(json!({"method": "notifications/initialized"})).await, 202);
    assert_eq!(peer.send("POST", "[]").error().await, (400, -32700));

    let mut stream = peer.listen(&[]).await;
    assert_eq!(peer.send("DELETE", "").status().await, 204);
    assert_eq!((stream.next().await, peer.call("read").status().await), (json!(null), 404));
}

#[tokio::test]
async fn each_legacy_revision_is_granted_and_tasks_are_not_offered() {
    let (harness, _server) = one(Kind::LegacyHttp).await;
    let peer = Peer::new(&harness, Era::Legacy, &any_tool()).await;
    for (asked, granted) in [
        ("2025-03-26", "2025-03-26"),
        ("2025-06-18", "2025-06-18"),
        ("2024-11-05", "2024-11-05"),
        ("2024-10-07", "2025-11-25"),
    ] {
        let result =
            peer.ask("initialize", json!({"protocolVersion": asked})).await["result"].take();
        let offered: Vec<_> = result["capabilities"].as_object().unwrap().keys().collect();
        assert_eq!(
            (&result["protocolVersion"], json!(offered)),
            (&json!(granted), json!(["completions", "logging", "prompts", "resources", "tools"]))
        );
    }
    for method in ["tasks/get", "tasks/result", "tasks/list"] {
        assert_eq!(peer.start(method, json!({})).error().await, (200, -32601));
    }
}

#[tokio::test]
async fn an_unknown_parameter_is_dropped_and_another_spelling_of_a_known_one_is_refused() {
    let (harness, server) = one(Kind::LegacyHttp).await;
    let peer = Peer::new(&harness, Era::Legacy, &any_tool()).await;
    for twin in ["Name", "argumentſ", "requeststate"] {
        assert_eq!(
            peer.start("tools/call", json!({"name": "read", twin: "send"})).error().await,
            (200, -32602)
        );
    }
    let _call = peer.start("tools/call", json!({"name": "read", "task": {"ttl": 5}}));
    assert_eq!(*server.hear().await.params(), json!({"name": "read"}));
}

#[tokio::test]
async fn a_modern_request_must_be_whole_and_agree_with_its_headers() {
    let (harness, server) = one(Kind::ModernHttp).await;
    let peer = Peer::new(&harness, Era::Modern, &any_tool()).await;
    for (header, value) in [
        ("mcp-name", "send"),
        ("mcp-name", ""),
        ("mcp-method", "ping"),
        ("mcp-protocol-version", "2025-11-25"),
    ] {
        assert_eq!(peer.with(header, value).call("read").error().await, (400, -32020));
    }
    let send =
        |peer: Peer| peer.start("tools/call", json!({"name": "send", "arguments": {"to": "a"}}));
    assert_eq!(send(peer.clone()).error().await, (400, -32020));
    assert_eq!(send(peer.with("mcp-param-to", "b")).error().await, (400, -32020));

    let meta =
        |key: &str, value| json!({"_meta": {format!("io.modelcontextprotocol/{key}"): value}});
    assert_eq!(
        peer.start("tools/list", meta("clientCapabilities", json!(null))).error().await,
        (400, -32602)
    );
    let future = peer.with("mcp-protocol-version", "2030-01-01");
    assert_eq!(
        future.start("tools/list", meta("protocolVersion", json!("2030-01-01"))).error().await,
        (400, -32022)
    );
    assert_eq!(peer.start("ping", json!({})).error().await, (404, -32601));
    assert_eq!(peer.send("GET", "").status().await, 405);
    assert_eq!(peer.ask("tools/list", json!({})).await["result"]["cacheScope"], "private");
    assert!(server.has_heard_nothing());
}

#[tokio::test]
async fn mirrored_headers_follow_the_restored_arguments() {
    let (harness, server) =
        one_with(Kind::ModernHttp, |config| config.grant("send=EMAIL").unwrap()).await;
    let peer = Peer::new(&harness, Era::Modern, &any_tool()).await;
    let mut read = peer.call("read");
    server.hear().await.text(INES).await;
    let ines = email_in(read.text().await);

    let peer = peer.with("mcp-param-to", &ines).with("mcp-param-other", "x");
    let _send = peer.start("tools/call", json!({"name": "send", "arguments": {"to": ines}}));
    let headers = server.hear().await.headers;
    assert_eq!(
        ["mcp-param-to", "mcp-param-other", "mcp-name"].map(|name| headers[name].to_str().unwrap()),
        [INES, "x", "send"]
    );
    assert!(!headers.contains_key("authorization"));
}

#[tokio::test]
async fn a_cancellation_reaches_the_server_in_its_own_way() {
    for kind in KINDS {
        let (harness, server) = one(kind).await;
        for era in ERAS {
            let (peer, other) = (
                Peer::new(&harness, era, &any_tool()).await,
                Peer::new(&harness, Era::Legacy, &any_tool()).await,
            );
            let mut call =
                peer.start("tools/call", json!({"name": "read", "_meta": {"progressToken": 0}}));
            let (heard, cancel) = (
                server.hear().await,
                json!({"method": "notifications/cancelled", "params": {"requestId": 1}}),
            );
            other.tell(cancel.clone()).await;
            heard.progress(1, "still here").await;
            assert_eq!(call.next().await["params"]["progress"], 1);
            if era == Era::Legacy {
                peer.tell(cancel).await;
                assert!(call.next().await.is_null());
            }
            drop(call);
            match kind {
                Kind::ModernHttp => heard.to.closed().await,
                _ => assert_eq!(server.hear().await.params()["requestId"], heard.message["id"]),
            }
        }
    }
}
