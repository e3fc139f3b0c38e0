//! One-time tickets, and the sessions that they are traded for.

use std::time::Duration;

use ig_core::crypto::sha256;
use ig_core::{Secret, SecretString, base64url, system};
use ig_signin::Person;
use ig_store::{RecordKeeper, Records};
use ig_store_traits::{StoreError, UnixMillis};

use crate::operator::Operator;

pub(crate) const LINK_LIFETIME: Duration = Duration::from_hours(1);

/// A person's groups are read only at sign-in, so removing them from a group can take this long to
/// have an effect.
pub(crate) const SESSION_LIFETIME: Duration = Duration::from_hours(8);

#[derive(Clone)]
pub(crate) struct Sessions {
    tickets: Records<Operator>,
    sessions: Records<Operator>,
}

/// A session's secret, in two halves. Every request needs both.
pub(crate) struct Credentials {
    /// The half in the cookie. No script can read it, but a browser sends it to every port of the
    /// host, which may include a server that an agent has started.
    pub(crate) cookie: SecretString,
    /// The half that the page stores where only its own origin can read it, and sends in a header.
    /// No other site can make a browser send it.
    pub(crate) key: SecretString,
}

impl Sessions {
    pub(crate) fn new(keeper: &RecordKeeper) -> Self {
        Self {
            tickets: keeper.records("console-ticket"),
            sessions: keeper.records("console-session"),
        }
    }

    pub(crate) async fn issue_ticket(
        &self,
        operator: &Operator,
        lifetime: Duration,
    ) -> Result<SecretString, StoreError> {
        let ticket = random_secret()?;
        let expires = now().saturating_add(lifetime);
        self.tickets.put(&id_of(&ticket), operator, Some(expires)).await?;
        Ok(ticket)
    }

    /// Starts a session, unless the ticket is unknown, used or expired.
    pub(crate) async fn redeem(
        &self,
        ticket: &SecretString,
    ) -> Result<Option<Credentials>, StoreError> {
        let Some(operator) = self.tickets.take(&id_of(ticket), now()).await? else {
            return Ok(None);
        };
        let credentials = Credentials { cookie: random_secret()?, key: random_secret()? };
        let expires = now().saturating_add(SESSION_LIFETIME);
        self.sessions.put(&credentials.id(), &operator, Some(expires)).await?;
        Ok(Some(credentials))
    }

    pub(crate) async fn find(
        &self,
        credentials: &Credentials,
    ) -> Result<Option<Operator>, StoreError> {
        Ok(self.sessions.get(&credentials.id(), now()).await?.map(|session| session.value))
    }

    pub(crate) async fn end(&self, credentials: &Credentials) -> Result<(), StoreError> {
        self.sessions.remove(&credentials.id()).await
    }

    pub(crate) async fn end_all_of(&self, who: &str) -> Result<usize, StoreError> {
        let is_them = |it: &Person| it.name.eq_ignore_ascii_case(who) || it.subject == who;
        let mut sessions = self.sessions.list(None, usize::MAX, now()).await?;
        sessions.retain(|(_, operator)| operator.person.as_ref().is_some_and(is_them));
        for (id, _) in &sessions {
            self.sessions.remove(id).await?;
        }
        Ok(sessions.len())
    }
}

impl Credentials {
    fn id(&self) -> String {
        id_of(&self.cookie) + &id_of(&self.key)
    }
}

fn id_of(secret: &SecretString) -> String {
    base64url::encode(sha256(secret.expose().as_bytes()))
}

fn random_secret() -> Result<SecretString, StoreError> {
    let bytes = Secret::new(system::random::<32>().map_err(StoreError::new)?);
    Ok(base64url::encode(bytes.expose()).into())
}

fn now() -> UnixMillis {
    UnixMillis(system::unix_millis())
}
