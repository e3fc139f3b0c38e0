//! Which certificate authorities a transport trusts.

use std::fmt;
use std::sync::Arc;

use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use rustls::client::WebPkiServerVerifier;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, RootCertStore};

use crate::error::InvalidInput;
use crate::verifier::Verifier;

type Roots = Vec<CertificateDer<'static>>;

/// The system's authorities, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
pub(crate) fn system_roots() -> Roots {
    rustls_native_certs::load_native_certs().certs
}

/// The authorities in `pem`, of which there must be at least one.
pub(crate) fn roots_in(pem: &[u8]) -> Result<Roots, InvalidInput> {
    let malformed = || no_tls("a certificate is malformed");
    let roots: Roots =
        CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>().map_err(|_| malformed())?;
    if roots.is_empty() {
        return Err(no_tls("the PEM text holds no certificate"));
    }
    let (_, unreadable) = RootCertStore::empty().add_parsable_certificates(roots.iter().cloned());
    if unreadable > 0 { Err(malformed()) } else { Ok(roots) }
}

pub(crate) fn system_config() -> Result<ClientConfig, InvalidInput> {
    let roots = system_roots();
    if roots.is_empty() {
        return Err(no_tls("the system has no certificate authorities"));
    }
    config(roots)
}

/// With no roots, it trusts no server.
pub(crate) fn config(trusted: Roots) -> Result<ClientConfig, InvalidInput> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ClientConfig::builder_with_provider(Arc::clone(&provider));
    let builder = builder.with_safe_default_protocol_versions().map_err(no_tls)?;
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().cloned());
    if roots.is_empty() {
        return Ok(builder.with_root_certificates(roots).with_no_client_auth());
    }
    let web = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build();
    let verifier = Arc::new(Verifier { web: web.map_err(no_tls)?, trusted });
    Ok(builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth())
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
