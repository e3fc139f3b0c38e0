//! Which era a server is used in.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use axum::response::Response;
use ig_mcp::client::{OutgoingRequest, SessionPool};
use ig_mcp::{ClientAdapter, ClientProfile, Fields, MessageReader, Method};
use serde_json::json;

use crate::scripted::*;

/// The modern half of a server that speaks both eras. It has one tool more than the other half.
fn modern_half(seen: &Seen) -> Option<Response> {
    match seen.method() {
        _ if !seen.is_modern() => None,
        "server/discover" => seen.respond(json!({"supportedVersions": ["2026-07-28"]})),
        "tools/list" => seen.respond(json!({"tools": [{"name": "a"}, {"name": "new"}]})),
        _ => seen.respond(json!({"said": "modern"})),
    }
}

async fn call_as_one_who_can_be_asked(pool: &SessionPool, tool: &str) -> String {
    let handshake = br#"{"jsonrpc":"2.0","id":1,"method":"initialize",
        "params":{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}}}}"#;
    let envelope = MessageReader::default().read(handshake);
    let session = Some(&mut ClientProfile::default());
    let client = ClientProfile::of(&envelope, ClientAdapter::default(), session);
    let lease = pool.lease_for_tool(Some([1; 32]), &client, tool).await.unwrap();
    let request = OutgoingRequest::new(Method::CallTool, Fields::new().with_string("name", tool));
    let result = lease.send(request).reply().await.unwrap().into_result().unwrap();
    result.fields().get_as("said").unwrap()
}

#[tokio::test]
async fn the_modern_era_serves_all_but_a_legacy_client_that_can_be_asked() {
    let server = Scripted::start(modern_half).await;
    let pool = server.connect().await.unwrap();
    assert_eq!(call(&pool, "a").await, "modern");
    assert_eq!(server.count("initialize"), 0);

    assert_eq!(call_as_one_who_can_be_asked(&pool, "a").await, "done");
    assert_eq!(call_as_one_who_can_be_asked(&pool, "new").await, "modern");
    assert_eq!(pool.tools(Some([1; 32])).tools().len(), 2);
}

/// The conformance suite's TypeScript server sends its notifications so.
#[tokio::test]
async fn a_change_is_heard_on_a_stream_of_json_lines() {
    let stream = Arc::new(Mutex::new(None));
    let opened = Arc::clone(&stream);
    let server = Scripted::start(move |seen| {
        if seen.method() != "subscriptions/listen" {
            return modern_half(seen);
        }
        let (sender, lines) = open_body();
        *opened.lock().unwrap() = Some(sender);
        body(JSON, lines)
    })
    .await;
    let _pool = server.connect().await.unwrap();
    eventually(|| stream.lock().unwrap().is_some()).await;
    let change = json!({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"});
    stream.lock().unwrap().as_ref().unwrap().send(format!("{change}\n")).unwrap();
    eventually(|| server.count("tools/list") == 2).await;
}

#[tokio::test]
async fn a_legacy_server_may_turn_the_probe_away_in_any_way() {
    for code in [200, 202, 400, 403, 404, 422, 500] {
        let server = Scripted::start(move |seen| status(code).filter(|_| seen.is_modern())).await;
        assert_eq!(call(&server.connect().await.unwrap(), "a").await, "done", "{code}");
    }
}

#[tokio::test]
async fn a_server_that_goes_back_to_the_legacy_era_is_followed_there() {
    let is_modern = Arc::new(AtomicBool::new(true));
    let switch = Arc::clone(&is_modern);
    let server = Scripted::start(move |seen| {
        let refusal = status(400).filter(|_| seen.is_modern());
        if is_modern.load(Relaxed) { modern_half(seen) } else { refusal }
    })
    .await;
    let pool = server.connect().await.unwrap();
    switch.store(false, Relaxed);
    call(&pool, "a").await;
    assert_eq!(call(&pool, "a").await, "done");
}

#[cfg(unix)]
mod children {
    use std::time::Duration;

    use ig_mcp::Era;
    use ig_mcp::client::{Command, Options};

    use super::*;

    async fn start(manner: &str, delay: &str, era: Option<Era>) -> SessionPool {
        let command = Command::new("sh", ["-c", include_str!("eras.sh"), "sh", manner, delay]);
        let mut options = Options::default();
        options.era = era;
        options.timeout = Duration::from_secs(20);
        SessionPool::connect(command, options).await.unwrap()
    }

    #[tokio::test]
    async fn a_child_is_used_in_its_best_era_however_slowly_it_starts() {
        let manners =
            [("both", "modern"), ("refuses", "legacy"), ("ignores", "legacy"), ("exits", "legacy")];
        let cases = manners.into_iter().flat_map(|(manner, era)| {
            ["0", "1.5"].map(|delay| async move {
                let pool = start(manner, delay, None).await;
                assert_eq!(call(&pool, "era").await, era, "{manner} after {delay} s");
            })
        });
        futures_util::future::join_all(cases).await;
    }

    #[tokio::test]
    async fn the_era_can_be_chosen() {
        assert_eq!(call(&start("both", "0", Some(Era::Legacy)).await, "era").await, "legacy");
    }

    #[tokio::test]
    async fn a_childs_batch_is_read_and_its_latin1_is_reported_at_once() {
        let pool = start("refuses", "0", None).await;
        assert_eq!(call(&pool, "batch").await, "in a batch");
        assert!(call(&pool, "latin1").await.ends_with("it is not UTF-8"));
    }
}

#[tokio::test]
async fn a_passing_failure_of_the_probe_does_not_cost_the_modern_era() {
    let is_first = AtomicBool::new(true);
    let script = move |seen: &Seen| {
        if is_first.swap(false, Relaxed) { status(503) } else { modern_half(seen) }
    };
    let server = Scripted::start(script).await;
    assert_eq!(call(&server.connect().await.unwrap(), "a").await, "modern");
}
