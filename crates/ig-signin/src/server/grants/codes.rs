//! Authorization codes, each of which starts one sign-in.

use std::time::Duration;

use ig_core::SecretString;
use ig_core::crypto::constant_time_eq;
use ig_store::{RecordKeeper, Records};
use serde::{Deserialize, Serialize};

use super::request::Request;
use super::sign_in::SignIn;
use super::sign_ins::{SignIns, Tokens, profile_of};
use crate::person::Person;
use crate::secrets::{digest, random_text};
use crate::server::clients::Credentials;
use crate::server::config::Settings;
use crate::server::error::OAuthError;
use crate::time::{after, now};

const LIFETIME: Duration = Duration::from_mins(2);

/// How long a used code is remembered, to detect its reuse.
const REMEMBERED_FOR: Duration = Duration::from_hours(1);

pub(in crate::server) struct Codes {
    /// By the digest of the code.
    records: Records<Code>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Code {
    request: Request,
    person: Person,
    /// The sign-in that it has started, once it has been used.
    started: Option<SignIn>,
}

/// What a client presents at the token endpoint.
pub(in crate::server) struct Redemption<'a> {
    pub(in crate::server) code: &'a SecretString,
    pub(in crate::server) code_verifier: &'a SecretString,
    /// OAuth 2.1 leaves it out, since the verifier does its job.
    pub(in crate::server) redirect_uri: Option<&'a str>,
    pub(in crate::server) credentials: &'a Credentials,
}

impl Codes {
    pub(in crate::server) fn new(records: &RecordKeeper) -> Self {
        Self { records: records.records("signin-code") }
    }

    pub(in crate::server) async fn issue(
        &self,
        request: Request,
        person: Person,
    ) -> Result<SecretString, OAuthError> {
        let code = SecretString::from(random_text()?);
        let unused = Code { request, person, started: None };
        self.records.put(&digest(code.expose()), &unused, after(LIFETIME)).await?;
        Ok(code)
    }

    /// Redeems a code and starts the sign-in. A refused attempt also uses up the code, but an
    /// outage does not.
    pub(in crate::server) async fn redeem(
        &self,
        redemption: &Redemption<'_>,
        sign_ins: &SignIns,
        settings: &Settings,
    ) -> Result<Tokens, OAuthError> {
        let gone = || OAuthError::invalid_grant("the code is unknown, used or expired");
        let id = digest(redemption.code.expose());
        // The loop repeats only if another request has just used the same code.
        loop {
            let seen = self.records.get(&id, now()).await?.ok_or_else(gone)?;
            let Code { request, person, started } = &seen.value;
            let checked = redemption.check(request);
            if let Some(sign_in) = started {
                // End the sign-in only if the verifier is right. Otherwise anyone who found a used
                // code in a log could end it.
                if checked.is_ok() {
                    sign_ins.end(sign_in, "its code was used twice").await?;
                    self.records.remove(&id).await?;
                }
                return Err(gone());
            }
            if let Err(refusal) = checked {
                self.records.remove(&id).await?;
                return Err(refusal);
            }

            let profile = profile_of(person, settings)?;
            let client = Some(request.client.clone());
            let sign_in =
                SignIn::new(person.clone(), client, sign_ins.keys.current(), &settings.config)?;
            let tokens = sign_ins.tokens(&sign_in, profile, settings, None).await??;
            let used = Code { started: Some(sign_in.clone()), ..seen.value.clone() };
            if !self.records.replace(&id, &seen, &used, after(REMEMBERED_FOR), now()).await? {
                continue;
            }
            if let Err(outage) = sign_ins.record(&sign_in, profile).await {
                self.records.put(&id, &seen.value, seen.expires).await?;
                return Err(outage);
            }
            return Ok(tokens);
        }
    }
}

impl Redemption<'_> {
    fn check(&self, request: &Request) -> Result<(), OAuthError> {
        request.client.authenticate(self.credentials)?;
        if self.redirect_uri.is_some_and(|uri| uri != request.redirect_uri.as_str()) {
            return Err(OAuthError::invalid_grant("the code was sent to another redirect_uri"));
        }
        let verifier = self.code_verifier.expose();
        if !(43..=128).contains(&verifier.len()) {
            return Err(OAuthError::invalid_grant("code_verifier must have 43 to 128 characters"));
        }
        if !constant_time_eq(digest(verifier).as_bytes(), request.code_challenge.as_bytes()) {
            return Err(OAuthError::invalid_grant("code_verifier does not match code_challenge"));
        }
        Ok(())
    }
}
