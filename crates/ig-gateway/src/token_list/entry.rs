//! A token as the list stores it.

use ig_capability::{Caveat, Header, Token};
use ig_core::{KeyRing, MasterKey, base64url, crypto::sha256};
use serde::{Deserialize, Serialize};

use crate::{time, watch::key_id};

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    #[serde(with = "StoredHeader")]
    pub(super) header: Header,
    pub(super) caveats: Vec<Caveat>,
    /// Names the master key that signed it.
    key_id: u64,
    /// Empty for a token that was only seen in use.
    pub(super) minted_by: String,
    /// When it entered the list, in Unix milliseconds.
    pub(super) listed_at: i64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Header")]
struct StoredHeader {
    version: i64,
    id: String,
    root_id: String,
    issuer: String,
    tenant: String,
    zone: String,
    subject: String,
    issued_at: i64,
    not_before: i64,
}

impl Entry {
    pub(super) fn new(token: &Token, key: &MasterKey, minted_by: &str) -> Self {
        Self {
            header: token.header().clone(),
            caveats: token.caveats().to_vec(),
            key_id: key_id(key),
            minted_by: minted_by.into(),
            listed_at: time::now().0,
        }
    }

    /// The key that signed it, unless that has been retired.
    pub(super) fn key<'a>(&self, keys: &'a KeyRing) -> Option<&'a MasterKey> {
        keys.iter().find(|key| key_id(key) == self.key_id)
    }

    /// Rebuilds the token. It equals the original only if it is signed with its own
    /// [`key`](Self::key).
    pub(super) fn sign(&self, key: &MasterKey) -> Token {
        Token::sign(key, self.header.clone(), self.caveats.clone())
    }
}

/// What the ids of a token and of all that were derived from it start with. Newer ones sort first.
pub(super) fn issue_prefix(header: &Header) -> String {
    format!("{:016x}.{}.", i64::MAX - header.issued_at.max(0), family_id(&header.id))
}

pub(super) fn entry_id(token: &Token) -> String {
    issue_prefix(token.header()) + &base64url::encode(token.fingerprint())
}

/// A `jti` may be of any length, and an id in the store may not.
pub(super) fn family_id(jti: &str) -> String {
    format!("{:.22}", base64url::encode(sha256(jti.as_bytes())))
}
