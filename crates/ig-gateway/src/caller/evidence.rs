//! The information that a transport passes to the pipeline along with a request.

use std::net::SocketAddr;
use std::sync::LazyLock;

use http::HeaderMap;
use ig_mcp::client::Owner;
use ig_mcp::{ClientProfile, Notification, Reply, ServerRequest};
use ig_store_traits::async_trait;
use tokio_util::sync::CancellationToken;

use crate::large_reply::ReplyWork;

/// The credential and other context of a request, as the transport received them.
#[derive(Clone, Copy)]
pub(crate) struct Evidence<'a> {
    pub(crate) authorization: Option<&'a [u8]>,
    /// Whether its scheme must be `Bearer` in exactly that case, as the Go gateway has it.
    pub(crate) is_scheme_exact: bool,
    pub(crate) prompt: Option<&'a [u8]>,
    pub(crate) provenance: Option<&'a [u8]>,
    pub(crate) citation_mark: Option<&'a [u8]>,
    pub(crate) approval_id: Option<&'a [u8]>,
    /// Whether the gateway itself held this request while it waited for that approval.
    pub(crate) was_held: bool,
    /// The request's W3C trace context.
    pub(crate) traceparent: Option<&'a str>,
    pub(crate) peer: Option<SocketAddr>,
    pub(crate) session: Option<&'a Binding>,
    /// The headers of a modern request, some of which repeat its arguments.
    pub(crate) mirrors: Option<&'a HeaderMap>,
    /// Cancelled when the client disconnects.
    pub(crate) hung_up: &'a CancellationToken,
    /// Where a large reply's memory reservation is handed over to the transport.
    pub(crate) reply_work: Option<&'a ReplyWork>,
    /// `None` on `/v1/mcp`.
    pub(crate) client: Option<Client<'a>>,
}

/// A session, and the caller who made it.
pub(crate) struct Binding {
    pub(crate) id: [u8; 32],
    pub(crate) owner: Option<Owner>,
}

/// An MCP client, which may take part in a call while it runs.
#[derive(Clone, Copy)]
pub(crate) struct Client<'a> {
    pub(crate) profile: &'a ClientProfile,
    pub(crate) channel: &'a dyn Channel,
    pub(crate) cancelled: &'a CancellationToken,
}

/// Sends messages to the client before the reply. They have already been protected.
#[async_trait]
pub(crate) trait Channel: Sync {
    async fn notify(&self, notification: &Notification);

    /// `None` if the client gives no reply.
    async fn ask(&self, request: &ServerRequest) -> Option<Reply>;
}

impl<'a> Evidence<'a> {
    pub(crate) fn new(authorization: Option<&'a [u8]>, hung_up: &'a CancellationToken) -> Self {
        Self {
            authorization,
            is_scheme_exact: false,
            prompt: None,
            provenance: None,
            citation_mark: None,
            approval_id: None,
            was_held: false,
            traceparent: None,
            peer: None,
            session: None,
            mirrors: None,
            hung_up,
            reply_work: None,
            client: None,
        }
    }

    pub(crate) fn profile(&self) -> &'a ClientProfile {
        static NONE: LazyLock<ClientProfile> = LazyLock::new(ClientProfile::default);
        self.client.map_or(&NONE, |client| client.profile)
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.client.is_some_and(|client| client.cancelled.is_cancelled())
    }

    /// Completes when the client cancels the request.
    pub(crate) async fn cancelled(&self) {
        match self.client {
            Some(client) => client.cancelled.cancelled().await,
            None => std::future::pending().await,
        }
    }

    /// The user of a session with a tool server. Anonymous callers are told apart by their MCP
    /// session.
    pub(crate) fn user(&self, owner: Option<Owner>) -> Option<Owner> {
        owner.or(self.session.map(|session| session.id))
    }
}

/// A client's address as the audit log records it. A proxy seldom passes the port on.
pub(crate) fn remote_ip(peer: SocketAddr) -> String {
    if peer.port() == 0 { peer.ip().to_string() } else { peer.to_string() }
}
