//! The stored form of a record: a format byte, a random nonce, and JSON under AES-256-GCM.

use aes_gcm::aead::{Aead, Payload};
use aes_gcm::{Aes256Gcm, KeyInit};
use ig_core::{KeyRing, MasterKey, Secret, SecretBytes, system};
use ig_store_traits::{StoreError, StoredRecord, UnixMillis};

const FORMAT: u8 = 1;

type Nonce = [u8; 12];

pub(super) struct Cipher {
    current: Aes256Gcm,
    previous: Vec<Aes256Gcm>,
}

impl Cipher {
    pub(super) fn new(keys: &KeyRing) -> Self {
        Self {
            current: derive(keys.current()),
            previous: keys.iter().skip(1).map(derive).collect(),
        }
    }

    pub(super) fn seal(
        &self,
        kind: &str,
        id: &str,
        json: &[u8],
        expires_at: Option<UnixMillis>,
    ) -> Result<StoredRecord, StoreError> {
        let nonce: Nonce =
            system::random().map_err(|error| StoreError::new(error).before_write())?;
        let payload = Payload { msg: json, aad: &binding(kind, id, expires_at) };
        let sealed = self
            .current
            .encrypt(&nonce.into(), payload)
            .map_err(|_| StoreError::new("cannot encrypt a record").before_write())?;
        Ok(StoredRecord { bytes: [&[FORMAT], nonce.as_slice(), &sealed].concat(), expires_at })
    }

    /// The record's JSON. `None` if its key has been retired, or if it was changed or moved.
    pub(super) fn open(
        &self,
        kind: &str,
        id: &str,
        record: &StoredRecord,
    ) -> Result<Option<SecretBytes>, StoreError> {
        let Some((&format, rest)) = record.bytes.split_first() else { return Ok(None) };
        if format > FORMAT {
            let problem = format!(
                "a record of kind {kind} has format {format}, and this release reads up to \
                 {FORMAT}; upgrade to use it"
            );
            return Err(StoreError::new(problem).before_write());
        }
        let Some((nonce, sealed)) = rest.split_first_chunk() else { return Ok(None) };
        let nonce: Nonce = *nonce;
        let binding = binding(kind, id, record.expires_at);
        let decrypt = |key: &Aes256Gcm| {
            key.decrypt(&nonce.into(), Payload { msg: sealed, aad: &binding }).ok()
        };
        Ok(std::iter::once(&self.current).chain(&self.previous).find_map(decrypt).map(Secret::new))
    }
}

fn derive(key: &MasterKey) -> Aes256Gcm {
    Aes256Gcm::new(key.derive(b"ig-store record", &[FORMAT]).expose().into())
}

/// Builds the associated data, which keeps anyone with write access to the store from moving a
/// record to another id or extending its expiry.
fn binding(kind: &str, id: &str, expires_at: Option<UnixMillis>) -> Vec<u8> {
    let expires_at = expires_at.unwrap_or(UnixMillis::MAX).0.to_be_bytes();
    [&expires_at, kind.as_bytes(), b"\0", id.as_bytes()].concat()
}
