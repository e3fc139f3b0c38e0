//! One sign-in, and the tokens that it stands for.
//!
//! A sign-in is represented by one capability token with the same lifetime, which is never handed
//! out. Each access token is a child of that one with an earlier expiry. All therefore have one
//! `jti` and the same counters, and so share their budgets, placeholders, memory and revocation.

use ig_capability::{BuildError, Header, Mint, Restrictions, Token};
use ig_core::system::{RandomError, random};
use ig_core::{KeyRing, MasterKey, base64url};
use ig_store_traits::{UnixMillis, UnixSeconds};
use serde::{Deserialize, Serialize};

use crate::person::Person;
use crate::server::clients::ClientIdentity;
use crate::server::config::SignInConfig;
use crate::server::profile::Profile;
use crate::time::now;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SignIn {
    pub(super) person: Person,
    /// `None` for a service that exchanged a JWT.
    pub(super) client: Option<ClientIdentity>,
    started_at: i64,
    ends_at: i64,
    /// What makes its `jti` unique.
    seed: [u8; 12],
    /// The id of the master key that signs all of its tokens. It must not change, because the key
    /// of its signed memory is derived from it.
    key_id: String,
    /// The generation of the refresh token that is currently valid.
    pub(super) generation: u64,
    /// When the one before that was used, in Unix milliseconds.
    pub(super) refreshed_at: i64,
}

impl SignIn {
    pub(super) fn new(
        person: Person,
        client: Option<ClientIdentity>,
        key: &MasterKey,
        config: &SignInConfig,
    ) -> Result<Self, RandomError> {
        let started_at = now().to_seconds().0;
        Ok(Self {
            person,
            client,
            started_at,
            ends_at: started_at.saturating_add(config.lifetime_s.into()),
            seed: random()?,
            key_id: key_id(key),
            generation: 0,
            refreshed_at: 0,
        })
    }

    /// When its records expire.
    pub(super) fn end(&self) -> Option<UnixMillis> {
        Some(UnixSeconds(self.ends_at).to_millis())
    }

    /// The key that signs its tokens, unless that has been retired.
    pub(super) fn key<'a>(&self, keys: &'a KeyRing) -> Option<&'a MasterKey> {
        keys.iter().find(|key| key_id(key) == self.key_id)
    }

    /// The token that its access tokens are derived from.
    pub(super) fn parent_token(
        &self,
        profile: &Profile,
        key: &MasterKey,
    ) -> Result<Token, BuildError> {
        profile.issue(self.mint(), key, self.started_at, self.seed)
    }

    /// The header of all its tokens, which depends on neither the profile nor the key.
    pub(super) fn header(&self, any_key: &MasterKey) -> Result<Header, BuildError> {
        Ok(self.mint().issue_at(any_key, self.started_at, self.seed)?.header().clone())
    }

    /// When an access token that is made at the Unix second `now` expires.
    pub(super) fn token_expiry(&self, now: i64, config: &SignInConfig) -> i64 {
        now.saturating_add(config.token_lifetime_s.into()).min(self.ends_at)
    }

    fn mint(&self) -> Mint {
        Mint::new(&self.person.subject)
            .issuer(&[Header::SIGN_IN_PREFIX, &self.person.issuer].concat())
            .tenant(&self.person.tenant)
            .restrict(Restrictions::new().expires_at(self.ends_at))
    }
}

fn key_id(key: &MasterKey) -> String {
    base64url::encode(key.derive(b"", b"ig-signin key id").expose())
}
