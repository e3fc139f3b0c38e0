//! Replaces an account's tokens once, however many processes want that at the same time.
//!
//! A provider that rotates refresh tokens may end the whole grant when one is used twice. So only
//! the holder of a lease in the store asks the provider, and the others wait for what it stores.

use std::time::Duration;

use ig_core::system::random;
use ig_store::Versioned;
use tokio::time::{Instant, sleep};

use crate::account::Account;
use crate::error::Error;
use crate::grant::{Grant, Tokens, now};
use crate::token::TokenEndpoint;

/// The lease of a process that died ends after this long. One that lives extends it.
const LEASE: Duration = Duration::from_secs(15);

const LONGEST_WAIT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(25);

/// The old refresh token is used up by then, so a store that is down is tried for this long.
const LONGEST_SAVE: Duration = Duration::from_mins(10);
const SAVE_PAUSE: Duration = Duration::from_millis(250);

/// The refusals after which the same refresh token will never work. The last is GitHub's.
const GRANT_ENDED: [&str; 4] =
    ["invalid_grant", "unauthorized_client", "access_denied", "bad_refresh_token"];

impl Account {
    /// Sees to it that the stored tokens are not `old`, if others can be had.
    ///
    /// Run this to its end: a refresh token that is dropped halfway is lost.
    pub(crate) async fn renew(&self, old: Option<&Tokens>) -> Result<(), Error> {
        let holder = u64::from_le_bytes(random()?);
        let started = Instant::now();
        let lease_end = || Some(now().saturating_add(LEASE));
        while !self.server.leases.insert(&self.id, &holder, lease_end(), now()).await? {
            if self.grant().await?.as_ref().map(|grant| &grant.tokens) != old {
                return Ok(());
            }
            if started.elapsed() > LONGEST_WAIT {
                return Err(Error::Unavailable("another process is still refreshing it".into()));
            }
            sleep(POLL).await;
        }
        let outcome = tokio::select! {
            outcome = self.renew_alone(old) => outcome,
            never = self.hold_lease(holder) => match never {},
        };
        self.set_lease(holder, Duration::ZERO).await;
        outcome
    }

    async fn hold_lease(&self, holder: u64) -> std::convert::Infallible {
        loop {
            sleep(LEASE / 4).await;
            self.set_lease(holder, LEASE).await;
        }
    }

    /// Lets the lease end after `left`, if it is still the holder's. If this fails, it just expires.
    async fn set_lease(&self, holder: u64, left: Duration) {
        let leases = &self.server.leases;
        if let Ok(Some(seen)) = leases.get(&self.id, now()).await
            && seen.value == holder
        {
            let end = now().saturating_add(left);
            let _ = leases.replace(&self.id, &seen, &holder, Some(end), now()).await;
        }
    }

    async fn renew_alone(&self, old: Option<&Tokens>) -> Result<(), Error> {
        let stored = self.server.grants.get(&self.id, now()).await?;
        if stored.as_ref().is_some_and(|stored| Some(&stored.value.tokens) != old) {
            return Ok(());
        }
        if self.server.config.acts_for_itself() {
            return self.log_in_as_client().await;
        }
        let Some(stored) = stored else { return Ok(()) };
        let Some(refresh_token) = &stored.value.tokens.refresh else { return Ok(()) };

        let terms = &stored.value.terms;
        let fetcher = self.server.fetcher().await?;
        let endpoint = TokenEndpoint::new(&fetcher, &self.server.config, terms)?;
        let mut grant = stored.value.clone();
        match endpoint.refresh(refresh_token).await {
            Ok(tokens) => grant.tokens = tokens,
            Err(error) if error.has_code(&GRANT_ENDED) => {
                tracing::warn!("a login cannot be refreshed any more: {error}");
                grant.tokens.refresh = None;
            }
            // The operator can mend a configured secret, but a lost registration stays lost.
            Err(error) if error.has_code(&["invalid_client"]) => {
                let Some(record) = &terms.client.registration else { return Err(error) };
                tracing::warn!("a login cannot be refreshed any more: {error}");
                self.server.clients.remove(record).await?;
                grant.tokens.refresh = None;
            }
            Err(error) => return Err(error),
        }
        // A logout or a new login in the meantime stands. After a logout, these tokens must end too.
        if !self.save(&stored, &grant).await? && self.grant().await?.is_none() {
            let _ = self.revoke(&grant).await;
        }
        Ok(())
    }

    async fn save(&self, seen: &Versioned<Grant>, grant: &Grant) -> Result<bool, Error> {
        let started = Instant::now();
        loop {
            match self.server.grants.replace(&self.id, seen, grant, None, now()).await {
                Err(_) if started.elapsed() < LONGEST_SAVE => sleep(SAVE_PAUSE).await,
                outcome => return Ok(outcome?),
            }
        }
    }
}
