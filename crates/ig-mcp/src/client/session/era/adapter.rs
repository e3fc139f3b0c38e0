use std::sync::Arc;

use tokio::task::JoinHandle;

use super::legacy::LegacyServer;
use super::modern::{self, ModernServer};
use crate::client::error::UpstreamError;
use crate::client::request::{InputRequired, OutgoingRequest};
use crate::client::server_info::ServerInfo;
use crate::client::session::connection::{Connection, EncodedRequest};
use crate::client::transport::Endpoint;
use crate::edge::ClientProfile;
use crate::message::{ErrorObject, LogLevel, Reply};
use crate::meta;
use crate::method::Method;
use crate::revision::Era;

/// Speaks to a server in its own era.
pub(crate) enum ServerAdapter {
    Legacy(LegacyServer),
    Modern(ModernServer),
}

/// What a reply means for its request.
pub(crate) enum Outcome {
    Complete(Reply),
    InputRequired(InputRequired),
}

/// Whether a server that is used in the modern era may be able to ask this client questions only
/// in the legacy one.
pub(crate) fn may_need_legacy_session(server: &ServerInfo, client: &ClientProfile) -> bool {
    server.era == Era::Modern && client.adapter.era() == Era::Legacy && client.takes_requests()
}

/// Whether only a session of its own can tell this client's messages from other clients'.
pub(crate) fn needs_own_session(
    server: &ServerInfo,
    endpoint: &Endpoint,
    client: &ClientProfile,
) -> bool {
    match server.era {
        Era::Legacy => client.is_interactive(),
        // A modern server asks its questions in results, so only log messages on a shared pipe
        // could reach the wrong caller.
        Era::Modern => endpoint.is_child() && client.log_level.is_some(),
    }
}

impl ServerAdapter {
    pub(crate) fn connection(&self) -> &Arc<Connection> {
        match self {
            Self::Legacy(server) => &server.connection,
            Self::Modern(server) => &server.connection,
        }
    }

    /// Whether `Mcp-Param-*` headers reach the server, which then checks them.
    pub(crate) fn mirrors_arguments(&self) -> bool {
        matches!(self, Self::Modern(server) if server.connection.transport.as_http().is_some())
    }

    pub(crate) fn info(&self) -> &Arc<ServerInfo> {
        match self {
            Self::Legacy(server) => &server.info,
            Self::Modern(server) => &server.info,
        }
    }

    /// Starts reading what the server says outside any call.
    pub(crate) fn spawn_listener(&self) -> JoinHandle<()> {
        match self {
            Self::Legacy(server) => server.spawn_listener(),
            Self::Modern(server) => server.spawn_listener(),
        }
    }

    /// Encodes a caller's request. Its id is also its progress token, so that tokens cannot collide.
    pub(crate) fn encode(&self, id: u64, mut request: OutgoingRequest<'_>) -> EncodedRequest {
        let wants_progress = request.meta.get(meta::PROGRESS_TOKEN).is_some();
        request.meta.retain(|key| !meta::is_hop_by_hop(key));
        if wants_progress {
            request.meta.set(meta::PROGRESS_TOKEN, id);
        }
        match self {
            Self::Legacy(_) => LegacyServer::encode(id, request),
            Self::Modern(server) => server.encode(id, request),
        }
    }

    pub(crate) fn interpret(&self, reply: Reply) -> Result<Outcome, UpstreamError> {
        if let Self::Modern(_) = self
            && let Reply::Result(result) = &reply
            && let Some(input) = modern::input_required(result)?
        {
            return Ok(Outcome::InputRequired(input));
        }
        Ok(Outcome::Complete(reply))
    }

    pub(crate) fn cancel(&self, id: u64) {
        match self {
            Self::Legacy(server) => server.connection.send_cancellation(id),
            Self::Modern(server) => server.cancel(id),
        }
    }

    /// The cheapest request that any server of the era answers.
    pub(crate) fn ping_method(&self) -> Method {
        match self {
            Self::Legacy(_) => Method::Ping,
            Self::Modern(_) => Method::Discover,
        }
    }

    pub(crate) async fn want_logs(&self, level: LogLevel) {
        match self {
            Self::Legacy(server) => server.want_logs(level).await,
            // Each request names its own level.
            Self::Modern(_) => {}
        }
    }

    pub(crate) async fn subscribe(
        &self,
        uri: &str,
    ) -> Result<Result<(), ErrorObject>, UpstreamError> {
        match self {
            Self::Legacy(server) => server.subscribe(uri).await,
            Self::Modern(server) => {
                server.subscribe(uri);
                Ok(Ok(()))
            }
        }
    }

    pub(crate) fn unsubscribe(&self, uri: &str) {
        match self {
            Self::Legacy(server) => server.unsubscribe(uri),
            Self::Modern(server) => server.unsubscribe(uri),
        }
    }
}
