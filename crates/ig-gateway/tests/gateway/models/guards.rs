//! Refusals, the provider's failures, and streams that end early.

use std::time::Duration;

use axum::body::Body;
use http::{Request, StatusCode};
use http_body_util::BodyExt;
use ig_capability::Restrictions;
use ig_client::transport::HttpTransport;
use ig_client::{KillScope, KillSwitchRequest};
use serde_json::json;
use tokio::time::timeout;

use super::{CHAT, INES, PROVIDER_KEY, Site};
use crate::harness::{eventually, json_of, mint};

const CHUNK: &str = "data: {\"choices\":[{\"delta\":{\"content\":\"Hello \"}}]}\n\n";
const SOON: Duration = Duration::from_secs(20);

/// Opens a stream, and reads it up to its first chunk.
async fn open(site: &Site) -> Body {
    let request = Request::post(format!("{}/models/main/chat/completions", site.harness.url));
    let request = request.header("authorization", format!("Bearer {}", site.key()));
    let request = request.body(r#"{"stream":true}"#.into()).unwrap();
    let response = HttpTransport::for_url(request.uri()).unwrap().stream(request).await.unwrap();
    let mut body = Body::new(response.into_body());
    assert_eq!(body.frame().await.unwrap().unwrap().into_data().unwrap(), CHUNK);
    body
}

async fn rest_of(body: Body) -> String {
    let bytes = timeout(SOON, body.collect()).await.unwrap().unwrap().to_bytes();
    String::from_utf8(bytes.into()).unwrap()
}

#[tokio::test]
async fn nothing_is_sent_for_a_bad_credential_or_a_bad_body() {
    let site = Site::with("limits.request_bytes = 200000").await;
    let status = async |bearer: &str, body| site.send(CHAT, bearer, &body).await.status();
    let expired = mint(Restrictions::new().expires_at(1));
    let its_key = ig_gateway::reveal_key(&expired, &crate::harness::key()).unwrap();
    let expired = expired.encode();
    for bearer in
        ["", "nonsense", "igr1_nonsense", PROVIDER_KEY, expired.expose(), its_key.expose()]
    {
        assert_eq!(status(bearer, json!({})).await, 401, "{bearer}");
    }
    assert_eq!(status(&site.key(), json!({"background": true})).await, 400);
    assert_eq!(status(&site.key(), json!([])).await, 400);
    assert_eq!(status(&site.key(), json!({"input": "x".repeat(200_000)})).await, 413);
    site.harness.admin().revoke(&site.token.header().id, "").await.unwrap();
    assert_eq!(status(&site.key(), json!({})).await, 403);
    assert!(status(&site.agent(), json!({})).await.is_client_error());
    assert!(site.provider.received().is_empty());
    let audit = site.harness.audit().await;
    let refusals = audit.iter().filter(|it| it.tool == "models/main" && it.decision == "block");
    assert_eq!(refusals.count(), 11);
}

#[tokio::test]
async fn nothing_is_sent_if_the_vault_is_down() {
    let site = Site::with("").await;
    site.harness.sql("ALTER TABLE vault_records RENAME TO lost");
    let refusal = site.send(CHAT, &site.key(), &json!({"user": INES})).await;
    assert_eq!(refusal.status(), 503);
    assert!(site.provider.received().is_empty());
}

#[tokio::test]
async fn the_providers_error_passes_through_protected() {
    let site = Site::with("").await;
    let error =
        json!({"error": {"message": format!("{PROVIDER_KEY} of {INES} is over its limit")}});
    let headers = [("retry-after", "17"), ("x-request-id", PROVIDER_KEY), ("set-cookie", "a=b")];
    site.provider.then((StatusCode::TOO_MANY_REQUESTS, headers, error.to_string()));
    let response = site.send(CHAT, &site.key(), &json!({})).await;
    assert_eq!(response.status(), 429);
    assert_eq!(response.headers()["retry-after"], "17");
    assert!(!["x-request-id", "set-cookie"].iter().any(|it| response.headers().contains_key(*it)));
    let expected = format!("[BLOCKED_SECRET] of {} is over its limit", site.looked_up(INES).await);
    assert_eq!(json_of(&response)["error"]["message"], expected);
    assert!(site.harness.audit().await.iter().any(|event| event.upstream_status == 429));
}

#[tokio::test]
async fn a_stream_that_breaks_or_is_too_long_ends_as_an_error() {
    let site = Site::with("limits.reply_bytes = 5000").await;
    for (more, words) in
        [(String::new(), "ended before"), (CHUNK.repeat(200), "limits.reply_bytes")]
    {
        let events = site.provider.then_stream();
        events.send(CHUNK.into()).unwrap();
        let body = open(&site).await;
        events.send(more).unwrap();
        drop(events);
        let rest = rest_of(body).await;
        assert!(rest.contains("data: {\"error\":") && rest.contains(words), "{rest}");
    }
}

#[tokio::test]
async fn a_hang_up_cancels_the_request() {
    let site = Site::with("").await;
    let events = site.provider.then_stream();
    events.send(CHUNK.into()).unwrap();
    drop(open(&site).await);
    timeout(SOON, events.closed()).await.unwrap();

    let unfinished = site.provider.then_pieces("application/json");
    let key = site.key();
    let request = json!({});
    tokio::select! {
        _ = site.send(CHAT, &key, &request) => panic!("it was answered"),
        () = eventually(|| site.provider.received().len() == 2) => {}
    }
    timeout(SOON, unfinished.closed()).await.unwrap();
}

#[tokio::test]
async fn the_kill_switch_ends_an_open_stream() {
    let site = Site::with("limits.open_calls = 1").await;
    let events = site.provider.then_stream();
    events.send(CHUNK.into()).unwrap();
    let body = open(&site).await;
    assert_eq!(site.send(CHAT, &site.agent(), &json!({})).await.status(), 429);

    let halt = KillSwitchRequest {
        scope: KillScope::Global,
        tenant: String::new(),
        value: String::new(),
        reason: String::new(),
    };
    site.harness.admin().engage_kill_switch(&halt).await.unwrap();
    assert!(rest_of(body).await.contains("permission_error"));
    timeout(SOON, events.closed()).await.unwrap();
}
