//! Verifies certificates made as the Postgres manual describes, which libpq accepts but Web PKI
//! rules reject.
//!
//! They name their host only in the common name, and are either X.509 version 1 or their own
//! certificate authority. A chain with a constraint that is not checked here is refused.

use rustls::CertificateError;
use rustls::pki_types::{CertificateDer, ServerName, SignatureVerificationAlgorithm, UnixTime};
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::oid::db::rfc5280::ID_KP_SERVER_AUTH;
use x509_cert::der::oid::{AssociatedOid, ObjectIdentifier};
use x509_cert::der::{AnyRef, Decode, Encode};
use x509_cert::ext::pkix::{
    BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName,
};
use x509_cert::{Certificate, Version};

/// The most authorities between a server and a root.
const MAX_INTERMEDIATES: u8 = 4;

const CHECKED_EXTENSIONS: [ObjectIdentifier; 4] =
    [BasicConstraints::OID, ExtendedKeyUsage::OID, KeyUsage::OID, SubjectAltName::OID];

type Algorithms = &'static [&'static dyn SignatureVerificationAlgorithm];

#[derive(Debug)]
pub(super) struct PlainCertificate(Certificate);

impl PlainCertificate {
    pub(super) fn parse(der: &CertificateDer<'_>) -> Result<Self, CertificateError> {
        Certificate::from_der(der).map(Self).map_err(|_| CertificateError::BadEncoding)
    }

    /// Its `SubjectPublicKeyInfo`.
    pub(super) fn public_key(&self) -> Result<Vec<u8>, CertificateError> {
        let key = &self.0.tbs_certificate.subject_public_key_info;
        key.to_der().map_err(|_| CertificateError::BadEncoding)
    }

    pub(super) fn has_alternative_names(&self) -> bool {
        !matches!(self.extension::<SubjectAltName>(), Ok(None))
    }

    pub(super) fn is_among(&self, roots: &[Self]) -> bool {
        roots.iter().any(|root| root.0 == self.0)
    }

    /// Checks that it is one of `roots`, or leads to one through `intermediates`.
    pub(super) fn verify_chain(
        &self,
        intermediates: &[Self],
        roots: &[Self],
        now: UnixTime,
        algorithms: Algorithms,
    ) -> Result<(), CertificateError> {
        self.check_usable(now)?;
        if self.is_among(roots) {
            return Ok(());
        }
        let mut current = self;
        for depth in 0..=MAX_INTERMEDIATES {
            let is_issuer = |issuer: &&Self| {
                issuer.may_issue(depth)
                    && issuer.check_usable(now).is_ok()
                    && current.is_signed_by(issuer, algorithms)
            };
            if roots.iter().any(|root| is_issuer(&root)) {
                return Ok(());
            }
            // A version 1 certificate has no CA flag, so it may issue only as a configured root.
            let mut marked = intermediates.iter().filter(|it| !it.is_version_1());
            current = marked.find(is_issuer).ok_or(CertificateError::UnknownIssuer)?;
        }
        Err(CertificateError::UnknownIssuer)
    }

    /// As libpq does, it takes a leading `*.` to stand for one label.
    pub(super) fn verify_common_name(&self, host: &ServerName<'_>) -> Result<(), CertificateError> {
        let mut attributes = self.0.tbs_certificate.subject.0.iter().flat_map(|part| part.0.iter());
        let name = attributes.find(|attribute| attribute.oid == COMMON_NAME);
        let name = name.and_then(|name| str::from_utf8(name.value.value()).ok());
        let text = host.to_str();
        let is_match = name.is_some_and(|name| match (name.strip_prefix("*."), host) {
            (Some(domain), ServerName::DnsName(_)) => {
                text.split_once('.').is_some_and(|(_, rest)| rest.eq_ignore_ascii_case(domain))
            }
            _ => name.eq_ignore_ascii_case(&text),
        });
        if is_match {
            return Ok(());
        }
        Err(CertificateError::NotValidForNameContext {
            expected: host.to_owned(),
            presented: name.map(|name| format!("{name:?}")).into_iter().collect(),
        })
    }

    fn check_usable(&self, now: UnixTime) -> Result<(), CertificateError> {
        let contents = &self.0.tbs_certificate;
        if now.as_secs() < contents.validity.not_before.to_unix_duration().as_secs() {
            return Err(CertificateError::NotValidYet);
        }
        if now.as_secs() > contents.validity.not_after.to_unix_duration().as_secs() {
            return Err(CertificateError::Expired);
        }
        let has_unchecked_limit = contents.extensions.iter().flatten().any(|extension| {
            extension.extn_id == NameConstraints::OID
                || (extension.critical && !CHECKED_EXTENSIONS.contains(&extension.extn_id))
        });
        if has_unchecked_limit {
            return Err(CertificateError::UnhandledCriticalExtension);
        }
        match self.extension::<ExtendedKeyUsage>()? {
            Some(uses) if !uses.0.contains(&ID_KP_SERVER_AUTH) => {
                Err(CertificateError::InvalidPurpose)
            }
            _ => Ok(()),
        }
    }

    /// Whether it may sign a certificate that has `depth` authorities from itself downwards.
    fn may_issue(&self, depth: u8) -> bool {
        let contents = &self.0.tbs_certificate;
        let is_authority = match self.extension::<BasicConstraints>() {
            Ok(Some(limits)) => {
                limits.ca && limits.path_len_constraint.is_none_or(|it| depth <= it)
            }
            _ => self.is_version_1() && contents.subject == contents.issuer,
        };
        let uses = self.extension::<KeyUsage>();
        is_authority && uses.is_ok_and(|uses| uses.is_none_or(|uses| uses.key_cert_sign()))
    }

    fn is_signed_by(&self, issuer: &Self, algorithms: Algorithms) -> bool {
        let verify = || {
            let key = &issuer.0.tbs_certificate.subject_public_key_info;
            let key_kind = contents_of(&key.algorithm)?;
            let signature_kind = contents_of(&self.0.signature_algorithm)?;
            let algorithm = algorithms.iter().find(|algorithm| {
                *algorithm.public_key_alg_id() == *key_kind
                    && *algorithm.signature_alg_id() == *signature_kind
            })?;
            let signed = self.0.tbs_certificate.to_der().ok()?;
            let key = key.subject_public_key.as_bytes()?;
            algorithm.verify_signature(key, &signed, self.0.signature.as_bytes()?).ok()
        };
        self.0.tbs_certificate.issuer == issuer.0.tbs_certificate.subject && verify().is_some()
    }

    fn is_version_1(&self) -> bool {
        self.0.tbs_certificate.version == Version::V1
    }

    fn extension<'a, T: Decode<'a> + AssociatedOid>(
        &'a self,
    ) -> Result<Option<T>, CertificateError> {
        let found = self.0.tbs_certificate.get().map_err(|_| CertificateError::BadEncoding)?;
        Ok(found.map(|(_is_critical, extension)| extension))
    }
}

/// A value's encoding without its tag and length, which is how rustls names algorithms.
fn contents_of(value: &impl Encode) -> Option<Vec<u8>> {
    Some(AnyRef::from_der(&value.to_der().ok()?).ok()?.value().into())
}
