use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio::task::JoinHandle;

use super::connection::Connection;
use super::era::{Negotiation, Negotiator, Outcome, ServerAdapter};
use crate::client::error::UpstreamError;
use crate::client::options::Options;
use crate::client::request::OutgoingRequest;
use crate::client::routing::{Audience, Router};
use crate::client::server_info::ServerInfo;
use crate::client::transport::Endpoint;
use crate::json::Fields;
use crate::message::{ErrorObject, LogLevel, Reply};
use crate::method::Method;

/// A connection whose handshake is done.
pub(crate) struct Session {
    connection: Arc<Connection>,
    adapter: ServerAdapter,
    router: Arc<Router>,
    /// Reads what the server says outside any call.
    listener: JoinHandle<()>,
}

impl Session {
    /// Starts or connects to the server, and performs the handshake.
    pub(crate) async fn open(
        endpoint: &Endpoint,
        options: &Options,
        negotiation: Negotiation,
        audience: Arc<Audience>,
    ) -> Result<Self, UpstreamError> {
        let router = Arc::new(Router::new(audience, options));
        let adapter = Negotiator { endpoint, options, router: &router }.run(negotiation).await?;
        let connection = Arc::clone(adapter.connection());
        let listener = adapter.spawn_listener();
        Ok(Self { connection, adapter, router, listener })
    }

    /// Whether `Mcp-Param-*` headers reach the server, which then checks them.
    pub(crate) fn mirrors_arguments(&self) -> bool {
        self.adapter.mirrors_arguments()
    }

    pub(crate) fn info(&self) -> &Arc<ServerInfo> {
        self.adapter.info()
    }

    pub(crate) fn router(&self) -> &Router {
        &self.router
    }

    pub(crate) fn new_id(&self) -> u64 {
        self.connection.new_id()
    }

    /// A caller's request. Nothing is sent until the future is polled.
    pub(crate) fn request(
        &self,
        id: u64,
        request: OutgoingRequest<'_>,
    ) -> BoxFuture<'static, Result<Reply, UpstreamError>> {
        let request = self.adapter.encode(id, request);
        let connection = Arc::clone(&self.connection);
        Box::pin(async move { connection.request(request).await })
    }

    /// What the reply to a caller's request means.
    pub(crate) fn interpret(&self, reply: Reply) -> Result<Outcome, UpstreamError> {
        self.adapter.interpret(reply)
    }

    /// Tells the server that nobody waits for a request.
    pub(crate) fn cancel(&self, id: u64) {
        self.adapter.cancel(id);
    }

    /// Sends the response to a request of the server's own, in the background.
    pub(crate) fn respond(&self, response: String) {
        self.connection.send_in_background(response);
    }

    /// A request of the pool's own.
    pub(crate) async fn ask(
        &self,
        method: Method,
        params: Fields<'_>,
    ) -> Result<Reply, UpstreamError> {
        self.request(self.new_id(), OutgoingRequest::new(method, params)).await
    }

    pub(crate) async fn ping(&self) -> Result<Reply, UpstreamError> {
        self.ask(self.adapter.ping_method(), Fields::new()).await
    }

    /// Asks the server to log at this level, unless it already logs at least as much.
    pub(crate) async fn want_logs(&self, level: LogLevel) {
        self.adapter.want_logs(level).await;
    }

    /// Subscribes to a resource. The inner error is the server's refusal.
    pub(crate) async fn subscribe(
        &self,
        uri: &str,
    ) -> Result<Result<(), ErrorObject>, UpstreamError> {
        self.adapter.subscribe(uri).await
    }

    pub(crate) fn unsubscribe(&self, uri: &str) {
        self.adapter.unsubscribe(uri);
    }

    pub(crate) fn is_logged_out(&self) -> bool {
        self.connection.transport.is_logged_out()
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.connection.transport.has_ended()
    }

    pub(crate) async fn close(&self) {
        self.listener.abort();
        self.connection.transport.close().await;
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.listener.abort();
    }
}
