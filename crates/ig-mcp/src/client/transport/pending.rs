//! The requests that wait for a reply on a channel that carries all of a server's messages.

use std::collections::HashMap;
use std::sync::Mutex;

use tokio::sync::oneshot;

use super::outgoing::OutgoingMessage;
use crate::client::error::UpstreamError;
use crate::client::routing::{Routed, Router};
use crate::lock::lock;
use crate::memory::Room;
use crate::message::{Reply, ServerMessage};
use crate::offload::end_long_work;

type Outcome = Result<Reply, UpstreamError>;

pub(super) struct PendingRequests {
    /// `None` once no reply can come.
    senders: Mutex<Option<HashMap<u64, oneshot::Sender<Outcome>>>>,
    /// The error message to use once no reply can come.
    ending: &'static str,
}

/// Keeps a request pending until it is dropped.
pub(super) struct Waiting<'a> {
    pending: &'a PendingRequests,
    id: u64,
    reply: oneshot::Receiver<Outcome>,
}

impl PendingRequests {
    pub(super) fn new(ending: &'static str) -> Self {
        Self { senders: Mutex::new(Some(HashMap::new())), ending }
    }

    pub(super) fn add(&self, id: u64) -> Result<Waiting<'_>, UpstreamError> {
        let (sender, reply) = oneshot::channel();
        let mut senders = lock(&self.senders);
        senders.as_mut().ok_or_else(|| UpstreamError::unavailable(self.ending))?.insert(id, sender);
        Ok(Waiting { pending: self, id, reply })
    }

    pub(super) fn contains(&self, id: u64) -> bool {
        lock(&self.senders).as_ref().is_some_and(|senders| senders.contains_key(&id))
    }

    /// Routes the messages of one line or event, and returns the answers to send back. The first
    /// reply among them takes over the memory reservation `room`.
    pub(super) async fn deliver(
        &self,
        json: &[u8],
        mut room: Option<Room>,
        router: &Router,
    ) -> Vec<OutgoingMessage> {
        let mut answers = Vec::new();
        for message in ServerMessage::read_all(json) {
            match message.map(|message| router.route(message, None)) {
                Ok(Routed::Response { id: Some(id), reply }) => {
                    if let Some(sender) = self.remove(id) {
                        router.keep_room(id, room.take());
                        let _ = sender.send(reply);
                    }
                    continue;
                }
                Ok(Routed::Response { id: None, .. }) => {
                    tracing::warn!("the tool server sent a reply without a usable id");
                }
                Ok(Routed::Answer(answer)) => answers.push(OutgoingMessage::new(answer)),
                Ok(Routed::Nothing) => {}
                Err(error) => tracing::warn!("skipped a line: {}", UpstreamError::from(error)),
            }
            // Yield, so that the call's reader can run.
            tokio::task::yield_now().await;
        }
        end_long_work();
        answers
    }

    pub(super) fn fail_all(&self, error: &UpstreamError) {
        for (_, sender) in lock(&self.senders).iter_mut().flat_map(HashMap::drain) {
            let _ = sender.send(Err(error.clone()));
        }
    }

    pub(super) fn close(&self) {
        *lock(&self.senders) = None;
    }

    fn remove(&self, id: u64) -> Option<oneshot::Sender<Outcome>> {
        lock(&self.senders).as_mut()?.remove(&id)
    }
}

impl Waiting<'_> {
    pub(super) async fn reply(mut self) -> Outcome {
        let outcome = (&mut self.reply).await;
        outcome.map_err(|_| UpstreamError::Interrupted(self.pending.ending.into()))?
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.pending.remove(self.id);
    }
}
