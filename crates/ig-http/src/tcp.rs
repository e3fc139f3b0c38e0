//! The options of every TCP connection.

use std::time::Duration;

use hyper_util::client::legacy::connect::HttpConnector;

/// A host that drops packets would otherwise hold a request for minutes.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// The idle time before a TCP keepalive probe, and the interval between probes. They end a quiet
/// event stream that a sleeping machine or a router has silently dropped.
const KEEPALIVE: Duration = Duration::from_secs(20);
const KEEPALIVE_PROBES: u32 = 3;

pub(crate) fn configured<R>(mut tcp: HttpConnector<R>) -> HttpConnector<R> {
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    tcp.set_keepalive(Some(KEEPALIVE));
    tcp.set_keepalive_interval(Some(KEEPALIVE));
    tcp.set_keepalive_retries(Some(KEEPALIVE_PROBES));
    tcp
}
