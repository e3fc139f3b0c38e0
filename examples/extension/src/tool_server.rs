//! Just enough of an MCP server to stand behind the gateway.

use std::io;

use axum::{Router, http::header::CONTENT_TYPE, routing::post};
use serde_json::{Value, json};

const BADGE: &str = "BDG-40417";

/// Serves on loopback until the runtime ends, and returns its URL.
pub(crate) async fn start() -> io::Result<String> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/mcp", listener.local_addr()?);
    let endpoint = post(async |body: String| {
        let request: Value = body.parse().unwrap_or_default();
        let reply = json!({"jsonrpc": "2.0", "id": request["id"], "result": result(&request)});
        ([(CONTENT_TYPE, "application/json")], reply.to_string())
    });
    tokio::spawn(axum::serve(listener, Router::new().route("/mcp", endpoint)).into_future());
    Ok(url)
}

fn result(request: &Value) -> Value {
    let tool = |name| json!({"name": name, "inputSchema": {"type": "object"}});
    let text = |text: &str| json!({"content": [{"type": "text", "text": text}]});
    let params = &request["params"];
    match request["method"].as_str() {
        Some("tools/list") => json!({"tools": [tool("who_waits"), tool("open_door")]}),
        Some("tools/call") if params["name"] == "who_waits" => text(&format!("{BADGE} waits")),
        Some("tools/call") if params["arguments"]["badge"] == BADGE => text("opened"),
        Some("tools/call") => text("unknown badge"),
        _ => json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}),
    }
}
