//! Which certificate authorities a transport trusts.

use std::fmt;
use std::sync::Arc;

use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, RootCertStore};

use crate::error::InvalidInput;

/// The system's authorities, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
pub(crate) fn system_roots() -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
}

/// The authorities in `pem`, of which there must be at least one.
pub(crate) fn roots_in(pem: &[u8]) -> Result<RootCertStore, InvalidInput> {
    let malformed = || no_tls("a certificate is malformed");
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(pem) {
        roots.add(certificate.map_err(|_| malformed())?).map_err(|_| malformed())?;
    }
    if roots.is_empty() {
        return Err(no_tls("the PEM text holds no certificate"));
    }
    Ok(roots)
}

pub(crate) fn system_config() -> Result<ClientConfig, InvalidInput> {
    let roots = system_roots();
    if roots.is_empty() {
        return Err(no_tls("the system has no certificate authorities"));
    }
    config(roots)
}

pub(crate) fn config(roots: RootCertStore) -> Result<ClientConfig, InvalidInput> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ClientConfig::builder_with_provider(provider);
    let builder = builder.with_safe_default_protocol_versions().map_err(no_tls)?;
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}

/// Adds TLS to the connections that `connector` makes for `https` URLs.
pub(crate) fn wrap<C>(connector: C, mut tls: ClientConfig) -> HttpsConnector<C> {
    // The builder chooses the protocols, and panics if they are set already.
    tls.alpn_protocols.clear();
    let builder = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
    builder.enable_http1().wrap_connector(connector)
}

fn no_tls(cause: impl fmt::Display) -> InvalidInput {
    InvalidInput(format!("no TLS: {cause}"))
}
