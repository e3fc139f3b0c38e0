//! A modern tool server that remembers the arguments of each call that reaches it.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use axum::{Router, extract::State, routing::post};
use serde_json::{Value, json};
use tokio::net::TcpListener;

type Log = Arc<Mutex<Vec<Value>>>;

pub(super) struct Tool {
    pub(super) url: String,
    log: Log,
}

impl Tool {
    /// It has a thread of its own, as starting a gateway blocks the caller's.
    pub(super) async fn start() -> Result<Self> {
        let (listener, log) = (TcpListener::bind("127.0.0.1:0").await?.into_std()?, Log::default());
        let url = format!("http://{}/mcp", listener.local_addr()?);
        let routes = Router::new().route("/mcp", post(answer)).with_state(Arc::clone(&log));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::spawn(move || {
            runtime.block_on(async { axum::serve(TcpListener::from_std(listener)?, routes).await })
        });
        Ok(Self { url, log })
    }

    /// Those since the last time.
    pub(super) fn take_calls(&self) -> Vec<Value> {
        std::mem::take(&mut self.log.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// A call gives back its `say`, after `sleep_ms`. With `ask`, it first wants input.
async fn answer(
    State(log): State<Log>,
    body: String,
) -> ([(&'static str, &'static str); 1], String) {
    let request: Value = body.parse().unwrap_or_default();
    let at = |pointer| request.pointer(pointer).cloned().unwrap_or_default();
    let (member, value) = match at("/method").as_str() {
        Some("server/discover") => {
            ("result", json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}))
        }
        Some("tools/list") => {
            ("result", json!({"tools": [{"name": "say"}, {"name": "mail"}, {"name": "pay"}]}))
        }
        Some("tools/call")
            if at("/params/arguments/ask") == true && at("/params/requestState").is_null() =>
        {
            ("result", json!({"resultType": "input_required", "requestState": "asked"}))
        }
        Some("tools/call") => {
            log.lock().unwrap_or_else(PoisonError::into_inner).push(at("/params/arguments"));
            if let Some(millis) = at("/params/arguments/sleep_ms").as_u64() {
                tokio::time::sleep(Duration::from_millis(millis)).await;
            }
            (
                "result",
                json!({"content": [{"type": "text", "text": at("/params/arguments/say").as_str().unwrap_or("done")}]}),
            )
        }
        _ => ("error", json!({"code": -32601, "message": "no such method"})),
    };
    (
        [("content-type", "application/json")],
        json!({"jsonrpc": "2.0", "id": at("/id"), member: value}).to_string(),
    )
}

/// The address of person number `number`.
pub(super) fn address(number: usize) -> String {
    format!("reader{number}@fernmail.net")
}
