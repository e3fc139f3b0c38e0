//! Finds the era, and over HTTP the transport, in which a server can be used.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;

use super::adapter::ServerAdapter;
use super::legacy::LegacyServer;
use super::modern::ModernServer;
use crate::client::error::UpstreamError;
use crate::client::options::{COURTESY_TIMEOUT, Options};
use crate::client::routing::Router;
use crate::client::session::connection::Connection;
use crate::client::transport::{Endpoint, Transport};
use crate::revision::Era;

/// How long to wait for a child to answer `server/discover`, before it is sent `initialize` as
/// well.
const CHILD_PATIENCE: Duration = Duration::from_secs(1);

/// The same wait over HTTP. It is longer, because silent servers are rare there and slow networks
/// are not.
const HTTP_PATIENCE: Duration = Duration::from_secs(10);

/// How long to wait for the probe's answer once a child has answered `initialize`. It has read the
/// probe by then, so it answers soon or never.
const LATE_ANSWER: Duration = Duration::from_millis(200);

/// Which handshakes to try.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Negotiation {
    /// The modern one, and then the legacy one. The server may ignore the first, or exit on it.
    Probe,
    /// The handshake of the server's known era, and then the other one if it refuses.
    Expecting(Era),
    LegacyOnly,
}

/// Opens connections to one server until a handshake succeeds. The others are closed.
pub(crate) struct Negotiator<'a> {
    pub(crate) endpoint: &'a Endpoint,
    pub(crate) options: &'a Options,
    pub(crate) router: &'a Arc<Router>,
}

type Outcome = Result<ServerAdapter, UpstreamError>;

impl Negotiator<'_> {
    pub(crate) async fn run(&self, negotiation: Negotiation) -> Outcome {
        match negotiation {
            Negotiation::Probe if self.endpoint.is_child() => self.probe_child().await,
            Negotiation::Probe => self.probe_over_http().await,
            Negotiation::Expecting(Era::Modern) => match self.shake_hands(Era::Modern).await {
                Err(error) if error.is_refusal() => self.legacy().await.map_err(|_| error),
                outcome => outcome,
            },
            Negotiation::Expecting(Era::Legacy) => self.legacy_or_modern().await,
            Negotiation::LegacyOnly => self.shake_hands(Era::Legacy).await,
        }
    }

    async fn probe_over_http(&self) -> Outcome {
        match timeout(self.patience(HTTP_PATIENCE), self.shake_hands(Era::Modern)).await {
            Ok(Ok(server)) => Ok(server),
            Ok(Err(error @ UpstreamError::NeedsLogin(_))) => Err(error),
            // Legacy servers reject the probe with all kinds of statuses. But if `initialize` is
            // refused too, this 401 or 403 is the more useful error, since it may be a modern
            // server denying access.
            Ok(Err(denial @ UpstreamError::Status { status: 401 | 403, .. })) => {
                let outcome = self.legacy_or_modern().await;
                outcome.map_err(|error| if error.is_refusal() { denial } else { error })
            }
            Ok(Err(error)) if !error.is_passing() => self.legacy_or_modern().await,
            Ok(Err(_)) | Err(_) => self.probe_once_awake().await,
        }
    }

    /// Repeats the probe once the server has answered `initialize`. The first probe hit an outage
    /// or a cold start, which says nothing about the era.
    async fn probe_once_awake(&self) -> Outcome {
        let server = self.legacy_or_modern().await?;
        let ServerAdapter::Legacy(legacy) = &server else { return Ok(server) };
        let probe = self.shake_hands(Era::Modern);
        let Some(modern) = within(self.patience(HTTP_PATIENCE) / 2, probe).await else {
            return Ok(server);
        };
        legacy.connection.transport.close().await;
        Ok(modern)
    }

    /// A child's silence may mean that it ignores the probe, or only that it is slow to start.
    async fn probe_child(&self) -> Outcome {
        let connection = self.connect().await?;
        let mut discover = pin!(ModernServer::discover(&connection, self.options));
        let mut initialize = pin!(LegacyServer::initialize(&connection, self.options));
        let (modern, legacy) = match timeout(self.patience(CHILD_PATIENCE), &mut discover).await {
            Ok(Ok(modern)) => (Some(modern), None),
            Ok(Err(_)) => (None, initialize.await.ok()),
            Err(_) => tokio::select! {
                biased;
                modern = &mut discover => match modern {
                    Ok(modern) => (Some(modern), within(COURTESY_TIMEOUT, initialize).await),
                    Err(_) => (None, initialize.await.ok()),
                },
                legacy = &mut initialize => (within(LATE_ANSWER, discover).await, legacy.ok()),
            },
        };
        let era = match (modern, legacy) {
            (Some(modern), None) => return Ok(ServerAdapter::Modern(modern)),
            (None, Some(legacy)) => return Ok(ServerAdapter::Legacy(legacy)),
            // It speaks both, and `initialize` has bound this process to the legacy era.
            (Some(_), Some(_)) => Era::Modern,
            // Some legacy servers exit on any first request other than `initialize`.
            (None, None) => Era::Legacy,
        };
        connection.transport.close().await;
        Box::pin(self.run(Negotiation::Expecting(era))).await
    }

    async fn legacy_or_modern(&self) -> Outcome {
        match self.legacy().await {
            Err(error) if error.is_refusal() => {
                let modern = within(self.options.start_timeout / 2, self.shake_hands(Era::Modern));
                modern.await.ok_or(error)
            }
            outcome => outcome,
        }
    }

    /// A server that takes no POST at its URL may be on the HTTP+SSE transport.
    async fn legacy(&self) -> Outcome {
        let refusal = match self.shake_hands(Era::Legacy).await {
            Err(refusal @ UpstreamError::Status { status: 400 | 404 | 405, .. }) => refusal,
            outcome => return outcome,
        };
        let router = Arc::clone(self.router);
        let transport = Transport::open_http_sse(self.endpoint, self.options, router).await?;
        let connection = Arc::new(Connection::new(transport.ok_or(refusal)?));
        self.shake_hands_on(&connection, Era::Legacy).await
    }

    async fn shake_hands(&self, era: Era) -> Outcome {
        self.shake_hands_on(&self.connect().await?, era).await
    }

    async fn shake_hands_on(&self, connection: &Arc<Connection>, era: Era) -> Outcome {
        let outcome = match era {
            Era::Legacy => {
                LegacyServer::initialize(connection, self.options).await.map(ServerAdapter::Legacy)
            }
            Era::Modern => {
                ModernServer::discover(connection, self.options).await.map(ServerAdapter::Modern)
            }
        };
        if outcome.is_err() {
            // Waiting also lets the child's last log output reach the operator.
            connection.transport.close().await;
        }
        outcome
    }

    async fn connect(&self) -> Result<Arc<Connection>, UpstreamError> {
        let transport =
            Transport::open(self.endpoint, self.options, Arc::clone(self.router)).await?;
        Ok(Arc::new(Connection::new(transport)))
    }

    /// Caps the wait for a probe, so that most of the start timeout is left for the handshake after
    /// it.
    fn patience(&self, usual: Duration) -> Duration {
        usual.min(self.options.start_timeout / 4)
    }
}

async fn within<T>(
    limit: Duration,
    handshake: impl Future<Output = Result<T, UpstreamError>>,
) -> Option<T> {
    timeout(limit, handshake).await.ok()?.ok()
}
