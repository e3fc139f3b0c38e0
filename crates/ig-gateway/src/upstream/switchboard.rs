//! Decides whom a server's own requests and notifications are for.
//!
//! One that comes on a call's own stream, or bears its progress token, is that call's. Any other
//! could be about anyone whom the session has served, so it is passed on only if that is one caller.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, broadcast, mpsc};

use super::message::{Aside, Message, Outgoing};
use crate::protocol::{self, UNANSWERABLE, meta};

/// How many bytes may wait for one call's reader. Beyond that, notifications are dropped.
const INBOX_BYTES: usize = 8 << 20;

/// What each message counts for, besides its text.
const OVERHEAD: usize = 256;

/// The longest notification that is passed to standing streams.
const MAX_NEWS_BYTES: usize = 64 << 10;

/// A caller, as far as telling one from another goes.
pub(crate) type Owner = [u8; 32];

/// Whom a session has served.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Users {
    #[default]
    Nobody,
    Only(Owner),
    Many,
}

/// A notification that belongs to no call.
#[derive(Clone)]
pub(crate) struct News {
    pub(crate) server: usize,
    /// The one caller that it is for, or `None` if it is for all who may know.
    pub(crate) owner: Option<Owner>,
    pub(crate) message: Arc<Message>,
}

/// Where one server's news goes.
#[derive(Clone)]
pub(super) struct Newsdesk {
    pub(super) server: usize,
    pub(super) readers: broadcast::Sender<News>,
    pub(super) tools_changed: Arc<Notify>,
}

pub(super) struct Switchboard {
    newsdesk: Newsdesk,
    users: Arc<Mutex<Users>>,
    calls: Mutex<BTreeMap<u64, Inbox>>,
    /// Shared by the open questions that could be any call's.
    asking: Arc<()>,
}

struct Inbox {
    to: mpsc::UnboundedSender<Delivery>,
    room: Arc<Semaphore>,
}

/// A message for a call. It takes up room in that call's inbox for as long as it lives.
pub(super) struct Delivery {
    pub(super) aside: Aside,
    /// The request on whose stream it came.
    pub(super) stream: Option<u64>,
    _room: OwnedSemaphorePermit,
    _asking: Option<Arc<()>>,
}

impl Newsdesk {
    pub(super) fn publish(&self, owner: Option<Owner>, message: Message) {
        if message.params.len() <= MAX_NEWS_BYTES {
            // It fails only when nobody listens.
            let _ = self.readers.send(News { server: self.server, owner, message: message.into() });
        }
    }
}

impl Switchboard {
    pub(super) fn new(newsdesk: Newsdesk, users: Arc<Mutex<Users>>) -> Self {
        Self { newsdesk, users, calls: Mutex::default(), asking: Arc::default() }
    }

    pub(super) fn connect(&self, id: u64) -> mpsc::UnboundedReceiver<Delivery> {
        let (to, messages) = mpsc::unbounded_channel();
        lock(&self.calls).insert(id, Inbox { to, room: Semaphore::new(INBOX_BYTES).into() });
        messages
    }

    pub(super) fn disconnect(&self, id: u64) {
        lock(&self.calls).remove(&id);
    }

    /// Whether any call may be waiting for an answer that another call's caller is asked for.
    pub(super) fn is_asking(&self) -> bool {
        Arc::strong_count(&self.asking) > 1
    }

    /// `stream` is the request on whose stream it came. Returns an answer to send back at once.
    pub(super) fn route(&self, aside: Aside, stream: Option<u64>) -> Option<Outgoing> {
        let only_user = match *lock(&self.users) {
            Users::Only(owner) => Some(owner),
            _ => None,
        };
        let calls = lock(&self.calls);
        let call = match (&aside.id, aside.message.method.as_str()) {
            (Some(id), "ping") => return Some(Outgoing::answer(id, Ok("{}"))),
            (None, protocol::TOOLS_CHANGED) => {
                self.newsdesk.tools_changed.notify_one();
                return None;
            }
            (
                None,
                protocol::PROMPTS_CHANGED
                | protocol::RESOURCES_CHANGED
                | protocol::RESOURCE_UPDATED,
            ) => {
                self.newsdesk.publish(None, aside.message);
                return None;
            }
            (None, protocol::PROGRESS) => aside.message.params().parse(meta::PROGRESS_TOKEN),
            _ => stream.or_else(|| only_user.and(likeliest(&calls, &aside))),
        };
        let size = u32::try_from(aside.message.params.len() + OVERHEAD).unwrap_or(u32::MAX);
        let inbox = call.and_then(|id| calls.get(&id));
        match inbox
            .and_then(|it| Some((&it.to, Arc::clone(&it.room).try_acquire_many_owned(size).ok()?)))
        {
            Some((to, _room)) => {
                let _asking =
                    (aside.id.is_some() && stream.is_none()).then(|| Arc::clone(&self.asking));
                drop(to.send(Delivery { aside, stream, _room, _asking }));
            }
            None if aside.id.is_some() => {
                return aside.id.map(|id| Outgoing::answer(&id, Err(UNANSWERABLE)));
            }
            None if only_user.is_some()
                && inbox.is_none()
                && aside.message.method == protocol::LOG =>
            {
                self.newsdesk.publish(only_user, aside.message)
            }
            None => {}
        }
        None
    }
}

/// The latest of one caller's calls; for a question, the latest that has none open.
fn likeliest(calls: &BTreeMap<u64, Inbox>, aside: &Aside) -> Option<u64> {
    let wants_idle = aside.message.method != protocol::CANCELLED;
    let fits = |inbox: &Inbox| {
        aside.id.is_none() && wants_idle
            || (inbox.room.available_permits() == INBOX_BYTES) == wants_idle
    };
    calls.iter().rfind(|(_, inbox)| fits(inbox)).or(calls.last_key_value()).map(|(id, _)| *id)
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
