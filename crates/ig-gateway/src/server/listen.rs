use std::{pin::pin, sync::Arc, time::Duration};

use axum::body::Body;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};

use crate::Gateway;

/// How long a connection may idle or take over its headers. It outlasts a client's pool.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);

/// Room beyond the limits, so that a header that passes one gets a refusal that names it.
const OTHER_HEADER_BYTES: usize = 1 << 20;

/// How long the calls in flight get at shutdown.
pub(crate) const DRAIN_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) async fn serve(
    gateway: &Gateway,
    listener: TcpListener,
    shutdown: impl Future<Output = ()>,
) {
    let (router, limits) = (Arc::new(gateway.router()), &gateway.0.pipeline.limits);
    let header_bytes = limits.token_bytes.saturating_add(limits.provenance_bytes);
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT)
        .max_buf_size(header_bytes.saturating_add(OTHER_HEADER_BYTES));

    let connections = GracefulShutdown::new();
    let mut shutdown = pin!(shutdown);
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = &mut shutdown => break,
        };
        match accepted {
            Ok((stream, peer)) => {
                let _ = stream.set_nodelay(true);
                let (gateway, router) = (gateway.clone(), Arc::clone(&router));
                let service = service_fn(move |mut request: http::Request<_>| {
                    request.extensions_mut().insert(peer);
                    super::respond(gateway.clone(), Arc::clone(&router), request.map(Body::new))
                });
                tokio::spawn(
                    connections.watch(http.serve_connection(TokioIo::new(stream), service)),
                );
            }
            Err(error) => {
                // Usually the process is out of file descriptors until a connection ends.
                tracing::warn!("cannot accept a connection: {error}");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    let _ = timeout(DRAIN_TIMEOUT, connections.shutdown()).await;
}
