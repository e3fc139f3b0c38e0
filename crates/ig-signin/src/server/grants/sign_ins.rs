//! Starts, refreshes and ends sign-ins.

use std::sync::Arc;

use ig_capability::{Restrictions, Token};
use ig_core::{KeyRing, MasterKey, SecretString};
use ig_store::{RecordKeeper, Records};

use super::refresh_token::RefreshToken;
use super::sign_in::SignIn;
use crate::person::Person;
use crate::server::clients::Credentials;
use crate::server::config::Settings;
use crate::server::error::OAuthError;
use crate::server::host::{Host, NewSignIn};
use crate::server::profile::Profile;
use crate::time::now;

pub(in crate::server) struct SignIns {
    /// By the `jti` of their tokens.
    records: Records<SignIn>,
    pub(super) keys: KeyRing,
    pub(super) host: Arc<dyn Host>,
}

/// What the token endpoint hands out.
pub(in crate::server) struct Tokens {
    pub(in crate::server) access_token: Token,
    pub(in crate::server) expires_in: i64,
    /// The refresh token and any keys, by their names in the response.
    pub(in crate::server) companions: Vec<(&'static str, SecretString)>,
}

impl SignIns {
    pub(in crate::server) fn new(
        records: &RecordKeeper,
        keys: KeyRing,
        host: Arc<dyn Host>,
    ) -> Self {
        Self { records: records.records("signin"), keys, host }
    }

    /// Trades a refresh token for new tokens, under the profile that the settings now give.
    pub(in crate::server) async fn refresh(
        &self,
        token: &SecretString,
        credentials: &Credentials,
        settings: &Settings,
    ) -> Result<Tokens, OAuthError> {
        let ended = || OAuthError::invalid_grant("the sign-in has ended; sign in again");
        let RefreshToken { sign_in_id: id, generation } =
            RefreshToken::verify(token, &self.keys)
                .ok_or_else(|| OAuthError::invalid_grant("the refresh token is unknown"))?;
        // The loop repeats only if another request has just refreshed the same sign-in.
        loop {
            let seen = self.records.get(&id, now()).await?.ok_or_else(ended)?;
            let mut sign_in = seen.value.clone();
            sign_in.client.as_ref().ok_or_else(ended)?.authenticate(credentials)?;

            // A token can be ahead of a store that lost its last write in a power cut.
            let is_unused = generation >= sign_in.generation;
            if is_unused {
                sign_in.generation = generation.saturating_add(1);
                sign_in.refreshed_at = now().0;
            } else if !is_repeat(generation, &sign_in, settings) {
                self.end(&sign_in, "a refresh token was used twice").await?;
                let reason = "the refresh token was used before, so the sign-in has ended";
                return Err(OAuthError::invalid_grant(reason));
            }
            let profile = profile_of(&sign_in.person, settings)?;
            let tokens = self.tokens(&sign_in, profile, settings, None).await??;
            if !is_unused
                || self.records.replace(&id, &seen, &sign_in, sign_in.end(), now()).await?
            {
                return Ok(tokens);
            }
        }
    }

    /// Ends the sign-in of a refresh token or an access token. As RFC 7009 asks, a token that is
    /// unknown is no error.
    pub(in crate::server) async fn revoke(
        &self,
        token: &SecretString,
        credentials: &Credentials,
    ) -> Result<(), OAuthError> {
        let Some(id) = self.named_by(token)? else { return Ok(()) };
        let Some(sign_in) = self.records.get(&id, now()).await? else { return Ok(()) };
        let Some(client) = &sign_in.value.client else {
            // A service could otherwise give itself new budgets, with no person involved.
            let problem = "only the operator can end a service's sign-in";
            return Err(OAuthError::new("unsupported_token_type", problem));
        };
        client.authenticate(credentials)?;
        self.end(&sign_in.value, "its client revoked it").await
    }

    pub(super) async fn end(&self, sign_in: &SignIn, reason: &str) -> Result<(), OAuthError> {
        let header = sign_in.header(self.keys.current())?;
        // The revocation comes first, since it alone ends the tokens and their refreshes.
        self.host.revoke(&header, reason).await?;
        Ok(self.records.remove(&header.id).await?)
    }

    /// Makes a new sign-in known to the host and to the other replicas.
    pub(super) async fn record(
        &self,
        sign_in: &SignIn,
        profile: &Profile,
    ) -> Result<(), OAuthError> {
        let token = &sign_in.parent_token(profile, self.keys.current())?;
        let client_name = sign_in.client.as_ref().map(|client| client.name.as_str());
        self.host
            .record(NewSignIn { token, person: &sign_in.person, client_name, profile })
            .await?;
        Ok(self.records.put(&token.header().id, sign_in, sign_in.end()).await?)
    }

    /// The tokens for `sign_in` as of now, which expire by the Unix second `not_after`.
    pub(super) async fn tokens(
        &self,
        sign_in: &SignIn,
        profile: &Profile,
        settings: &Settings,
        not_after: Option<i64>,
    ) -> Result<Result<Tokens, Stopped>, OAuthError> {
        let Some(key) = sign_in.key(&self.keys) else {
            return Ok(Err(Stopped("the key of the sign-in has been retired".into())));
        };
        let issued_at = now().to_seconds().0;
        let expires_at = sign_in.token_expiry(issued_at, &settings.config);
        let expires_at = expires_at.min(not_after.unwrap_or(i64::MAX));
        let parent = sign_in.parent_token(profile, key)?;
        let access_token = parent.attenuate(Restrictions::new().expires_at(expires_at))?;
        if let Some(reason) = self.host.obstacle(&access_token).await? {
            return Ok(Err(Stopped(reason)));
        }
        let mut companions = self.host.companion_keys(&parent, key, profile)?;
        if sign_in.client.is_some() {
            companions.push(("refresh_token", refresh_token(sign_in, &parent, key)));
        }
        Ok(Ok(Tokens {
            access_token,
            expires_in: announced_lifetime(expires_at.saturating_sub(issued_at)),
            companions,
        }))
    }

    fn named_by(&self, token: &SecretString) -> Result<Option<String>, OAuthError> {
        if let Some(refresh_token) = RefreshToken::verify(token, &self.keys) {
            return Ok(Some(refresh_token.sign_in_id));
        }
        let verified = Token::decode(token.expose()).and_then(|token| token.verify(&self.keys));
        let Ok(verified) = verified else { return Ok(None) };
        // A helper that was given a narrower token must not be able to end its parent's sign-in.
        if !verified.token().is_access_token() {
            let problem = "only a token that the token endpoint gave out can be revoked here";
            return Err(OAuthError::new("unsupported_token_type", problem));
        }
        Ok(Some(verified.header().id.clone()))
    }
}

/// Why a sign-in gets no more tokens.
pub(super) struct Stopped(String);

impl From<Stopped> for OAuthError {
    fn from(Stopped(reason): Stopped) -> Self {
        Self::invalid_grant(reason)
    }
}

pub(super) fn profile_of<'a>(
    person: &Person,
    settings: &'a Settings,
) -> Result<&'a Profile, OAuthError> {
    let none = || OAuthError::invalid_grant("no profile in signin.profiles is for this person");
    settings.profile_of_person(person).ok_or_else(none)
}

/// Whether this repeats the last refresh within the grace period. Clients refresh twice when two of
/// their requests find the access token expired.
fn is_repeat(generation: u64, sign_in: &SignIn, settings: &Settings) -> bool {
    let grace_ms = i64::from(settings.config.refresh_grace_s) * 1000;
    let is_recent = now().0.saturating_sub(sign_in.refreshed_at) < grace_ms;
    is_recent && generation.saturating_add(1) == sign_in.generation
}

fn refresh_token(sign_in: &SignIn, parent: &Token, key: &MasterKey) -> SecretString {
    RefreshToken { sign_in_id: parent.header().id.clone(), generation: sign_in.generation }
        .sign(key)
}

/// The lifetime to report, which is slightly shorter than the real one.
///
/// Some clients answer a 401 by opening the browser instead of refreshing, so they must never send
/// a token that expires in transit.
fn announced_lifetime(seconds: i64) -> i64 {
    let margin = 1 + (seconds / 10).min(30);
    (seconds - margin).max(1)
}
