//! Public names for a token and for each of its ancestors.

use ig_core::crypto::OUTPUT_LEN;
use sha2::{Digest, Sha256};

use crate::Token;
use crate::wire::Transcript;

impl Token {
    /// One id per caveat, oldest first: the SHA-256 of the token up to and including that caveat.
    ///
    /// A token descends from another if the other's [`fingerprint`](Self::fingerprint) is among
    /// these. The ids leave out the signature: they are no secret, and prove nothing until the
    /// token is verified.
    pub fn lineage(&self) -> impl Iterator<Item = [u8; OUTPUT_LEN]> {
        let mut ids = PrefixIds::new(&self.transcript);
        (1..=self.caveats.len()).map(move |caveats| ids.of_first(caveats))
    }

    /// The id of the whole token: the last of its [`lineage`](Self::lineage), or the hash of its
    /// header if it has no caveats.
    pub fn fingerprint(&self) -> [u8; OUTPUT_LEN] {
        PrefixIds::new(&self.transcript).of_first(self.caveats.len())
    }
}

/// Hashes successively longer prefixes of a token, reading each byte once.
pub(crate) struct PrefixIds<'a> {
    transcript: &'a Transcript,
    hash: Sha256,
    bytes_hashed: usize,
}

impl<'a> PrefixIds<'a> {
    pub(crate) fn new(transcript: &'a Transcript) -> Self {
        Self { transcript, hash: Sha256::new(), bytes_hashed: 0 }
    }

    /// The id of the header and the first `caveats` caveats. Ask in ascending order.
    pub(crate) fn of_first(&mut self, caveats: usize) -> [u8; OUTPUT_LEN] {
        let unhashed = self.transcript.prefix_from(self.bytes_hashed, caveats);
        self.hash.update(unhashed);
        self.bytes_hashed += unhashed.len();
        self.hash.clone().finalize().into()
    }
}
