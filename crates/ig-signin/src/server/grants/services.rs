//! Services that exchange a JWT for a token (RFC 8693).
//!
//! A service has one sign-in at a time, and each exchange refreshes it. Otherwise it would get new
//! budgets by asking again, and would lose its placeholders with each exchange.

use ig_core::{Printable, SecretString};
use ig_store::{RecordKeeper, Records, Versioned};
use serde::{Deserialize, Serialize};

use super::sign_in::SignIn;
use super::sign_ins::{SignIns, Tokens};
use crate::secrets::digest;
use crate::server::config::Settings;
use crate::server::error::OAuthError;
use crate::server::host::{JwtHolder, JwtRefusal};
use crate::server::profile::Profile;
use crate::time::now;

pub(in crate::server) struct Services {
    /// By the digest of the service's id.
    records: Records<Service>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Service {
    sign_in: Option<SignIn>,
    /// When a sign-in of this service was last found to be revoked, in Unix seconds. Any JWT that
    /// was issued before then may be the one that leaked.
    revoked_at: Option<i64>,
}

/// One request, whose JWT has been verified.
struct Exchange<'a> {
    records: &'a Records<Service>,
    sign_ins: &'a SignIns,
    settings: &'a Settings,
    profile: &'a Profile,
    holder: &'a JwtHolder,
    id: String,
}

impl Services {
    pub(in crate::server) fn new(records: &RecordKeeper) -> Self {
        Self { records: records.records("signin-service") }
    }

    pub(in crate::server) async fn exchange(
        &self,
        jwt: &SecretString,
        sign_ins: &SignIns,
        settings: &Settings,
    ) -> Result<Tokens, OAuthError> {
        // RFC 8693 has `invalid_request` for every token that is not accepted.
        let holder = &sign_ins.host.verify_jwt(jwt).await.map_err(|refusal| match refusal {
            JwtRefusal::Invalid(reason) => OAuthError::invalid_request(reason),
            JwtRefusal::Outage => OAuthError::outage("a JWT cannot be checked"),
        })?;
        // The verifier's leeway admits a JWT that would give a token with no time left.
        if holder.expires_at.is_some_and(|time| time <= now().to_seconds().0) {
            return Err(OAuthError::invalid_request("the JWT has expired"));
        }
        let Some(profile) = settings.profile_of_service(holder) else {
            let problem = "no profile with exchange = true matches this JWT's subject or groups \
                           and its scopes";
            tracing::warn!("{problem}: its subject is {}", Printable(&holder.person.subject));
            return Err(OAuthError::invalid_request(problem));
        };
        let id = digest(&holder.person.id());
        let exchange = Exchange { records: &self.records, sign_ins, settings, profile, holder, id };
        loop {
            if let Some(tokens) = exchange.attempt().await? {
                return Ok(tokens);
            }
        }
    }
}

impl Exchange<'_> {
    /// Gives `None` if the service's record has changed, and must be read again.
    async fn attempt(&self) -> Result<Option<Tokens>, OAuthError> {
        let Self { sign_ins, settings, profile, holder, .. } = *self;
        let seen = self.records.get(&self.id, now()).await?;
        let service = seen.as_ref().map(|seen| seen.value.clone()).unwrap_or_default();
        if service.revoked_at.is_some() && holder.issued_at <= service.revoked_at {
            let reason = "a sign-in of this service was revoked; get a newer JWT, with an iat";
            return Err(OAuthError::invalid_request(reason));
        }
        if let Some(sign_in) = service.sign_in.as_ref().filter(|it| it.end() > Some(now())) {
            let outcome = sign_ins.tokens(sign_in, profile, settings, holder.expires_at).await?;
            if outcome.is_err() {
                let revoked_at = Some(now().to_seconds().0).max(holder.issued_at);
                self.store(seen.as_ref(), &Service { sign_in: None, revoked_at }).await?;
            }
            return Ok(outcome.ok());
        }

        let key = sign_ins.keys.current();
        let sign_in = SignIn::new(holder.person.clone(), None, key, &settings.config)?;
        let tokens = sign_ins.tokens(&sign_in, profile, settings, holder.expires_at).await??;
        let started = Service { sign_in: Some(sign_in.clone()), revoked_at: service.revoked_at };
        if !self.store(seen.as_ref(), &started).await? {
            return Ok(None);
        }
        if let Err(error) = sign_ins.record(&sign_in, profile).await {
            // The next exchange must not carry on a sign-in that the audit does not know.
            self.records.put(&self.id, &Service { sign_in: None, ..started }, None).await?;
            return Err(error);
        }
        Ok(Some(tokens))
    }

    /// Stores `service` if the record is still as `seen`, and returns whether it did. Like a
    /// revocation, a record with `revoked_at` never expires.
    async fn store(
        &self,
        seen: Option<&Versioned<Service>>,
        service: &Service,
    ) -> Result<bool, OAuthError> {
        let expires = service.sign_in.as_ref().and_then(SignIn::end);
        let expires = expires.filter(|_| service.revoked_at.is_none());
        Ok(match seen {
            Some(seen) => self.records.replace(&self.id, seen, service, expires, now()).await?,
            None => self.records.insert(&self.id, service, expires, now()).await?,
        })
    }
}
