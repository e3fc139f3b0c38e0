//! Makes a doctest of each Rust block in the manual, and starts a gateway for those that call one.

use anyhow::Result;
use axum::{Router, body::Bytes, http::StatusCode, routing::post};
use ig_client::{Client, MintRequest, Minted};
use ig_core::{KeyRing, MasterKey};
use ig_gateway::{Config, Gateway};
use ig_store::SqliteStore;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;

const ADMIN_TOKEN: &str = "the-admin-token-of-the-manual";

#[cfg(doctest)]
mod pages {
    #[doc = include_str!("../../README.md")]
    mod readme {}
    #[doc = include_str!("../../docs/reference/client.md")]
    mod client {}
    #[cfg(feature = "ner")]
    #[doc = include_str!("../../docs/reference/detection.md")]
    mod detection {}
    #[doc = include_str!("../../docs/reference/extending.md")]
    mod extending {}
    #[doc = include_str!("../../docs/reference/gate.md")]
    mod gate {}
    #[doc = include_str!("../../docs/reference/guard.md")]
    mod guard {}
    #[doc = include_str!("../../docs/reference/placeholders.md")]
    mod placeholders {}
    #[doc = include_str!("../../docs/reference/privacy.md")]
    mod privacy {}
    #[doc = include_str!("../../docs/reference/tokens.md")]
    mod tokens {}
}

/// Starts a gateway on loopback. Returns its URL, a token with its memory key, and its state folder.
///
/// # Errors
///
/// Fails if the gateway cannot start.
pub async fn gateway() -> Result<(String, Minted, TempDir)> {
    let mut config = Config::default();
    config.upstream.set_url(&spawn(Router::new().fallback(post(answer))).await?);
    config.admin_token = Some(ADMIN_TOKEN.into());
    let keys = KeyRing::new(MasterKey::generate()?);
    let state = tempfile::tempdir()?;
    let store = SqliteStore::open(state.path().join("state.db"))?;
    let gateway = Gateway::start(config, keys, store.into()).await?;
    let url = spawn(gateway.router()).await?;

    let request =
        MintRequest { subject: "bot".into(), with_memory_signing_key: true, ..Default::default() };
    let minted = Client::new(&url)?.with_token(ADMIN_TOKEN)?.mint(&request).await?;
    Ok((url, minted, state))
}

async fn spawn(router: Router) -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, router).into_future());
    Ok(url)
}

/// A tool server whose tools all answer "done".
async fn answer(body: Bytes) -> Result<([(&'static str, &'static str); 1], String), StatusCode> {
    let request: Value = serde_json::from_slice(&body).map_err(|_| StatusCode::BAD_REQUEST)?;
    let id = request.get("id").ok_or(StatusCode::ACCEPTED)?;
    let result = match request.get("method").and_then(Value::as_str) {
        Some("initialize") => {
            json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}})
        }
        Some("tools/list") => json!({"tools": [{"name": "read_invoice"}, {"name": "pay_invoice"}]}),
        Some("tools/call") => json!({"content": [{"type": "text", "text": "done"}]}),
        _ => return Err(StatusCode::BAD_REQUEST),
    };
    let reply = json!({"jsonrpc": "2.0", "id": id, "result": result});
    Ok(([("content-type", "application/json")], reply.to_string()))
}
