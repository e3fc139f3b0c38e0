use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::header::{ACCEPT_ENCODING, PROXY_AUTHORIZATION, USER_AGENT};
use http::{HeaderValue, Request, Response, Uri};
use http_body_util::Full;
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::ClientConfig;

use crate::address::AddressPolicy;
use crate::body::{BodyError, read_body};
use crate::connector::Connector;
use crate::error::{InvalidInput, SendError, TransportError};
use crate::header::DEFAULT_USER_AGENT;
use crate::proxy::Proxies;
use crate::response::{self, ResponseBody};
use crate::tls;
use crate::transport::Transport;
use crate::url::is_https;

/// The gateway's limit on a tool's reply, plus space for what the gateway adds to it.
const DEFAULT_MAX_REPLY_BYTES: usize = 65 << 20;

/// HTTP/1.1 over pooled connections, with rustls for `https`.
///
/// It follows no redirect, and never sends a request again once a byte of it has been written. It
/// goes through the proxy that the environment names, and asks for replies in gzip.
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
    pool: Box<Client<HttpsConnector<Connector>, Full<Bytes>>>,
    tls: Arc<ClientConfig>,
    proxies: Proxies,
    max_reply_bytes: usize,
}

impl HttpTransport {
    /// Makes a transport that trusts the system's certificate authorities, which it loads only if
    /// `url` or its proxy is `https`. `SSL_CERT_FILE` and `SSL_CERT_DIR` replace them.
    ///
    /// # Errors
    ///
    /// Fails if certificate authorities are needed and the system has none.
    pub fn for_url(url: &Uri) -> Result<Self, InvalidInput> {
        let proxies = Proxies::from_env();
        let has_tls_proxy = proxies.for_url(url).is_some_and(|proxy| is_https(proxy.uri()));
        let tls = if is_https(url) || has_tls_proxy {
            tls::system_config()?
        } else {
            tls::config(Vec::new())?
        };
        Ok(Self::new(tls, proxies, None))
    }

    /// Makes a transport for untrusted URLs. It connects only to the addresses that `policy`
    /// allows, and trusts the system's certificate authorities.
    ///
    /// # Errors
    ///
    /// Fails if the system has no certificate authorities.
    pub fn checked(policy: AddressPolicy) -> Result<Self, InvalidInput> {
        Ok(Self::new(tls::system_config()?, Proxies::from_env(), Some(policy)))
    }

    /// A transport that trusts what this one does, and connects only to what `policy` allows.
    #[must_use]
    pub fn checking(&self, policy: AddressPolicy) -> Self {
        Self::new(ClientConfig::clone(&self.tls), self.proxies.clone(), Some(policy))
            .with_max_reply_bytes(self.max_reply_bytes)
    }

    /// Makes a transport that trusts only the certificate authorities in `pem`.
    ///
    /// # Errors
    ///
    /// Fails if `pem` holds no certificate, or a malformed one.
    pub fn trusting(pem: impl AsRef<[u8]>) -> Result<Self, InvalidInput> {
        Ok(Self::with_tls(tls::config(tls::roots_in(pem.as_ref())?)?))
    }

    /// Makes a transport that trusts the certificate authorities in `pem`, and the system's too.
    ///
    /// # Errors
    ///
    /// Fails if `pem` holds no certificate, or a malformed one.
    pub fn also_trusting(pem: impl AsRef<[u8]>) -> Result<Self, InvalidInput> {
        let mut roots = tls::roots_in(pem.as_ref())?;
        roots.extend(tls::system_roots());
        Ok(Self::with_tls(tls::config(roots)?))
    }

    /// Makes a transport with your own settings for rustls, such as a client certificate.
    pub fn with_tls(tls: ClientConfig) -> Self {
        Self::new(tls, Proxies::from_env(), None)
    }

    fn new(tls: ClientConfig, proxies: Proxies, policy: Option<AddressPolicy>) -> Self {
        let connector = Connector::new(tls.clone(), proxies.clone(), policy);
        let pool = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(Duration::from_secs(60))
            .build(tls::wrap(connector, tls.clone()));
        Self {
            pool: Box::new(pool),
            tls: Arc::new(tls),
            proxies,
            max_reply_bytes: DEFAULT_MAX_REPLY_BYTES,
        }
    }

    /// Sets the longest reply that [`send`](Transport::send) reads, counted after decompression.
    /// The default is 65 MiB.
    #[must_use]
    pub fn with_max_reply_bytes(self, max_reply_bytes: usize) -> Self {
        Self { max_reply_bytes, ..self }
    }

    /// Sends `request`, and leaves the response's body for the caller to read as it arrives.
    ///
    /// # Errors
    ///
    /// Fails if no connection could be made, or if it broke before the response's headers arrived.
    pub fn stream(
        &self,
        mut request: Request<Bytes>,
    ) -> impl Future<Output = Result<Response<ResponseBody>, SendError>> + Send + use<> {
        self.add_headers(&mut request);
        let response = self.pool.request(request.map(Full::new));
        async { response.await.map(response::decode).map_err(SendError) }
    }

    fn add_headers(&self, request: &mut Request<Bytes>) {
        if let Some(credential) = self.proxies.credential_in_request(request.uri()) {
            request.headers_mut().insert(PROXY_AUTHORIZATION, credential);
        }
        let headers = request.headers_mut();
        headers.entry(USER_AGENT).or_insert(DEFAULT_USER_AGENT);
        headers.entry(ACCEPT_ENCODING).or_insert(const { HeaderValue::from_static("gzip") });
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

#[cfg(test)]
mod tests {
    use hyper_util::client::proxy::matcher::Matcher;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;

    use super::*;
    use crate::root_cause;

    const CREDENTIAL: &str = "basic yw5uonnly3jlda==";

    fn through(proxy: &str) -> HttpTransport {
        let proxies = Matcher::builder().all(proxy).build_lossy().into();
        HttpTransport::new(tls::config(Vec::new()).unwrap(), proxies, None)
    }

    /// Fetches `url` through a proxy that wants another login, and returns what the proxy got.
    async fn refused_by_proxy(url: &str) -> (String, Result<Response<Bytes>, TransportError>) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let transport = through(&format!("http://ann:secret@{}", listener.local_addr().unwrap()));
        let receive = async {
            let mut socket = listener.accept().await.unwrap().0;
            let mut received = Vec::with_capacity(4096);
            socket.read_buf(&mut received).await.unwrap();
            socket.write_all(b"HTTP/1.1 407 No\r\ncontent-length: 0\r\n\r\n").await.unwrap();
            String::from_utf8_lossy(&received).to_lowercase()
        };
        tokio::join!(receive, transport.send(Request::get(url).body(Bytes::new()).unwrap()))
    }

    #[tokio::test]
    async fn https_asks_the_proxy_for_a_tunnel() {
        let (received, outcome) = refused_by_proxy("https://tools.test/mcp?key=1").await;
        assert!(received.starts_with("connect tools.test:443 "), "{received}");
        assert!(received.contains(CREDENTIAL) && !received.contains("key"), "{received}");
        let error = root_cause(&*outcome.unwrap_err());
        assert!(error.starts_with("the proxy http://127.0.0.1:"), "{error}");
        assert!(error.ends_with("proxy authorization required"), "{error}");
    }

    #[tokio::test]
    async fn http_is_handed_to_the_proxy_with_its_whole_url() {
        let (received, outcome) = refused_by_proxy("http://tools.test/mcp").await;
        assert!(received.starts_with("get http://tools.test/mcp "), "{received}");
        assert!(received.contains(CREDENTIAL), "{received}");
        assert_eq!(outcome.unwrap().status(), 407);
    }

    #[test]
    fn the_server_never_gets_the_proxys_credential() {
        for url in ["https://tools.test/", "http://localhost/"] {
            let mut request = Request::get(url).body(Bytes::new()).unwrap();
            through("http://ann:secret@proxy.test").add_headers(&mut request);
            assert!(!request.headers().contains_key(PROXY_AUTHORIZATION), "{url}");
        }
    }

    #[tokio::test]
    async fn a_proxy_is_not_asked_for_an_address_that_is_not_allowed() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let transport = through(&address.to_string()).checking(AddressPolicy::default());
        for host in ["127.0.0.1", "localhost"] {
            let request = Request::get(format!("https://{host}:{}/", address.port()));
            let error = transport.send(request.body(Bytes::new()).unwrap()).await.unwrap_err();
            assert!(crate::AddressRefused::within(&*error).is_some(), "{host}: {error:?}");
        }
    }

    #[tokio::test]
    async fn a_socks_proxy_is_refused_and_not_bypassed() {
        let request = Request::get("https://tools.test/").body(Bytes::new()).unwrap();
        let error = through("socks5://proxy.test").send(request).await.unwrap_err();
        assert!(root_cause(&*error).contains("SOCKS is not supported"));
    }
}
