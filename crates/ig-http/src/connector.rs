//! Opens a connection towards a server: straight to it, or to the proxy in front of it.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use http::header::USER_AGENT;
use http::{HeaderMap, Uri};
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::client::proxy::matcher::Intercept;
use rustls::ClientConfig;
use tower_service::Service;

use crate::address::AddressPolicy;
use crate::checked::CheckedTcp;
use crate::error::{TransportError, root_cause};
use crate::header::DEFAULT_USER_AGENT;
use crate::proxy::Proxies;
use crate::tls;
use crate::url::is_https;

type Socket = MaybeHttpsStream<<HttpConnector as Service<Uri>>::Response>;

/// TLS with the server itself is added on top of this. The connectors in it are always
/// ready, so they are called without being polled.
#[derive(Clone)]
pub(crate) struct Connector {
    direct: HttpConnector,
    /// It takes the place of `direct` if the server's address must be checked.
    checked: Option<CheckedTcp>,
    to_proxy: HttpsConnector<HttpConnector>,
    proxies: Proxies,
}

pub(crate) struct Stream {
    socket: Socket,
    /// Whether a proxy reads the requests, which must then hold their whole URL.
    is_read_by_proxy: bool,
}

impl Connector {
    pub(crate) fn new(tls: ClientConfig, proxies: Proxies, policy: Option<AddressPolicy>) -> Self {
        let checked = policy.map(CheckedTcp::new);
        Self { direct: tcp(), checked, to_proxy: tls::wrap(tcp(), tls), proxies }
    }

    async fn connect(mut self, url: Uri) -> Result<Stream, TransportError> {
        let Some(proxy) = self.proxies.for_url(&url) else {
            let tcp = match &mut self.checked {
                Some(checked) => checked.call(url).await?,
                None => self.direct.call(url).await?,
            };
            return Ok(Stream { socket: Socket::Http(tcp), is_read_by_proxy: false });
        };
        if let Some(checked) = &self.checked {
            checked.check_for_proxy(&url).await?;
        }
        self.connect_through(&proxy, url).await.map_err(|error| {
            // The user name and password have already been removed from the proxy's URL.
            format!("the proxy {} failed: {}", proxy.uri(), root_cause(&*error)).into()
        })
    }

    async fn connect_through(
        mut self,
        proxy: &Intercept,
        url: Uri,
    ) -> Result<Stream, TransportError> {
        if !matches!(proxy.uri().scheme_str(), Some("http" | "https")) {
            return Err("SOCKS is not supported; name an HTTP proxy, or set NO_PROXY".into());
        }
        if !is_https(&url) {
            let socket = self.to_proxy.call(proxy.uri().clone()).await?;
            return Ok(Stream { socket, is_read_by_proxy: true });
        }
        let headers = HeaderMap::from_iter([(USER_AGENT, DEFAULT_USER_AGENT)]);
        let mut tunnel = Tunnel::new(proxy.uri().clone(), self.to_proxy).with_headers(headers);
        if let Some(credential) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(credential.clone());
        }
        Ok(Stream { socket: tunnel.call(url).await?, is_read_by_proxy: false })
    }
}

fn tcp() -> HttpConnector {
    crate::tcp::configured(HttpConnector::new())
}

impl Service<Uri> for Connector {
    type Response = Stream;
    type Error = TransportError;
    type Future = Pin<Box<dyn Future<Output = Result<Stream, TransportError>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), TransportError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, url: Uri) -> Self::Future {
        Box::pin(self.clone().connect(url))
    }
}

impl Connection for Stream {
    fn connected(&self) -> Connected {
        self.socket.connected().proxy(self.is_read_by_proxy)
    }
}

impl Read for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: ReadBufCursor<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_read(context, buffer)
    }
}

impl Write for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
