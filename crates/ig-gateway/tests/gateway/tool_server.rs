//! A Streamable HTTP server that records what it is sent and can be told to misbehave.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::response::{IntoResponse, Response};
use axum::{Router, extract::State, routing::post};
use http::HeaderMap;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::oneshot, task::JoinHandle};

/// A response to `tools/call`, whose `$ID` stands for the request's id.
pub(crate) enum Scripted {
    Json(String),
    Events(String),
    Status(u16),
    StatusWith(u16, &'static str),
    Silence,
}

#[derive(Default)]
struct Log {
    received: Vec<(HeaderMap, String)>,
    script: VecDeque<Scripted>,
    has_forgotten_session: bool,
}

pub(crate) struct ToolServer {
    pub(crate) url: String,
    log: Arc<Mutex<Log>>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl ToolServer {
    pub(crate) async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        let log = Arc::default();
        let routes = Router::new().route("/mcp", post(answer)).with_state(Arc::clone(&log));
        let routes = routes.layer(axum::extract::DefaultBodyLimit::disable());
        let (stop, stopped) = oneshot::channel();
        let server =
            axum::serve(listener, routes).with_graceful_shutdown(async { drop(stopped.await) });
        let task = tokio::spawn(async { server.await.unwrap() });
        Self { url, log, running: Some((stop, task)) }
    }

    pub(crate) async fn stop(&mut self) {
        let (stop, task) = self.running.take().unwrap();
        drop(stop);
        task.await.unwrap();
    }

    pub(crate) fn then(&self, response: Scripted) {
        self.log.lock().unwrap().script.push_back(response);
    }

    pub(crate) fn then_result(&self, result: &Value) {
        self.then(Scripted::Json(format!(r#"{{"jsonrpc":"2.0","id":$ID,"result":{result}}}"#)));
    }

    /// The arguments of the latest call.
    pub(crate) fn last_arguments(&self) -> Value {
        let (_, body) = self.received("tools/call").pop().unwrap();
        body.parse::<Value>().unwrap()["params"]["arguments"].clone()
    }

    pub(crate) fn forget_session(&self) {
        self.log.lock().unwrap().has_forgotten_session = true;
    }

    /// The messages that contain `text`.
    pub(crate) fn received(&self, text: &str) -> Vec<(HeaderMap, String)> {
        self.log
            .lock()
            .unwrap()
            .received
            .iter()
            .filter(|(_, body)| body.contains(text))
            .cloned()
            .collect()
    }

    pub(crate) fn calls(&self) -> usize {
        self.received("tools/call").len()
    }
}

pub(crate) fn input_schema() -> Value {
    json!({"type": "object", "properties": {"to": {}, "message": {}}})
}

pub(crate) fn output_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "contact": {"type": "string", "format": "email"},
            "ssn": {"type": "integer", "description": "Nine digits"},
            "diagnosis": {"oneOf": [{"enum": ["gout"]}, {"$ref": "#/$defs/code"}]},
            "note": {"type": "string"},
        },
        "$defs": {"code": {"type": "string", "maxLength": 4}},
        "additionalProperties": false,
    })
}

async fn answer(State(log): State<Arc<Mutex<Log>>>, headers: HeaderMap, body: String) -> Response {
    #[derive(serde::Deserialize)]
    struct Message {
        #[serde(default)]
        id: Value,
        #[serde(default)]
        method: String,
    }

    let Message { id, method } = serde_json::from_str(&body).unwrap();
    let is_second_page = body.contains("page-2");
    log.lock().unwrap().received.push((headers, body));
    let reply = |media_type, body: String| {
        let headers = [("content-type", media_type), ("mcp-session-id", "session-1")];
        (headers, body.replace("$ID", &id.to_string())).into_response()
    };
    let result = match method.as_str() {
        "initialize" => json!({"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}}),
        "ping" if log.lock().unwrap().has_forgotten_session => {
            return http::StatusCode::BAD_REQUEST.into_response();
        }
        "ping" => json!({}),
        "tools/list" if is_second_page => {
            let tool = json!({"name": "read_b", "inputSchema": input_schema(), "outputSchema": output_schema()});
            json!({"tools": [tool]})
        }
        "tools/list" => {
            json!({"tools": [{"name": "read", "x": 1}, {"name": "wipe"}], "nextCursor": "page-2"})
        }
        "tools/call" => {
            let scripted = log.lock().unwrap().script.pop_front();
            match scripted {
                None => json!({"content": [{"type": "text", "text": "done"}]}),
                Some(Scripted::Json(body)) => return reply("application/json", body),
                Some(Scripted::Events(body)) => {
                    return reply("Text/Event-Stream; charset=utf-8", body);
                }
                Some(Scripted::Status(code)) => {
                    return http::StatusCode::from_u16(code).unwrap().into_response();
                }
                Some(Scripted::StatusWith(code, body)) => {
                    let status = http::StatusCode::from_u16(code).unwrap();
                    return (
                        status,
                        [("retry-after", "120")],
                        reply("application/json", body.into()),
                    )
                        .into_response();
                }
                Some(Scripted::Silence) => std::future::pending().await,
            }
        }
        _ => return http::StatusCode::ACCEPTED.into_response(),
    };
    reply("application/json", json!({"jsonrpc": "2.0", "id": id, "result": result}).to_string())
}
