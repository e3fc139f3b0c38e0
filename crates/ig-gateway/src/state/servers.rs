//! The servers through which replicas share their state.

use std::env;
use std::sync::Arc;

use ig_core::{SecretString, crypto::sha256};
use ig_store::{PostgresStore, RedisStore};
use ig_store_traits::StoreError;

use super::{StateDir, StateError};
use crate::{Stores, config::OFF};

const REDIS_URL: &str = "INTENTGATE_REDIS_URL";
const POSTGRES_URL: &str = "INTENTGATE_POSTGRES_URL";

#[derive(Clone, Debug, Default)]
pub(super) struct Servers {
    pub(super) redis: Option<SecretString>,
    pub(super) postgres: Option<SecretString>,
}

impl Servers {
    pub(super) fn from_env() -> Self {
        let url = |name| {
            let url = SecretString::from(env::var_os(name)?.to_string_lossy().trim());
            Some(url)
                .filter(|url| !url.expose().is_empty() && !OFF.contains(&url.expose().as_str()))
        };
        Self { redis: url(REDIS_URL), postgres: url(POSTGRES_URL) }
    }

    /// Either holds all that replicas share. With both, Redis takes the counters.
    pub(super) async fn open(&self, state: &StateDir) -> Result<Stores, StateError> {
        let mut stores = match &self.postgres {
            Some(url) => {
                let store =
                    PostgresStore::connect(url.expose()).await.map_err(unusable(POSTGRES_URL))?;
                warn(POSTGRES_URL, store.warnings());
                state.create()?;
                Stores {
                    audit_anchor: Some(state.path.join(anchor_name(url.expose()))),
                    ..store.into()
                }
            }
            None => state.open_file()?,
        };
        if let Some(url) = &self.redis {
            let store =
                Arc::new(RedisStore::connect(url.expose()).await.map_err(unusable(REDIS_URL))?);
            warn(REDIS_URL, store.warnings());
            stores.audit_probe = Some(std::mem::replace(&mut stores.counters, store.clone()));
            if self.postgres.is_none() {
                (stores.revocations, stores.step_ups) = (store.clone(), store.clone());
                (stores.approvals, stores.vault, stores.pins) =
                    (store.clone(), store.clone(), store);
            }
        }
        Ok(stores)
    }
}

/// Each database has a chain of its own, and so an anchor. A new password changes neither.
fn anchor_name(url: &str) -> String {
    let names_a_place = |part: &&str| {
        part.split_once('=')
            .is_none_or(|(key, _)| ["dbname", "host", "options", "port"].contains(&key))
    };
    let place: String = url
        .rsplit('@')
        .next()
        .unwrap_or_default()
        .split(['?', '&'])
        .filter(names_a_place)
        .collect();
    format!("audit-{:.16}.anchor", hex::encode(sha256(place.as_bytes())))
}

fn warn(variable: &str, warnings: &[impl std::fmt::Display]) {
    warnings.iter().for_each(|warning| tracing::warn!("{variable}: {warning}"));
}

fn unusable(variable: &'static str) -> impl Fn(StoreError) -> StateError {
    move |error| StateError::Server { variable, problem: error.to_string() }
}
