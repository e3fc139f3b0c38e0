//! How requests reach the gateway: HTTP and TLS by default, or your own [`Transport`].

mod pooled;

use std::sync::Arc;

use http::{HeaderValue, Request, Response, Uri};
use ig_core::SecretString;

use crate::Error;
pub use pooled::HttpTransport;
pub use {async_trait::async_trait, bytes::Bytes, http, rustls};

/// Why a [`Transport`] has no response.
pub type TransportError = Box<dyn std::error::Error + Send + Sync>;

/// Carries one HTTP request and its response.
#[async_trait]
pub trait Transport: Send + Sync {
    /// Sends `request` and returns the whole response, whatever its status.
    ///
    /// # Retries and redirects
    ///
    /// Do neither. A repeated request can run a tool twice, and a redirect takes the token to
    /// another host.
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, TransportError>;
}

#[async_trait]
impl<T: Transport + ?Sized> Transport for Arc<T> {
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, TransportError> {
        T::send(self, request).await
    }
}

/// Reads an `http` or `https` URL. The error never quotes it, as it may hold a credential.
pub fn parse_url(url: &str) -> Result<Uri, Error> {
    let invalid = |problem| Error::InvalidInput(format!("the URL {problem}"));
    let url: Uri = url
        .trim()
        .parse()
        .map_err(|_| invalid("is malformed; it should look like http://host:port/path"))?;
    match (url.scheme_str(), url.authority()) {
        (Some("http" | "https"), Some(authority)) if authority.as_str().contains('@') => {
            Err(invalid("holds a user name or password; credentials go in a header"))
        }
        // A port that does not parse would be dropped, and the request sent to port 80.
        (Some("http" | "https"), Some(authority))
            if authority.port().is_none() && authority.as_str() != authority.host() =>
        {
            Err(invalid("has an invalid port"))
        }
        (Some("http" | "https"), Some(_)) => Ok(url),
        _ => Err(invalid("must start with http:// or https://")),
    }
}

/// A header value that is hidden from `Debug`, and wiped when its last clone is dropped.
pub fn secret_header(value: SecretString) -> Result<HeaderValue, Error> {
    struct Wiped(SecretString);

    impl AsRef<[u8]> for Wiped {
        fn as_ref(&self) -> &[u8] {
            self.0.expose().as_bytes()
        }
    }

    let mut value = HeaderValue::from_maybe_shared(Bytes::from_owner(Wiped(value)))
        .map_err(|_| Error::invalid_input("the credential holds a control character"))?;
    value.set_sensitive(true);
    Ok(value)
}
