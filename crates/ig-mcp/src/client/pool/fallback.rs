//! Legacy sessions with a server that is otherwise used in the modern era.
//!
//! A server that speaks both eras may have tools that can ask a question only in the legacy way. So
//! a legacy client that can be asked has its requests served in its own era, as it would without a
//! proxy. The tools that it is shown, and their pins, still come from the modern session.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use tokio::time::timeout;

use super::assignments::Assignments;
use super::entry::Role;
use super::lease::Lease;
use super::state::PoolState;
use crate::client::observer::Owner;
use crate::client::session::may_need_legacy_session;
use crate::edge::ClientProfile;
use crate::lock::lock;

pub(super) struct Fallback {
    pub(super) assignments: Mutex<Assignments>,
    /// Set once the server has shown that it gives no legacy session.
    is_ruled_out: AtomicBool,
}

impl Fallback {
    pub(super) fn new(assignments: Assignments, is_ruled_out: bool) -> Self {
        Self { assignments: Mutex::new(assignments), is_ruled_out: is_ruled_out.into() }
    }
}

impl PoolState {
    /// A legacy session, if the client is better served by one and it has the `tool` to be called.
    pub(super) async fn lease_fallback(
        self: &Arc<Self>,
        owner: Option<Owner>,
        client: &ClientProfile,
        tool: Option<&str>,
    ) -> Option<Lease> {
        let server = self.discovery.info()?;
        if !may_need_legacy_session(&server, client) || self.fallback.is_ruled_out.load(Relaxed) {
            return None;
        }
        let another = || self.new_entry(Role::Fallback);
        let entry = lock(&self.fallback.assignments).assign(owner, true, another);
        let session = match timeout(self.options.timeout, self.session(&entry)).await.ok()? {
            Ok(session) => session,
            Err(error) => {
                // If a child process fails here, it most likely does not allow a second instance.
                if error.is_refusal() || self.endpoint.is_child() {
                    self.fallback.is_ruled_out.store(true, Relaxed);
                }
                return None;
            }
        };
        let has_tool = tool.is_none_or(|tool| entry.listed_tools().get(tool).is_some());
        has_tool.then(|| Lease::new(entry, session, &self.options))
    }
}
