//! One login to one server: the one that all callers share, or one person's own.

use std::sync::Arc;
use std::time::Duration;

use ig_store_traits::UnixMillis;
use serde_json::json;

use crate::challenge::{Challenge, add_scopes};
use crate::discovery::{Discovered, is_same_issuer};
use crate::error::Error;
use crate::fetch::Fetcher;
use crate::grant::{Client, Grant, Terms, now};
use crate::probe::probe;
use crate::server::HostedServer;
use crate::token::TokenEndpoint;

/// How long a server's demand for more scopes is remembered for the next login.
const DEMAND_LIFE: Duration = Duration::from_hours(24 * 7);

/// An account at a server, which can hold one login. Clones are handles to the same account.
#[derive(Clone, Debug)]
pub struct Account {
    pub(crate) server: Arc<HostedServer>,
    pub(crate) id: String,
    pub(crate) is_personal: bool,
}

/// What is known of a login. It holds no token.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// The authorization server.
    pub issuer: String,
    /// The scopes that were asked for.
    pub scopes: Vec<String>,
    /// The scopes that the server has demanded since, which another login would ask for.
    pub missing_scopes: Vec<String>,
    /// When the login ends, if it cannot be refreshed and the provider has said so.
    pub ends_at: Option<UnixMillis>,
}

/// The outcome of a logout.
#[derive(Clone, Debug)]
#[expect(clippy::exhaustive_enums, reason = "a user must be told of each outcome")]
pub enum Logout {
    /// There was no login.
    NotLoggedIn,
    /// The tokens are deleted, and the provider has revoked them.
    Revoked,
    /// The tokens are deleted, but the provider has not revoked them, for this reason.
    Deleted(Error),
}

/// The scopes that a login will request, and the provider to request them from.
pub(crate) struct Plan {
    pub(crate) fetcher: Fetcher,
    pub(crate) found: Discovered,
    pub(crate) scopes: Vec<String>,
}

impl Account {
    /// The account that all callers share.
    pub fn shared(server: &Arc<HostedServer>) -> Self {
        Self { server: Arc::clone(server), id: server.record_id(&json!(null)), is_personal: false }
    }

    /// The personal account of `person`, which may be any text that identifies them uniquely.
    pub fn personal(server: &Arc<HostedServer>, person: &str) -> Self {
        Self { server: Arc::clone(server), id: server.record_id(&json!(person)), is_personal: true }
    }

    /// Every account of the server that is logged in.
    ///
    /// # Errors
    ///
    /// Fails if the store does not answer.
    pub async fn all(server: &Arc<HostedServer>) -> Result<Vec<Self>, Error> {
        let shared = Self::shared(server).id;
        let account = |id| Self { server: Arc::clone(server), is_personal: id != shared, id };
        Ok(server.account_ids().await?.into_iter().map(account).collect())
    }

    /// The server that this is an account of.
    pub fn server(&self) -> &HostedServer {
        &self.server
    }

    /// The login, or `None` if there is none that still works.
    ///
    /// # Errors
    ///
    /// Fails if the store does not answer.
    pub async fn status(&self) -> Result<Option<Status>, Error> {
        let Some(grant) = self.grant().await? else { return Ok(None) };
        let can_renew = self.can_renew(&grant);
        if grant.tokens.has_expired() && !can_renew {
            return Ok(None);
        }
        let mut missing_scopes = self.demand().await?.scopes;
        missing_scopes.retain(|scope| !grant.terms.scopes.contains(scope));
        Ok(Some(Status {
            issuer: grant.terms.issuer,
            scopes: grant.terms.scopes,
            missing_scopes,
            ends_at: grant.tokens.expires_at.filter(|_| !can_renew).map(UnixMillis),
        }))
    }

    /// Deletes the tokens, and asks the provider to revoke them.
    ///
    /// A running [`Access`](crate::Access) stops using them within its `MAX_DELAY`.
    ///
    /// # Errors
    ///
    /// Fails if the store does not answer.
    pub async fn log_out(&self) -> Result<Logout, Error> {
        self.server.demands.remove(&self.id).await?;
        let Some(grant) = self.server.grants.take(&self.id, now()).await? else {
            return Ok(Logout::NotLoggedIn);
        };
        Ok(self.revoke(&grant).await.map_or_else(Logout::Deleted, |()| Logout::Revoked))
    }

    pub(crate) async fn revoke(&self, grant: &Grant) -> Result<(), Error> {
        let Some(endpoint) = &grant.terms.revocation_endpoint else {
            return Err(Error::Unusable("it has no revocation endpoint".into()));
        };
        let fetcher = self.server.fetcher().await?;
        let client = TokenEndpoint::new(&fetcher, &self.server.config, &grant.terms)?;
        client.revoke(endpoint, &grant.tokens).await
    }

    pub(crate) async fn grant(&self) -> Result<Option<Grant>, Error> {
        Ok(self.server.grants.get(&self.id, now()).await?.map(|stored| stored.value))
    }

    pub(crate) fn can_renew(&self, grant: &Grant) -> bool {
        grant.tokens.refresh.is_some() || self.server.config.acts_for_itself()
    }

    /// Stores what the server has demanded, so that the next login in any process asks for it.
    pub(crate) async fn note_demand(&self, mut challenge: Challenge) -> Result<(), Error> {
        let before = self.demand().await?;
        challenge.merge(before.clone());
        if challenge != before {
            let expires = now().saturating_add(DEMAND_LIFE);
            self.server.demands.put(&self.id, &challenge, Some(expires)).await?;
        }
        Ok(())
    }

    async fn demand(&self) -> Result<Challenge, Error> {
        let stored = self.server.demands.get(&self.id, now()).await?;
        Ok(stored.map(|stored| stored.value).unwrap_or_default())
    }

    /// Repeats discovery, since the server may have moved to another authorization server.
    pub(crate) async fn plan(&self) -> Result<Plan, Error> {
        let mut challenge = probe(&self.server.endpoint).await?;
        challenge.merge(self.demand().await?);
        let fetcher = self.server.fetcher().await?;
        let found = self.server.discover(&fetcher, &challenge).await?;
        if let Some(scopes) = self.server.config.scopes.clone() {
            return Ok(Plan { fetcher, found, scopes });
        }
        // A login for a wider scope must not lose the scopes that the last one had.
        let last = self.grant().await?.map(|grant| grant.terms);
        let last = last.filter(|last| is_same_issuer(&last.issuer, &found.provider.issuer));
        let mut scopes = last.map(|last| last.scopes).unwrap_or_default();
        add_scopes(&mut scopes, challenge.scopes);
        if scopes.is_empty() {
            add_scopes(&mut scopes, found.resource_scopes.clone());
        }
        Ok(Plan { fetcher, found, scopes })
    }
}

impl Plan {
    pub(crate) fn terms(&self, client: Client) -> Terms {
        let provider = &self.found.provider;
        Terms {
            issuer: provider.issuer.clone(),
            token_endpoint: provider.token_endpoint.clone(),
            revocation_endpoint: provider.revocation_endpoint.clone(),
            client,
            resource: self.found.resource.clone(),
            scopes: self.scopes.clone(),
        }
    }
}
