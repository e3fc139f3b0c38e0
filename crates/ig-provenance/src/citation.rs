use alloc::string::String;
use alloc::{collections::BTreeSet, vec::Vec};

use ig_core::base64url;
use ig_core::canonical_json::{ObjectWriter, write_array};
use ig_core::strict::{Object, unquoted};
use serde::Deserialize;

use crate::{Entry, EntryError, Envelope, ProvenanceError, SessionKey, verify_chain};

/// The memory entries that a call cites as its basis, not yet verified.
///
/// ```
/// use ig_provenance::{Citation, MemoryStore, SessionKey};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let key = SessionKey::from_bytes(&[7; 32])?;
/// let memory = MemoryStore::new("token-id", key.clone());
/// let sent = memory.cite(&[memory.write("pay account 1").await?]).await?;
///
/// let received = Citation::from_header(sent.to_header().as_bytes(), sent.coverage)?;
/// assert_eq!(received.verify(&key, "token-id")?.entries().len(), 1);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "callers write it as a literal")]
pub struct Citation {
    /// The cited entries, oldest first.
    pub envelopes: Vec<Envelope>,
    /// Whether the entries are a prefix of the chain or a sparse selection.
    pub coverage: Coverage,
}

/// How much of its chain a citation holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "a verifier must handle every kind")]
pub enum Coverage {
    /// A contiguous run that starts at the first entry. The Go gateway accepts nothing else.
    Prefix,
    /// Any subset of the entries. Each is authenticated, but their order and the gaps are not.
    Sparse,
}

/// Cited entries that are all genuine. [`Citation::verify`] is the only way to get one.
#[derive(Clone, Debug)]
pub struct VerifiedCitation(Citation);

impl Citation {
    /// Reads the value of an `X-Intent-Memory-Provenance` header.
    ///
    /// An empty value, `[]` and `null` cite nothing. Unknown and repeated fields are refused.
    ///
    /// # Errors
    ///
    /// The value is not base64url, or does not hold a JSON array of entries.
    pub fn from_header(value: &[u8], coverage: Coverage) -> Result<Self, ProvenanceError> {
        let mut envelopes = Vec::new();
        if value.is_empty() {
            return Ok(Self { envelopes, coverage });
        }
        let json = base64url::decode(value)
            .map_err(|_| ProvenanceError::NotBase64("provenance header"))?;
        let entries: Option<Vec<Option<Object<WireEntry>>>> = serde_json::from_slice(&json)
            .map_err(|error| ProvenanceError::Malformed(unquoted(error)))?;
        for (index, entry) in entries.unwrap_or_default().into_iter().enumerate() {
            let Object(entry) = entry.unwrap_or_default();
            envelopes.push(entry.into_envelope().map_err(|problem| problem.at(index))?);
        }
        Ok(Self { envelopes, coverage })
    }

    /// The value for an `X-Intent-Memory-Provenance` header, which is empty if nothing is cited.
    pub fn to_header(&self) -> String {
        if self.envelopes.is_empty() {
            return String::new();
        }
        let mut json = String::new();
        write_array(&mut json, &self.envelopes, |out, Envelope { entry, hmac }| {
            ObjectWriter::new(out)
                .string("id", &entry.id)
                .string("session_id", &entry.session_id)
                .integer("ts", entry.timestamp)
                .string("data", &base64url::encode(&entry.data))
                .string("prev_hash", &base64url::encode(&entry.prev_hash))
                .string("hmac", &base64url::encode(hmac))
                .finish();
        });
        base64url::encode(json)
    }

    /// Checks that every entry was signed by `key` in this session, and what the coverage claims.
    ///
    /// # Errors
    ///
    /// The error names the first entry that is forged, of another session, repeated or out of
    /// place.
    pub fn verify(
        self,
        key: &SessionKey,
        session_id: &str,
    ) -> Result<VerifiedCitation, ProvenanceError> {
        self.check_each(|envelope| envelope.entry.require_session(session_id))?;
        match self.coverage {
            Coverage::Prefix => verify_chain(key, &self.envelopes)?,
            Coverage::Sparse => {
                let mut seen = BTreeSet::new();
                let mut scratch = Vec::new();
                self.check_each(|envelope| {
                    envelope.verify_into(key, &mut scratch)?;
                    if seen.insert(&envelope.entry.id) { Ok(()) } else { Err(EntryError::Repeated) }
                })?;
            }
        }
        Ok(VerifiedCitation(self))
    }

    fn check_each<'a>(
        &'a self,
        mut check: impl FnMut(&'a Envelope) -> Result<(), EntryError>,
    ) -> Result<(), ProvenanceError> {
        for (index, envelope) in self.envelopes.iter().enumerate() {
            check(envelope).map_err(|problem| problem.at(index))?;
        }
        Ok(())
    }
}

impl VerifiedCitation {
    /// The entries, in the order cited.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = &Entry> {
        self.0.envelopes.iter().map(|envelope| &envelope.entry)
    }

    /// Returns whether the entries are a prefix of the chain or a sparse selection.
    pub fn coverage(&self) -> Coverage {
        self.0.coverage
    }
}

/// As in Go, a field that is absent or `null` has its zero value.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct WireEntry {
    id: Option<String>,
    session_id: Option<String>,
    ts: Option<i64>,
    data: Option<String>,
    prev_hash: Option<String>,
    hmac: Option<String>,
}

impl WireEntry {
    fn into_envelope(self) -> Result<Envelope, EntryError> {
        let bytes = |field: Option<String>, name| {
            base64url::decode(field.unwrap_or_default()).map_err(|_| EntryError::NotBase64(name))
        };
        let entry = Entry {
            id: self.id.unwrap_or_default(),
            session_id: self.session_id.unwrap_or_default(),
            timestamp: self.ts.unwrap_or_default(),
            data: bytes(self.data, "data")?,
            prev_hash: bytes(self.prev_hash, "prev_hash")?,
        };
        Ok(Envelope { entry, hmac: bytes(self.hmac, "hmac")? })
    }
}
