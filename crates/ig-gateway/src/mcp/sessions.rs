//! The sessions of legacy clients over HTTP.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ig_core::{base64url, system};
use ig_mcp::client::Owner;

use super::session::Session;
use crate::caller::Binding;
use crate::lock::lock;
use crate::verdict::{Denial, Part};

/// Few clients close their sessions. At this limit, the caller with the most sessions loses its
/// least recently used one.
const MAX_SESSIONS: usize = 10_000;

const IDLE_LIFE: Duration = Duration::from_hours(24);

type SessionId = [u8; 32];

#[derive(Default)]
pub(crate) struct Sessions(Mutex<HashMap<SessionId, SessionEntry>>);

struct SessionEntry {
    leased: Arc<LeasedSession>,
    used_at: Instant,
}

struct LeasedSession {
    session: Session,
    binding: Binding,
    leases: AtomicUsize,
}

/// A session that a request or a stream is using.
pub(crate) struct SessionLease(Arc<LeasedSession>);

impl Sessions {
    /// Returns its `Mcp-Session-Id`.
    pub(crate) fn add(&self, session: Session, owner: Option<Owner>) -> Result<String, Denial> {
        let id = system::random().map_err(|cause| Denial::outage(Part::RandomSource, cause))?;
        let binding = Binding { id, owner };
        let leased = Arc::new(LeasedSession { session, binding, leases: AtomicUsize::new(0) });
        let mut all = lock(&self.0);
        if all.len() >= MAX_SESSIONS
            && let Some(evicted) = least_missed(&all).and_then(|id| all.remove(&id))
        {
            evicted.leased.session.end();
        }
        all.insert(id, SessionEntry { leased, used_at: Instant::now() });
        Ok(base64url::encode(id))
    }

    /// Looks up a session. The pipeline must check the caller against the lease's binding before
    /// the session is used.
    pub(crate) fn lease(&self, id: &[u8]) -> Option<SessionLease> {
        let id: SessionId = base64url::decode(id).ok()?.try_into().ok()?;
        let mut all = lock(&self.0);
        let entry = all.get_mut(&id)?;
        entry.used_at = Instant::now();
        entry.leased.leases.fetch_add(1, Relaxed);
        Some(SessionLease(Arc::clone(&entry.leased)))
    }

    /// Ends those that nobody has used for a day, and with them their subscriptions.
    pub(crate) fn sweep(&self) {
        lock(&self.0).retain(|_, entry| entry.used_at.elapsed() < IDLE_LIFE || entry.is_in_use());
    }

    pub(crate) fn end(&self, lease: &SessionLease) {
        lock(&self.0).remove(&lease.binding().id);
        lease.session().end();
    }
}

impl SessionEntry {
    fn owner(&self) -> Option<Owner> {
        self.leased.binding.owner
    }

    fn is_in_use(&self) -> bool {
        self.leased.leases.load(Relaxed) > 0
    }
}

impl SessionLease {
    pub(crate) fn session(&self) -> &Session {
        &self.0.session
    }

    pub(crate) fn binding(&self) -> &Binding {
        &self.0.binding
    }
}

impl Drop for SessionLease {
    fn drop(&mut self) {
        self.0.leases.fetch_sub(1, Relaxed);
    }
}

fn least_missed(all: &HashMap<SessionId, SessionEntry>) -> Option<SessionId> {
    let mut counts = HashMap::<_, usize>::new();
    for entry in all.values() {
        *counts.entry(entry.owner()).or_default() += 1;
    }
    let worth = |entry: &SessionEntry| {
        (Reverse(counts.get(&entry.owner())), entry.is_in_use(), entry.used_at)
    };
    all.iter().min_by_key(|(_, entry)| worth(entry)).map(|(id, _)| *id)
}
