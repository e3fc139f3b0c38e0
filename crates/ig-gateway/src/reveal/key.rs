//! A reveal key is its token, signed under a key that is derived for this one purpose.
//!
//! So neither can be made from the other, nothing is stored, and revoking the token also revokes
//! its key. Caveats do not apply to the key, because a person may read the last answer after the
//! token has expired. The key of a JWT is made the same way, from a token that only has the JWT's
//! subject, id and expiry.

use std::time::Duration;

use ig_capability::{CaveatKind, Limits, Mint, Restrictions, Token, VerifiedToken};
use ig_client::AuditEvent;
use ig_core::{KeyError, KeyRing, MasterKey, SecretString, system};
use ig_store_traits::StoreError;

use crate::caller::{Caller, scope_of};
use crate::stores::Stores;

/// A verified reveal key, which says whose placeholders may be revealed.
pub(crate) struct RevealKey {
    token: VerifiedToken,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    TokenFamily,
    /// The token's `root_id` is the scope.
    JwtSubject,
}

/// The key that reveals the placeholders of `token`'s family. `key` is the one that signed `token`.
///
/// # Errors
///
/// Fails only if a master key cannot be built from the 32 derived bytes, which is not expected.
pub fn reveal_key(token: &Token, key: &MasterKey) -> Result<SecretString, KeyError> {
    Kind::TokenFamily.encode(token, key)
}

pub(crate) fn is_reveal_key(bearer: &str) -> bool {
    Kind::of(bearer).is_some()
}

impl RevealKey {
    pub(crate) fn of_token(token: VerifiedToken) -> Self {
        Self { token, kind: Kind::TokenFamily }
    }

    /// The key of a caller with a JWT. An anonymous caller has none.
    pub(crate) fn of_jwt(caller: &Caller<'_>, keys: &KeyRing) -> Option<Self> {
        let mut mint = Mint::new(caller.agent());
        if let Some(expiry) = caller.claims()?.get("exp").and_then(ig_gate::Value::as_f64) {
            mint = mint.restrict(Restrictions::new().expires_at(expiry as i64));
        }
        let minted = mint.issue(keys.current()).ok()?;
        let mut header = minted.header().clone();
        header.tenant = caller.tenant().into();
        header.root_id = caller.scope()?.into();
        if !caller.token_id().is_empty() {
            header.id = caller.token_id().into();
        }
        let token =
            Token::sign(keys.current(), header, minted.caveats().to_vec()).verify(keys).ok()?;
        Some(Self { token, kind: Kind::JwtSubject })
    }

    /// What the text says, if it is a genuine key.
    pub(crate) fn read(text: &str, keys: &KeyRing, limits: Limits) -> Option<Self> {
        let kind = Kind::of(text)?;
        let token = Token::decode_within(text.strip_prefix(kind.prefix())?, limits).ok()?;
        let verify = |key| token.clone().verify(&kind.signing_key(&token, key).ok()?.into()).ok();
        Some(Self { token: keys.iter().find_map(verify)?, kind })
    }

    /// The text of a key that was made [of a token](Self::of_token) or [a JWT](Self::of_jwt).
    pub(crate) fn encode(&self, keys: &KeyRing) -> Result<SecretString, KeyError> {
        let minted_by = keys.iter().nth(self.token.key_index()).unwrap_or(keys.current());
        self.kind.encode(self.token.token(), minted_by)
    }

    /// When its token expires, in Unix seconds.
    #[cfg(feature = "models")]
    pub(crate) fn expires_at(&self) -> Option<i64> {
        self.token.token().expires_at()
    }

    pub(crate) fn tenant(&self) -> &str {
        &self.token.header().tenant
    }

    /// The placeholder scope that the key reveals.
    pub(crate) fn scope(&self) -> String {
        match self.kind {
            Kind::TokenFamily => scope_of(self.token.header()),
            Kind::JwtSubject => self.token.header().root_id.clone(),
        }
    }

    /// Says in an audit record whose key it is.
    pub(crate) fn name_in(&self, event: &mut AuditEvent) {
        let header = self.token.header();
        event.tenant.clone_from(&header.tenant);
        event.agent_id.clone_from(&header.subject);
        event.capability_token_id.clone_from(&header.id);
        if self.kind == Kind::TokenFamily {
            event.root_capability_token_id.clone_from(&header.root_id);
        }
    }

    /// The reason why the key is no longer valid, or `None` if it still is.
    pub(crate) async fn why_dead(
        &self,
        keys: &KeyRing,
        stores: &Stores,
    ) -> Result<Option<String>, StoreError> {
        let token = &self.token;
        let reason = stores.stops(token.token()).await?;
        let expires = token.token().caveats().iter().any(|it| it.kind == CaveatKind::Expiry);
        if reason.is_some() || !expires {
            return Ok(reason);
        }
        if token.header().signed_in_with().is_some() {
            // A sign-in cannot be renewed. It ends at the time in the first expiry caveat of each
            // of its tokens.
            let end = token.token().caveats().iter().find(|it| it.kind == CaveatKind::Expiry);
            let has_ended = end.is_some_and(|end| end.exp <= system::unix_seconds());
            return Ok(has_ended.then(|| "the sign-in has ended".into()));
        }
        // The key outlives its token's expiry, so revoking a later renewal must end it too.
        match token.renew(keys.current(), Some(Duration::from_secs(1)), system::unix_seconds()) {
            Ok(renewal) => stores.stops(&renewal).await,
            Err(error) => Ok(Some(error.to_string())),
        }
    }
}

impl Kind {
    fn of(text: &str) -> Option<Self> {
        [Self::TokenFamily, Self::JwtSubject].into_iter().find(|it| text.starts_with(it.prefix()))
    }

    /// It carries the format's version.
    fn prefix(self) -> &'static str {
        match self {
            Self::TokenFamily => "igr1_",
            Self::JwtSubject => "igrj1_",
        }
    }

    fn encode(self, token: &Token, key: &MasterKey) -> Result<SecretString, KeyError> {
        let key = self.signing_key(token, key)?;
        let signed = Token::sign(&key, token.header().clone(), token.caveats().to_vec());
        Ok([self.prefix(), signed.encode().expose()].concat().into())
    }

    /// It depends on the whole token, so that a key's holder cannot append a caveat.
    fn signing_key(self, token: &Token, key: &MasterKey) -> Result<MasterKey, KeyError> {
        let purpose: &[u8] = match self {
            Self::TokenFamily => b"ig-gateway reveal key 1",
            Self::JwtSubject => b"ig-gateway reveal key of a JWT 1",
        };
        MasterKey::from_bytes(key.derive(&token.fingerprint(), purpose).expose())
    }
}
