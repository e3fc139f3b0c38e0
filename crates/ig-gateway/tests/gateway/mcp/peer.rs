//! A client of either era, which reads a reply message by message.

use std::time::Duration;

use futures_util::{StreamExt, stream::BoxStream};
use http::{HeaderMap, HeaderName, Request, StatusCode};
use http_body_util::BodyExt;
use ig_capability::Token;
use ig_client::transport::HttpTransport;
use serde_json::{Value, json};
use sse_stream::SseStream;
use tokio::task::JoinSet;

use crate::harness::{Harness, bearer};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Era {
    Legacy,
    Modern,
}

pub(super) const ERAS: [Era; 2] = [Era::Legacy, Era::Modern];

#[derive(Clone)]
pub(super) struct Peer {
    pub(super) url: String,
    pub(super) era: Era,
    pub(super) headers: HeaderMap,
    capabilities: Value,
}

/// A request that is under way. Dropping it hangs up.
pub(super) struct Pending {
    task: JoinSet<Reply>,
    reply: Option<Reply>,
}

pub(super) struct Reply {
    pub(super) status: StatusCode,
    pub(super) headers: HeaderMap,
    messages: BoxStream<'static, Value>,
}

impl Peer {
    pub(super) fn unconnected(harness: &Harness, era: Era) -> Self {
        let peer = Self {
            url: format!("{}/mcp", harness.url),
            era,
            headers: HeaderMap::new(),
            capabilities: json!({}),
        };
        peer.with("accept", "application/json, text/event-stream")
    }

    pub(super) async fn new(harness: &Harness, era: Era, token: &Token) -> Self {
        Self::able(harness, era, token, json!({})).await
    }

    pub(super) async fn able(
        harness: &Harness,
        era: Era,
        token: &Token,
        capabilities: Value,
    ) -> Self {
        let peer = Self { capabilities, ..Self::unconnected(harness, era) }
            .with("authorization", &bearer(token));
        if era == Era::Modern {
            return peer;
        }
        let mut initialize = peer.start(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": peer.capabilities}),
        );
        peer.with(
            "mcp-session-id",
            initialize.head().await.headers["mcp-session-id"].to_str().unwrap(),
        )
    }

    /// The same client with another header, or without it if `value` is empty.
    pub(super) fn with(&self, name: &'static str, value: &str) -> Self {
        let mut peer = self.clone();
        peer.headers.insert(name, value.parse().unwrap());
        peer
    }

    /// Every request has the id 1.
    pub(super) fn start(&self, method: &str, mut params: Value) -> Pending {
        let mut peer = self.clone();
        if self.era == Era::Modern {
            let meta = params["_meta"].as_object().cloned().unwrap_or_default();
            params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": self.capabilities});
            params["_meta"].as_object_mut().unwrap().extend(meta);
            let name = params
                .get("name")
                .or(params.get("uri"))
                .and_then(Value::as_str)
                .unwrap_or_default();
            for (header, value) in
                [("mcp-protocol-version", "2026-07-28"), ("mcp-method", method), ("mcp-name", name)]
            {
                peer.headers
                    .entry(HeaderName::from_static(header))
                    .or_insert(value.parse().unwrap());
            }
        }
        peer.send(
            "POST",
            &json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string(),
        )
    }

    pub(super) fn call(&self, tool: &str) -> Pending {
        self.start("tools/call", json!({"name": tool}))
    }

    pub(super) async fn ask(&self, method: &str, params: Value) -> Value {
        self.start(method, params).next().await
    }

    /// Posts a response or a notification, and returns the status.
    pub(super) async fn tell(&self, mut message: Value) -> u16 {
        message["jsonrpc"] = "2.0".into();
        self.send("POST", &message.to_string()).status().await
    }

    pub(super) async fn tools(&self) -> Vec<String> {
        let reply = self.ask("tools/list", json!({})).await;
        reply["result"]["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| tool["name"].as_str().unwrap().into())
            .collect()
    }

    /// Opens a stream for all changes to lists and to these resources.
    pub(super) async fn listen(&self, uris: &[&str]) -> Pending {
        if self.era == Era::Modern {
            let filter = json!({"toolsListChanged": true, "promptsListChanged": true, "resourceSubscriptions": uris});
            let mut stream = self.start("subscriptions/listen", json!({"notifications": filter}));
            assert_eq!(stream.next().await["method"], "notifications/subscriptions/acknowledged");
            return stream;
        }
        for uri in uris {
            self.ask("resources/subscribe", json!({"uri": uri})).await;
        }
        let mut stream = self.send("GET", "");
        assert_eq!(stream.status().await, 200);
        stream
    }

    pub(super) fn send(&self, method: &str, body: &str) -> Pending {
        let mut request =
            Request::builder().method(method).uri(&self.url).body(body.to_owned().into()).unwrap();
        request.headers_mut().extend(
            self.headers
                .iter()
                .filter(|(_, value)| !value.is_empty())
                .map(|(name, value)| (name.clone(), value.clone())),
        );
        let mut task = JoinSet::new();
        task.spawn(async {
            let (head, body) = HttpTransport::for_url(request.uri())
                .unwrap()
                .stream(request)
                .await
                .unwrap()
                .into_parts();
            let messages = match head
                .headers
                .get("content-type")
                .is_some_and(|kind| kind == "text/event-stream")
            {
                true => SseStream::new(body)
                    .filter_map(async |event| {
                        let event = event.unwrap();
                        let data = event.data?;
                        let is_url = event.event.as_deref() == Some("endpoint");
                        Some(if is_url { Value::String(data) } else { data.parse().unwrap() })
                    })
                    .boxed(),
                false => futures_util::stream::iter(serde_json::from_slice(
                    &body.collect().await.unwrap().to_bytes(),
                ))
                .boxed(),
            };
            Reply { status: head.status, headers: head.headers, messages }
        });
        Pending { task, reply: None }
    }
}

impl Pending {
    pub(super) async fn head(&mut self) -> &mut Reply {
        if let Some(reply) = in_time(self.task.join_next()).await {
            self.reply = Some(reply.unwrap());
        }
        self.reply.as_mut().unwrap()
    }

    pub(super) async fn status(&mut self) -> u16 {
        self.head().await.status.as_u16()
    }

    /// `null` at the end.
    pub(super) async fn next(&mut self) -> Value {
        in_time(self.head().await.messages.next()).await.unwrap_or_default()
    }

    /// The text of the result, which must come next.
    pub(super) async fn text(&mut self) -> String {
        let reply = self.next().await;
        reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}")).into()
    }

    /// The HTTP status and the JSON-RPC code.
    pub(super) async fn error(&mut self) -> (u16, i64) {
        let reply = self.next().await;
        (self.status().await, reply["error"]["code"].as_i64().unwrap_or_else(|| panic!("{reply}")))
    }
}

async fn in_time<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(25), future).await.unwrap()
}
