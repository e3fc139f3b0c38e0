//! An HTTP server whose every response the test chooses.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use http::{HeaderMap, Method, StatusCode, Uri};
use ig_mcp::RawObject;
use ig_mcp::client::{HttpEndpoint, Options, SessionPool, UpstreamError};
use serde_json::{Value, json};
use tokio::sync::mpsc;

pub(crate) const EVENTS: &str = "text/event-stream";
pub(crate) const JSON: &str = "application/json";

#[derive(Clone)]
pub(crate) struct Seen {
    pub(crate) verb: Method,
    pub(crate) uri: Uri,
    pub(crate) headers: HeaderMap,
    pub(crate) message: Value,
    pub(crate) at: Instant,
}

pub(crate) struct Scripted {
    pub(crate) origin: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Scripted {
    /// Where `script` gives no response, it is a legacy server that keeps no sessions.
    pub(crate) async fn start(
        script: impl Fn(&Seen) -> Option<Response> + Send + Sync + 'static,
    ) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let seen = Arc::<Mutex<Vec<Seen>>>::default();
        let log = Arc::clone(&seen);
        let script = Arc::new(script);
        let handler = move |verb: Method, uri: Uri, headers: HeaderMap, body: Bytes| {
            let message = serde_json::from_slice(&body).unwrap_or_default();
            let request = Seen { verb, uri, headers, message, at: Instant::now() };
            log.lock().unwrap().push(request.clone());
            std::future::ready(script(&request).unwrap_or_else(|| request.by_default()))
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(handler)).into_future());
        Self { origin, seen }
    }

    pub(crate) async fn connect(&self) -> Result<SessionPool, UpstreamError> {
        let endpoint = HttpEndpoint::new(&format!("{}/mcp", self.origin)).unwrap();
        SessionPool::connect(endpoint, Options::default()).await
    }

    pub(crate) fn seen(&self, matches: impl Fn(&Seen) -> bool) -> Vec<Seen> {
        self.seen.lock().unwrap().iter().filter(|seen| matches(seen)).cloned().collect()
    }

    pub(crate) fn count(&self, method: &str) -> usize {
        self.seen(|seen| seen.method() == method).len()
    }
}

impl Seen {
    pub(crate) fn method(&self) -> &str {
        self.message["method"].as_str().unwrap_or_default()
    }

    pub(crate) fn is_modern(&self) -> bool {
        self.headers.contains_key("mcp-method")
    }

    pub(crate) fn reply(&self, result: Value) -> Value {
        json!({"jsonrpc": "2.0", "id": self.message["id"], "result": result})
    }

    pub(crate) fn respond(&self, result: Value) -> Option<Response> {
        body(JSON, self.reply(result).to_string())
    }

    /// What a legacy server with one tool answers, or `None` if it answers nothing.
    pub(crate) fn usual_reply(&self) -> Option<Value> {
        Some(self.reply(match self.method() {
            "initialize" => json!({"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}}),
            "tools/list" => json!({"tools": [{"name": "a"}]}),
            "tools/call" => json!({"said": "done"}),
            _ => return None,
        }))
    }

    fn by_default(&self) -> Response {
        match self.usual_reply() {
            Some(reply) => body(JSON, reply.to_string()).unwrap(),
            None if self.verb != Method::POST => StatusCode::METHOD_NOT_ALLOWED.into_response(),
            None if self.is_modern() => StatusCode::BAD_REQUEST.into_response(),
            None => StatusCode::ACCEPTED.into_response(),
        }
    }
}

pub(crate) fn body(media_type: &'static str, body: impl Into<Body>) -> Option<Response> {
    Some(([("content-type", media_type)], body.into()).into_response())
}

pub(crate) fn status(status: u16) -> Option<Response> {
    Some(StatusCode::from_u16(status).unwrap().into_response())
}

/// A body that stays open for as long as its sender lives.
pub(crate) fn open_body() -> (mpsc::UnboundedSender<String>, Body) {
    let (sender, mut chunks) = mpsc::unbounded_channel();
    let chunks = stream::poll_fn(move |context| {
        chunks.poll_recv(context).map(|chunk| chunk.map(Ok::<String, Infallible>))
    });
    (sender, Body::from_stream(chunks))
}

/// What the tool's result has under `said`, or else the error.
pub(crate) async fn call(pool: &SessionPool, tool: &str) -> String {
    match pool.call_tool(tool, &RawObject::EMPTY).await {
        Ok(reply) => reply.into_result().unwrap().fields().get_as("said").unwrap(),
        Err(error) => error.to_string(),
    }
}

pub(crate) fn names(pool: &SessionPool) -> Vec<String> {
    pool.tools(None).tools().iter().map(|tool| tool.name().into()).collect()
}

pub(crate) async fn eventually(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(20), "it never happened");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}
