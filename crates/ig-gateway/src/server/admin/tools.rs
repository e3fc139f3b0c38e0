//! Lists the tools that wait for review, and accepts them.

use axum::extract::Request;
use http::StatusCode;
use ig_client::ChangedTool;
use ig_core::crypto::sha256;
use ig_store_traits::ToolChange;
use serde_json::json;

use super::access::Admin;
use super::json::{AdminReply, body_within, ok};
use crate::server::message::Rejection;
use crate::upstream::awaits_review;

pub(super) async fn list(admin: Admin) -> AdminReply {
    admin.require_global()?;
    let changes = admin.state.stores.pins.changed_tools().await?.into_iter().filter(awaits_review);
    let changed = changes.map(|ToolChange { server, tool, pinned, seen, .. }| ChangedTool {
        server,
        tool,
        pinned,
        seen,
    });
    ok(&json!({"changed": changed.collect::<Vec<_>>()}))
}

pub(super) async fn accept(admin: Admin, request: Request) -> AdminReply {
    admin.require_global()?;
    let ChangedTool { server, tool, seen, .. } =
        body_within(request, admin.state.limits.request_bytes).await?;
    let pins = &admin.state.stores.pins;
    let stale = || {
        Rejection(
            StatusCode::CONFLICT,
            "the tool's definition has changed since you reviewed it; review it again".into(),
        )
    };
    let is_current = |it: &ToolChange| it.server == server && it.tool == tool && it.seen == seen;
    let changes = pins.changed_tools().await?;
    if !changes.iter().any(|change| awaits_review(change) && is_current(change)) {
        return Err(stale());
    }
    let reason = format!(
        "{tool:?} of server {server:?}, with SHA-256 {}",
        hex::encode(sha256(seen.as_bytes()))
    );
    admin.record("tools/accept", |event| event.reason = reason).await?;
    if !pins.accept_tool(&server, &tool, &seen).await? {
        return Err(stale());
    }
    ok(&json!({"ok": true}))
}
