//! One connection to a tool server, in either era and over either transport.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use http::HeaderMap;

use tokio::sync::{Semaphore, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::link::{Link, cancellation};
use super::message::{Outgoing, Reply};
use super::process::Program;
use super::{UpstreamError, listen, mirror, stdio::StdioLink};
use super::{http::HttpLink, http_endpoint::HttpEndpoint};
use super::{settings::Settings, switchboard::Switchboard};
use crate::object::{ObjectText, quoted};
use crate::protocol::{self, IDENTITY, LATEST_LEGACY, LEGACY, MODERN, meta};

/// How long a message that nobody waits for may take.
pub(super) const COURTESY_TIMEOUT: Duration = Duration::from_secs(2);

/// How much may wait to be told to a server that asks and does not read, and what each message
/// counts for besides its text.
const UNSENT_BYTES: usize = 16 << 20;
const TASK_BYTES: usize = 16 << 10;

const DELIVERY_TIMEOUT: Duration = Duration::from_secs(30);

/// How to reach a tool server.
pub(super) enum Endpoint {
    Command(Program),
    Http(Box<HttpEndpoint>),
}

/// What a server says about itself.
#[derive(Clone, Default)]
pub(crate) struct Offer {
    capabilities: serde_json::Value,
    pub(super) instructions: String,
    pub(super) are_instructions_withheld: bool,
}

impl Offer {
    /// Whether it has a capability, such as `prompts` or `resources/subscribe`.
    pub(crate) fn has(&self, capability: &str) -> bool {
        let found = capability.split('/').try_fold(&self.capabilities, |value, key| value.get(key));
        found.is_some_and(|it| it.is_object() || *it == true)
    }

    pub(crate) fn instructions(&self) -> &str {
        if self.are_instructions_withheld { "" } else { &self.instructions }
    }
}

/// Which handshakes to try.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Era {
    /// `initialize` first: some servers of that era exit on any other first request.
    Either,
    Modern,
}

pub(super) struct Session {
    link: Link,
    pub(super) board: Arc<Switchboard>,
    pub(super) is_modern: bool,
    pub(super) offer: Offer,
    next_id: Arc<AtomicU64>,
    /// The least grave log level that the server has been asked for.
    log_level: AtomicUsize,
    /// The resources that a modern server is to report on.
    pub(super) watched: watch::Sender<BTreeSet<String>>,
    unsent: Arc<Semaphore>,
    /// Ends the standing streams.
    closed: CancellationToken,
}

impl Session {
    /// Starts or reaches the server, and shakes hands.
    pub(super) async fn open(
        settings: &Settings,
        era: Era,
        board: Arc<Switchboard>,
    ) -> Result<Self, UpstreamError> {
        let reply_limit = settings.reply_limit;
        let link = match &settings.endpoint {
            Endpoint::Command(program) => {
                Link::Stdio(StdioLink::spawn(program, reply_limit, board.clone())?.into())
            }
            Endpoint::Http(endpoint) => {
                Link::Http(HttpLink::new(endpoint, reply_limit, board.clone()).into())
            }
        };
        let (offer, closed, next_id, log_level) =
            (Offer::default(), CancellationToken::new(), Arc::new(1.into()), usize::MAX.into());
        let mut session = Self {
            link,
            board,
            is_modern: false,
            offer,
            next_id,
            log_level,
            watched: Default::default(),
            unsent: Semaphore::new(UNSENT_BYTES).into(),
            closed,
        };
        let outcome = match era {
            Era::Modern => session.discover(settings).await,
            Era::Either => match session.initialize(settings).await {
                Err(error) if error.is_refusal() => {
                    session.discover(settings).await.map_err(|_| error)
                }
                outcome => outcome,
            },
        };
        if outcome.is_err() {
            // Waiting also lets a child's last words reach the operator.
            session.close().await;
        }
        outcome.map(|()| session)
    }

    async fn initialize(&mut self, settings: &Settings) -> Result<(), UpstreamError> {
        let roots = if settings.allow_roots { r#","roots":{}"# } else { "" };
        let capabilities =
            format!(r#"{{"sampling":{{}},"elicitation":{{"form":{{}},"url":{{}}}}{roots}}}"#);
        let params = format!(
            r#"{{"protocolVersion":"{LATEST_LEGACY}","capabilities":{capabilities},"clientInfo":{IDENTITY}}}"#
        );
        let result = self.handshake(settings, "initialize", ObjectText::read(&params)).await?;
        let spoken: String = ObjectText::read(&result).parse("protocolVersion").unwrap_or_default();
        let revision = LEGACY.into_iter().chain(["2024-11-05"]).find(|known| *known == spoken);
        let unknown =
            || UpstreamError::Unavailable(format!("it speaks the unknown revision {spoken:.40?}"));
        let revision = revision.ok_or_else(unknown)?;
        if let Link::Http(link) = &self.link {
            link.set_revision(revision);
        }
        self.link.send(Outgoing::new(None, "notifications/initialized", "{}")).await?;
        if let Link::Http(link) = &self.link {
            tokio::spawn(
                self.closed
                    .clone()
                    .run_until_cancelled_owned(Arc::clone(link).read_standing_stream()),
            );
        }
        Ok(())
    }

    async fn discover(&mut self, settings: &Settings) -> Result<(), UpstreamError> {
        self.is_modern = true;
        let result = self.handshake(settings, "server/discover", ObjectText::default()).await?;
        let spoken: Vec<String> =
            ObjectText::read(&result).parse("supportedVersions").unwrap_or_default();
        if !spoken.iter().any(|revision| revision == MODERN) {
            return Err(UpstreamError::Unavailable(format!("it does not speak {MODERN}")));
        }
        let follow =
            listen::follow(self.link.clone(), Arc::clone(&self.next_id), self.watched.subscribe());
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(follow));
        Ok(())
    }

    async fn handshake(
        &mut self,
        settings: &Settings,
        method: &str,
        params: ObjectText<'_>,
    ) -> Result<String, UpstreamError> {
        let result = self.ask(method, params).await?;
        let result = result.map_err(|error| {
            UpstreamError::Refused(format!("{method} failed: {}", settings.quote(&error)))
        })?;
        let fields = ObjectText::read(result.get());
        let capabilities = fields.parse("capabilities").unwrap_or_default();
        self.offer = Offer {
            capabilities,
            instructions: fields.parse("instructions").unwrap_or_default(),
            ..Offer::default()
        };
        Ok(result.get().into())
    }

    /// Has a legacy server log at this level, unless it already says as much.
    pub(super) async fn want_logs(&self, level: usize) {
        if !self.is_modern
            && self.offer.has("logging")
            && self.log_level.fetch_min(level, Ordering::Relaxed) > level
        {
            let params = ObjectText::default()
                .with_some("level", protocol::LEVELS.get(level).map(|it| quoted(it)));
            let _ = timeout(COURTESY_TIMEOUT, self.ask("logging/setLevel", params)).await;
        }
    }

    /// A request of the gateway's own, whose reply does not matter.
    pub(super) fn suggest(&self, method: &str, params: &ObjectText<'_>) {
        tokio::spawn(timeout(
            COURTESY_TIMEOUT,
            self.exchange(self.new_id(), method, params, HeaderMap::new()),
        ));
    }

    /// A request of the gateway's own.
    pub(super) async fn ask(
        &self,
        method: &str,
        params: ObjectText<'_>,
    ) -> Result<Reply, UpstreamError> {
        let params = self.with_envelope(params);
        self.exchange(self.new_id(), method, &params, HeaderMap::new()).await
    }

    fn with_envelope<'a>(&self, params: ObjectText<'a>) -> ObjectText<'a> {
        params.with_some(
            "_meta",
            self.is_modern.then(|| modern_meta(ObjectText::default(), "{}").text()),
        )
    }

    /// Callers' own ids never reach the server, so that theirs cannot collide.
    pub(super) fn new_id(&self) -> u64 {
        self.next_id.fetch_add(1, Ordering::Relaxed)
    }

    /// `mirrored` goes only to a modern server.
    pub(super) fn exchange(
        &self,
        id: u64,
        method: &str,
        params: &ObjectText<'_>,
        mirrored: HeaderMap,
    ) -> impl Future<Output = Result<Reply, UpstreamError>> + use<> {
        let mut headers = HeaderMap::new();
        if self.is_modern {
            headers = mirrored;
            headers.extend(mirror::standard_headers(method, params));
        }
        let (link, ids, request) = (
            self.link.clone(),
            Arc::clone(&self.next_id),
            Outgoing::new(Some(id), method, &params.text()),
        );
        async move {
            let outcome = link.exchange(id, request, headers).await;
            if let (Link::Http(link), Err(UpstreamError::Status { status: 400, .. })) =
                (&link, &outcome)
            {
                Box::pin(link.end_if_forgotten(ids.fetch_add(1, Ordering::Relaxed))).await;
            }
            outcome
        }
    }

    /// Tells the server that nobody waits for a request. Over modern HTTP, hanging up has said so.
    pub(super) fn cancel(&self, id: u64) {
        if !(self.is_modern && matches!(self.link, Link::Http(_))) {
            self.tell(cancellation(id));
        }
    }

    /// Sends a message that has no reply, in the background.
    pub(super) fn tell(&self, message: Outgoing) {
        let (link, size) =
            (self.link.clone(), (message.0.len() + TASK_BYTES).min(UNSENT_BYTES) as u32);
        // There is no runtime while it is itself dropped.
        if let (Ok(room), Ok(runtime)) = (
            Arc::clone(&self.unsent).try_acquire_many_owned(size),
            tokio::runtime::Handle::try_current(),
        ) {
            runtime.spawn(
                async move { (timeout(DELIVERY_TIMEOUT, link.send(message)).await, room).0 },
            );
        }
    }

    pub(super) fn has_ended(&self) -> bool {
        self.closed.is_cancelled()
            || match &self.link {
                Link::Stdio(link) => link.has_ended(),
                Link::Http(link) => link.has_ended(),
            }
    }

    pub(super) async fn close(&self) {
        self.closed.cancel();
        match &self.link {
            Link::Stdio(link) => link.close().await,
            Link::Http(link) => link.close().await,
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.closed.cancel();
    }
}

pub(super) fn modern_meta<'a>(own: ObjectText<'a>, capabilities: &'a str) -> ObjectText<'a> {
    own.with(meta::VERSION, quoted(MODERN))
        .with(meta::CAPABILITIES, capabilities)
        .with(meta::CLIENT_INFO, IDENTITY)
}
