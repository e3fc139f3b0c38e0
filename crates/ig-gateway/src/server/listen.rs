//! Accepts connections, and drains them at shutdown.

use std::{io::ErrorKind, mem, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use axum::{Router, body::Body, response::Response};
use futures_util::TryFutureExt;
use http::header::{CONNECTION, HeaderValue};
use http::uri::Scheme;
use hyper::body::{Body as _, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_rustls::{TlsAcceptor, server::TlsStream};
use tokio_util::either::Either;

use super::connection::{Connection, Meter, Room};
use super::routes::{self, Port};
use super::state::ServerState;
use crate::dispatch::DRAIN_TIMEOUT;

/// How long a connection may be idle or take to send its headers. It is longer than clients keep
/// idle connections in their pools.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);

/// Extra space above the limits, so that a header that exceeds a limit gets a refusal that names
/// it.
const OTHER_HEADER_BYTES: usize = 1 << 20;

/// How long a client may take over its TLS handshake.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// What the connections of one listener share.
struct Service {
    state: Arc<ServerState>,
    port: Port,
    router: Arc<Router>,
    http: http1::Builder,
    room: Arc<Room>,
}

pub(crate) async fn serve(
    state: &Arc<ServerState>,
    port: Port,
    listener: TcpListener,
    shutdown: impl Future<Output = ()>,
) {
    let service = Arc::new(Service::new(state, port));
    let mut connections = GracefulShutdown::new();
    let mut closing = JoinSet::new();
    let mut shutdown = pin!(shutdown);
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = &mut shutdown => break,
        };
        match accepted {
            Ok((stream, peer)) => {
                tokio::spawn(Arc::clone(&service).serve(stream, peer, connections.watcher()));
            }
            Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
            Err(error) => {
                // Usually the process is out of file descriptors. Calls in flight still finish.
                tracing::warn!("cannot accept a connection, so idle ones are closed: {error}");
                while closing.try_join_next().is_some() {}
                closing.spawn(mem::take(&mut connections).shutdown());
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    closing.spawn(connections.shutdown());
    let _ = timeout(DRAIN_TIMEOUT, closing.join_all()).await;
}

impl Service {
    fn new(state: &Arc<ServerState>, port: Port) -> Self {
        let limits = &state.dispatcher.pipeline.limits;
        let header_bytes = limits
            .token_bytes
            .saturating_add(limits.provenance_bytes)
            .saturating_add(OTHER_HEADER_BYTES);
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new())
            .header_read_timeout(HEADER_TIMEOUT)
            .max_buf_size(header_bytes);
        let router = Arc::new(routes::router(Arc::clone(state), port));
        Self { state: Arc::clone(state), port, router, http, room: Room::new(header_bytes) }
    }

    async fn serve(self: Arc<Self>, stream: TcpStream, peer: SocketAddr, watcher: Watcher) {
        let _ = stream.set_nodelay(true);
        // A reload may have replaced the certificate since the last connection.
        let tls = self.state.dispatcher.pipeline.controls().tls.clone();
        let stream = match &tls {
            Some(tls) => match Box::pin(shake_hands(tls, stream)).await {
                Some(stream) => Either::Right(stream),
                None => return,
            },
            None => Either::Left(stream),
        };
        let meter = Meter::new(&self.room);
        let allowance = &self.state.dispatcher.pipeline.reply_allowance;
        let stream = TokioIo::new(Connection::new(stream, &meter, allowance));
        let respond = |mut request: http::Request<Incoming>| {
            request.extensions_mut().insert(peer);
            if tls.is_some() {
                request.extensions_mut().insert(Scheme::HTTPS);
            }
            meter.end_headers();
            let body_bytes = request.body().size_hint().lower();
            let meter = &meter;
            let state = Arc::clone(&self.state);
            routes::respond(state, self.port, Arc::clone(&self.router), request.map(Body::new))
                .map_ok(move |response| close_if_large(response, meter, body_bytes))
        };
        // A connection that fails concerns its own client alone.
        let _ = watcher.watch(self.http.serve_connection(stream, service_fn(respond))).await;
    }
}

async fn shake_hands(tls: &TlsAcceptor, stream: TcpStream) -> Option<Box<TlsStream<TcpStream>>> {
    match timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await.ok()? {
        Ok(stream) => Some(Box::new(stream)),
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            tracing::warn!(
                "a TLS handshake failed; the client may be using http://, or may not trust the certificate: {error}"
            );
            None
        }
        // Load balancers connect and hang up, to see that the port is open.
        Err(_) => None,
    }
}

fn close_if_large(mut response: Response, meter: &Meter, body_bytes: u64) -> Response {
    if !meter.try_reset(body_bytes) {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}
