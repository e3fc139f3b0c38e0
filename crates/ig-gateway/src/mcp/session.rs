//! What the gateway remembers of a legacy client, or of the one client on stdio.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use ig_mcp::{ClientProfile, NotificationMethod, Reply, RequestId};
use tokio::sync::{Semaphore, oneshot};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::interests::Interests;
use super::sender::ClientSender;
use crate::lock::lock;

/// How many requests a client may have under way, where all replies share one channel.
pub(crate) const MAX_IN_FLIGHT: usize = 256;

pub(crate) struct Session {
    profile: Mutex<ClientProfile>,
    interests: Mutex<Interests>,
    /// Keyed by an internal number, since a faulty client may use a request id twice.
    requests: Mutex<HashMap<u64, OpenRequest>>,
    /// What the client has been asked and has not yet answered, by id.
    questions: Mutex<HashMap<u64, oneshot::Sender<Reply>>>,
    next_number: AtomicU64,
    /// Dropping it ends the session's notification stream.
    stream: Mutex<Option<DropGuard>>,
    outlet: Option<Outlet>,
    ended: CancellationToken,
}

/// The one stream of a session on the HTTP+SSE transport.
pub(crate) struct Outlet {
    pub(crate) sender: Arc<ClientSender>,
    pub(crate) in_flight: Semaphore,
}

struct OpenRequest {
    id: RequestId<'static>,
    cancelled: CancellationToken,
}

/// A request that the client can cancel, for as long as this lives.
pub(super) struct Running<'a> {
    pub(super) cancelled: CancellationToken,
    session: &'a Session,
    number: u64,
}

impl Session {
    pub(crate) fn new() -> Self {
        Self {
            profile: Mutex::default(),
            interests: Mutex::new(Interests::in_lists(NotificationMethod::LISTS_CHANGED)),
            requests: Mutex::default(),
            questions: Mutex::default(),
            next_number: AtomicU64::new(1),
            stream: Mutex::default(),
            outlet: None,
            ended: CancellationToken::new(),
        }
    }

    pub(crate) fn with_outlet(sender: Arc<ClientSender>) -> Self {
        let outlet = Outlet { sender, in_flight: Semaphore::new(MAX_IN_FLIGHT) };
        Self { outlet: Some(outlet), ..Self::new() }
    }

    pub(crate) fn outlet(&self) -> Option<&Outlet> {
        self.outlet.as_ref()
    }

    /// A token that is cancelled when the session ends.
    pub(crate) fn ended(&self) -> CancellationToken {
        self.ended.child_token()
    }

    pub(super) fn profile(&self) -> MutexGuard<'_, ClientProfile> {
        lock(&self.profile)
    }

    pub(super) fn interests(&self) -> MutexGuard<'_, Interests> {
        lock(&self.interests)
    }

    pub(super) fn begin(&self, id: &RequestId<'_>) -> Running<'_> {
        let cancelled = self.ended.child_token();
        let number = self.next_number.fetch_add(1, Relaxed);
        let request = OpenRequest { id: id.clone().into_owned(), cancelled: cancelled.clone() };
        lock(&self.requests).insert(number, request);
        Running { cancelled, session: self, number }
    }

    pub(super) fn cancel(&self, id: &RequestId<'_>) {
        for request in lock(&self.requests).values().filter(|request| request.id == *id) {
            request.cancelled.cancel();
        }
    }

    /// Returns the id to ask a question under, and where its reply will arrive.
    pub(super) fn expect_reply(&self) -> (u64, oneshot::Receiver<Reply>) {
        let id = self.next_number.fetch_add(1, Relaxed);
        let (sender, reply) = oneshot::channel();
        lock(&self.questions).insert(id, sender);
        (id, reply)
    }

    pub(super) fn deliver(&self, id: &RequestId<'_>, reply: Reply) {
        if let Some(question) = id.as_number().and_then(|id| lock(&self.questions).remove(&id)) {
            let _ = question.send(reply);
        }
    }

    /// Returns whether it was still open.
    pub(super) fn forget_question(&self, id: u64) -> bool {
        lock(&self.questions).remove(&id).is_some()
    }

    /// Returns the cancellation token for a new notification stream. The previous stream ends now,
    /// so that nothing is delivered twice.
    pub(super) fn new_stream(&self) -> CancellationToken {
        let end = self.ended.child_token();
        *lock(&self.stream) = Some(end.clone().drop_guard());
        end
    }

    /// Cancels all that runs in it.
    pub(super) fn end(&self) {
        self.ended.cancel();
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        lock(&self.session.requests).remove(&self.number);
    }
}
