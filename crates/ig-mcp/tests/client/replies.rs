//! Replies and streams that are odd or broken.

use std::sync::Mutex;
use std::time::Duration;

use http::Method;
use ig_mcp::{MalformedMessage, ServerMessage};
use serde_json::json;

use crate::scripted::*;

const NOTE: &str = r#"{"jsonrpc":"2.0","method":"notifications/message","params":{}}"#;

/// What a call comes to when the server answers with `text`, in which `$` stands for the reply.
async fn call_answered_with(media_type: &'static str, text: String) -> String {
    let server = Scripted::start(move |seen| {
        let reply = seen.usual_reply().filter(|_| seen.method() == "tools/call")?;
        body(media_type, text.replace('$', &reply.to_string()))
    });
    call(&server.await.connect().await.unwrap(), "a").await
}

#[tokio::test]
async fn a_reply_is_found_in_a_batch_among_lines_and_after_events_that_are_not_json() {
    for (media_type, text) in [
        (JSON, format!("[{NOTE},\n7, $]")),
        (JSON, format!("{NOTE}\n$")),
        (JSON, "\u{feff}$".into()),
        (EVENTS, format!("data: [{NOTE}, $]\n\n")),
        (EVENTS, "data: ping\n\ndata: [DONE]\n\ndata: []\n\ndata: $\n\n".into()),
    ] {
        assert_eq!(call_answered_with(media_type, text.clone()).await, "done", "{text}");
    }
    let error = call_answered_with(EVENTS, "data: <html>\n\n".into()).await;
    assert!(error.contains("not valid MCP"), "{error}");
}

#[tokio::test]
async fn a_reply_that_is_not_utf8_is_reported_as_that() {
    for (media_type, lead) in [(JSON, ""), (EVENTS, "data: ")] {
        let server = Scripted::start(move |seen| {
            let reply = seen.reply(json!({"said": "caf?"}));
            let latin1 = format!("{lead}{reply}\n\n").into_bytes().into_iter();
            let latin1 = Vec::from_iter(latin1.map(|byte| if byte == b'?' { 0xe9 } else { byte }));
            body(media_type, latin1).filter(|_| seen.method() == "tools/call")
        });
        let error = call(&server.await.connect().await.unwrap(), "a").await;
        assert!(error.ends_with("it is not UTF-8"), "{error}");
    }
}

#[test]
fn an_unreadable_reply_is_traced_to_its_request_and_other_text_is_not() {
    let traced = |text: &[u8]| match ServerMessage::read_all(text).next().unwrap() {
        Ok(ServerMessage::Response { id, reply: Err(fault) }) => Some((id.unwrap(), fault)),
        _ => None,
    };
    let latin1 = traced(b"{\"result\":{\"id\":1,\"a\":\"\xe9\"},\"id\":7}");
    assert_eq!(latin1, Some((7, MalformedMessage::NotUtf8)));
    for text in [
        r#"{"jsonrpc": "2.0", "id": 7, "result": {"mean": NaN}}"#,
        r#"{"result":{"id":1,"mean":NaN},"id":7,"jsonrpc":"2.0"}"#,
        r#"{"id":7,"error":{"message":"cut o"#,
    ] {
        assert_eq!(traced(text.as_bytes()).unwrap().0, 7, "{text}");
    }
    for text in [r#"got {"id":7}"#, r#"{"id":7,"level":NaN}"#, r#"{"result":{"a":NaN,"id":7}}"#] {
        assert_eq!(traced(text.as_bytes()), None, "{text}");
    }
}

#[tokio::test]
async fn a_stream_is_resumed_after_the_servers_pause_even_without_a_session() {
    let owed = Mutex::new(None);
    let server = Scripted::start(move |seen| {
        if seen.method() == "tools/call" {
            *owed.lock().unwrap() = seen.usual_reply();
            return body(EVENTS, "id: 41\nretry: 400\ndata:\n\n");
        }
        seen.headers.get("last-event-id").filter(|id| *id == "41")?;
        body(EVENTS, format!("data: {}\n\n", owed.lock().unwrap().take()?))
    })
    .await;
    assert_eq!(call(&server.connect().await.unwrap(), "a").await, "done");
    let called = server.seen(|seen| seen.method() == "tools/call")[0].at;
    let resumed = server.seen(|seen| seen.headers.contains_key("last-event-id"))[0].at;
    assert!(resumed - called >= Duration::from_millis(400));
}

#[tokio::test]
async fn the_standing_stream_is_opened_again_when_and_where_the_server_said() {
    let server = Scripted::start(|seen| {
        body(EVENTS, "id: 9\nretry: 2600\ndata: noise\n\n").filter(|_| seen.verb == Method::GET)
    })
    .await;
    let _pool = server.connect().await.unwrap();
    let streams = || server.seen(|seen| seen.verb == Method::GET);
    eventually(|| streams().len() == 2).await;
    let streams = streams();
    assert_eq!(streams[1].headers["last-event-id"], "9");
    assert!(streams[1].at - streams[0].at >= Duration::from_millis(2600));
}

#[tokio::test]
async fn resuming_outlasts_a_proxys_restart() {
    let owed = Mutex::new(None);
    let failures = Mutex::new(vec![502, 503]);
    let server = Scripted::start(move |seen| {
        if seen.method() == "tools/call" {
            *owed.lock().unwrap() = seen.usual_reply();
            return body(EVENTS, "id: 41\ndata:\n\n");
        }
        seen.headers.get("last-event-id")?;
        if let Some(code) = failures.lock().unwrap().pop() {
            return status(code);
        }
        body(EVENTS, format!("data: {}\n\n", owed.lock().unwrap().take()?))
    })
    .await;
    assert_eq!(call(&server.connect().await.unwrap(), "a").await, "done");
}
