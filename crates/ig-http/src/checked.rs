//! Opens TCP connections only to the addresses that a policy allows.
//!
//! The check applies to the addresses that are actually connected to, so DNS rebinding cannot
//! bypass it.

use std::future::ready;
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::vec;

use http::Uri;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::dns::{GaiResolver, Name};
use tower_service::Service;

use crate::address::AddressPolicy;
use crate::error::TransportError;
use crate::url::literal_address;

type Pending<T> = Pin<Box<dyn Future<Output = Result<T, TransportError>> + Send>>;

#[derive(Clone, Debug)]
pub(crate) struct CheckedTcp {
    policy: AddressPolicy,
    tcp: HttpConnector<CheckedResolver>,
}

#[derive(Clone, Debug)]
pub(crate) struct CheckedResolver(AddressPolicy);

impl CheckedTcp {
    pub(crate) fn new(policy: AddressPolicy) -> Self {
        let tcp = HttpConnector::new_with_resolver(CheckedResolver(policy.clone()));
        Self { policy, tcp: crate::tcp::configured(tcp) }
    }

    /// Checks a URL that a proxy is to connect to. The proxy may pick any of the host's addresses,
    /// so all must pass. A name that only the proxy can resolve is left to the proxy's own rules.
    pub(crate) async fn check_for_proxy(&self, url: &Uri) -> Result<(), TransportError> {
        if let Some(address) = literal_address(url) {
            return Ok(self.policy.check(address)?);
        }
        let name: Name = url.host().unwrap_or_default().parse()?;
        for address in GaiResolver::new().call(name).await.into_iter().flatten() {
            self.policy.check(address.ip())?;
        }
        Ok(())
    }
}

impl Service<Uri> for CheckedTcp {
    type Response = <HttpConnector as Service<Uri>>::Response;
    type Error = TransportError;
    type Future = Pending<Self::Response>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), TransportError>> {
        self.tcp.poll_ready(context).map_err(Into::into)
    }

    fn call(&mut self, url: Uri) -> Self::Future {
        // A host that is an address already never reaches the resolver.
        if let Some(Err(refusal)) = literal_address(&url).map(|it| self.policy.check(it)) {
            return Box::pin(ready(Err(refusal.into())));
        }
        let connecting = self.tcp.call(url);
        Box::pin(async { Ok(connecting.await?) })
    }
}

impl Service<Name> for CheckedResolver {
    type Response = vec::IntoIter<SocketAddr>;
    type Error = TransportError;
    type Future = Pending<Self::Response>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), TransportError>> {
        Poll::Ready(Ok(()))
    }

    /// Leaves out the addresses that are not allowed, and fails if that is all of them.
    fn call(&mut self, name: Name) -> Self::Future {
        let policy = self.0.clone();
        Box::pin(async move {
            let mut allowed = Vec::new();
            let mut refusal = None;
            for address in GaiResolver::new().call(name).await? {
                match policy.check(address.ip()) {
                    Ok(()) => allowed.push(address),
                    Err(refused) => refusal = Some(refused),
                }
            }
            match refusal {
                Some(refusal) if allowed.is_empty() => Err(refusal.into()),
                _ => Ok(allowed.into_iter()),
            }
        })
    }
}
