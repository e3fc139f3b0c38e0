//! The keys of one scope, and the encryption of its records.
//!
//! Each position in the store holds a format byte, the key's id, a nonce, and then a
//! [block](super::block) under AES-256-GCM. The first two, the scope and the position are its
//! associated data.

use std::iter;
use std::ops::Range;

use aes_gcm::aead::{Aead, Payload};
use aes_gcm::{AeadInOut, Aes256Gcm, KeyInit};
use ig_core::crypto::HmacKey;
use ig_core::{KeyRing, MasterKey, Secret, system};
use ig_store_traits::ScopeId;

use super::block;
use super::record::Record;
use crate::Error;
use crate::placeholder::Id;

const FORMAT: u8 = 2;

pub(super) struct ScopeKeys {
    scope: ScopeId,
    current: RecordKey,
    previous: Vec<RecordKey>,
    opaque_ids: HmacKey,
}

struct RecordKey {
    /// Tells a wrong key from a damaged record.
    id: [u8; 4],
    cipher: Aes256Gcm,
}

impl RecordKey {
    fn derive(key: &MasterKey, scope: &ScopeId) -> Self {
        let [a, b, c, d, ..] = *key.derive(scope, b"ig-privacy key id").expose();
        let cipher = Aes256Gcm::new(key.derive(scope, b"ig-privacy records").expose().into());
        Self { id: [a, b, c, d], cipher }
    }
}

impl ScopeKeys {
    pub(super) fn derive(keys: &KeyRing, scope: ScopeId) -> Self {
        Self {
            scope,
            current: RecordKey::derive(keys.current(), &scope),
            previous: keys.iter().skip(1).map(|key| RecordKey::derive(key, &scope)).collect(),
            opaque_ids: HmacKey::new(keys.current().derive(&scope, b"ig-privacy ids").expose()),
        }
    }

    /// Returns the first candidate id for `value` that satisfies `is_free`.
    ///
    /// `before` covers the records before this one, from the scope's first position on. That
    /// position moves when the scope is cleared, so storing a value again does not revive its old
    /// placeholder.
    pub(super) fn opaque_id(
        &self,
        value: &str,
        before: Range<u64>,
        is_free: impl Fn(&Id) -> bool,
    ) -> Id {
        let mut hash = self.opaque_ids.sign(value.as_bytes());
        if before.start > 0 {
            hash = HmacKey::new(hash.expose()).sign(&before.start.to_be_bytes());
        }
        loop {
            if let Some(id) = Id::from_hash(hash.expose(), before.end).filter(&is_free) {
                return id;
            }
            hash = self.opaque_ids.sign(hash.expose());
        }
    }

    /// Seals `records` in blocks, for the positions from `first` on.
    pub(super) fn seal(&self, records: &[Record<'_>], first: u64) -> Result<Vec<Vec<u8>>, Error> {
        // Counting up from one random nonce is as collision-resistant as using random nonces, and
        // needs only one system call.
        let random = u128::from_le_bytes(system::random()?);
        let mut sealed = Vec::new();
        block::pack(records, first, |block, position| {
            let [nonce @ .., _, _, _, _] = random.wrapping_add(position.into()).to_le_bytes();
            sealed.push(self.seal_block(block, position, nonce));
        });
        Ok(sealed)
    }

    /// Encrypts `block` in place, so that no plaintext is left in memory.
    #[expect(clippy::expect_used, reason = "GCM takes 64 GiB")]
    fn seal_block(&self, block: &mut [u8], position: u64, nonce: [u8; 12]) -> Vec<u8> {
        let RecordKey { id, cipher } = &self.current;
        let context = self.context(FORMAT, *id, position);
        let tag = cipher.encrypt_inout_detached(&nonce.into(), &context, block.into());
        [&[FORMAT], id.as_slice(), &nonce, block, &tag.expect("it is not too long")].concat()
    }

    /// Decrypts what the store holds at `position`, and lends its records to `read`.
    pub(super) fn open(
        &self,
        sealed: &[u8],
        position: u64,
        read: impl FnOnce(&[Record<'_>]),
    ) -> Result<(), Error> {
        let damaged = || Error::DamagedRecord(position);
        let ([format, id @ ..], rest) = sealed.split_first_chunk::<5>().ok_or_else(damaged)?;
        if !(1..=FORMAT).contains(format) {
            return Err(if *format > FORMAT { Error::NewerFormat(*format) } else { damaged() });
        }
        let (nonce, msg) = rest.split_first_chunk::<12>().ok_or_else(damaged)?;
        let mut keys = iter::once(&self.current).chain(&self.previous);
        let key = keys.find(|key| key.id == *id).ok_or(Error::WrongKey)?;
        let payload = Payload { msg, aad: &self.context(*format, *id, position) };
        let plaintext = key.cipher.decrypt(nonce.into(), payload).map_err(|_| damaged())?;
        let plaintext = Secret::new(plaintext);
        match format {
            1 => read(&[block::unpack_format_1(plaintext.expose()).ok_or_else(damaged)?]),
            _ => read(&block::unpack(plaintext.expose()).ok_or_else(damaged)?),
        }
        Ok(())
    }

    fn context(&self, format: u8, key_id: [u8; 4], position: u64) -> [u8; 45] {
        let mut context = [format; 45];
        context[1..5].copy_from_slice(&key_id);
        context[5..37].copy_from_slice(&self.scope);
        context[37..].copy_from_slice(&position.to_be_bytes());
        context
    }
}
