//! One tool server: its sessions, and what it offers.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::value::RawValue;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use super::catalog::{Catalog, Tool};
use super::exchange::Line;
use super::lanes::Lanes;
use super::message::Message;
use super::session::{COURTESY_TIMEOUT, Era, Offer, Session};
use super::settings::Settings;
use super::slot::Slot;
use super::subscriptions::{Subscription, Subscriptions};
use super::switchboard::{Newsdesk, Switchboard, Users, lock};
use super::{Abilities, Naming, Owner, Pins, UpstreamError, all_pages, unavailable};
use crate::protocol;

/// How long a list of tools waits for one of several servers, before it takes that one's last list.
const LIST_GRACE: Duration = Duration::from_secs(1);

pub(crate) struct Server {
    pub(crate) naming: Naming,
    settings: Settings,
    pub(super) newsdesk: Newsdesk,
    pins: Pins,
    lanes: Mutex<Lanes>,
    /// Over HTTP a second era costs nothing, and a server's own way of serving it is the best.
    modern: Option<Arc<Slot>>,
    /// `None` until the server has first answered.
    known: Mutex<Option<Arc<Known>>>,
    /// Held while the pins are consulted, so that an older list cannot replace a newer one.
    publishing: tokio::sync::Mutex<()>,
    /// The latest refresh in the background: how long it is waited for, and whether it is done.
    refreshing: Mutex<Option<(Instant, CancellationToken)>>,
    subscriptions: tokio::sync::Mutex<Subscriptions>,
    /// Set once the first attempt to start it has ended, however it went.
    pub(super) tried: CancellationToken,
    pub(super) closing: CancellationToken,
}

#[derive(Clone, Default)]
pub(crate) struct Known {
    pub(crate) offer: Offer,
    pub(crate) catalog: Catalog,
    is_modern: bool,
}

impl Server {
    pub(super) fn new(naming: Naming, settings: Settings, newsdesk: Newsdesk, pins: Pins) -> Self {
        let (known, publishing, refreshing, subscriptions, tried, closing) = Default::default();
        let modern = settings.is_http().then(|| Slot::new(Era::Modern));
        let lanes = Lanes::new(settings.max_sessions).into();
        Self {
            naming,
            settings,
            newsdesk,
            pins,
            lanes,
            modern,
            known,
            publishing,
            refreshing,
            subscriptions,
            tried,
            closing,
        }
    }

    pub(crate) fn index(&self) -> usize {
        self.newsdesk.server
    }

    pub(crate) fn has_answered(&self) -> bool {
        lock(&self.known).is_some()
    }

    pub(crate) fn known(&self) -> Arc<Known> {
        lock(&self.known).clone().unwrap_or_default()
    }

    /// A session for a caller, who has no `owner` if it cannot be told from others.
    ///
    /// A new session may bring other definitions, so the pins must be consulted after this.
    pub(crate) async fn line(
        self: &Arc<Self>,
        owner: Option<Owner>,
        client: &Abilities,
    ) -> Result<Line, UpstreamError> {
        let patience = self.settings.patience;
        if let Some(slot) = self.modern.as_ref().filter(|_| client.is_modern && self.has_answered())
            && let Ok(Ok(session)) = timeout(COURTESY_TIMEOUT, slot.session(self)).await
        {
            return Ok(Line { session, patience, _slot: Arc::clone(slot) });
        }
        // A modern server asks in its results, so only its log messages could go astray.
        let can_share =
            || self.known().is_modern && (self.settings.is_http() || client.log_level.is_none());
        let slot = lock(&self.lanes).of(owner, client.is_interactive() && !can_share());
        let session = self.session_in(&slot).await?;
        if let Some(level) = client.log_level {
            session.want_logs(level).await;
        }
        Ok(Line { session, patience, _slot: slot })
    }

    async fn session_in(self: &Arc<Self>, slot: &Slot) -> Result<Arc<Session>, UpstreamError> {
        let session = timeout(self.settings.patience.silence, slot.session(self)).await;
        session
            .map_err(|_| unavailable("it is still starting"))?
            .map_err(UpstreamError::before_sending)
    }

    pub(super) async fn any_session(self: &Arc<Self>) -> Result<Arc<Session>, UpstreamError> {
        let slot = lock(&self.lanes).any();
        slot.session(self).await
    }

    pub(super) async fn open(
        &self,
        era: Era,
        users: Arc<Mutex<Users>>,
    ) -> Result<Arc<Session>, UpstreamError> {
        let (board, limit) =
            (Switchboard::new(self.newsdesk.clone(), users).into(), self.settings.start_timeout);
        let open = async {
            let session = Session::open(&self.settings, era, board).await?;
            if era == Era::Either {
                self.learn_from(&session).await?;
            }
            Ok(session.into())
        };
        let opened = self.closing.run_until_cancelled(timeout(limit, open)).await;
        opened
            .ok_or(unavailable("the gateway is shutting down"))?
            .map_err(|_| UpstreamError::Timeout(limit))?
    }

    /// Lists the tools again.
    pub(super) async fn refresh(self: &Arc<Self>) -> Result<(), UpstreamError> {
        self.in_time(async || {
            let slot = lock(&self.lanes).any();
            self.learn_from(&*self.session_in(&slot).await?).await
        })
        .await
    }

    /// Passes on the server's word that its tools have changed, once the pins have been consulted.
    pub(super) async fn follow_change(self: &Arc<Self>) -> Result<(), UpstreamError> {
        let before = self.known();
        self.refresh().await?;
        // A real change has been announced already.
        if before.catalog.is_like(&self.known().catalog) {
            self.newsdesk.publish(None, Message::bare(protocol::TOOLS_CHANGED));
        }
        Ok(())
    }

    /// As [`refresh`](Self::refresh), but a server that hangs is waited for only once, and briefly.
    pub(super) async fn refresh_briefly(self: &Arc<Self>) {
        let start = || {
            let (server, done) = (Arc::clone(self), CancellationToken::new());
            let guard = done.clone().drop_guard();
            tokio::spawn(async move {
                let _ = server.refresh().await;
                drop(guard);
            });
            (Instant::now() + LIST_GRACE, done)
        };
        let (deadline, done) = {
            let mut latest = lock(&self.refreshing);
            latest.take_if(|(_, done)| done.is_cancelled());
            latest.get_or_insert_with(start).clone()
        };
        let _ = timeout_at(deadline, done.cancelled()).await;
    }

    async fn learn_from(&self, session: &Session) -> Result<(), UpstreamError> {
        let list = async |params| session.ask("tools/list", params).await;
        let tools = match all_pages("tools", self.settings.reply_limit, list).await? {
            Ok(tools) => tools,
            Err(_) if !session.offer.has("tools") => Vec::new(),
            Err(error) => {
                return Err(unavailable(format_args!(
                    "tools/list failed: {}",
                    self.settings.quote(&error)
                )));
            }
        };
        let catalog = Catalog::new(tools.into_iter().filter_map(Tool::read));
        self.publish(|| Known {
            offer: session.offer.clone(),
            catalog,
            is_modern: session.is_modern,
        })
        .await
    }

    /// Learns whether the operator has accepted a withheld tool.
    pub(crate) async fn check_pins_again(&self) -> Result<(), UpstreamError> {
        self.publish(|| Known::clone(&self.known())).await
    }

    async fn publish(&self, known: impl FnOnce() -> Known) -> Result<(), UpstreamError> {
        let _turn = self.publishing.lock().await;
        let mut known = known();
        let checked = self.pins.check(&self.naming, &mut known).await;
        checked
            .map_err(|error| unavailable(format_args!("its tools cannot be pinned: {error}")))?;
        let known = Arc::new(known);
        let before = lock(&self.known).replace(Arc::clone(&known));
        let news = match before {
            Some(before) if before.catalog.is_like(&known.catalog) => &[][..],
            Some(_) => &[protocol::TOOLS_CHANGED],
            None => &protocol::LISTS_CHANGED,
        };
        for &method in news {
            self.newsdesk.publish(None, Message::bare(method));
        }
        Ok(())
    }

    /// Has the server report changes to a resource, also after a restart. Or else the server's error.
    pub(crate) async fn subscribe(
        self: &Arc<Self>,
        uri: &str,
    ) -> Result<Result<Subscription, Box<RawValue>>, UpstreamError> {
        self.in_time(async || {
            let mut subscriptions = self.subscriptions.lock().await;
            let session = self.session_of(&mut subscriptions).await?;
            subscriptions.add(&session, uri).await
        })
        .await
    }

    async fn session_of(
        self: &Arc<Self>,
        subscriptions: &mut Subscriptions,
    ) -> Result<Arc<Session>, UpstreamError> {
        if let Some(session) = subscriptions.session() {
            return Ok(session);
        }
        let session = self.any_session().await.map_err(UpstreamError::before_sending)?;
        subscriptions.move_to(&session).await.map(|()| session)
    }

    /// Ends what nobody uses, and renews the subscriptions of a session that has ended.
    pub(super) async fn tidy(self: &Arc<Self>) -> Result<(), UpstreamError> {
        lock(&self.lanes).retire_idle();
        self.in_time(async || {
            let mut subscriptions = self.subscriptions.lock().await;
            if subscriptions.sweep() {
                self.session_of(&mut subscriptions).await?;
            }
            Ok(())
        })
        .await
    }

    /// Runs requests of the gateway's own, and again if the server had forgotten the session.
    async fn in_time<T, F: Future<Output = Result<T, UpstreamError>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Result<T, UpstreamError> {
        let limit = self.settings.patience.silence;
        let attempts = async {
            match attempt().await {
                Err(UpstreamError::SessionEnded) => attempt().await,
                outcome => outcome,
            }
        };
        timeout(limit, attempts).await.map_err(|_| UpstreamError::Timeout(limit))?
    }

    pub(super) async fn close(&self) {
        self.closing.cancel();
        let slots = lock(&self.lanes).all();
        join_all(slots.iter().chain(&self.modern).map(|slot| slot.close())).await;
    }
}
