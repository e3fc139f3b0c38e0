//! TLS, with the degrees of verification that libpq's modes need.

use std::fmt::Display;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms, aws_lc_rs};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{
    CertificateDer, PrivateKeyDer, ServerName, SubjectPublicKeyInfoDer, UnixTime,
};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SigningKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use tokio_postgres_rustls::MakeRustlsConnect;
use webpki::RawPublicKeyEntity;

use super::failure::{Failure, Result};
use super::plain_certificate::PlainCertificate;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verify {
    Nothing,
    Chain,
    ChainAndName,
}

/// The paths of PEM files.
#[derive(Default)]
pub(super) struct TlsFiles {
    /// `None` means the system's.
    pub(super) roots: Option<String>,
    pub(super) certificate: Option<String>,
    pub(super) key: Option<String>,
}

pub(super) fn connector(verify: Verify, files: &TlsFiles) -> Result<MakeRustlsConnect> {
    let provider = aws_lc_rs::default_provider();
    let key_reader = provider.key_provider;
    let named_roots = match &files.roots {
        Some(path) => certificates("sslrootcert", path)?,
        None => Vec::new(),
    };
    let mut verifier = Verifier {
        verify,
        roots: RootCertStore::empty(),
        named_roots: named_roots.iter().flat_map(PlainCertificate::parse).collect(),
        algorithms: provider.signature_verification_algorithms,
    };
    verifier.roots.add_parsable_certificates(named_roots);
    if files.roots.is_none() && verify != Verify::Nothing {
        verifier.roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    }
    let builder = ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .map_err(Failure::new)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));

    let mut config = match (&files.certificate, &files.key) {
        (None, None) => builder.with_no_client_auth(),
        (Some(certificate), Some(key)) => {
            // Discard the parser's error, because it quotes lines of the key file.
            let key = PrivateKeyDer::from_pem_file(key)
                .map_err(|_| unusable("sslkey", "no readable, unencrypted PEM key"))?;
            let key = key_reader.load_private_key(key).map_err(|it| unusable("sslkey", it))?;
            let identity = identity(certificates("sslcert", certificate)?, key)?;
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
        }
        _ => return Err(Failure::new("sslcert and sslkey go together")),
    };
    // `sslnegotiation=direct` needs it.
    config.alpn_protocols = vec![b"postgresql".into()];
    Ok(MakeRustlsConnect::new(config))
}

/// Checks that the key matches the certificate. rustls would do this, but cannot read a version 1
/// certificate.
fn identity(chain: Vec<CertificateDer<'static>>, key: Arc<dyn SigningKey>) -> Result<CertifiedKey> {
    let certified = chain.first().and_then(|own| public_key(own).ok());
    if key.public_key().is_some_and(|public| Some(public) != certified) {
        return Err(unusable("sslkey", "it is not the key of sslcert"));
    }
    Ok(CertifiedKey::new(chain, key))
}

fn public_key(certificate: &CertificateDer<'_>) -> Verdict<SubjectPublicKeyInfoDer<'static>> {
    Ok(PlainCertificate::parse(certificate)?.public_key()?.into())
}

fn certificates(option: &str, path: &str) -> Result<Vec<CertificateDer<'static>>> {
    let found = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    let found: Vec<_> = found.map_err(|error| unusable(option, error))?;
    if found.is_empty() { Err(unusable(option, "no PEM certificate")) } else { Ok(found) }
}

fn unusable(option: &str, why: impl Display) -> Failure {
    Failure::new(format_args!("cannot use {option}: {why}"))
}

#[derive(Debug)]
struct Verifier {
    verify: Verify,
    roots: RootCertStore,
    /// The roots from `sslrootcert`. System roots are checked by Web PKI rules only.
    named_roots: Vec<PlainCertificate>,
    algorithms: WebPkiSupportedAlgorithms,
}

type Verdict<T> = std::result::Result<T, rustls::Error>;

impl Verifier {
    fn verify_for_the_web(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        now: UnixTime,
    ) -> Verdict<()> {
        let certificate = ParsedCertificate::try_from(certificate)?;
        verify_server_cert_signed_by_trust_anchor(
            &certificate,
            &self.roots,
            intermediates,
            now,
            self.algorithms.all,
        )?;
        if self.verify == Verify::ChainAndName {
            verify_server_name(&certificate, name)?;
        }
        Ok(())
    }
}

/// Signatures are checked against the bare key, as rustls cannot read a certificate of version 1.
impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Verdict<ServerCertVerified> {
        if self.verify != Verify::Nothing
            && let Err(refusal) = self.verify_for_the_web(certificate, intermediates, name, now)
        {
            let plain = PlainCertificate::parse(certificate)?;
            let is_plain = !plain.has_alternative_names() || plain.is_among(&self.named_roots);
            if self.named_roots.is_empty() || !is_plain {
                return Err(refusal);
            }
            let intermediates =
                Vec::from_iter(intermediates.iter().flat_map(PlainCertificate::parse));
            plain.verify_chain(&intermediates, &self.named_roots, now, self.algorithms.all)?;
            if self.verify == Verify::ChainAndName && plain.has_alternative_names() {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
            } else if self.verify == Verify::ChainAndName {
                plain.verify_common_name(name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        let key = public_key(certificate)?;
        let key = RawPublicKeyEntity::try_from(&key).map_err(|_| CertificateError::BadEncoding)?;
        // In TLS 1.2, one scheme may stand for several algorithms.
        let of_scheme = self.algorithms.mapping.iter().filter(|(it, _)| *it == signature.scheme);
        let is_signed = of_scheme.flat_map(|(_, algorithms)| *algorithms).any(|algorithm| {
            key.verify_signature(*algorithm, message, signature.signature()).is_ok()
        });
        if !is_signed {
            return Err(CertificateError::BadSignature.into());
        }
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        let key = public_key(certificate)?;
        crypto::verify_tls13_signature_with_raw_key(message, &key, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
