//! The tool server and the intent extractor that the recording describes.

use std::sync::mpsc::{self, Receiver};

use anyhow::Result;
use axum::response::{IntoResponse, Response};
use axum::{Router, http::StatusCode, routing::post};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::Case;

pub(super) struct StandIns {
    pub(super) tool_server_url: String,
    pub(super) extractor_url: String,
    received: Receiver<String>,
}

impl StandIns {
    pub(super) async fn start() -> Result<Self> {
        let (log, received) = mpsc::channel();
        let tool_server = async move |body: String| {
            let response = answer(&body);
            let _ = log.send(body);
            response
        };
        let routes =
            Router::new().route("/mcp", post(tool_server)).route("/v1/extract", post(extract));
        let (listener, url) = listen().await?;
        tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(Self { tool_server_url: format!("{url}/mcp"), extractor_url: url, received })
    }

    /// The messages that the tool server has got since this was last asked.
    pub(super) fn take_received(&self) -> Vec<String> {
        self.received.try_iter().collect()
    }
}

/// A free port on loopback, and its URL.
pub(super) async fn listen() -> Result<(TcpListener, String)> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    Ok((listener, url))
}

fn answer(body: &str) -> Response {
    let message: Value = body.parse().unwrap_or_default();
    let Some(id) = message.get("id") else { return StatusCode::ACCEPTED.into_response() };
    let result = match Case(&message).text("method") {
        Ok("initialize") => json!({"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}}),
        Ok("tools/list") => json!({"tools": [{"name": "read_invoice"}, {"name": "wipe_db"}]}),
        _ => json!({"content": [{"type": "text", "text": "ok"}], "isError": false}),
    };
    reply(&json!({"jsonrpc": "2.0", "id": id, "result": result}))
}

async fn extract(body: String) -> Response {
    let request: Value = body.parse().unwrap_or_default();
    let Ok(prompt) = Case(&request).text("prompt") else {
        return StatusCode::BAD_REQUEST.into_response();
    };
    let allowed: &[&str] = match prompt {
        "empty" => return reply(&json!({})),
        "vague" => &[],
        _ => &["read_invoice", "echo_policy_input"],
    };
    reply(&json!({
        "intent": {"summary": prompt, "allowed_tools": allowed, "forbidden_tools": [], "confidence": 0.9},
    }))
}

fn reply(body: &Value) -> Response {
    ([("content-type", "application/json")], body.to_string()).into_response()
}
