//! Requests a server's tools without a token, to get its authentication challenge.

use std::sync::{Arc, OnceLock};

use ig_http::async_trait;
use ig_mcp::client::{Authorizer, Credential, HttpEndpoint, LoginNeeded, Options, Rejection};
use ig_mcp::client::{SessionPool, UpstreamError};

use crate::challenge::Challenge;
use crate::error::Error;
use crate::fetch::TIMEOUT;

#[derive(Default)]
struct Listener(OnceLock<Challenge>);

/// The challenge is empty if the server lists its tools to anyone.
pub(crate) async fn probe(endpoint: &HttpEndpoint) -> Result<Challenge, Error> {
    let listener = Arc::new(Listener::default());
    let mut endpoint = endpoint.clone();
    endpoint.set_authorizer(listener.clone());
    let mut options = Options::default();
    options.start_timeout = TIMEOUT;
    match SessionPool::connect(endpoint, options).await {
        Ok(pool) => pool.close().await,
        Err(error @ (UpstreamError::Unavailable(_) | UpstreamError::Timeout(_)))
            if listener.0.get().is_none() =>
        {
            return Err(Error::Unavailable(error.to_string()));
        }
        // Ignore other errors, since the server may still have metadata at the well-known URLs.
        Err(_) => {}
    }
    Ok(listener.0.get().cloned().unwrap_or_default())
}

#[async_trait]
impl Authorizer for Listener {
    async fn credential(&self) -> Result<Option<Credential>, UpstreamError> {
        Ok(None)
    }

    async fn rejected(&self, rejection: Rejection<'_>) -> Result<bool, UpstreamError> {
        self.0.get_or_init(|| Challenge::of(rejection.headers));
        Err(UpstreamError::NeedsLogin(LoginNeeded::new("it was sent no token")))
    }
}
