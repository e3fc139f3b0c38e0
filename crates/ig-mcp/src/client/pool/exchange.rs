//! One request in flight, with all that the server says while it runs.

use std::time::Duration;
use std::{fmt, iter};

use futures_util::future::BoxFuture;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::lease::Lease;
use crate::client::error::UpstreamError;
use crate::client::options::FOREVER;
use crate::client::request::{InputRequired, OutgoingRequest};
use crate::client::routing::{Delivery, Payload};
use crate::client::session::Outcome;
use crate::edge::ClientProfile;
use crate::jsonrpc;
use crate::memory::Room;
use crate::message::{ErrorObject, Notification, Reply, RequestId, ServerRequest};
use crate::method::NotificationMethod;

/// A request in flight. Dropping it cancels the request.
///
/// The exchange makes progress only while [`next`](Self::next) is being awaited.
#[must_use = "the request is sent when its first step is awaited"]
pub struct Exchange {
    lease: Lease,
    id: u64,
    phase: Phase,
    inbox: mpsc::UnboundedReceiver<Delivery>,
    open_questions: Vec<Delivery>,
    heard_at: Instant,
    end: Instant,
    reply_room: Option<Room>,
}

enum Phase {
    Waiting(BoxFuture<'static, Result<Reply, UpstreamError>>),
    /// The reply waits here until the messages that came before it have been taken.
    Replied(Option<Result<Reply, UpstreamError>>),
}

/// What a server does next in an [`Exchange`].
#[derive(Debug)]
#[expect(clippy::exhaustive_enums, reason = "a step that is ignored would leave a call hanging")]
pub enum Step {
    /// The server reports progress, or sends a log message.
    Notification(Notification),
    /// The server asks a question, and waits for the [`answer`](Exchange::answer).
    Question(Question),
    /// The server has cancelled this question.
    Withdrawn(RequestId<'static>),
    /// The server wants the request repeated with answers. This is the last step.
    InputRequired(InputRequired),
    /// The server replies. This is the last step.
    Reply(Reply),
}

/// A request that a server sends to the client while it handles a call.
#[derive(Debug)]
#[non_exhaustive]
pub struct Question {
    /// The id to use in the answer.
    pub id: RequestId<'static>,
    /// What it asks.
    pub request: ServerRequest,
    /// Whether the question might belong to another call of the same caller.
    pub is_guess: bool,
}

impl Lease {
    /// Begins a request. [`SessionPool::lease`](crate::client::SessionPool::lease) has an example.
    pub fn send(self, request: OutgoingRequest<'_>) -> Exchange {
        let id = self.session.new_id();
        let takes_requests = request.client.is_some_and(ClientProfile::takes_requests);
        let now = Instant::now();
        Exchange {
            id,
            inbox: self.session.router().register(id, takes_requests, request.claimant),
            phase: Phase::Waiting(self.session.request(id, request)),
            open_questions: Vec::new(),
            heard_at: now,
            end: now + self.max_call.min(FOREVER),
            reply_room: None,
            lease: self,
        }
    }
}

impl Exchange {
    /// Waits for the next step. Nothing is lost if the future is dropped.
    ///
    /// # Errors
    ///
    /// Fails if the server fails or takes too long. After the last step, it returns
    /// [`UpstreamError::Cancelled`].
    pub async fn next(&mut self) -> Result<Step, UpstreamError> {
        loop {
            let reply = match &mut self.phase {
                Phase::Waiting(reply) => reply,
                Phase::Replied(outcome) => {
                    if let Ok(delivery) = self.inbox.try_recv() {
                        return Ok(self.take(delivery));
                    }
                    let reply = outcome.take().ok_or(UpstreamError::Cancelled)??;
                    return self.last_step(reply);
                }
            };
            let deadline = self.end.min(self.heard_at + self.lease.timeout.min(FOREVER));
            // The deadline also applies to a server that never stops sending.
            let is_due = Instant::now() >= deadline;
            tokio::select! {
                biased;
                outcome = reply => {
                    self.reply_room = self.lease.session.router().unregister(self.id);
                    self.phase = Phase::Replied(Some(outcome));
                }
                Some(delivery) = self.inbox.recv(), if !is_due => return Ok(self.take(delivery)),
                () = sleep_until(deadline) => self.pass_deadline(deadline)?,
            }
        }
    }

    /// Waits for the reply. Notifications are skipped, and questions declined.
    ///
    /// # Errors
    ///
    /// Fails as [`next`](Self::next) does, and with [`UpstreamError::Unanswered`] if the server
    /// requires input.
    pub async fn reply(mut self) -> Result<Reply, UpstreamError> {
        loop {
            match self.next().await? {
                Step::Notification(_) | Step::Withdrawn(_) => {}
                Step::Question(question) => self.decline(&question.id),
                Step::InputRequired(_) => return Err(UpstreamError::Unanswered),
                Step::Reply(reply) => return Ok(reply),
            }
        }
    }

    /// Answers a question, unless it has been answered or withdrawn.
    pub fn answer(&mut self, question: &RequestId<'_>, answer: &Reply) {
        if self.close_question(question) {
            self.lease.session.respond(jsonrpc::reply(question, answer));
        }
    }

    /// Tells the server that no client can answer a question.
    pub fn decline(&mut self, question: &RequestId<'_>) {
        self.answer(question, &Reply::Error(ErrorObject::unanswerable()));
    }

    /// Takes the memory reservation of a large reply. Keep it for as long as the reply is in
    /// memory.
    ///
    /// If it is not taken after the last step, it is released when the exchange is dropped.
    pub fn take_room(&mut self) -> Option<Room> {
        self.reply_room.take()
    }

    /// Extends the idle timeout by `delay`, the time that the caller spent on handling a step.
    pub fn excuse(&mut self, delay: Duration) {
        self.heard_at += delay.min(FOREVER);
    }

    fn pass_deadline(&mut self, deadline: Instant) -> Result<(), UpstreamError> {
        if deadline == self.end {
            return Err(UpstreamError::Timeout(self.lease.max_call));
        }
        // Nothing is read while the reply waits for memory, so that time does not count as silence.
        let held_up = self.lease.session.router().last_held_up(self.id);
        if let Some(held_up) = held_up.filter(|moment| *moment > self.heard_at) {
            self.heard_at = held_up;
            return Ok(());
        }
        // While a question is open, the server is expected to be silent.
        if self.open_questions.is_empty() && !self.lease.session.router().has_loose_questions() {
            return Err(UpstreamError::Timeout(self.lease.timeout));
        }
        self.heard_at = Instant::now();
        Ok(())
    }

    fn last_step(&self, reply: Reply) -> Result<Step, UpstreamError> {
        Ok(match self.lease.session.interpret(reply)? {
            Outcome::Complete(reply) => Step::Reply(reply),
            Outcome::InputRequired(input) => Step::InputRequired(input),
        })
    }

    fn take(&mut self, delivery: Delivery) -> Step {
        match delivery.payload {
            Payload::Request { ref id, ref request } => {
                let question = Question {
                    id: id.clone(),
                    request: request.clone(),
                    is_guess: delivery.is_guess,
                };
                self.open_questions.push(delivery);
                Step::Question(question)
            }
            Payload::Notification(notification) => {
                if let Some(question) = notification.cancelled_request() {
                    self.close_question(&question);
                    return Step::Withdrawn(question);
                }
                if notification.method == NotificationMethod::Progress {
                    self.heard_at = Instant::now();
                }
                Step::Notification(notification)
            }
        }
    }

    /// Returns whether the question was open.
    fn close_question(&mut self, question: &RequestId<'_>) -> bool {
        let is_it = |open: &Delivery| matches!(&open.payload, Payload::Request { id, .. } if id == question);
        let Some(place) = self.open_questions.iter().position(is_it) else { return false };
        self.open_questions.swap_remove(place);
        self.heard_at = Instant::now();
        true
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let session = &self.lease.session;
        if let Phase::Waiting(_) = self.phase {
            drop(session.router().unregister(self.id));
            session.cancel(self.id);
        }
        // Route the unanswered questions again, since they may really belong to another call.
        let unread = iter::from_fn(|| self.inbox.try_recv().ok());
        for delivery in self.open_questions.drain(..).chain(unread) {
            if let Payload::Request { id, request } = delivery.payload
                && let Some(refusal) = session.router().route_request(id, request, delivery.stream)
            {
                session.respond(refusal);
            }
        }
    }
}

impl fmt::Debug for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exchange").field("id", &self.id).finish_non_exhaustive()
    }
}
