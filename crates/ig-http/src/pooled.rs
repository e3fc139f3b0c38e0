use std::{fmt, sync::Arc, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response, Uri};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper_rustls::{ConfigBuilderExt, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::{Connect, HttpConnector};
#[cfg(feature = "proxy")]
use hyper_util::client::{legacy::connect::proxy::Tunnel, proxy::matcher::Matcher};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, ConfigBuilder, RootCertStore, WantsVerifier};

use crate::address::AddressPolicy;
use crate::body::{BodyError, read_body};
use crate::checked::CheckedTcp;
use crate::error::{InvalidInput, SendError, TransportError};
use crate::transport::Transport;

/// The gateway's limit on a tool's reply, and room for what it adds.
const DEFAULT_MAX_REPLY_BYTES: usize = 65 << 20;

/// HTTP/1.1 over pooled connections, with rustls for `https`.
///
/// It follows no redirect, and never sends a request again once a byte of it has been written. It
/// uses no proxy unless it is made for one.
///
/// ```no_run
/// use ig_http::{Bytes, HttpTransport, Transport, http::Request};
///
/// # async fn run() -> Result<(), ig_http::TransportError> {
/// let transport = HttpTransport::trusting(std::fs::read("ca.pem")?)?;
/// let request = Request::get("https://127.0.0.1:8443/healthz").body(Bytes::new())?;
/// assert!(transport.send(request).await?.status().is_success());
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct HttpTransport {
    pool: Pool,
    max_reply_bytes: usize,
}

#[derive(Clone, Debug)]
enum Pool {
    Direct(Box<PoolOver<HttpConnector>>),
    Checked(Box<PoolOver<CheckedTcp>>),
    #[cfg(feature = "proxy")]
    Proxied(Box<PoolOver<Tunnel<HttpsConnector<HttpConnector>>>>),
}

type PoolOver<C> = Client<HttpsConnector<C>, Full<Bytes>>;

impl HttpTransport {
    /// Makes a transport that trusts the system's certificate authorities, which it loads only if
    /// `url` is `https`. `SSL_CERT_FILE` and `SSL_CERT_DIR` replace them.
    ///
    /// # Errors
    ///
    /// The URL is `https`, and the system has no authorities.
    pub fn for_url(url: &Uri) -> Result<Self, InvalidInput> {
        Ok(Self::with_tls(tls_for(url)?))
    }

    /// As [`for_url`](Self::for_url), but reaches an `https` URL through the HTTP proxy that
    /// `HTTPS_PROXY` or `ALL_PROXY` names, unless `NO_PROXY` exempts its host.
    ///
    /// # Errors
    ///
    /// The URL is `https`, and the system has no authorities.
    #[cfg(feature = "proxy")]
    pub fn for_url_through_proxy(url: &Uri) -> Result<Self, InvalidInput> {
        Self::through(&Matcher::from_env(), url)
    }

    #[cfg(feature = "proxy")]
    fn through(proxies: &Matcher, url: &Uri) -> Result<Self, InvalidInput> {
        let proxy = match proxies.intercept(url) {
            Some(proxy) if is_https(url) && is_http_or_https(proxy.uri()) => proxy,
            _ => return Self::for_url(url),
        };
        let tls = tls_for(url)?;
        let mut tunnel = Tunnel::new(proxy.uri().clone(), with_tls(tcp(), tls.clone()));
        if let Some(credential) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(credential.clone());
        }
        let pool = Pool::Proxied(Box::new(new_pool(with_tls(tunnel, tls))));
        Ok(Self { pool, max_reply_bytes: DEFAULT_MAX_REPLY_BYTES })
    }

    /// Makes a transport for URLs that a stranger has named. It connects only to the addresses that
    /// `policy` allows, and trusts the system's certificate authorities.
    ///
    /// # Errors
    ///
    /// The system has no authorities.
    pub fn checked(policy: AddressPolicy) -> Result<Self, InvalidInput> {
        let tls = tls_builder()?.with_native_roots().map_err(no_tls)?.with_no_client_auth();
        let pool = Pool::Checked(Box::new(new_pool(with_tls(CheckedTcp::new(policy), tls))));
        Ok(Self { pool, max_reply_bytes: DEFAULT_MAX_REPLY_BYTES })
    }

    /// Makes a transport that trusts only the certificate authorities in `pem`.
    ///
    /// # Errors
    ///
    /// The text holds no certificate, or one that is malformed.
    pub fn trusting(pem: impl AsRef<[u8]>) -> Result<Self, InvalidInput> {
        let malformed = || no_tls("a certificate is malformed");
        let mut roots = RootCertStore::empty();
        for certificate in CertificateDer::pem_slice_iter(pem.as_ref()) {
            roots.add(certificate.map_err(|_| malformed())?).map_err(|_| malformed())?;
        }
        if roots.is_empty() {
            return Err(no_tls("the PEM text holds no certificate"));
        }
        Ok(Self::with_tls(tls_builder()?.with_root_certificates(roots).with_no_client_auth()))
    }

    /// Makes a transport with your own settings for rustls, such as a client certificate.
    pub fn with_tls(tls: ClientConfig) -> Self {
        let pool = Pool::Direct(Box::new(new_pool(with_tls(tcp(), tls))));
        Self { pool, max_reply_bytes: DEFAULT_MAX_REPLY_BYTES }
    }

    /// Sets the longest reply that [`send`](Transport::send) reads. The default is 65 MiB.
    #[must_use]
    pub fn with_max_reply_bytes(self, max_reply_bytes: usize) -> Self {
        Self { max_reply_bytes, ..self }
    }

    /// Sends `request`, and leaves the response's body for the caller to read as it arrives.
    ///
    /// # Errors
    ///
    /// No connection could be made, or it broke before the response's head arrived.
    pub fn stream(
        &self,
        request: Request<Bytes>,
    ) -> impl Future<Output = Result<Response<Incoming>, SendError>> + Send + use<> {
        let request = request.map(Full::new);
        let response = match &self.pool {
            Pool::Direct(pool) => pool.request(request),
            Pool::Checked(pool) => pool.request(request),
            #[cfg(feature = "proxy")]
            Pool::Proxied(pool) => pool.request(request),
        };
        async { response.await.map_err(SendError) }
    }
}

#[async_trait]
impl Transport for HttpTransport {
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, TransportError> {
        let (head, mut body) = self.stream(request).await?.into_parts();
        match read_body(&mut body, self.max_reply_bytes).await {
            Ok(body) => Ok(Response::from_parts(head, body)),
            Err(BodyError::TooLong(limit)) => {
                Err(format!("the reply is longer than the limit of {limit} bytes").into())
            }
            Err(BodyError::CutOff(cause)) => Err(cause),
        }
    }
}

fn tls_builder() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>, InvalidInput> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ClientConfig::builder_with_provider(provider);
    builder.with_safe_default_protocol_versions().map_err(no_tls)
}

fn tls_for(url: &Uri) -> Result<ClientConfig, InvalidInput> {
    let builder = tls_builder()?;
    let builder = if is_https(url) {
        builder.with_native_roots().map_err(no_tls)?
    } else {
        builder.with_root_certificates(RootCertStore::empty())
    };
    Ok(builder.with_no_client_auth())
}

fn no_tls(cause: impl fmt::Display) -> InvalidInput {
    InvalidInput(format!("no TLS: {cause}"))
}

fn is_https(url: &Uri) -> bool {
    url.scheme_str() == Some("https")
}

#[cfg(feature = "proxy")]
fn is_http_or_https(url: &Uri) -> bool {
    matches!(url.scheme_str(), Some("http" | "https"))
}

fn tcp() -> HttpConnector {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp
}

fn with_tls<C>(connector: C, mut tls: ClientConfig) -> HttpsConnector<C> {
    // The builder chooses the protocols, and panics if they are set already.
    tls.alpn_protocols.clear();
    let builder = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
    builder.enable_http1().wrap_connector(connector)
}

fn new_pool<C: Connect + Clone>(connector: C) -> Client<C, Full<Bytes>> {
    Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(Duration::from_secs(60))
        .build(connector)
}

#[cfg(test)]
#[cfg(feature = "proxy")]
mod tests {
    use tokio::io::AsyncReadExt;
    use tokio::net::TcpListener;

    use super::*;

    /// Returns the first bytes that `listener` gets, and hangs up.
    async fn first_bytes(listener: &TcpListener, transport: HttpTransport, url: &Uri) -> String {
        let request = Request::get(url).body(Bytes::new()).unwrap();
        let receive = async {
            let mut received = Vec::with_capacity(4096);
            listener.accept().await.unwrap().0.read_buf(&mut received).await.unwrap();
            String::from_utf8_lossy(&received).into_owned()
        };
        let (response, received) = tokio::join!(transport.send(request), receive);
        assert!(response.is_err());
        received
    }

    #[tokio::test]
    async fn only_https_goes_through_the_proxy() {
        // One listener plays both the proxy and the server.
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let proxies = Matcher::builder().all(format!("http://ann:secret@{address}")).build_lossy();

        let url = format!("https://{address}/keys").parse().unwrap();
        let transport = HttpTransport::through(&proxies, &url).unwrap();
        let received = first_bytes(&listener, transport, &url).await;
        assert!(received.starts_with(&format!("CONNECT {address} ")), "{received}");
        assert!(received.contains("Basic YW5uOnNlY3JldA=="), "{received}");

        let url = format!("http://{address}/keys").parse().unwrap();
        let transport = HttpTransport::through(&proxies, &url).unwrap();
        let received = first_bytes(&listener, transport, &url).await;
        assert!(received.starts_with("GET /keys "), "{received}");
    }
}
