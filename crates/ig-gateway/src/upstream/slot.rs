//! A place for one session, which is opened again when it ends.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::session::{Era, Session};
use super::{Server, UpstreamError, unavailable};
use super::{catalog::Catalog, subscriptions::Subscriptions, switchboard::Notes};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// A session that has lasted this long was no failure.
const HEALTHY_LIFE: Duration = Duration::from_secs(10);

pub(super) struct Slot {
    pub(super) era: Era,
    pub(super) notes: Arc<Notes>,
    /// The tools that its session last listed.
    pub(super) listed: std::sync::Mutex<Option<Arc<Catalog>>>,
    /// The latest refresh in the background: how long it is waited for, and whether it is done.
    pub(super) refreshing: std::sync::Mutex<Option<(tokio::time::Instant, CancellationToken)>>,
    pub(super) subscriptions: Mutex<Subscriptions>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    session: Option<Arc<Session>>,
    /// When the last attempt ended, and its error if it failed.
    last: Option<(Instant, Option<UpstreamError>)>,
    /// How many attempts in a row have failed, or given a session that soon ended.
    failures: u32,
    is_closed: bool,
}

impl Slot {
    pub(super) fn new(era: Era) -> Arc<Self> {
        let (notes, listed, refreshing, subscriptions, state) = Default::default();
        Arc::new(Self { era, notes, listed, refreshing, subscriptions, state })
    }

    pub(super) fn is_open(&self) -> bool {
        self.state
            .try_lock()
            .is_ok_and(|state| state.session.as_ref().is_some_and(|it| !it.has_ended()))
    }

    pub(super) async fn session(
        self: &Arc<Self>,
        server: &Arc<Server>,
    ) -> Result<Arc<Session>, UpstreamError> {
        let mut state = Arc::clone(&self.state).lock_owned().await;
        match &state.session {
            Some(session) if !session.has_ended() => return Ok(Arc::clone(session)),
            _ if state.is_closed => return Err(unavailable("the gateway is shutting down")),
            _ => state.check_pause()?,
        }
        // A task of its own finishes the start even if this caller gives up.
        let (server, slot) = (Arc::clone(server), Arc::clone(self));
        let opening = tokio::spawn(async move {
            let opened = server.open(&slot).await;
            state.failures += 1;
            (state.session, state.last) =
                (opened.clone().ok(), Some((Instant::now(), opened.clone().err())));
            opened
        });
        opening.await.map_err(unavailable)?
    }

    pub(super) async fn close(&self) {
        let mut state = self.state.lock().await;
        state.is_closed = true;
        if let Some(session) = state.session.take() {
            session.close().await;
        }
    }
}

impl State {
    /// Fails while it is too soon to try again. The first restart is at once.
    fn check_pause(&mut self) -> Result<(), UpstreamError> {
        let Some((at, error)) = &self.last else { return Ok(()) };
        if error.is_none() && at.elapsed() >= HEALTHY_LIFE {
            self.failures = 0;
        }
        let doublings = (self.failures + u32::from(error.is_some())).checked_sub(2);
        let pause = doublings.map_or(Duration::ZERO, |count| FIRST_PAUSE * 2_u32.pow(count.min(7)));
        match at.elapsed() < pause.min(LONGEST_PAUSE) {
            true => Err(error
                .clone()
                .unwrap_or_else(|| unavailable("it keeps ending, and is given a pause"))),
            false => Ok(()),
        }
    }
}
