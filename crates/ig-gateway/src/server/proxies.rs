//! Finds the client behind the proxies that the operator trusts.

use std::net::{IpAddr, SocketAddr};

use axum::extract::Request;
use http::{HeaderMap, uri::Scheme};
use ipnet::IpNet;

use crate::{Config, ConfigError};

pub(crate) struct TrustedProxies(Vec<IpNet>);

impl TrustedProxies {
    pub(crate) fn new(config: &Config) -> Result<Self, ConfigError> {
        let network = |text: &String| {
            text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)).map_err(|_| {
                let problem =
                    format_args!("{text:?} is not an address or a network such as 10.0.0.0/8");
                ConfigError::invalid("trusted_proxies", problem)
            })
        };
        config.trusted_proxies.iter().map(network).collect::<Result<_, _>>().map(Self)
    }

    /// Puts the client's address and scheme in place of the proxy's, among the request's extensions.
    pub(super) fn apply(&self, request: &mut Request) {
        if self.0.is_empty() || !request.extensions().get().is_some_and(|peer| self.contains(peer))
        {
            return;
        }
        if let Some(client) = self.client(request.headers()) {
            request.extensions_mut().insert(client);
        }
        if entries(request.headers(), "x-forwarded-proto").next_back() == Some(b"https") {
            request.extensions_mut().insert(Scheme::HTTPS);
        }
    }

    /// Finds the client in `X-Forwarded-For`, to which each proxy appends the address that it saw.
    ///
    /// The client is the last address that is not a trusted proxy. Earlier entries could be forged,
    /// and are ignored.
    fn client(&self, headers: &HeaderMap) -> Option<SocketAddr> {
        let mut client = None;
        for address in entries(headers, "x-forwarded-for").rev().map_while(parse_address) {
            client = Some(address);
            if !self.contains(&address) {
                break;
            }
        }
        client
    }

    fn contains(&self, address: &SocketAddr) -> bool {
        // A listener on IPv6 sees an IPv4 peer at a mapped address.
        let address = address.ip().to_canonical();
        self.0.iter().any(|network| network.contains(&address))
    }
}

fn entries<'a>(
    headers: &'a HeaderMap,
    name: &str,
) -> impl DoubleEndedIterator<Item = &'a [u8]> + use<'a> {
    let lines = headers.get_all(name).into_iter();
    lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b',')).map(<[u8]>::trim_ascii)
}

/// Most proxies leave the port out, and it is then zero.
fn parse_address(entry: &[u8]) -> Option<SocketAddr> {
    let text = str::from_utf8(entry).ok()?;
    text.parse().ok().or_else(|| Some(SocketAddr::new(text.parse().ok()?, 0)))
}
