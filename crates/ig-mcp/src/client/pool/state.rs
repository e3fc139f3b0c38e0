//! What a pool's handles and its upkeep share: the entries, and how to open their sessions.

use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use tokio::sync::{Notify, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::assignments::Assignments;
use super::discovery::{Discovery, FreshList};
use super::entry::{Entry, Reservation, Role};
use super::fallback::Fallback;
use super::lease::Lease;
use crate::client::error::UpstreamError;
use crate::client::observer::Owner;
use crate::client::options::Options;
use crate::client::routing::Audience;
use crate::client::session::{Negotiation, Session, needs_own_session};
use crate::client::transport::Endpoint;
use crate::edge::ClientProfile;
use crate::lock::lock;

pub(super) struct PoolState {
    pub(super) endpoint: Endpoint,
    pub(super) options: Options,
    pub(super) assignments: Mutex<Assignments>,
    pub(super) fallback: Fallback,
    pub(super) discovery: Discovery,
    pub(super) startup: watch::Sender<Startup>,
    /// Notified when a session says that its tools have changed.
    pub(super) tools_changed: Arc<Notify>,
    /// Interrupts the upkeep's pause, and any session that is being opened.
    pub(super) closing: CancellationToken,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Startup {
    UnderWay,
    /// The first attempt to reach the server has succeeded or failed.
    Attempted,
}

impl PoolState {
    pub(super) fn new(endpoint: Endpoint, options: Options) -> Arc<Self> {
        let tools_changed = Arc::default();
        let shared = new_entry(Role::Main, &options, &tools_changed);
        let legacy = new_entry(Role::Fallback, &options, &tools_changed);
        // The shared modern session counts towards `max_sessions`.
        let legacy_sessions = options.max_sessions.saturating_sub(1);
        let has_no_room = legacy_sessions == 0 && endpoint.is_child();
        Arc::new(Self {
            assignments: Mutex::new(Assignments::new(shared, options.max_sessions)),
            fallback: Fallback::new(Assignments::new(legacy, legacy_sessions), has_no_room),
            discovery: Discovery::default(),
            startup: watch::Sender::new(Startup::UnderWay),
            closing: CancellationToken::new(),
            tools_changed,
            endpoint,
            options,
        })
    }

    /// `tool` is the one that is to be called, if any.
    pub(super) async fn lease(
        self: &Arc<Self>,
        owner: Option<Owner>,
        client: &ClientProfile,
        tool: Option<&str>,
    ) -> Result<Lease, UpstreamError> {
        let mut fallback = None;
        if client.takes_requests() {
            fallback = Box::pin(self.lease_fallback(owner, client, tool)).await;
        }
        let lease = match fallback {
            Some(lease) => lease,
            None => self.lease_main(owner, client).await?,
        };
        if let Some(level) = client.log_level {
            lease.session.want_logs(level).await;
        }
        Ok(lease)
    }

    async fn lease_main(
        self: &Arc<Self>,
        owner: Option<Owner>,
        client: &ClientProfile,
    ) -> Result<Lease, UpstreamError> {
        // Until the shared session has listed its tools, nobody may take it over.
        let wants_own = client.is_interactive()
            && self
                .discovery
                .info()
                .is_some_and(|it| needs_own_session(&it, &self.endpoint, client));
        let another = || self.new_entry(Role::Main);
        let entry = lock(&self.assignments).assign(owner, wants_own, another);
        let lease = self.lease_entry(entry).await?;
        // This may be a different entry from the one that was assigned.
        lease.entry.audience.add(owner);
        Ok(lease)
    }

    pub(super) fn new_entry(&self, role: Role) -> Arc<Entry> {
        new_entry(role, &self.options, &self.tools_changed)
    }

    /// Leases `entry`, or another entry if it cannot start. A child that holds a lock or a port can
    /// run only once.
    async fn lease_entry(self: &Arc<Self>, entry: Reservation) -> Result<Lease, UpstreamError> {
        if let Some(session) = entry.running() {
            return Ok(Lease::new(entry, session, &self.options));
        }
        let error = match timeout(self.options.timeout, self.session(&entry)).await {
            Ok(Ok(session)) => return Ok(Lease::new(entry, session, &self.options)),
            Ok(Err(error)) => error.before_sending(),
            Err(_) => UpstreamError::unavailable("it is still starting"),
        };
        let other = lock(&self.assignments).any_running();
        let other = other.filter(|_| self.endpoint.is_child()).ok_or(error)?;
        let session = self.session(&other).await.map_err(UpstreamError::before_sending)?;
        Ok(Lease::new(other, session, &self.options))
    }

    /// A session for the pool's own requests. It starts a new one only if none is running.
    pub(super) async fn any_session(self: &Arc<Self>) -> Result<Arc<Session>, UpstreamError> {
        let running = lock(&self.assignments).any_running();
        self.session(&running.unwrap_or_else(|| self.entry_of(None))).await
    }

    /// The entry's session, which is opened if it does not run.
    pub(super) async fn session(
        self: &Arc<Self>,
        entry: &Reservation,
    ) -> Result<Arc<Session>, UpstreamError> {
        if let Some(session) = entry.running() {
            return Ok(session);
        }
        let open = Box::pin(Arc::clone(self).open_in_time(entry.clone()));
        let login = self.endpoint.login().await;
        Box::pin(entry.get_or_open(login, open)).await
    }

    async fn open_in_time(
        self: Arc<Self>,
        entry: Reservation,
    ) -> Result<Arc<Session>, UpstreamError> {
        let limit = self.options.start_timeout;
        match self.closing.run_until_cancelled(timeout(limit, self.open(&entry))).await {
            Some(Ok(opened)) => opened,
            Some(Err(_)) => Err(UpstreamError::Timeout(limit)),
            None => Err(UpstreamError::shutting_down()),
        }
    }

    async fn open(&self, entry: &Entry) -> Result<Arc<Session>, UpstreamError> {
        let audience = Arc::clone(&entry.audience);
        let negotiation = self.negotiation(entry.role);
        let session = Session::open(&self.endpoint, &self.options, negotiation, audience).await?;
        self.report(FreshList::fetch(&session, &self.options).await?, entry).await?;
        Ok(Arc::new(session))
    }

    /// A server is probed only until it has answered, so that all its main sessions are of one era.
    fn negotiation(&self, role: Role) -> Negotiation {
        if role == Role::Fallback {
            return Negotiation::LegacyOnly;
        }
        let era = self.discovery.info().map(|server| server.era).or(self.options.era);
        era.map_or(Negotiation::Probe, Negotiation::Expecting)
    }

    /// Lists an entry's tools again.
    pub(super) async fn refresh(
        self: &Arc<Self>,
        entry: &Reservation,
        was_announced: bool,
    ) -> Result<(), UpstreamError> {
        let attempt = async || {
            let session = match entry.role {
                Role::Main => self.lease_entry(entry.clone()).await?.session,
                Role::Fallback => self.session(entry).await?,
            };
            let mut list = FreshList::fetch(&session, &self.options).await?;
            list.was_announced = was_announced;
            self.report(list, entry).await
        };
        self.in_time(attempt).await
    }

    async fn report(&self, list: FreshList, entry: &Entry) -> Result<(), UpstreamError> {
        if entry.role == Role::Fallback {
            *lock(&entry.tools) = list.tools;
            return Ok(());
        }
        self.discovery.report(list, entry, &self.assignments, &self.options).await
    }

    /// Runs one of the pool's own requests, within `Options::timeout`.
    pub(super) async fn in_time<T, F: Future<Output = Result<T, UpstreamError>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Result<T, UpstreamError> {
        let limit = self.options.timeout;
        timeout(limit, renewing(attempt)).await.map_err(|_| UpstreamError::Timeout(limit))?
    }

    /// The caller's own entry if it has one, or else the shared one.
    pub(super) fn entry_of(&self, owner: Option<Owner>) -> Reservation {
        lock(&self.assignments).current(owner)
    }

    pub(super) fn entries(&self) -> Vec<Reservation> {
        let mut entries = lock(&self.assignments).all();
        entries.extend(lock(&self.fallback.assignments).all());
        entries
    }

    pub(super) async fn close(&self) {
        self.closing.cancel();
        join_all(self.entries().iter().map(|entry| entry.close())).await;
        if let Some(authorizer) = self.endpoint.authorizer() {
            authorizer.close().await;
        }
    }
}

/// Retries once if the server had forgotten the session, and so did not process the first attempt.
pub(super) async fn renewing<T, F: Future<Output = Result<T, UpstreamError>>>(
    attempt: impl Fn() -> F,
) -> Result<T, UpstreamError> {
    match attempt().await {
        Err(UpstreamError::SessionEnded) => attempt().await,
        outcome => outcome,
    }
}

fn new_entry(role: Role, options: &Options, tools_changed: &Arc<Notify>) -> Arc<Entry> {
    Entry::new(role, Audience::new(Arc::clone(&options.observer), Arc::clone(tools_changed)))
}
