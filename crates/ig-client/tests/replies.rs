//! What the client makes of each kind of reply, and what it refuses to send.
#![cfg(test)]

use std::time::Duration;

use ig_client::transport::http::{Request, Response};
use ig_client::transport::{Bytes, Transport, TransportError, async_trait};
use ig_client::*;
use serde_json::json;

/// Gives one response to everything, or with `None` never answers.
struct Canned(Option<Response<Bytes>>);

#[async_trait]
impl Transport for Canned {
    async fn send(&self, _: Request<Bytes>) -> Result<Response<Bytes>, TransportError> {
        match &self.0 {
            Some(response) => Ok(response.clone()),
            None => std::future::pending().await,
        }
    }
}

fn client(response: Option<Response<Bytes>>) -> Client {
    Client::with_transport("http://127.0.0.1", Canned(response)).unwrap()
}

fn ok(body: impl ToString) -> Response<Bytes> {
    Response::new(body.to_string().into())
}

async fn answer(response: Response<Bytes>) -> Result<ToolResult, Error> {
    client(Some(response)).tool_call(ToolCall::new("tool")).await
}

#[tokio::test]
async fn each_code_has_its_variant_and_keeps_its_data() {
    for (code, variant) in [
        (-32010, "Capability"),
        (-32011, "Intent"),
        (-32012, "Policy"),
        (-32013, "Budget"),
        (-32014, "Provenance"),
        (-32015, "Privacy"),
        (-32016, "OutputSchema"),
        (-32017, "TenantScope"),
        (-32018, "Unavailable"),
        (-32019, "ApprovalPending"),
        (-32020, "Protocol"),
        (-32601, "Protocol"),
    ] {
        let reply = json!({"id": 1, "error": {"code": code, "message": "no", "data": "why\n"}});
        let error = answer(ok(reply)).await.unwrap_err();
        assert!(format!("{error:?}").starts_with(variant), "{code}: {error:?}");
        assert_eq!((error.code(), error.data()), (Some(code), Some(&json!("why\n"))));
        assert_eq!(error.to_string(), r"no: why\u000a");
    }
}

#[tokio::test]
async fn retry_after_marks_an_outage() {
    let mut response = ok(json!({"error": {"code": -32603, "message": "upstream transport"}}));
    response.headers_mut().insert("retry-after", 7.into());
    let Err(Error::Unavailable { retry_after, .. }) = answer(response).await else { panic!() };
    assert_eq!(retry_after, Some(Duration::from_secs(7)));
}

#[tokio::test]
async fn a_result_keeps_everything_that_the_tool_said() {
    let reply = r#"{"result":{"isError":true,"structuredContent":{"n":18446744073709551617},
        "content":[{"type":"text","text":"a"},{"type":"image","data":"AA"},{"type":"text","text":"b\ud83d"}],
        "_intentgate":{"decision":"allow","reason":"forwarded","latency_ms":7}}}"#;
    let result = answer(ok(reply)).await.unwrap();
    assert!(result.is_error);
    assert!(result.text().starts_with("a\nb\u{fffd}"));
    assert_eq!(
        (&*result.content[1].kind, &result.content[1].other["data"]),
        ("image", &json!("AA"))
    );
    assert_eq!(result.structured_content.unwrap().get(), r#"{"n":18446744073709551617}"#);
    let metadata = result.intentgate.unwrap();
    assert_eq!((&*metadata.decision, metadata.latency_ms), ("allow", 7));
}

#[tokio::test]
async fn a_reply_outside_the_protocol_is_never_a_result() {
    for body in ["", "<html>", "[]", "{}", r#"{"result":null}"#, r#"{"result":[]}"#] {
        let error = answer(ok(body)).await.unwrap_err();
        assert!(matches!(error, Error::Gateway(GatewayError::Malformed(_))), "{body}: {error:?}");
    }
    let redirect = Response::builder().status(307).body(r#"{"result":{}}"#.into()).unwrap();
    let error = answer(redirect).await.unwrap_err();
    assert!(matches!(error, Error::Gateway(GatewayError::Status { status: 307, .. })));
}

#[tokio::test(start_paused = true)]
async fn the_default_timeout_is_ten_seconds() {
    let started = tokio::time::Instant::now();
    let error = client(None).tool_call(ToolCall::new("tool")).await.unwrap_err();
    assert!(matches!(error, Error::Gateway(GatewayError::Timeout(_))));
    assert_eq!(started.elapsed().as_secs(), 10);
}

#[tokio::test]
async fn bad_input_is_refused_before_anything_is_sent() {
    let client = client(None);
    for call in [ToolCall::new(""), ToolCall::new("tool").arguments(&[1])] {
        assert!(matches!(client.tool_call(call).await, Err(Error::InvalidInput(_))));
    }
    let memory = MemoryStore::new("session", SessionKey::from_bytes(&[7; 32]).unwrap());
    let call = ToolCall::new("tool").memory(&memory, ["unknown"]);
    assert!(matches!(client.tool_call(call).await, Err(Error::Memory(_))));

    assert!(client.with_token("a\r\nX-Injected: 1").is_err());
    for url in ["127.0.0.1:80", "ftp://h", "http://me:hunter2@h", "http://h:99999", "http://h/?q"] {
        assert!(!Client::new(url).unwrap_err().to_string().contains("hunter2"), "{url}");
    }
}

#[test]
fn debug_output_leaves_out_the_token() {
    assert!(!format!("{:?}", client(None).with_token("hunter2").unwrap()).contains("hunter2"));
}

#[test]
fn the_blocking_client_needs_no_runtime() {
    let reply = ok(json!({"result": {"content": [{"type": "text", "text": "hi"}]}}));
    let answering = blocking::Client::new(client(Some(reply))).unwrap();
    assert_eq!(answering.tool_call(ToolCall::new("tool")).unwrap().text(), "hi");

    let silent =
        blocking::Client::new(client(None).with_timeout(Duration::from_millis(1))).unwrap();
    let error = silent.tool_call(ToolCall::new("tool")).unwrap_err();
    assert!(matches!(error, Error::Gateway(GatewayError::Timeout(_))));
}
