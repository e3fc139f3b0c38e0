//! Large replies wait for room, on every transport.

use std::time::Duration;

use axum::body::Body;
use futures_util::stream;
use ig_mcp::client::{Endpoint, HttpEndpoint, Options, OutgoingRequest, SessionPool, Step};
use ig_mcp::memory::{ReplyAllowance, Room};
use ig_mcp::{ClientProfile, Fields, Method};
use serde_json::json;
use tokio::time::timeout;

use crate::scripted::{EVENTS, JSON, Scripted, Seen, body};

const TEXT_BYTES: usize = 600_000;
const TIMEOUT: Duration = Duration::from_secs(2);

/// Returns the room of a large reply that has come whole.
async fn call(pool: &SessionPool) -> Room {
    let request = OutgoingRequest::new(Method::CallTool, Fields::new().with_string("name", "a"));
    let mut exchange = pool.lease(None, &ClientProfile::default()).await.unwrap().send(request);
    let Step::Reply(reply) = exchange.next().await.unwrap() else { panic!("it is no reply") };
    let said: String = reply.into_result().unwrap().fields().get_as("said").unwrap();
    assert_eq!(said.len(), TEXT_BYTES);
    exchange.take_room().unwrap()
}

async fn assert_waits_beyond_its_timeout(endpoint: impl Into<Endpoint>) {
    let mut options = Options::default();
    options.allowance = ReplyAllowance::new(TEXT_BYTES);
    options.timeout = TIMEOUT;
    let pool = SessionPool::connect(endpoint, options).await.unwrap();
    let first = call(&pool).await;
    assert!(first.bytes() > TEXT_BYTES);

    let mut second = Box::pin(call(&pool));
    timeout(TIMEOUT * 3 / 2, &mut second).await.expect_err("there is no room for it");
    drop(first);
    drop(second.await);
}

async fn over_http(respond: fn(String) -> Option<axum::response::Response>) {
    let server = Scripted::start(move |seen: &Seen| {
        let reply = || seen.reply(json!({"said": "x".repeat(TEXT_BYTES)})).to_string();
        (seen.method() == "tools/call").then(reply).and_then(respond)
    })
    .await;
    let endpoint = HttpEndpoint::new(&format!("{}/mcp", server.origin)).unwrap();
    assert_waits_beyond_its_timeout(endpoint).await;
}

#[tokio::test]
async fn a_body_of_known_length_waits_for_room() {
    over_http(|reply| body(JSON, reply)).await;
}

#[tokio::test]
async fn a_body_of_unknown_length_waits_for_room() {
    over_http(|reply| body(JSON, Body::from_stream(stream::iter([std::io::Result::Ok(reply)]))))
        .await;
}

#[tokio::test]
async fn an_event_waits_for_room() {
    over_http(|reply| body(EVENTS, format!("data: {reply}\n\n"))).await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_line_of_a_child_waits_for_room() {
    let script = r#"
        while read -r line; do
          id=${line#*\"id\":}
          case $line in
            *'"initialize"'*) result='{"protocolVersion":"2024-11-05"}' ;;
            *'"tools/list"'*) result='{"tools":[]}' ;;
            *'"tools/call"'*) result=$(printf '{"said":"%0600000d"}' 0) ;;
            *'"id"'*) result='{}' ;;
            *) continue ;;
          esac
          printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "${id%%,*}" "$result"
        done"#;
    assert_waits_beyond_its_timeout(ig_mcp::client::Command::new("sh", ["-c", script])).await;
}
