//! Fetches a key set over HTTP.

use std::time::Duration;

use ig_http::http::header::ACCEPT;
use ig_http::http::{Request, Response, Uri};
use ig_http::{Bytes, HttpTransport, Transport};

use super::error::JwtError;

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_BYTES: usize = 1 << 20;

/// A URL that a key set may be fetched from.
pub(super) struct JwksUrl(Uri);

impl JwksUrl {
    pub(super) fn parse(url: &str) -> Result<Self, JwtError> {
        let url = ig_http::parse_url(url).map_err(JwtError::jwks)?;
        let is_loopback = matches!(url.host(), Some("localhost" | "127.0.0.1" | "[::1]"));
        if url.scheme_str() != Some("https") && !is_loopback {
            let problem = "its URL must be https, or anyone on the path could swap the keys";
            return Err(JwtError::jwks(problem));
        }
        Ok(Self(url))
    }

    /// Blocks until it has what the URL serves.
    ///
    /// It starts a runtime for this one request, so that the host program needs no tokio.
    pub(super) fn fetch(&self) -> Result<String, JwtError> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(JwtError::jwks)?;
        let response = runtime.block_on(self.get());
        // Dropping the runtime would wait for a name lookup that has outlasted the timeout.
        runtime.shutdown_background();

        let response = response?;
        if !response.status().is_success() {
            return Err(JwtError::Jwks(format!("the server answered HTTP {}", response.status())));
        }
        String::from_utf8(response.into_body().into()).map_err(JwtError::jwks)
    }

    async fn get(&self) -> Result<Response<Bytes>, JwtError> {
        let transport = HttpTransport::for_url(&self.0).map_err(JwtError::jwks)?;
        let transport = transport.with_max_reply_bytes(MAX_BYTES);
        // Firewalls in front of some issuers refuse a request that lacks this header.
        let request = Request::get(&self.0).header(ACCEPT, "*/*");
        let request = request.body(Bytes::new()).map_err(JwtError::jwks)?;
        match tokio::time::timeout(TIMEOUT, transport.send(request)).await {
            Ok(response) => response.map_err(|error| JwtError::Jwks(ig_http::root_cause(&*error))),
            Err(_) => Err(JwtError::Jwks(format!("no answer within {TIMEOUT:?}"))),
        }
    }
}
