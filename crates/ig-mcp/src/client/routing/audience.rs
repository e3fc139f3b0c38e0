use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use tokio::sync::Notify;

use crate::client::observer::{NotificationSource, Observer, Owner};
use crate::lock::lock;
use crate::message::Notification;

/// The longest notification that is passed to the observer.
const MAX_NOTIFICATION_BYTES: usize = 64 << 10;

static NEXT_ID: AtomicU64 = AtomicU64::new(0);

/// The callers whom a session has served. The sessions that replace it have the same audience.
pub(crate) struct Audience {
    id: u64,
    served: Mutex<Served>,
    has_new_tools: AtomicBool,
    /// Wakes the pool's upkeep.
    tools_changed: Arc<Notify>,
    observer: Arc<dyn Observer>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Served {
    Nobody,
    Only(Owner),
    Many,
}

impl Audience {
    pub(crate) fn new(observer: Arc<dyn Observer>, tools_changed: Arc<Notify>) -> Self {
        Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            served: Mutex::new(Served::Nobody),
            has_new_tools: AtomicBool::new(false),
            tools_changed,
            observer,
        }
    }

    /// Records that the session has served `owner`. A caller with no `owner` cannot be told from
    /// others, and so counts as many.
    pub(crate) fn add(&self, owner: Option<Owner>) {
        let mut served = lock(&self.served);
        *served = match owner {
            Some(owner) if served.is_at_most(owner) => Served::Only(owner),
            _ => Served::Many,
        };
    }

    pub(crate) fn has_nobody_but(&self, owner: Owner) -> bool {
        lock(&self.served).is_at_most(owner)
    }

    pub(super) fn only_caller(&self) -> Option<Owner> {
        match *lock(&self.served) {
            Served::Only(owner) => Some(owner),
            Served::Nobody | Served::Many => None,
        }
    }

    /// Whether a notification from `source` was published here.
    pub(crate) fn is_source(&self, source: NotificationSource) -> bool {
        source.audience == Some(self.id)
    }

    /// Passes on a notification that belongs to no call, for `owner` alone if there is one.
    pub(super) fn publish(&self, notification: Notification, owner: Option<Owner>) {
        if notification.params.text().len() <= MAX_NOTIFICATION_BYTES {
            let source = NotificationSource { audience: Some(self.id), owner };
            self.observer.notified(notification, source);
        }
    }

    pub(super) fn report_new_tools(&self) {
        self.has_new_tools.store(true, Relaxed);
        self.tools_changed.notify_one();
    }

    /// Whether the server has said that its tools changed, since this was last asked.
    pub(crate) fn take_new_tools(&self) -> bool {
        self.has_new_tools.swap(false, Relaxed)
    }
}

impl Served {
    fn is_at_most(self, owner: Owner) -> bool {
        self == Self::Nobody || self == Self::Only(owner)
    }
}
