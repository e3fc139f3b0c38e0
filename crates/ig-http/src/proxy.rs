//! Which proxy a request goes through, if any.

use std::sync::Arc;

use http::{HeaderValue, Uri};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};

use crate::url::{is_https, literal_address};

#[derive(Clone, Debug)]
pub(crate) struct Proxies(Arc<Matcher>);

impl Proxies {
    /// Reads `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY`, in either case.
    pub(crate) fn from_env() -> Self {
        Matcher::from_env().into()
    }

    pub(crate) fn for_url(&self, url: &Uri) -> Option<Intercept> {
        let proxy = self.0.intercept(url)?;
        // Plain HTTP to loopback is safe only if it stays on the local machine, so it never uses a
        // proxy.
        let is_private = !is_https(url) && is_loopback(url);
        (!is_private).then_some(proxy)
    }

    /// The proxy's credential, if the request itself must carry it. For `https` it goes in the
    /// request for a tunnel instead, which the server never sees.
    pub(crate) fn credential_in_request(&self, url: &Uri) -> Option<HeaderValue> {
        if is_https(url) {
            return None;
        }
        self.for_url(url)?.basic_auth().cloned()
    }
}

impl From<Matcher> for Proxies {
    fn from(matcher: Matcher) -> Self {
        Self(Arc::new(matcher))
    }
}

fn is_loopback(url: &Uri) -> bool {
    match literal_address(url) {
        // A connection to the unspecified address, such as 0.0.0.0, stays on this machine too.
        Some(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        None => url.host().is_some_and(|host| host.eq_ignore_ascii_case("localhost")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_goes_direct_if_it_is_exempt_or_in_the_clear_on_loopback() {
        let matcher = Matcher::builder().all("proxy.test:3128").no(".corp.test, 192.0.2.0/24");
        let proxies = Proxies::from(matcher.build_lossy());
        let is_proxied = |url: &str| proxies.for_url(&url.parse().unwrap()).is_some();
        for url in ["https://tools.test/mcp", "http://tools.test/mcp", "https://localhost/"] {
            assert!(is_proxied(url), "{url}");
        }
        let exempt = ["https://crm.corp.test/", "https://192.0.2.7/"];
        let local = ["http://localhost:1/", "http://127.0.0.2/", "http://[::1]:1/"];
        for url in exempt.into_iter().chain(local) {
            assert!(!is_proxied(url), "{url}");
        }
    }
}
