//! A server up to 2025-11-25, whose session remembers the log level and the subscriptions.

use std::sync::{Arc, Mutex};

use http::HeaderMap;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::client::error::UpstreamError;
use crate::client::options::{COURTESY_TIMEOUT, Options};
use crate::client::request::OutgoingRequest;
use crate::client::server_info::ServerInfo;
use crate::client::session::connection::{Connection, EncodedRequest, accepted};
use crate::json::{Fields, RawObject};
use crate::lock::lock;
use crate::message::{ErrorObject, LogLevel, Notification};
use crate::method::{ClientCapability, Method, NotificationMethod};
use crate::revision::{Era, Revision};

pub(crate) struct LegacyServer {
    pub(super) connection: Arc<Connection>,
    pub(super) info: Arc<ServerInfo>,
    /// The least severe level that the server has been asked to log at.
    log_level: Mutex<Option<LogLevel>>,
}

impl LegacyServer {
    pub(super) async fn initialize(
        connection: &Arc<Connection>,
        options: &Options,
    ) -> Result<Self, UpstreamError> {
        let params = Fields::new()
            .with_string("protocolVersion", Revision::LATEST_LEGACY.name())
            .with("capabilities", capabilities(options))
            .with("clientInfo", &options.client_info);
        let request = own_request(connection, Method::Initialize, &params);
        let result = accepted(Method::Initialize, connection.request(request).await?, options)?;
        let result = result.fields();

        let spoken: String = result.get_as("protocolVersion").unwrap_or_default();
        let revision = Revision::from_name(&spoken).filter(|it| *it <= Revision::LATEST_LEGACY);
        let Some(revision) = revision else {
            let problem = format!("it speaks the unknown revision {spoken:.40?}");
            return Err(UpstreamError::Unavailable(problem));
        };
        if let Some(http) = connection.transport.as_http() {
            http.set_revision(revision);
        }
        connection.notify(&Notification::bare(NotificationMethod::Initialized)).await?;
        Ok(Self {
            connection: Arc::clone(connection),
            info: ServerInfo::read(Era::Legacy, &result).into(),
            log_level: Mutex::new(None),
        })
    }

    /// Spawns the reader of the Streamable HTTP notification stream. The other transports already
    /// read all messages.
    pub(super) fn spawn_listener(&self) -> JoinHandle<()> {
        let connection = Arc::clone(&self.connection);
        tokio::spawn(async move {
            if let Some(http) = connection.transport.as_http() {
                http.read_standing_stream().await;
            }
        })
    }

    pub(super) fn encode(id: u64, request: OutgoingRequest<'_>) -> EncodedRequest {
        let OutgoingRequest { method, mut params, meta, .. } = request;
        if !meta.is_empty() {
            params.set("_meta", meta);
        }
        EncodedRequest::new(id, method, &params, HeaderMap::new())
    }

    pub(super) async fn want_logs(&self, level: LogLevel) {
        if self.info.has("logging") && self.lower_log_level(level) {
            let params = Fields::new().with_string("level", level.name());
            let request = own_request(&self.connection, Method::SetLevel, &params);
            let _ = timeout(COURTESY_TIMEOUT, Box::pin(self.connection.request(request))).await;
        }
    }

    /// Returns whether `level` is lower than any before it.
    fn lower_log_level(&self, level: LogLevel) -> bool {
        let mut lowest = lock(&self.log_level);
        let is_lower = lowest.is_none_or(|lowest| level < lowest);
        if is_lower {
            *lowest = Some(level);
        }
        is_lower
    }

    pub(super) async fn subscribe(
        &self,
        uri: &str,
    ) -> Result<Result<(), ErrorObject>, UpstreamError> {
        let params = Fields::new().with_string("uri", uri);
        let request = own_request(&self.connection, Method::Subscribe, &params);
        Ok(self.connection.request(request).await?.into_result().map(drop))
    }

    pub(super) fn unsubscribe(&self, uri: &str) {
        let params = Fields::new().with_string("uri", uri);
        let request = own_request(&self.connection, Method::Unsubscribe, &params);
        let connection = Arc::clone(&self.connection);
        tokio::spawn(async move { timeout(COURTESY_TIMEOUT, connection.request(request)).await });
    }
}

fn own_request(connection: &Connection, method: Method, params: &Fields<'_>) -> EncodedRequest {
    EncodedRequest::new(connection.new_id(), method, params, HeaderMap::new())
}

/// A session may serve any client, so it declares all that one of them could answer.
fn capabilities(options: &Options) -> Fields<'static> {
    let modes = Fields::new().with("form", RawObject::EMPTY).with("url", RawObject::EMPTY);
    let roots = options.declares_roots.then_some(RawObject::EMPTY);
    Fields::new()
        .with(ClientCapability::Sampling.name(), RawObject::EMPTY)
        .with(ClientCapability::Elicitation.name(), modes)
        .with_some(ClientCapability::Roots.name(), roots)
}
