//! Reports on the tool servers of every running gateway.

use serde_json::json;

use super::access::Admin;
use super::json::{AdminReply, ok};
use crate::status_reports::StatusBoard;

pub(super) async fn list(admin: Admin) -> AdminReply {
    admin.require_global()?;
    let gateways = StatusBoard::new(&admin.state.keys, &admin.state.stores).ask().await?;
    ok(&json!({"gateways": gateways}))
}
