//! A throwaway certificate authority, and the certificate that it gives a server on loopback.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tempfile::TempDir;

/// PEM files that last as long as this value. Each has an authority of its own.
pub(super) struct Certificates {
    folder: TempDir,
}

impl Certificates {
    /// The server's certificate names `127.0.0.1`, and not `localhost`.
    pub(super) fn new() -> Result<Self> {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "Test authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let key = KeyPair::generate()?;
        let server = CertificateParams::new(["127.0.0.1".into()])?.signed_by(&key, &authority)?;

        let files = Self { folder: tempfile::tempdir()? };
        fs::write(files.authority(), authority.pem())?;
        fs::write(files.certificate(), server.pem())?;
        fs::write(files.key(), key.serialize_pem())?;
        Ok(files)
    }

    /// What a client must trust.
    pub(super) fn authority(&self) -> PathBuf {
        self.folder.path().join("authority.pem")
    }

    pub(super) fn certificate(&self) -> PathBuf {
        self.folder.path().join("server.pem")
    }

    pub(super) fn key(&self) -> PathBuf {
        self.folder.path().join("server.key")
    }
}
