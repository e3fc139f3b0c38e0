//! Signs the state that a browser carries during a sign-in, so that an unauthenticated visit stores
//! nothing on the server.

use ig_core::crypto::{HmacKey, constant_time_eq};
use ig_core::{KeyRing, MasterKey, base64url};
use serde::{Serialize, de::DeserializeOwned};

/// The number is the version of what is signed.
const PURPOSE: &[u8] = b"ig-signin attempt 1";

pub(super) struct Signer {
    keys: KeyRing,
    salt: &'static [u8],
}

impl Signer {
    /// A text that is signed for one `kind` of use does not verify for another.
    pub(super) fn new(keys: &KeyRing, kind: &'static str) -> Self {
        Self { keys: keys.clone(), salt: kind.as_bytes() }
    }

    /// `None` if the value has no JSON form.
    pub(super) fn sign(&self, value: &impl Serialize) -> Option<String> {
        let payload = base64url::encode(serde_json::to_vec(value).ok()?);
        let tag = self.tag(self.keys.current(), &payload);
        Some(format!("{payload}.{tag}"))
    }

    pub(super) fn verify<T: DeserializeOwned>(&self, text: &str) -> Option<T> {
        let (payload, tag) = text.split_once('.')?;
        let has_signed = |key| constant_time_eq(self.tag(key, payload).as_bytes(), tag.as_bytes());
        if !self.keys.iter().any(has_signed) {
            return None;
        }
        serde_json::from_slice(&base64url::decode(payload).ok()?).ok()
    }

    fn tag(&self, key: &MasterKey, payload: &str) -> String {
        let key = HmacKey::new(key.derive(self.salt, PURPOSE).expose());
        base64url::encode(key.sign(payload.as_bytes()).expose())
    }
}
