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

/// The lease of a process that has died expires after this long. A running process keeps extending
/// it.
const LEASE: Duration = Duration::from_secs(15);

const LONGEST_WAIT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(25);

/// How long to retry saving new tokens while the store is down. The old refresh token is already
/// used up by then.
const LONGEST_SAVE: Duration = Duration::from_mins(10);
const SAVE_PAUSE: Duration = Duration::from_millis(250);

/// How long a process that has lost its lease is given to store what it got.
const LATE_SAVE: Duration = Duration::from_secs(5);

/// The timeout of a refresh. It is long, because an abandoned request may still use up the refresh
/// token.
const LONGEST_REFRESH: Duration = Duration::from_mins(2);

/// The refusals after which the same refresh token will never work. The last is GitHub's.
const GRANT_ENDED: [&str; 4] =
    ["invalid_grant", "unauthorized_client", "access_denied", "bad_refresh_token"];

impl Account {
    /// Replaces the stored tokens if they are still `old` and new ones can be obtained.
    ///
    /// Do not cancel this future, or the refresh token may be lost.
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
        let mut stored = self.server.grants.get(&self.id, now()).await?;
        if stored.as_ref().is_some_and(|stored| stored.value.is_refreshing) {
            // The last holder lost its lease, most likely to an outage of the store. If it still
            // runs, it is about to store its tokens.
            sleep(LATE_SAVE).await;
            stored = self.server.grants.get(&self.id, now()).await?;
        }
        if stored.as_ref().is_some_and(|stored| Some(&stored.value.tokens) != old) {
            return Ok(());
        }
        if self.server.config.acts_for_itself() {
            return self.log_in_as_client().await;
        }
        match stored {
            Some(stored) => self.refresh(&stored).await,
            None => Ok(()),
        }
    }

    async fn refresh(&self, stored: &Versioned<Grant>) -> Result<(), Error> {
        let old = &stored.value;
        let Some(refresh_token) = &old.tokens.refresh else { return Ok(()) };
        let fetcher = self.server.fetcher().await?.with_timeout(LONGEST_REFRESH);
        let endpoint = TokenEndpoint::new(&fetcher, &self.server.config, &old.terms)?;
        let marked = Grant { is_refreshing: true, ..old.clone() };
        if !self.server.grants.replace(&self.id, stored, &marked, None, now()).await? {
            return Err(Error::Unavailable("its login has just been changed".into()));
        }

        let outcome = endpoint.refresh(refresh_token).await;
        let mut new = Grant { is_refreshing: false, ..old.clone() };
        // The operator can fix a configured secret, but a registration that the provider has lost
        // cannot be repaired.
        let registration = old.terms.client.registration.as_ref();
        let lost = registration
            .filter(|_| outcome.as_ref().is_err_and(|error| error.has_code(&["invalid_client"])));
        let mut failure = None;
        match outcome {
            Ok(tokens) => new.tokens = tokens,
            Err(error) if lost.is_some() || error.has_code(&GRANT_ENDED) => {
                tracing::warn!("a login cannot be refreshed any more: {error}");
                new.tokens.refresh = None;
            }
            Err(error) => failure = Some(error),
        }
        // A logout or a new login in the meantime takes precedence. After a logout, the new tokens
        // must be revoked too.
        if !self.save(old, &new).await? && self.grant().await?.is_none() {
            let _ = self.revoke(&new).await;
        }
        if let Some(record) = lost {
            self.server.clients.remove(record).await?;
        }
        failure.map_or(Ok(()), Err)
    }

    /// Stores `new`, unless `old` has been replaced by other tokens. Returns whether it did.
    async fn save(&self, old: &Grant, new: &Grant) -> Result<bool, Error> {
        let started = Instant::now();
        loop {
            match self.try_save(old, new).await {
                Err(_) if started.elapsed() < LONGEST_SAVE => sleep(SAVE_PAUSE).await,
                outcome => return outcome,
            }
        }
    }

    async fn try_save(&self, old: &Grant, new: &Grant) -> Result<bool, Error> {
        let grants = &self.server.grants;
        while let Some(seen) = grants.get(&self.id, now()).await? {
            // New tokens also override another process's record that the old ones are used up.
            let is_superseded = if new.tokens.issued_at == old.tokens.issued_at {
                seen.value.tokens != old.tokens
            } else {
                seen.value.tokens.issued_at != old.tokens.issued_at
            };
            if seen.value.login != old.login || is_superseded {
                break;
            }
            if grants.replace(&self.id, &seen, new, None, now()).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
