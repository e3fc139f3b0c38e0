//! A place in the pool for one session, which is opened again when it ends.

use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use futures_util::future::{BoxFuture, Shared};
use tokio::time::Instant;

use super::backoff::Backoff;
use super::subscriptions::Subscriptions;
use crate::client::error::UpstreamError;
use crate::client::routing::Audience;
use crate::client::session::Session;
use crate::client::tool::ToolList;
use crate::lock::lock;

/// A session, and the state that is kept when the session is replaced.
pub(super) struct Entry {
    pub(super) role: Role,
    pub(super) audience: Arc<Audience>,
    pub(super) subscriptions: Subscriptions,
    /// The tools that its session last listed.
    pub(super) tools: Mutex<Arc<ToolList>>,
    pub(super) refresh: Mutex<Option<BackgroundRefresh>>,
    session: Mutex<Option<Arc<Session>>>,
    /// Locked while a session is opened.
    lifecycle: Arc<tokio::sync::Mutex<Lifecycle>>,
    reservations: AtomicUsize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Its tools are reported to the observer, and shown to callers.
    Main,
    /// A legacy session that is used alongside the modern ones. Its tool list only decides which
    /// calls it can serve.
    Fallback,
}

/// A listing of tools that is under way.
#[derive(Clone)]
pub(super) struct BackgroundRefresh {
    /// Nobody waits for it after this.
    pub(super) deadline: Instant,
    pub(super) done: Shared<BoxFuture<'static, ()>>,
}

#[derive(Default)]
struct Lifecycle {
    backoff: Backoff,
    is_closed: bool,
}

/// Keeps an entry from being retired. Each lease and each subscription holds one.
pub(super) struct Reservation(Arc<Entry>);

impl Entry {
    pub(super) fn new(role: Role, audience: Audience) -> Arc<Self> {
        Arc::new(Self {
            role,
            audience: Arc::new(audience),
            subscriptions: Subscriptions::default(),
            tools: Mutex::default(),
            refresh: Mutex::default(),
            session: Mutex::default(),
            lifecycle: Arc::default(),
            reservations: AtomicUsize::new(0),
        })
    }

    pub(super) fn reserve(self: &Arc<Self>) -> Reservation {
        self.reservations.fetch_add(1, Relaxed);
        Reservation(Arc::clone(self))
    }

    pub(super) fn is_reserved(&self) -> bool {
        self.reservations.load(Relaxed) > 0
    }

    pub(super) fn listed_tools(&self) -> Arc<ToolList> {
        Arc::clone(&lock(&self.tools))
    }

    pub(super) fn running(&self) -> Option<Arc<Session>> {
        lock(&self.session).clone().filter(|session| !session.has_ended())
    }

    /// Closes a session whose login has ended, since its streams would otherwise stay open.
    pub(super) async fn close_if_logged_out(&self) {
        let session = lock(&self.session).take_if(|session| session.is_logged_out());
        if let Some(session) = session {
            session.close().await;
        }
    }

    pub(super) async fn close(&self) {
        let mut lifecycle = self.lifecycle.lock().await;
        lifecycle.is_closed = true;
        let session = lock(&self.session).take();
        if let Some(session) = session {
            session.close().await;
        }
    }
}

impl Reservation {
    /// The running session, or else the one that `open` makes. One attempt runs at a time.
    pub(super) async fn get_or_open(
        &self,
        login: Option<u64>,
        open: impl Future<Output = Result<Arc<Session>, UpstreamError>> + Send + 'static,
    ) -> Result<Arc<Session>, UpstreamError> {
        let mut lifecycle = Arc::clone(&self.lifecycle).lock_owned().await;
        if let Some(session) = self.running() {
            return Ok(session);
        }
        if lifecycle.is_closed {
            return Err(UpstreamError::shutting_down());
        }
        lifecycle.backoff.reset_if_new(login);
        lifecycle.backoff.check()?;
        // Run the start in its own task, so that it finishes even if this caller gives up.
        let entry = self.clone();
        let opening = tokio::spawn(async move {
            let opened = open.await;
            lifecycle.backoff.record(opened.as_ref().err().cloned());
            *lock(&entry.session) = opened.as_ref().ok().cloned();
            drop(lifecycle);
            opened
        });
        opening.await.map_err(UpstreamError::unavailable)?
    }
}

impl Clone for Reservation {
    fn clone(&self) -> Self {
        self.0.reserve()
    }
}

impl Deref for Reservation {
    type Target = Entry;

    fn deref(&self) -> &Entry {
        &self.0
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.0.reservations.fetch_sub(1, Relaxed);
    }
}
