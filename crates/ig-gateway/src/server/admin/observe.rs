//! Reports whether any gateway is in observe mode.

use serde_json::json;

use super::access::Admin;
use super::json::{AdminReply, ok};
use crate::observing;

pub(super) async fn status(admin: Admin) -> AdminReply {
    let keeper = admin.state.stores.record_keeper(&admin.state.keys);
    ok(&json!({"observing": observing::is_on(&keeper).await?}))
}
