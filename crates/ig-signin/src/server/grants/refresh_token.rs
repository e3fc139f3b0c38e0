//! Refresh tokens. Each holds the id of its sign-in and the number of earlier refreshes.
//!
//! It is signed and not stored. So an old one is recognised however late it is replayed, and the
//! present one can be handed out again to a client that asks twice.

use ig_core::{KeyRing, MasterKey, SecretString, base64url};

/// It carries the format's version.
const PREFIX: &str = "igrt1_";

#[derive(Debug, PartialEq, Eq)]
pub(super) struct RefreshToken {
    pub(super) sign_in_id: String,
    pub(super) generation: u64,
}

impl RefreshToken {
    pub(super) fn sign(&self, key: &MasterKey) -> SecretString {
        let claim = format!("{PREFIX}{}.{}", self.sign_in_id, self.generation);
        let tag = key.derive(claim.as_bytes(), b"ig-signin refresh token");
        let tag = SecretString::from(base64url::encode(tag.expose()));
        [&claim, ".", tag.expose()].concat().into()
    }

    /// What `text` says, if one of `keys` signed it.
    pub(super) fn verify(text: &SecretString, keys: &KeyRing) -> Option<Self> {
        let mut parts = text.expose().strip_prefix(PREFIX)?.split('.');
        let token =
            Self { sign_in_id: parts.next()?.into(), generation: parts.next()?.parse().ok()? };
        let is_genuine = keys.iter().any(|key| token.sign(key) == *text);
        is_genuine.then_some(token)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_verifies_only_unchanged_and_under_its_key() {
        let key = MasterKey::generate().unwrap();
        let token = RefreshToken { sign_in_id: "abc".into(), generation: 7 };
        let text = token.sign(&key);
        let other = KeyRing::new(MasterKey::generate().unwrap());
        assert_eq!(RefreshToken::verify(&text, &other), None);

        let rotated = other.with_previous(key);
        assert_eq!(RefreshToken::verify(&text, &rotated), Some(token));
        for (old, new) in [(".7.", ".8."), (".7.", ".07."), ("_abc", "_abd")] {
            let changed = text.expose().replacen(old, new, 1).into();
            assert_eq!(RefreshToken::verify(&changed, &rotated), None, "{new}");
        }
    }
}
