//! Loads the TLS certificate and key for the gateway's ports.

use std::path::Path;
use std::sync::Arc;

use ig_core::SecretString;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use rustls::{Error, ServerConfig};
use tokio_rustls::TlsAcceptor;

use crate::{Config, ConfigError};

/// `None` if the gateway speaks plain HTTP.
pub(super) fn acceptor(config: &Config) -> Result<Option<TlsAcceptor>, ConfigError> {
    let (chain, key) = match (&config.tls_cert, &config.tls_key) {
        (Some(chain), Some(key)) => (read_chain(config, chain)?, read_key(config, key)?),
        (Some(_), None) => return Err(ConfigError::invalid("tls_cert", "it needs tls_key too")),
        (None, Some(_)) => return Err(ConfigError::invalid("tls_key", "it needs tls_cert too")),
        (None, None) => return Ok(None),
    };
    let server = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key));
    let mut server = server.map_err(|error| match error {
        Error::InconsistentKeys(_) => ConfigError::invalid(
            "tls_key",
            "it is not the key of the first certificate in tls_cert",
        ),
        error => ConfigError::invalid("tls_cert", error),
    })?;
    server.alpn_protocols = vec![b"http/1.1".into()];
    Ok(Some(Arc::new(server).into()))
}

fn read_chain(config: &Config, path: &Path) -> Result<Vec<CertificateDer<'static>>, ConfigError> {
    let pem = read(config, "tls_cert", path)?;
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem_bytes(&pem)).collect();
    chain.ok().filter(|chain| !chain.is_empty()).ok_or_else(|| {
        let problem = format_args!("{} holds no certificate in PEM", path.display());
        ConfigError::invalid("tls_cert", problem)
    })
}

fn read_key(config: &Config, path: &Path) -> Result<PrivateKeyDer<'static>, ConfigError> {
    let pem = read(config, "tls_key", path)?;
    // The parser's own error may quote a line of the key.
    PrivateKeyDer::from_pem_slice(pem_bytes(&pem)).map_err(|_| {
        let problem = format_args!("{} holds no unencrypted private key in PEM", path.display());
        ConfigError::invalid("tls_key", problem)
    })
}

/// Both files are wiped after use, since one file may hold the chain and the key.
fn read(config: &Config, setting: &str, path: &Path) -> Result<SecretString, ConfigError> {
    config.read_file(path).map(SecretString::from).map_err(|error| {
        ConfigError::invalid(setting, format_args!("cannot read {}: {error}", path.display()))
    })
}

fn pem_bytes(pem: &SecretString) -> &[u8] {
    pem.expose().trim_start_matches('\u{feff}').as_bytes()
}
