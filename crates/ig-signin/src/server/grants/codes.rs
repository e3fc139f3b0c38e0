//! Authorization codes, each of which starts one sign-in.

use std::time::Duration;

use ig_core::SecretString;
use ig_core::crypto::constant_time_eq;
use ig_store::{RecordKeeper, Records};
use serde::{Deserialize, Serialize};

use super::request::Request;
use super::sign_ins::{SignIns, Tokens};
use crate::person::Person;
use crate::secrets::{digest, random_text};
use crate::server::clients::Credentials;
use crate::server::config::Settings;
use crate::server::error::OAuthError;
use crate::time::{after, now};

const LIFETIME: Duration = Duration::from_mins(2);

/// How long a code is remembered after its use, to notice a second one.
const REMEMBERED_FOR: Duration = Duration::from_hours(1);

pub(in crate::server) struct Codes {
    unused: Records<UnusedCode>,
    used: Records<UsedCode>,
}

#[derive(Serialize, Deserialize)]
struct UnusedCode {
    request: Request,
    person: Person,
}

#[derive(Serialize, Deserialize)]
struct UsedCode {
    request: Request,
    sign_in_id: String,
}

/// What a client presents at the token endpoint.
pub(in crate::server) struct Redemption<'a> {
    pub(in crate::server) code: &'a SecretString,
    pub(in crate::server) code_verifier: &'a SecretString,
    pub(in crate::server) redirect_uri: &'a str,
    pub(in crate::server) credentials: &'a Credentials,
}

impl Codes {
    pub(in crate::server) fn new(records: &RecordKeeper) -> Self {
        Self { unused: records.records("signin-code"), used: records.records("signin-used-code") }
    }

    pub(in crate::server) async fn issue(
        &self,
        request: Request,
        person: Person,
    ) -> Result<SecretString, OAuthError> {
        let code = SecretString::from(random_text()?);
        let unused = UnusedCode { request, person };
        self.unused.put(&digest(code.expose()), &unused, after(LIFETIME)).await?;
        Ok(code)
    }

    /// Starts the sign-in. Even an attempt that fails uses the code up.
    pub(in crate::server) async fn redeem(
        &self,
        redemption: &Redemption<'_>,
        sign_ins: &SignIns,
        settings: &Settings,
    ) -> Result<Tokens, OAuthError> {
        let id = digest(redemption.code.expose());
        let Some(UnusedCode { request, person }) = self.unused.take(&id, now()).await? else {
            // Without the verifier, whoever found a used code in a log could end the sign-in.
            if let Some(used) = self.used.get(&id, now()).await?
                && redemption.check(&used.value.request).is_ok()
            {
                sign_ins.end(&used.value.sign_in_id, "its code was used twice").await?;
            }
            return Err(OAuthError::invalid_grant("the code is unknown, used or expired"));
        };
        redemption.check(&request)?;
        let tokens = sign_ins.start(person, request.client.clone(), settings).await?;
        let used = UsedCode { request, sign_in_id: tokens.access_token.header().id.clone() };
        self.used.put(&id, &used, after(REMEMBERED_FOR)).await?;
        Ok(tokens)
    }
}

impl Redemption<'_> {
    fn check(&self, request: &Request) -> Result<(), OAuthError> {
        request.client.authenticate(self.credentials)?;
        if self.redirect_uri != request.redirect_uri.as_str() {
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
