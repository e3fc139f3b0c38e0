use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::time::Instant;

use super::audience::Audience;
use crate::client::error::UpstreamError;
use crate::client::options::Options;
use crate::jsonrpc;
use crate::lock::lock;
use crate::memory::{Claimant, Intake, Room};
use crate::message::{ErrorObject, Notification, Reply, RequestId, ServerMessage, ServerRequest};
use crate::method::{NotificationMethod, ServerMethod};

/// How many bytes may wait for one call's reader. Beyond that, notifications are dropped.
const INBOX_BYTES: usize = 8 << 20;

/// The bytes that are counted for each message in addition to its text.
const OVERHEAD: usize = 256;

/// Routes each message from one session's server.
pub(crate) struct Router {
    audience: Arc<Audience>,
    /// The calls in flight, by their ids.
    calls: Mutex<BTreeMap<u64, Inbox>>,
    /// The number of open questions that did not arrive on a call's own stream.
    loose_questions: Arc<AtomicUsize>,
    /// Reserves memory for the messages on a channel that all calls share.
    shared_intake: Intake,
}

struct Inbox {
    sender: mpsc::UnboundedSender<Delivery>,
    room: Arc<Semaphore>,
    takes_requests: bool,
    claimant: Claimant,
    /// Reserves memory for the call's own response, if that may be large.
    intake: Option<Intake>,
    reply_room: Option<Room>,
}

/// What a transport has left to do about a message.
pub(crate) enum Routed {
    /// Give this reply to the request that waits for it.
    Response {
        id: Option<u64>,
        reply: Result<Reply, UpstreamError>,
    },
    /// Send this message back.
    Answer(String),
    Nothing,
}

/// A message for a call. It counts against the size of that call's inbox until it is dropped.
pub(crate) struct Delivery {
    pub(crate) payload: Payload,
    /// The request on whose stream it came.
    pub(crate) stream: Option<u64>,
    /// Whether the message might belong to another call.
    pub(crate) is_guess: bool,
    _room: OwnedSemaphorePermit,
    _loose: Option<LooseQuestion>,
}

pub(crate) enum Payload {
    Request { id: RequestId<'static>, request: ServerRequest },
    Notification(Notification),
}

/// Counts as one of the router's loose questions until it is dropped.
struct LooseQuestion(Arc<AtomicUsize>);

impl Router {
    pub(crate) fn new(audience: Arc<Audience>, options: &Options) -> Self {
        Self {
            audience,
            calls: Mutex::default(),
            loose_questions: Arc::default(),
            shared_intake: Intake::new(&options.allowance, None, options.max_reply_bytes),
        }
    }

    /// Opens an inbox for the call `id`.
    pub(crate) fn register(
        &self,
        id: u64,
        takes_requests: bool,
        claimant: Claimant,
    ) -> mpsc::UnboundedReceiver<Delivery> {
        let (sender, receiver) = mpsc::unbounded_channel();
        let room = Arc::new(Semaphore::new(INBOX_BYTES));
        let inbox =
            Inbox { sender, room, takes_requests, claimant, intake: None, reply_room: None };
        lock(&self.calls).insert(id, inbox);
        receiver
    }

    /// Closes the call's inbox. Returns the memory reservation of its reply, if that was large.
    pub(crate) fn unregister(&self, id: u64) -> Option<Room> {
        lock(&self.calls).remove(&id)?.reply_room
    }

    pub(crate) fn shared_intake(&self) -> &Intake {
        &self.shared_intake
    }

    /// The intake for the response to the request `id`. The pool's own requests have none, and
    /// never wait for memory.
    pub(crate) fn intake_of(&self, id: u64) -> Option<Intake> {
        let mut calls = lock(&self.calls);
        let inbox = calls.get_mut(&id)?;
        Some(inbox.intake.insert(self.shared_intake.for_claimant(inbox.claimant)).clone())
    }

    /// Stores a reply's memory reservation for its call.
    pub(crate) fn keep_room(&self, id: u64, room: Option<Room>) {
        if let Some(mut room) = room
            && let Some(inbox) = lock(&self.calls).get_mut(&id)
        {
            // On a shared stream, it is only now known whose reply this is.
            room.pass_to(inbox.claimant);
            inbox.reply_room = Some(room);
        }
    }

    /// The last time that reading for the call `id` was paused to wait for memory.
    pub(crate) fn last_held_up(&self, id: u64) -> Option<Instant> {
        let calls = lock(&self.calls);
        let own = calls.get(&id).and_then(|inbox| inbox.intake.as_ref());
        own.unwrap_or(&self.shared_intake).last_held_up()
    }

    /// Whether a question is open whose call is uncertain. Any call may be the one that waits for
    /// its answer.
    pub(crate) fn has_loose_questions(&self) -> bool {
        self.loose_questions.load(Relaxed) > 0
    }

    /// `stream` is the request on whose stream the message came.
    pub(crate) fn route(&self, message: ServerMessage, stream: Option<u64>) -> Routed {
        match message {
            ServerMessage::Response { id, reply } => {
                Routed::Response { id, reply: reply.map_err(UpstreamError::from) }
            }
            ServerMessage::Request { id, request } => {
                self.route_request(id, request, stream).map_or(Routed::Nothing, Routed::Answer)
            }
            ServerMessage::Notification(notification) => {
                self.route_notification(notification, stream);
                Routed::Nothing
            }
            ServerMessage::UnknownRequest(id) => Routed::Answer(decline(&id)),
            ServerMessage::UnknownNotification => Routed::Nothing,
        }
    }

    /// Returns the answer to send back, unless a call has taken the request.
    pub(crate) fn route_request(
        &self,
        id: RequestId<'static>,
        request: ServerRequest,
        stream: Option<u64>,
    ) -> Option<String> {
        match request.method {
            ServerMethod::Ping => return Some(jsonrpc::reply(&id, &Reply::EMPTY)),
            ServerMethod::CreateMessage | ServerMethod::Elicit | ServerMethod::ListRoots => {}
        }
        let calls = lock(&self.calls);
        // The best guess is a call whose client can answer, and has no question open.
        let rank = |inbox: &Inbox| (inbox.takes_requests, inbox.is_empty());
        let call = stream.or_else(|| self.guess_among(&calls, rank));
        let Some(inbox) = call.and_then(|call| calls.get(&call)) else {
            return Some(decline(&id));
        };
        let Some(room) = inbox.reserve(request.params.text()) else {
            return Some(decline(&id));
        };
        inbox.deliver(Delivery {
            payload: Payload::Request { id, request },
            stream,
            is_guess: stream.is_none() && calls.len() > 1,
            _room: room,
            _loose: stream.is_none().then(|| LooseQuestion::new(&self.loose_questions)),
        });
        None
    }

    fn route_notification(&self, notification: Notification, stream: Option<u64>) {
        match notification.method {
            NotificationMethod::ToolsChanged => self.audience.report_new_tools(),
            NotificationMethod::PromptsChanged
            | NotificationMethod::ResourcesChanged
            | NotificationMethod::ResourceUpdated => self.audience.publish(notification, None),
            NotificationMethod::Progress => {
                if let Some(call) = notification.progress_token() {
                    self.notify_call(call, notification, stream);
                }
            }
            NotificationMethod::Cancelled => {
                // The server cancels a question, so the best guess is a call that has one open.
                if let Some(call) = stream.or_else(|| self.guess_call(|inbox| !inbox.is_empty())) {
                    self.notify_call(call, notification, stream);
                }
            }
            NotificationMethod::ElicitationComplete => {
                if let Some(call) = stream.or_else(|| self.guess_call(|_| true)) {
                    self.notify_call(call, notification, stream);
                }
            }
            NotificationMethod::Log => self.route_log(notification, stream),
            NotificationMethod::Initialized | NotificationMethod::SubscriptionsAcknowledged => {}
        }
    }

    /// A log message that no call takes is still of use to a session's only caller.
    fn route_log(&self, notification: Notification, stream: Option<u64>) {
        let left_over = match stream.or_else(|| self.guess_call(|_| true)) {
            Some(call) => self.notify_call(call, notification, stream),
            None => Some(notification),
        };
        if let Some(notification) = left_over
            && let Some(owner) = self.audience.only_caller()
        {
            self.audience.publish(notification, Some(owner));
        }
    }

    /// The latest call, by preference one that `fits`.
    fn guess_call(&self, fits: impl Fn(&Inbox) -> bool) -> Option<u64> {
        self.guess_among(&lock(&self.calls), fits)
    }

    /// The latest of the calls that rank highest, or none if the session is shared.
    ///
    /// A caller joins the audience before it calls. So while `calls` is locked, no other caller's
    /// call can be added after the audience has been checked.
    fn guess_among<R: Ord>(
        &self,
        calls: &BTreeMap<u64, Inbox>,
        rank: impl Fn(&Inbox) -> R,
    ) -> Option<u64> {
        self.audience.only_caller()?;
        calls.iter().max_by_key(|(_, inbox)| rank(inbox)).map(|(id, _)| *id)
    }

    /// Gives the notification back if the call is not in flight. A full inbox drops it.
    fn notify_call(
        &self,
        call: u64,
        notification: Notification,
        stream: Option<u64>,
    ) -> Option<Notification> {
        let calls = lock(&self.calls);
        let Some(inbox) = calls.get(&call) else { return Some(notification) };
        if let Some(room) = inbox.reserve(notification.params.text()) {
            inbox.deliver(Delivery {
                payload: Payload::Notification(notification),
                stream,
                is_guess: stream.is_none() && calls.len() > 1,
                _room: room,
                _loose: None,
            });
        }
        None
    }
}

fn decline(id: &RequestId<'_>) -> String {
    jsonrpc::error(id, &ErrorObject::unanswerable())
}

impl Inbox {
    /// Whether its call has read every notification and answered every question.
    fn is_empty(&self) -> bool {
        self.room.available_permits() == INBOX_BYTES
    }

    fn reserve(&self, params: &str) -> Option<OwnedSemaphorePermit> {
        let size = u32::try_from(params.len() + OVERHEAD).ok()?;
        Arc::clone(&self.room).try_acquire_many_owned(size).ok()
    }

    fn deliver(&self, delivery: Delivery) {
        // It fails only if the call has just ended.
        let _ = self.sender.send(delivery);
    }
}

impl LooseQuestion {
    fn new(count: &Arc<AtomicUsize>) -> Self {
        count.fetch_add(1, Relaxed);
        Self(Arc::clone(count))
    }
}

impl Drop for LooseQuestion {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
