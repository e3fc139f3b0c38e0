//! The clients that have registered themselves.
//!
//! Anyone can register, so clients that nobody has approved yet are stored separately. A flood of
//! them then evicts only other unapproved clients.

use std::time::Duration;

use ig_core::SecretString;
use ig_store::{RecordKeeper, Records};
use ig_store_traits::StoreError;

use super::client::{Client, ClientMetadata};
use crate::secrets::{digest, random_text};
use crate::server::config::SignInConfig;
use crate::server::error::OAuthError;
use crate::time::{after, now};

const UNUSED_LIFETIME: Duration = Duration::from_hours(24);
const MAX_ID_BYTES: usize = 64;

pub(in crate::server) struct Registry {
    unused: Records<Client>,
    allowed: Records<Client>,
}

impl Registry {
    pub(in crate::server) fn new(records: &RecordKeeper) -> Self {
        Self {
            unused: records.records("signin-new-client"),
            allowed: records.records("signin-client"),
        }
    }

    /// Registers a client, which must present `secret` if there is one.
    pub(in crate::server) async fn register(
        &self,
        metadata: ClientMetadata,
        secret: Option<&SecretString>,
        config: &SignInConfig,
    ) -> Result<Client, OAuthError> {
        // The time comes first, so that the store lists the oldest first.
        let id = format!("{:012x}-{:.22}", now().0, random_text()?);
        let mut client = metadata.into_client(id)?;
        client.identity.secret_digest = secret.map(|secret| digest(secret.expose()));
        store(&self.unused, &client, lifetime(config).min(UNUSED_LIFETIME), config).await?;
        Ok(client)
    }

    pub(in crate::server) async fn find(&self, id: &str) -> Result<Client, OAuthError> {
        self.get(id).await?.ok_or_else(|| {
            OAuthError::invalid_client(
                "the client is not registered, or its registration has expired; remove this \
                 server from the application and add it again",
            )
        })
    }

    /// Extends the registration of a client that somebody has just allowed, if it has one.
    pub(in crate::server) async fn keep(
        &self,
        id: &str,
        config: &SignInConfig,
    ) -> Result<(), StoreError> {
        let Some(mut client) = self.get(id).await? else { return Ok(()) };
        client.allowed_at = Some(now().0);
        store(&self.allowed, &client, lifetime(config), config).await?;
        self.unused.remove(id).await
    }

    async fn get(&self, id: &str) -> Result<Option<Client>, StoreError> {
        if id.len() > MAX_ID_BYTES || !id.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Ok(None);
        }
        // A client moves from `unused` to `allowed`, so looking in this order cannot miss it.
        for records in [&self.unused, &self.allowed] {
            if let Some(found) = records.get(id, now()).await? {
                return Ok(Some(found.value));
            }
        }
        Ok(None)
    }
}

fn lifetime(config: &SignInConfig) -> Duration {
    Duration::from_secs(config.registration_lifetime_s.into())
}

/// Stores `client`, and drops the oldest others that are over the limit.
async fn store(
    records: &Records<Client>,
    client: &Client,
    lifetime: Duration,
    config: &SignInConfig,
) -> Result<(), StoreError> {
    records.put(&client.identity.id, client, after(lifetime)).await?;
    let excess = records.count(now()).await?.saturating_sub(config.max_registrations.into());
    let excess = usize::try_from(excess).unwrap_or(usize::MAX);
    if excess == 0 {
        return Ok(());
    }
    // Unused clients are listed oldest first. Allowed ones are evicted by their last use, so all
    // are read.
    let needed = if client.allowed_at.is_some() { usize::MAX } else { excess.saturating_add(1) };
    let mut oldest = records.list(None, needed, now()).await?;
    oldest.sort_by_key(|(_, other)| other.allowed_at);
    let others = oldest.into_iter().map(|(id, _)| id).filter(|id| *id != client.identity.id);
    for id in others.take(excess).collect::<Vec<_>>() {
        records.remove(&id).await?;
    }
    Ok(())
}
