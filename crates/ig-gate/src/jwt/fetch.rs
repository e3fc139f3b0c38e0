//! Fetches a key set over HTTP.

use std::{sync::Arc, time::Duration};

use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, http::Uri};

use super::JwtError;

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_BYTES: u64 = 1 << 20;

/// A blocking function that returns what `url` serves. It trusts the system's authorities, and
/// follows no redirect.
pub(super) fn from(url: &str) -> Result<impl Fn() -> Result<String, JwtError> + use<>, JwtError> {
    let url: Uri = url.parse().map_err(JwtError::jwks)?;
    let config = Agent::config_builder().timeout_global(Some(TIMEOUT)).max_redirects(0);
    let config = match (url.scheme_str(), url.host()) {
        (Some("https"), _) => config.tls_config(system_tls()),
        (Some("http"), Some("localhost" | "127.0.0.1" | "[::1]")) => config.proxy(None),
        _ => {
            return Err(JwtError::jwks(
                "its URL must be https, or anyone on the path could swap the keys",
            ));
        }
    };
    let agent = config.build().new_agent();
    Ok(move || {
        let mut response = agent.get(&url).call().map_err(JwtError::jwks)?;
        if !response.status().is_success() {
            return Err(JwtError::Jwks(format!("the server answered HTTP {}", response.status())));
        }
        response.body_mut().with_config().limit(MAX_BYTES).read_to_string().map_err(JwtError::jwks)
    })
}

fn system_tls() -> TlsConfig {
    let found = rustls_native_certs::load_native_certs();
    found.errors.iter().for_each(|error| tracing::warn!("cannot load an authority: {error}"));
    let roots: Vec<_> =
        found.certs.iter().map(|root| Certificate::from_der(root).to_owned()).collect();
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
        .root_certs(RootCerts::new_with_certs(&roots))
        .build()
}
