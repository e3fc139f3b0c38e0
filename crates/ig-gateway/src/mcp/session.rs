//! What the gateway remembers of a legacy client, or of the one client on stdio.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use tokio::sync::oneshot;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::news::Interests;
use crate::upstream::{Abilities, lock};

type Response = Result<String, String>;

pub(crate) struct Session {
    abilities: Mutex<Abilities>,
    pub(super) interests: Mutex<Interests>,
    /// By a number of their own, since a careless client may use an id twice.
    requests: Mutex<HashMap<u64, (String, CancellationToken)>>,
    questions: Mutex<HashMap<u64, oneshot::Sender<Response>>>,
    next_number: AtomicU64,
    stream: Mutex<Option<DropGuard>>,
    ended: CancellationToken,
}

/// A request that the client can cancel, for as long as this lives.
pub(super) struct Running<'a> {
    pub(super) cancelled: CancellationToken,
    session: &'a Session,
    number: u64,
}

impl Session {
    pub(crate) fn new() -> Self {
        let (abilities, requests, questions, stream, ended) = Default::default();
        Self {
            abilities,
            interests: Interests::in_all_lists().into(),
            requests,
            questions,
            next_number: 1.into(),
            stream,
            ended,
        }
    }

    pub(super) fn abilities(&self) -> MutexGuard<'_, Abilities> {
        lock(&self.abilities)
    }

    pub(super) fn interests(&self) -> MutexGuard<'_, Interests> {
        lock(&self.interests)
    }

    /// `id` is JSON, here and below.
    pub(super) fn begin(&self, id: &str) -> Running<'_> {
        let (cancelled, number) =
            (self.ended.child_token(), self.next_number.fetch_add(1, Relaxed));
        lock(&self.requests).insert(number, (id.into(), cancelled.clone()));
        Running { cancelled, session: self, number }
    }

    pub(super) fn cancel(&self, id: &str) {
        lock(&self.requests)
            .values()
            .filter(|request| request.0 == id)
            .for_each(|request| request.1.cancel());
    }

    pub(super) fn expect_response(&self) -> (u64, oneshot::Receiver<Response>) {
        let ((sender, response), id) = (oneshot::channel(), self.next_number.fetch_add(1, Relaxed));
        lock(&self.questions).insert(id, sender);
        (id, response)
    }

    pub(super) fn deliver(&self, id: &str, response: Response) {
        if let Some(question) = id.parse().ok().and_then(|id| lock(&self.questions).remove(&id)) {
            let _ = question.send(response);
        }
    }

    /// Returns whether it was still open.
    pub(super) fn forget_question(&self, id: u64) -> bool {
        lock(&self.questions).remove(&id).is_some()
    }

    /// A token that ends a standing stream. The one before it ends now, so no news comes twice.
    pub(super) fn new_stream(&self) -> CancellationToken {
        let end = self.ended.child_token();
        *lock(&self.stream) = Some(end.clone().drop_guard());
        end
    }

    /// Cancels all that runs in it.
    pub(crate) fn end(&self) {
        self.ended.cancel();
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        lock(&self.session.requests).remove(&self.number);
    }
}
