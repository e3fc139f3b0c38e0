//! Clients of 2024-11-05, on its HTTP+SSE transport.

use serde_json::{Value, json};

use super::peer::{Era, Peer, Pending};
use super::puppet::Kind;
use super::{INES, one};
use crate::harness::{Harness, any_tool, bearer, eventually};

struct OldClient {
    /// Posts to the session's URL.
    poster: Peer,
    stream: Pending,
}

impl OldClient {
    async fn connect(harness: &Harness) -> Self {
        let mut poster =
            Peer::unconnected(harness, Era::Legacy).with("authorization", &bearer(&any_tool()));
        poster.url = format!("{}/sse", harness.url);
        let mut stream = poster.send("GET", "");
        poster.url = format!("{}{}", harness.url, stream.next().await.as_str().unwrap());

        let mut client = Self { poster, stream };
        let params = json!({"protocolVersion": "2024-11-05", "capabilities": {"sampling": {}}});
        client.post("initialize", params).await;
        assert_eq!(client.stream.next().await["result"]["protocolVersion"], "2024-11-05");
        assert_eq!(client.poster.tell(json!({"method": "notifications/initialized"})).await, 202);
        client
    }

    async fn post(&self, method: &str, params: Value) {
        assert_eq!(self.poster.start(method, params).status().await, 202);
    }
}

#[tokio::test]
async fn questions_replies_and_news_come_on_the_one_stream_and_are_protected() {
    let (harness, server) = one(Kind::LegacyStdio).await;
    let mut client = OldClient::connect(&harness).await;
    client.post("tools/call", json!({"name": "read"})).await;
    let call = server.hear().await;
    call.say(json!({"id": "q", "method": "sampling/createMessage", "params": {}})).await;
    let question = client.stream.next().await;
    let answer = json!({"id": question["id"], "result": {"model": "small"}});
    assert_eq!(client.poster.tell(answer).await, 202);
    assert_eq!(server.hear().await.message["result"]["model"], "small");

    call.text(INES).await;
    assert!(client.stream.text().await.starts_with("[EMAIL_"));
    server.announce("notifications/prompts/list_changed", json!({})).await;
    assert_eq!(client.stream.next().await["method"], "notifications/prompts/list_changed");
}

#[tokio::test]
async fn a_session_serves_only_its_own_caller_and_ends_with_its_stream() {
    let (harness, server) = one(Kind::ModernHttp).await;
    let mut stranger = Peer::unconnected(&harness, Era::Legacy);
    stranger.url = format!("{}/sse", harness.url);
    let mut refused = stranger.send("GET", "");
    assert_eq!(refused.status().await, 401);
    assert!(refused.head().await.headers.contains_key("www-authenticate"));

    let client = OldClient::connect(&harness).await;
    assert_eq!(client.poster.with("authorization", "").call("read").status().await, 401);
    let other = client.poster.with("authorization", &bearer(&any_tool()));
    assert_eq!(other.call("read").status().await, 404);
    assert_eq!(client.poster.send("POST", "{").status().await, 400);
    assert!(server.has_heard_nothing());

    client.post("tools/call", json!({"name": "read"})).await;
    let call = server.hear().await;
    drop(client.stream);
    eventually(|| call.to.is_closed()).await;
    assert_eq!(client.poster.call("read").status().await, 404);
}

#[tokio::test]
async fn content_that_came_with_later_revisions_is_put_in_older_kinds() {
    let (harness, server) = one(Kind::ModernHttp).await;
    let mut client = OldClient::connect(&harness).await;
    client.post("tools/call", json!({"name": "read"})).await;
    let link = json!({"type": "resource_link", "uri": "a://b"});
    let audio = json!({"type": "audio", "mimeType": "audio/wav", "data": "UklGRg=="});
    server.hear().await.reply(json!({"content": [link, audio]})).await;

    let content = client.stream.next().await["result"]["content"].take();
    assert_eq!(content[0]["text"].as_str().unwrap().parse::<Value>().unwrap(), link);
    assert_eq!(content[1]["resource"]["blob"], "UklGRg==");
}
