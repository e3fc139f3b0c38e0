//! A tool server that shakes hands and lists by itself, and leaves all else to the test.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::response::{IntoResponse, Response};
use axum::{Router, body::Body, extract::State, routing::post};
use futures_util::stream;
use http::{HeaderMap, StatusCode};
use ig_gateway::UpstreamConfig;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    LegacyHttp,
    ModernHttp,
    LegacyStdio,
    ModernStdio,
}

pub(super) const KINDS: [Kind; 4] =
    [Kind::LegacyHttp, Kind::ModernHttp, Kind::LegacyStdio, Kind::ModernStdio];

impl Kind {
    pub(super) fn is_modern(self) -> bool {
        matches!(self, Self::ModernHttp | Self::ModernStdio)
    }
}

pub(super) struct Puppet {
    port: u16,
    shared: Arc<Shared>,
    heard: tokio::sync::Mutex<mpsc::UnboundedReceiver<Heard>>,
}

struct Shared {
    kind: Kind,
    memory: Mutex<Memory>,
    heard: mpsc::UnboundedSender<Heard>,
}

#[derive(Default)]
pub(super) struct Memory {
    pub(super) tools: Value,
    pub(super) instructions: &'static str,
    pub(super) hangs: bool,
    pub(super) lists_by_hand: bool,
    /// How many more times to refuse the standing stream.
    pub(super) refusals: usize,
    pub(super) handshakes: usize,
    pub(super) subscriptions: Vec<String>,
    /// Where news goes.
    pub(super) streams: Vec<Sender>,
}

/// An empty text ends the stream or the process.
type Sender = mpsc::Sender<String>;

/// A message from the gateway, and the stream or pipe to answer on.
pub(super) struct Heard {
    pub(super) message: Value,
    pub(super) headers: HeaderMap,
    pub(super) to: Sender,
}

impl Puppet {
    pub(super) async fn start(kind: Kind) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (port, (sender, heard)) =
            (listener.local_addr().unwrap().port(), mpsc::unbounded_channel());
        let region = json!({"properties": {"to": {"type": "string", "x-mcp-header": "To"}}});
        let tools = json!([{"name": "read", "description": "Reads."}, {"name": "send", "inputSchema": region}]);
        let shared = Arc::new(Shared {
            kind,
            memory: Memory { tools, ..Memory::default() }.into(),
            heard: sender,
        });
        let routes =
            Router::new().route("/mcp", post(posted).get(standing)).with_state(shared.clone());
        let pipes = shared.clone();
        tokio::spawn(async move {
            if matches!(kind, Kind::LegacyHttp | Kind::ModernHttp) {
                return axum::serve(listener, routes).await;
            }
            loop {
                tokio::spawn(piped(listener.accept().await.unwrap().0, pipes.clone()));
            }
        });
        Self { port, shared, heard: heard.into() }
    }

    pub(super) fn config(&self) -> UpstreamConfig {
        let mut config = UpstreamConfig::default();
        let relay = format!("exec 3<>/dev/tcp/127.0.0.1/{}; cat <&0 >&3 & cat <&3", self.port);
        match self.shared.kind {
            Kind::LegacyStdio | Kind::ModernStdio => config.set_command(["bash", "-c", &relay]),
            _ => config.set_url(format!("http://127.0.0.1:{}/mcp", self.port)),
        }
        config
    }

    pub(super) fn memory(&self) -> std::sync::MutexGuard<'_, Memory> {
        self.shared.memory.lock().unwrap()
    }

    pub(super) async fn hear(&self) -> Heard {
        tokio::time::timeout(Duration::from_secs(20), self.heard.lock().await.recv())
            .await
            .unwrap()
            .unwrap()
    }

    pub(super) fn has_heard_nothing(&self) -> bool {
        self.heard.try_lock().unwrap().is_empty()
    }

    /// Sends a notification outside any call.
    pub(super) async fn announce(&self, method: &str, params: Value) {
        let stream = || self.memory().streams.iter().rfind(|stream| !stream.is_closed()).cloned();
        crate::harness::eventually(|| stream().is_some()).await;
        stream()
            .unwrap()
            .send(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string())
            .await
            .unwrap();
    }

    pub(super) async fn crash(&self) {
        let streams = std::mem::take(&mut self.memory().streams);
        for stream in streams {
            let _ = stream.send(String::new()).await;
        }
    }
}

impl Heard {
    pub(super) fn params(&self) -> &Value {
        &self.message["params"]
    }

    pub(super) async fn say(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.to.send(message.to_string()).await.unwrap();
    }

    pub(super) async fn reply(&self, result: Value) {
        self.say(json!({"id": self.message["id"], "result": result})).await;
    }

    pub(super) async fn text(&self, text: &str) {
        self.reply(json!({"content": [{"type": "text", "text": text}]})).await;
    }

    pub(super) async fn log(&self, level: &str, data: &str) {
        self.say(
            json!({"method": "notifications/message", "params": {"level": level, "data": data}}),
        )
        .await;
    }

    pub(super) async fn progress(&self, progress: u32, message: &str) {
        let params = json!({"progressToken": self.params()["_meta"]["progressToken"], "progress": progress, "message": message});
        self.say(json!({"method": "notifications/progress", "params": params})).await;
    }
}

impl Shared {
    async fn take(&self, heard: Heard) {
        let is_modern = self.kind.is_modern();
        let result = {
            let mut memory = self.memory.lock().unwrap();
            let capabilities = json!({"tools": {}, "prompts": {}, "logging": {}, "completions": {}, "resources": {"subscribe": true}, "tasks": {}});
            let offer = json!({
                "protocolVersion": "2025-11-25", "supportedVersions": ["2026-07-28"],
                "capabilities": capabilities, "instructions": memory.instructions,
            });
            let (method, uri) =
                (heard.message["method"].as_str().unwrap_or_default(), &heard.params()["uri"]);
            match method {
                _ if memory.hangs => return std::mem::forget(heard),
                "notifications/initialized" => return,
                "initialize" | "server/discover" if is_modern != (method != "initialize") => None,
                "initialize" | "server/discover" => {
                    memory.handshakes += 1;
                    Some(offer)
                }
                "tools/list" if memory.lists_by_hand => return drop(self.heard.send(heard)),
                "tools/list" => Some(json!({"tools": memory.tools})),
                "logging/setLevel" => Some(json!({})),
                "resources/subscribe" | "resources/unsubscribe" => {
                    memory.subscriptions.retain(|known| known != uri);
                    memory.subscriptions.extend(
                        uri.as_str().filter(|_| method == "resources/subscribe").map(String::from),
                    );
                    Some(json!({}))
                }
                "subscriptions/listen" => {
                    let uris = heard.params()["notifications"]["resourceSubscriptions"]
                        .as_array()
                        .cloned();
                    memory.subscriptions =
                        uris.iter().flatten().map(|uri| uri.as_str().unwrap().into()).collect();
                    return memory.streams.push(heard.to);
                }
                _ => return drop(self.heard.send(heard)),
            }
        };
        match result {
            Some(result) => heard.reply(result).await,
            None => heard
                .say(json!({"id": heard.message["id"], "error": {"code": -32601, "message": "no"}}))
                .await,
        }
    }
}

async fn posted(State(shared): State<Arc<Shared>>, headers: HeaderMap, body: String) -> Response {
    let (message, (to, messages)) = (body.parse::<Value>().unwrap(), mpsc::channel(1));
    let is_request = message.get("id").and(message.get("method")).is_some();
    shared.take(Heard { message, headers, to }).await;
    if is_request { events(messages) } else { StatusCode::ACCEPTED.into_response() }
}

async fn standing(State(shared): State<Arc<Shared>>) -> Response {
    let ((to, messages), mut memory) = (mpsc::channel(1), shared.memory.lock().unwrap());
    if let Some(left) = memory.refusals.checked_sub(1) {
        memory.refusals = left;
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    memory.streams.push(to);
    events(messages)
}

fn events(messages: mpsc::Receiver<String>) -> Response {
    let events = stream::unfold(messages, async |mut messages| {
        let message = messages.recv().await.filter(|message| !message.is_empty())?;
        Some((Ok::<_, Infallible>(format!("data: {message}\n\n")), messages))
    });
    ([("content-type", "text/event-stream"), ("mcp-session-id", "s")], Body::from_stream(events))
        .into_response()
}

async fn piped(stream: TcpStream, shared: Arc<Shared>) {
    stream.set_nodelay(true).unwrap();
    let ((input, mut output), (to, mut messages)) =
        (stream.into_split(), mpsc::channel::<String>(1));
    shared.memory.lock().unwrap().streams.push(to.clone());
    let read = async {
        let mut lines = BufReader::new(input).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            shared
                .take(Heard {
                    message: line.parse().unwrap(),
                    headers: HeaderMap::new(),
                    to: to.clone(),
                })
                .await;
        }
    };
    let write = async {
        while let Some(message) = messages.recv().await.filter(|message| !message.is_empty()) {
            let _ = output.write_all((message + "\n").as_bytes()).await;
        }
    };
    tokio::select! {
        () = read => {}
        () = write => {}
    }
}
