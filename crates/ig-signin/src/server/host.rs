//! What the authorization server needs from the program that accepts its tokens.

use ig_capability::{Header, Token};
use ig_core::{MasterKey, SecretString};
use ig_store_traits::{StoreError, async_trait};

use super::profile::Profile;
use crate::person::Person;

/// The program that accepts the tokens, and keeps their revocations and their audit.
///
/// # Errors
///
/// Return a [`StoreError`] when you cannot tell, or cannot record. The client then gets no token,
/// and is told to try again.
#[async_trait]
pub trait Host: Send + Sync {
    /// Records a sign-in, before its first token is handed out.
    async fn record(&self, sign_in: NewSignIn<'_>) -> Result<(), StoreError>;

    /// Why `token` would be refused, if it has been revoked or halted.
    async fn obstacle(&self, token: &Token) -> Result<Option<String>, StoreError>;

    /// Revokes every token that has this header.
    async fn revoke(&self, header: &Header, reason: &str) -> Result<(), StoreError>;

    /// Verifies a JWT that a service wants to exchange. By default, none is accepted.
    async fn verify_jwt(&self, jwt: &SecretString) -> Result<JwtHolder, JwtRefusal> {
        let _ = jwt;
        Err(JwtRefusal::Invalid("this server accepts no JWTs".into()))
    }

    /// The keys that `profile` asks for, by their names in the token response. `key` signed
    /// `token`. By default, there are none.
    ///
    /// # Errors
    ///
    /// Fails if a key cannot be made.
    fn companion_keys(
        &self,
        token: &Token,
        key: &MasterKey,
        profile: &Profile,
    ) -> Result<Vec<(&'static str, SecretString)>, StoreError> {
        let _ = (token, key, profile);
        Ok(Vec::new())
    }
}

/// A sign-in that is about to begin.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NewSignIn<'a> {
    /// The token that all of its access tokens are derived from. It is never handed out.
    pub token: &'a Token,
    /// Who has signed in.
    pub person: &'a Person,
    /// What the client calls itself. It is `None` for a service that exchanged a JWT.
    pub client_name: Option<&'a str>,
    /// What it may do.
    pub profile: &'a Profile,
}

/// What a verified JWT says.
#[derive(Clone, Debug)]
#[expect(clippy::exhaustive_structs, reason = "a host writes it as a literal")]
pub struct JwtHolder {
    /// Its subject.
    pub person: Person,
    /// Its scopes.
    pub scopes: Vec<String>,
    /// Its `iat`, in Unix seconds.
    pub issued_at: Option<i64>,
    /// Its `exp`, in Unix seconds.
    pub expires_at: Option<i64>,
}

/// Why a JWT was not accepted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum JwtRefusal {
    /// It is bad, for this reason, which the service is told.
    Invalid(String),
    /// It cannot be checked now.
    Outage,
}
