use std::sync::Arc;

use http::HeaderMap;

use super::endpoint::Endpoint;
use super::http_sse::HttpSse;
use super::outgoing::OutgoingMessage;
use super::stdio::StdioTransport;
use super::streamable::StreamableHttp;
use crate::client::error::UpstreamError;
use crate::client::options::Options;
use crate::client::routing::Router;
use crate::message::Reply;

/// One session's connection to its server. Every message from the server, except replies, goes to
/// the router.
pub(crate) enum Transport {
    Stdio(StdioTransport),
    Http(Box<StreamableHttp>),
    HttpSse(HttpSse),
}

impl Transport {
    /// Starts the process, if there is to be one. Nothing is sent yet.
    pub(crate) async fn open(
        endpoint: &Endpoint,
        options: &Options,
        router: Arc<Router>,
    ) -> Result<Self, UpstreamError> {
        Ok(match endpoint {
            Endpoint::Stdio(command) => {
                Self::Stdio(StdioTransport::spawn(command, options, router).await?)
            }
            Endpoint::Http(endpoint) => {
                Self::Http(StreamableHttp::new(endpoint, options.max_reply_bytes, router).into())
            }
        })
    }

    /// Opens the event stream of a server on the HTTP+SSE transport, if that is what it is.
    pub(crate) async fn open_http_sse(
        endpoint: &Endpoint,
        options: &Options,
        router: Arc<Router>,
    ) -> Result<Option<Self>, UpstreamError> {
        let Endpoint::Http(endpoint) = endpoint else { return Ok(None) };
        Ok(HttpSse::open(endpoint, options.max_reply_bytes, router).await?.map(Self::HttpSse))
    }

    /// `None` unless it is Streamable HTTP. The others have one channel for all messages.
    pub(crate) fn as_http(&self) -> Option<&StreamableHttp> {
        match self {
            Self::Stdio(_) | Self::HttpSse(_) => None,
            Self::Http(http) => Some(http),
        }
    }

    /// Sends a message that has no reply.
    pub(crate) async fn send(&self, message: OutgoingMessage) -> Result<(), UpstreamError> {
        match self {
            Self::Stdio(stdio) => stdio.send(message).await,
            Self::Http(http) => http.send(message).await,
            Self::HttpSse(sse) => Box::pin(sse.send(message)).await,
        }
    }

    /// Sends the request `id`, and waits for its reply.
    pub(crate) async fn request(
        &self,
        id: u64,
        request: OutgoingMessage,
        headers: HeaderMap,
    ) -> Result<Reply, UpstreamError> {
        match self {
            Self::Stdio(stdio) => stdio.request(id, request).await,
            Self::Http(http) => http.request(id, request, headers).await,
            Self::HttpSse(sse) => Box::pin(sse.request(id, request)).await,
        }
    }

    /// Whether the login that it has used has ended.
    pub(crate) fn is_logged_out(&self) -> bool {
        match self {
            Self::Stdio(_) => false,
            Self::Http(http) => http.is_logged_out(),
            Self::HttpSse(sse) => sse.is_logged_out(),
        }
    }

    pub(crate) fn has_ended(&self) -> bool {
        match self {
            Self::Stdio(stdio) => stdio.has_ended(),
            Self::Http(http) => http.has_ended(),
            Self::HttpSse(sse) => sse.has_ended(),
        }
    }

    pub(crate) async fn close(&self) {
        match self {
            Self::Stdio(stdio) => stdio.close().await,
            Self::Http(http) => http.close().await,
            Self::HttpSse(sse) => sse.close(),
        }
    }
}
