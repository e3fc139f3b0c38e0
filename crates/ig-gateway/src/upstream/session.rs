//! One MCP session with the tool server, over either transport.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::timeout;

use super::http::{HttpEndpoint, HttpLink};
use super::message::{Outgoing, Reply};
use super::{UpstreamError, stdio::StdioLink};
use crate::privacy::Redactor;

/// The last revision in which a server must finish a reply on the stream that it began.
const OFFERED_REVISION: &str = "2025-06-18";
const USABLE_REVISIONS: [&str; 4] = ["2024-11-05", "2025-03-26", OFFERED_REVISION, "2025-11-25"];

/// How long a message that nobody waits for may take.
pub(super) const COURTESY_TIMEOUT: Duration = Duration::from_secs(2);

/// How to reach the tool server.
pub(super) enum Endpoint {
    Command(Vec<String>, Redactor),
    Http(Box<HttpEndpoint>),
}

pub(super) struct Session {
    link: Link,
    next_id: AtomicU64,
}

enum Link {
    Stdio(StdioLink),
    Http(Box<HttpLink>),
}

impl Session {
    /// Starts or reaches the server, and shakes hands.
    pub(super) async fn open(
        endpoint: &Endpoint,
        reply_limit: usize,
    ) -> Result<Self, UpstreamError> {
        let link = match endpoint {
            Endpoint::Command(command, redactor) => {
                Link::Stdio(StdioLink::spawn(command, reply_limit, redactor.clone())?)
            }
            Endpoint::Http(endpoint) => Link::Http(HttpLink::new(endpoint, reply_limit).into()),
        };
        let session = Self { link, next_id: AtomicU64::new(1) };
        let outcome = session.shake_hands().await;
        if outcome.is_err() {
            // Waiting also lets a child's last words reach the operator.
            session.close().await;
        }
        outcome.map(|()| session)
    }

    async fn shake_hands(&self) -> Result<(), UpstreamError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Initialized {
            protocol_version: String,
        }

        let params = json!({
            "protocolVersion": OFFERED_REVISION,
            "capabilities": {},
            "clientInfo": {"name": "ig-gateway", "version": env!("CARGO_PKG_VERSION")},
        });
        let result = self.exchange(self.new_id(), "initialize", &params).await?;
        let result = result
            .map_err(|error| UpstreamError::Unavailable(format!("initialize failed: {error}")))?;
        let Initialized { protocol_version } =
            serde_json::from_str(result.get()).map_err(UpstreamError::malformed)?;
        let revision = USABLE_REVISIONS.into_iter().find(|known| *known == protocol_version);
        let revision = revision.ok_or_else(|| {
            UpstreamError::Unavailable(format!(
                "it speaks the unknown revision {protocol_version:?}"
            ))
        })?;
        if let Link::Http(link) = &self.link {
            link.set_revision(revision);
        }
        self.notify("notifications/initialized", &json!({})).await
    }

    /// Sends a request once, and cancels it if the reply takes longer than `limit`.
    pub(super) async fn request(
        self: &Arc<Self>,
        method: &str,
        params: &impl Serialize,
        limit: Duration,
    ) -> Result<Reply, UpstreamError> {
        let id = self.new_id();
        let exchange = async {
            let outcome = self.exchange(id, method, params).await;
            if let Err(UpstreamError::Status { status: 400, .. }) = outcome {
                self.end_if_forgotten().await;
            }
            outcome
        };
        timeout(limit, exchange).await.unwrap_or_else(|_| {
            let session = Arc::clone(self);
            tokio::spawn(timeout(COURTESY_TIMEOUT, async move {
                let params = json!({"requestId": id, "reason": "timeout"});
                session.notify("notifications/cancelled", &params).await
            }));
            Err(UpstreamError::Timeout(limit))
        })
    }

    pub(super) fn has_ended(&self) -> bool {
        match &self.link {
            Link::Stdio(link) => link.has_ended(),
            Link::Http(link) => link.has_ended(),
        }
    }

    pub(super) async fn close(&self) {
        match &self.link {
            Link::Stdio(link) => link.close().await,
            Link::Http(link) => link.close().await,
        }
    }

    /// MCP asks for 404 on an unknown session, but many servers say 400, as they do to a bad
    /// request. A ping tells which it was, so that one caller cannot end everyone's session.
    async fn end_if_forgotten(&self) {
        let ping = self.exchange(self.new_id(), "ping", &json!({})).await;
        if let (Link::Http(link), Err(UpstreamError::Status { status: 400, .. })) =
            (&self.link, ping)
        {
            link.end();
        }
    }

    /// Callers' own ids never reach the server, so that theirs cannot collide.
    fn new_id(&self) -> u64 {
        self.next_id.fetch_add(1, Ordering::Relaxed)
    }

    async fn exchange(
        &self,
        id: u64,
        method: &str,
        params: &impl Serialize,
    ) -> Result<Reply, UpstreamError> {
        let request = Outgoing::new(Some(id), method, params);
        match &self.link {
            Link::Stdio(link) => link.exchange(id, request).await,
            Link::Http(link) => link.exchange(id, request).await,
        }
    }

    async fn notify(&self, method: &str, params: &impl Serialize) -> Result<(), UpstreamError> {
        let notification = Outgoing::new(None, method, params);
        match &self.link {
            Link::Stdio(link) => link.send(None, notification).await,
            Link::Http(link) => link.tell(notification).await,
        }
    }
}
