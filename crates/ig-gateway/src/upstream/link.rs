use std::sync::Arc;

use http::HeaderMap;
use serde_json::json;

use super::message::{Outgoing, Reply};
use super::{UpstreamError, http::HttpLink, stdio::StdioLink};
use crate::protocol;

/// Either transport.
#[derive(Clone)]
pub(super) enum Link {
    Stdio(Arc<StdioLink>),
    Http(Arc<HttpLink>),
}

impl Link {
    /// Sends a message that has no reply.
    pub(super) async fn send(&self, message: Outgoing) -> Result<(), UpstreamError> {
        match self {
            Self::Stdio(link) => link.send(None, message).await,
            Self::Http(link) => link.tell(message).await,
        }
    }

    pub(super) async fn exchange(
        &self,
        id: u64,
        request: Outgoing,
        headers: HeaderMap,
    ) -> Result<Reply, UpstreamError> {
        match self {
            Self::Stdio(link) => link.exchange(id, request).await,
            Self::Http(link) => link.exchange(id, request, headers).await,
        }
    }
}

pub(super) fn cancellation(id: u64) -> Outgoing {
    Outgoing::new(None, protocol::CANCELLED, &json!({"requestId": id}).to_string())
}
