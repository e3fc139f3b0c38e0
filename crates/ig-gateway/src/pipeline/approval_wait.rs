//! Holds a call while a person decides.

use std::time::Duration;

use ig_store_traits::{ApprovalState, ApprovalStore, StoreError};

use crate::time;

/// Another process may decide, so a held call must poll the store.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Returns whether the approval stopped being pending while the caller could still wait. Either
/// way the approval stays as it is, so that a repeat of the call finds it.
pub(crate) async fn wait_for_decision(
    store: &dyn ApprovalStore,
    id: &str,
    can_wait: impl Fn() -> bool,
) -> Result<bool, StoreError> {
    let is_open = |(state, expires_at)| state == ApprovalState::Pending && expires_at > time::now();
    while can_wait() {
        if !store.approval_state(id).await?.is_some_and(is_open) {
            return Ok(true);
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
    Ok(false)
}
