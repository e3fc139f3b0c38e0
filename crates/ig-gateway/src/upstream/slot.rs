//! A place for one session, which is opened again when it ends.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::session::{Era, Session};
use super::{Server, UpstreamError, lock, unavailable};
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
    session: std::sync::Mutex<Option<Arc<Session>>>,
    /// Held while a session is opened.
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// When the last attempt ended, and its error if it failed.
    last: Option<(Instant, Option<UpstreamError>)>,
    /// How many attempts in a row have failed, or given a session that soon ended.
    failures: u32,
    is_closed: bool,
}

impl Slot {
    pub(super) fn new(era: Era) -> Arc<Self> {
        let (notes, listed, refreshing, subscriptions, session, state) = Default::default();
        Arc::new(Self { era, notes, listed, refreshing, subscriptions, session, state })
    }

    pub(super) fn running(&self) -> Option<Arc<Session>> {
        lock(&self.session).clone().filter(|session| !session.has_ended())
    }

    /// Whether it failed to open, and it is too soon to try again.
    pub(super) fn is_pausing(&self) -> bool {
        self.running().is_none() && self.state.try_lock().is_ok_and(|mut state| state.is_too_soon())
    }

    pub(super) async fn session(
        self: &Arc<Self>,
        server: &Arc<Server>,
    ) -> Result<Arc<Session>, UpstreamError> {
        match self.running() {
            Some(session) => Ok(session),
            None => Box::pin(self.open(server)).await,
        }
    }

    async fn open(self: &Arc<Self>, server: &Arc<Server>) -> Result<Arc<Session>, UpstreamError> {
        let mut state = Arc::clone(&self.state).lock_owned().await;
        match self.running() {
            Some(session) => return Ok(session),
            _ if state.is_closed => return Err(unavailable("the gateway is shutting down")),
            _ if state.is_too_soon() => {
                let error = state.last.clone().and_then(|(_, error)| error);
                return Err(
                    error.unwrap_or_else(|| unavailable("it keeps ending, and is given a pause"))
                );
            }
            _ => {}
        }
        // A task of its own finishes the start even if this caller gives up.
        let (server, slot) = (Arc::clone(server), Arc::clone(self));
        let opening = tokio::spawn(async move {
            let opened = server.open(&slot).await;
            state.failures += 1;
            (*lock(&slot.session), state.last) =
                (opened.clone().ok(), Some((Instant::now(), opened.clone().err())));
            opened
        });
        opening.await.map_err(unavailable)?
    }

    pub(super) async fn close(&self) {
        let mut state = self.state.lock().await;
        state.is_closed = true;
        let session = lock(&self.session).take();
        if let Some(session) = session {
            session.close().await;
        }
    }
}

impl State {
    /// The first restart is at once.
    fn is_too_soon(&mut self) -> bool {
        let Some((at, error)) = &self.last else { return false };
        if error.is_none() && at.elapsed() >= HEALTHY_LIFE {
            self.failures = 0;
        }
        let doublings = (self.failures + u32::from(error.is_some())).checked_sub(2);
        let pause = doublings.map_or(Duration::ZERO, |count| FIRST_PAUSE * 2_u32.pow(count.min(7)));
        at.elapsed() < pause.min(LONGEST_PAUSE)
    }
}
