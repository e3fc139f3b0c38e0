use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};

use crate::error::TransportError;

/// Carries one HTTP request and its response.
#[async_trait]
pub trait Transport: Send + Sync {
    /// Sends `request` and returns the whole response, whatever its status.
    ///
    /// # Retries and redirects
    ///
    /// Do neither. A repeated request can run a tool twice, and a redirect takes the token to
    /// another host.
    ///
    /// # Errors
    ///
    /// Fails if no complete response arrived. The server may or may not have acted on the request.
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, TransportError>;
}

#[async_trait]
impl<T: Transport + ?Sized> Transport for Arc<T> {
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, TransportError> {
        T::send(self, request).await
    }
}
