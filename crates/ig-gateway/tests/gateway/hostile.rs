//! Clients that crowd the gateway, or try to get a secret into its records.

use futures_util::future::select_all;
use ig_core::base64url;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::harness::{Harness, READ, any_tool, json_of};

const MIB: usize = 1 << 20;

/// Sends the start of a request, and returns all that comes back until the gateway hangs up.
async fn stall(gateway: &Harness, start: &[u8]) -> String {
    let mut stream = TcpStream::connect(gateway.url.trim_start_matches("http://")).await.unwrap();
    let mut reply = Vec::new();
    let _ = stream.write_all(start).await;
    let _ = stream.read_to_end(&mut reply).await;
    String::from_utf8(reply).unwrap()
}

#[tokio::test]
async fn unfinished_large_requests_share_bounded_room_and_do_not_stop_small_ones() {
    let gateway = Harness::with_settings("limits.request_bytes = 2097152").await;
    let head = format!("POST /v1/mcp HTTP/1.1\r\ncontent-length: {}\r\n\r\n", 2 * MIB);
    let start = head + &"x".repeat(2 * MIB - 1);
    let crowd = (0..64).map(|_| Box::pin(stall(&gateway, start.as_bytes())));
    let (refusal, _, others) = select_all(crowd).await;
    assert!(refusal.starts_with("HTTP/1.1 503") && refusal.contains("retry-after: 1"), "{refusal}");
    assert!(json_of(&gateway.post(READ, &[]).await)["result"].is_object());

    drop(others);
    // More are read than there is room for at once, so each must give its room back.
    let (whole, mut served) = (start.clone() + "x", 0);
    for _ in 0..128 {
        served += usize::from(stall(&gateway, whole.as_bytes()).await.starts_with("HTTP/1.1 200"));
        if served == 64 {
            return;
        }
    }
    panic!("only {served} were served");
}

#[tokio::test]
async fn a_misplaced_secret_is_in_no_refusal_and_no_audit_record() {
    let (gateway, token) = (Harness::start().await, any_tool().encode());
    for secret in [json!(token.expose()), json!("ines@fernmail.net"), json!(536_904_399)] {
        let text = secret.to_string().replace('"', "");
        let mut shown = String::new();
        for json in [secret.clone(), json!([secret]), json!({&text: 1}), json!([{&text: 1}])] {
            let header = base64url::encode(json.to_string());
            let bearer = format!("Bearer {header}");
            for reply in [
                gateway.post(READ, &[("x-intent-memory-provenance", &header)]).await,
                gateway.send("POST /v1/mcp", &[("authorization", &bearer)], READ).await,
            ] {
                shown += json_of(&reply)["error"]["data"].as_str().unwrap();
            }
        }
        shown += &format!("{:?}", gateway.audit().await);
        assert!(!shown.contains(&text), "{shown}");
    }
}
