use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use http::{Request, Response, Uri};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper_rustls::{ConfigBuilderExt, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::{Client, ResponseFuture, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::{ClientConfig, RootCertStore};

use super::{Transport, TransportError, async_trait};
use crate::Error;

/// HTTP/1.1 over pooled connections, with rustls for `https`.
///
/// It follows no redirect, uses no proxy, and never sends a request again once a byte of it has
/// been written.
#[derive(Clone, Debug)]
pub struct HttpTransport {
    pool: Client<HttpsConnector<HttpConnector>, Full<Bytes>>,
    max_reply_bytes: usize,
}

impl HttpTransport {
    /// A transport that trusts the system's certificate authorities, which it loads only if `url`
    /// is `https`. `SSL_CERT_FILE` and `SSL_CERT_DIR` replace them.
    pub fn for_url(url: &Uri) -> Result<Self, Error> {
        let no_tls =
            |cause: &dyn std::fmt::Display| Error::InvalidInput(format!("no TLS: {cause}"));
        let tls = ClientConfig::builder_with_provider(Arc::new(
            rustls::crypto::aws_lc_rs::default_provider(),
        ))
        .with_safe_default_protocol_versions()
        .map_err(|cause| no_tls(&cause))?;
        let tls = match url.scheme_str() {
            Some("https") => tls.with_native_roots().map_err(|cause| no_tls(&cause))?,
            _ => tls.with_root_certificates(RootCertStore::empty()),
        };
        Ok(Self::with_tls(tls.with_no_client_auth()))
    }

    /// A transport with your own authorities or client certificate.
    pub fn with_tls(mut tls: ClientConfig) -> Self {
        // The connector chooses the protocols, and panics if they are set already.
        tls.alpn_protocols.clear();
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let connector = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
        let pool = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(Duration::from_secs(60))
            .build(connector.enable_http1().wrap_connector(tcp));
        // The gateway's limit on a tool's reply, and room for what it adds.
        Self { pool, max_reply_bytes: 65 << 20 }
    }

    /// Sets the longest reply that [`send`](Transport::send) reads. The default is 65 MiB.
    #[must_use]
    pub fn with_max_reply_bytes(self, max_reply_bytes: usize) -> Self {
        Self { max_reply_bytes, ..self }
    }

    /// Sends `request`, and leaves the response's body for the caller to read as it arrives.
    pub fn stream(&self, request: Request<Bytes>) -> ResponseFuture {
        self.pool.request(request.map(Full::new))
    }
}

#[async_trait]
impl Transport for HttpTransport {
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, TransportError> {
        let limit = self.max_reply_bytes;
        let (head, body) = self.stream(request).await?.into_parts();
        match Limited::new(body, limit).collect().await {
            Ok(body) => Ok(Response::from_parts(head, body.to_bytes())),
            Err(cause) if cause.is::<LengthLimitError>() => {
                Err(format!("the reply is longer than the limit of {limit} bytes").into())
            }
            Err(cause) => Err(cause),
        }
    }
}
