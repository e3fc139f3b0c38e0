//! Calls to legacy servers that stay open while a modern client finds its answer.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ig_mcp::client::{Exchange, Owner, Question};
use ig_privacy::Session;
use tokio::time::{Instant, sleep};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::lock::lock;
use crate::request_state::{LIFETIME_S, RequestStateId};

/// When either limit is exceeded, the call that has waited longest is cancelled.
const MAX_FOR_ONE_OWNER: usize = 64;
const MAX_IN_ALL: usize = 4096;

#[derive(Default)]
pub(crate) struct SuspendedCalls(Arc<Mutex<HashMap<RequestStateId, Suspension>>>);

/// Dropping it cancels the call at its server.
pub(super) struct SuspendedCall {
    pub(super) exchange: Exchange,
    pub(super) question: Question,
    /// It knows the values that the call has been given so far.
    pub(super) session: Option<Session>,
}

struct Suspension {
    call: SuspendedCall,
    owner: Option<Owner>,
    since: Instant,
    /// Dropping it stops the task that would remove the entry when it expires.
    _expiry: DropGuard,
}

impl SuspendedCalls {
    pub(super) fn insert(&self, id: RequestStateId, owner: Option<Owner>, call: SuspendedCall) {
        let entry =
            Suspension { call, owner, since: Instant::now(), _expiry: self.expire_later(id) };
        let mut entries = lock(&self.0);
        let of_owner = entries.values().filter(|entry| entry.owner == owner).count();
        let is_over_share = of_owner >= MAX_FOR_ONE_OWNER;
        if is_over_share || entries.len() >= MAX_IN_ALL {
            let candidates = entries.iter().filter(|(_, it)| !is_over_share || it.owner == owner);
            if let Some((&oldest, _)) = candidates.min_by_key(|(_, entry)| entry.since) {
                entries.remove(&oldest);
            }
        }
        entries.insert(id, entry);
    }

    pub(super) fn take(&self, id: &RequestStateId) -> Option<SuspendedCall> {
        lock(&self.0).remove(id).map(|entry| entry.call)
    }

    fn expire_later(&self, id: RequestStateId) -> DropGuard {
        let entries = Arc::downgrade(&self.0);
        let timer = CancellationToken::new();
        tokio::spawn(timer.clone().run_until_cancelled_owned(async move {
            sleep(Duration::from_secs(LIFETIME_S.into())).await;
            if let Some(entries) = entries.upgrade() {
                lock(&entries).remove(&id);
            }
        }));
        timer.drop_guard()
    }
}
