//! Services that exchange a JWT for a token (RFC 8693).
//!
//! A service has one sign-in at a time, and each exchange refreshes it. Otherwise it would get new
//! budgets by asking again, and lose its placeholders whenever it had to.

use ig_core::{Printable, SecretString};
use ig_store::{RecordKeeper, Records};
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

#[derive(Serialize, Deserialize)]
struct Service {
    sign_in: SignIn,
    /// The latest `iat` among the JWTs that were exchanged in this sign-in.
    newest_jwt: Option<i64>,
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
        let Some(profile) = settings.profile_of_service(&holder.person) else {
            let subject = Printable(&holder.person.subject);
            tracing::warn!("no profile in signin.profiles names the service {subject}");
            return Err(OAuthError::invalid_request(
                "no profile in signin.profiles names this JWT",
            ));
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
    /// Gives `None` if another request changed the service's record meanwhile.
    async fn attempt(&self) -> Result<Option<Tokens>, OAuthError> {
        let Self { records, sign_ins, settings, profile, holder, id } = self;
        let seen = records.get(id, now()).await?;
        if let Some(seen) = &seen {
            let sign_in = &seen.value.sign_in;
            let is_newer_jwt = holder.issued_at > seen.value.newest_jwt;
            match sign_ins.tokens(sign_in, profile, settings, holder.expires_at).await? {
                Ok(tokens) if !is_newer_jwt => return Ok(Some(tokens)),
                Ok(tokens) => {
                    let service =
                        Service { sign_in: sign_in.clone(), newest_jwt: holder.issued_at };
                    let is_stored =
                        records.replace(id, seen, &service, seen.expires, now()).await?;
                    return Ok(is_stored.then_some(tokens));
                }
                // A revocation would mean nothing if the same JWT could start the next sign-in.
                Err(_) if !is_newer_jwt => {
                    let reason = "the sign-in of this JWT was revoked; exchange a newer JWT";
                    return Err(OAuthError::invalid_request(reason));
                }
                Err(_) => {}
            }
        }

        let key = sign_ins.keys.current();
        let sign_in = SignIn::new(holder.person.clone(), None, key, &settings.config)?;
        let tokens = sign_ins.tokens(&sign_in, profile, settings, holder.expires_at).await??;
        let expires = sign_in.end();
        let service = Service { sign_in, newest_jwt: holder.issued_at };
        let is_stored = match &seen {
            Some(seen) => records.replace(id, seen, &service, expires, now()).await?,
            None => records.insert(id, &service, expires, now()).await?,
        };
        if !is_stored {
            return Ok(None);
        }
        if let Err(error) = sign_ins.record(&service.sign_in, profile).await {
            // The next exchange must not carry on a sign-in that the audit does not know.
            records.remove(id).await?;
            return Err(error);
        }
        Ok(Some(tokens))
    }
}
