use alloc::{string::String, vec::Vec};

use ig_core::crypto::{OUTPUT_LEN, constant_time_eq, sha256};
use ig_core::length_prefixed;

use crate::{EntryError, SessionKey};

/// One memory, and its place in a session's chain.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "the signed bytes fix its fields")]
pub struct Entry {
    /// The id by which it is read and cited.
    pub id: String,
    /// The `jti` of the token that it was written under.
    pub session_id: String,
    /// When it was written, in Unix milliseconds.
    pub timestamp: i64,
    /// The entry's content.
    pub data: Vec<u8>,
    /// The [`hash`](Self::hash) of the entry before it, or [`ZERO_HASH`](crate::ZERO_HASH).
    pub prev_hash: Vec<u8>,
}

/// An entry with a signature, which may or may not be genuine.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "the signed bytes fix its fields")]
pub struct Envelope {
    /// The entry, not yet verified.
    pub entry: Entry,
    /// The HMAC-SHA256 of the entry's canonical bytes under the session key.
    pub hmac: Vec<u8>,
}

impl Entry {
    /// The bytes that are signed and hashed.
    ///
    /// # Errors
    ///
    /// A field is 4 GiB or longer.
    pub fn canonical_bytes(&self) -> Result<Vec<u8>, EntryError> {
        let mut bytes = Vec::new();
        self.write_canonical(&mut bytes)?;
        Ok(bytes)
    }

    /// The SHA-256 hash of the canonical bytes, which is the next entry's `prev_hash`.
    ///
    /// # Errors
    ///
    /// A field is 4 GiB or longer.
    pub fn hash(&self) -> Result<[u8; OUTPUT_LEN], EntryError> {
        Ok(sha256(&self.canonical_bytes()?))
    }

    /// Signs the entry.
    ///
    /// # Errors
    ///
    /// A field is 4 GiB or longer.
    pub fn sign(self, key: &SessionKey) -> Result<Envelope, EntryError> {
        let hmac = key.sign(&self.canonical_bytes()?).expose().to_vec();
        Ok(Envelope { entry: self, hmac })
    }

    fn write_canonical(&self, out: &mut Vec<u8>) -> Result<(), EntryError> {
        out.clear();
        out.reserve(self.session_id.len() + self.id.len() + self.data.len() + 64);
        length_prefixed::push(out, self.session_id.as_bytes())?;
        length_prefixed::push(out, self.id.as_bytes())?;
        out.extend_from_slice(&self.timestamp.to_be_bytes());
        length_prefixed::push(out, &self.prev_hash)?;
        Ok(length_prefixed::push(out, &self.data)?)
    }

    pub(crate) fn require_session(&self, session_id: &str) -> Result<(), EntryError> {
        if self.session_id == session_id {
            return Ok(());
        }
        Err(EntryError::WrongSession {
            found: self.session_id.clone(),
            expected: session_id.into(),
        })
    }
}

impl Envelope {
    /// The entry, if `key` signed it.
    ///
    /// # Errors
    ///
    /// The entry was changed, or another key signed it.
    pub fn verify(&self, key: &SessionKey) -> Result<&Entry, EntryError> {
        self.verify_into(key, &mut Vec::new())?;
        Ok(&self.entry)
    }

    /// Verifies, and leaves the canonical bytes in `canonical` for the caller to hash.
    pub(crate) fn verify_into(
        &self,
        key: &SessionKey,
        canonical: &mut Vec<u8>,
    ) -> Result<(), EntryError> {
        if self.hmac.len() != OUTPUT_LEN {
            return Err(EntryError::HmacLength(self.hmac.len()));
        }
        self.entry.write_canonical(canonical)?;
        let is_genuine = constant_time_eq(key.sign(canonical).expose(), &self.hmac);
        if is_genuine { Ok(()) } else { Err(EntryError::HmacMismatch) }
    }
}
