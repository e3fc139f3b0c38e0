//! JSON-RPC over a transport, the same in every era.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http::HeaderMap;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::client::error::UpstreamError;
use crate::client::options::Options;
use crate::client::transport::{OutgoingMessage, Transport};
use crate::json::{Fields, RawObject};
use crate::jsonrpc;
use crate::message::{Notification, Reply};
use crate::method::Method;

/// How many bytes may wait to be sent to a server that sends requests and does not read the
/// answers.
const UNSENT_BYTES: u32 = 16 << 20;

/// The bytes that are counted for each waiting message in addition to its text.
const TASK_BYTES: usize = 16 << 10;

const DELIVERY_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Connection {
    pub(crate) transport: Transport,
    /// The `server/discover` that a modern server has answered.
    pub(crate) discovery: OnceLock<EncodedRequest>,
    next_id: AtomicU64,
    unsent: Arc<Semaphore>,
}

/// A request as it goes to the transport.
#[derive(Clone)]
pub(crate) struct EncodedRequest {
    id: u64,
    message: OutgoingMessage,
    headers: HeaderMap,
}

impl EncodedRequest {
    pub(crate) fn new(id: u64, method: Method, params: &Fields<'_>, headers: HeaderMap) -> Self {
        Self { id, message: OutgoingMessage::new(jsonrpc::request(id, method, params)), headers }
    }
}

impl Connection {
    pub(crate) fn new(transport: Transport) -> Self {
        let unsent = Arc::new(Semaphore::new(UNSENT_BYTES as usize));
        Self { transport, discovery: OnceLock::new(), next_id: AtomicU64::new(1), unsent }
    }

    /// A new request id. Callers' own ids never reach the server, so they cannot collide.
    pub(crate) fn new_id(&self) -> u64 {
        self.next_id.fetch_add(1, Relaxed)
    }

    pub(crate) async fn request(&self, request: EncodedRequest) -> Result<Reply, UpstreamError> {
        let outcome = self.transport.request(request.id, request.message, request.headers).await;
        if let Err(UpstreamError::Status { status: 400, .. }) = outcome {
            Box::pin(self.end_if_forgotten()).await;
        }
        outcome
    }

    /// Checks whether the server has forgotten the session, and ends the session if so.
    ///
    /// MCP specifies 404 for an unknown session, but many servers answer 400, as they do for a bad
    /// request. So does a server that has gone back to the legacy era. Sending a request that is
    /// known to be valid tells these apart, so that one caller cannot end everyone's session.
    async fn end_if_forgotten(&self) {
        let Some(http) = self.transport.as_http() else { return };
        let check = match self.discovery.get() {
            Some(discovery) => discovery.clone(),
            None if http.is_initialized() => {
                EncodedRequest::new(self.new_id(), Method::Ping, &Fields::new(), HeaderMap::new())
            }
            None => return,
        };
        let outcome = self.transport.request(check.id, check.message, check.headers).await;
        if let Err(UpstreamError::Status { status: 400, .. }) = outcome {
            http.end();
        }
    }

    pub(crate) async fn notify(&self, notification: &Notification) -> Result<(), UpstreamError> {
        self.transport.send(OutgoingMessage::new(jsonrpc::notification(notification))).await
    }

    /// Tells the server that nobody waits for the request `id`.
    pub(crate) fn send_cancellation(self: &Arc<Self>, id: u64) {
        self.send_in_background(jsonrpc::notification(&Notification::cancellation(id)));
    }

    /// Sends a message that has no reply, unless too much is waiting to be sent.
    pub(crate) fn send_in_background(self: &Arc<Self>, message: String) {
        let message = OutgoingMessage::new(message);
        let size = u32::try_from(message.size() + TASK_BYTES).unwrap_or(u32::MAX).min(UNSENT_BYTES);
        let Ok(room) = Arc::clone(&self.unsent).try_acquire_many_owned(size) else { return };
        // There is no runtime if this runs while the runtime itself is being dropped.
        let Ok(runtime) = Handle::try_current() else { return };
        let connection = Arc::clone(self);
        runtime.spawn(async move {
            let _ = timeout(DELIVERY_TIMEOUT, connection.transport.send(message)).await;
            drop(room);
        });
    }
}

/// The result of a handshake's request. The server's error counts as a refusal.
pub(crate) fn accepted(
    method: Method,
    reply: Reply,
    options: &Options,
) -> Result<RawObject<'static>, UpstreamError> {
    reply.into_result().map_err(|error| {
        UpstreamError::Refused(format!("{} failed: {}", method.name(), options.quote(&error)))
    })
}
