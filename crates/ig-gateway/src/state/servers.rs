//! The servers through which replicas share their state.
#![cfg_attr(
    not(all(feature = "postgres", feature = "redis")),
    allow(unused, reason = "some of this serves only the store that is left out")
)]

use std::env;
use std::sync::Arc;

use ig_core::{SecretString, crypto::sha256};
#[cfg(feature = "postgres")]
use ig_store::PostgresStore;
#[cfg(feature = "redis")]
use ig_store::RedisStore;
use ig_store_traits::StoreError;

use super::StateError;
use super::folder::{ANCHOR, Folder, WITNESS};
use super::variables::{ACCEPT_DATA_LOSS, POSTGRES_URL, REDIS_URL};
use crate::watch::{Contents, Watch, WatchedStore, Witness};
use crate::{Stores, config::OFF};

#[derive(Clone, Debug, Default)]
pub(super) struct Servers {
    pub(super) redis: Option<SecretString>,
    pub(super) postgres: Option<SecretString>,
    /// Whether a Redis without persistence may be used.
    accepts_data_loss: bool,
}

impl Servers {
    pub(super) fn from_env() -> Self {
        let url = |name| {
            let url = SecretString::from(env::var_os(name)?.to_string_lossy().trim());
            Some(url)
                .filter(|url| !url.expose().is_empty() && !OFF.contains(&url.expose().as_str()))
        };
        let accepts_data_loss =
            env::var(ACCEPT_DATA_LOSS).is_ok_and(|value| matches!(value.trim(), "true" | "1"));
        Self { redis: url(REDIS_URL), postgres: url(POSTGRES_URL), accepts_data_loss }
    }

    /// Opens the stores. Redis or Postgres can each hold all shared state. If both are set, Redis
    /// holds the counters.
    pub(super) async fn open(&self, folder: &Folder) -> Result<Stores, StateError> {
        self.require_features()?;
        #[cfg(feature = "redis")]
        let redis = self.connect_to_redis().await?;
        let contents = Contents {
            budgets: self.redis.is_none(),
            decisions: self.redis.is_none() || self.postgres.is_some(),
            audit: true,
        };
        let (mut stores, first) = match &self.postgres {
            #[cfg(feature = "postgres")]
            Some(url) => in_postgres(folder, url.expose(), contents).await?,
            _ => in_file(folder, contents)?,
        };
        let mut watched = vec![first];

        #[cfg(feature = "redis")]
        if let Some((store, place)) = redis {
            stores.ledger = None;
            stores.audit_probe = Some(std::mem::replace(&mut stores.counters, store.clone()));
            if !contents.decisions {
                stores.revocations = store.clone();
                stores.step_ups = store.clone();
                stores.approvals = store.clone();
                stores.vault = store.clone();
                stores.pins = store.clone();
                stores.records = store.clone();
            }
            let contents = Contents { budgets: true, decisions: !contents.decisions, audit: false };
            let witness =
                Witness { path: folder.path.join(format!("redis-{place}.witness")), anchor: None };
            watched.push(WatchedStore::new("Redis".into(), contents, store, Some(witness)));
        }
        stores.folder = Some(folder.path.clone());
        Ok(Stores { watch: Watch::new(watched).into(), ..stores })
    }

    /// Fails if this build lacks a configured store. Falling back to a local file would hide the
    /// state from other replicas.
    fn require_features(&self) -> Result<(), StateError> {
        if self.redis.is_some() && !cfg!(feature = "redis") {
            return Err(StateError::MissingFeature { variable: REDIS_URL, feature: "redis" });
        }
        if self.postgres.is_some() && !cfg!(feature = "postgres") {
            return Err(StateError::MissingFeature { variable: POSTGRES_URL, feature: "postgres" });
        }
        Ok(())
    }

    /// The Redis store, and a name for its location.
    #[cfg(feature = "redis")]
    async fn connect_to_redis(&self) -> Result<Option<(Arc<RedisStore>, String)>, StateError> {
        let Some(url) = &self.redis else { return Ok(None) };
        let store = RedisStore::connect(url.expose()).await.map_err(unusable(REDIS_URL))?;
        if store.lacks_persistence() && !self.accepts_data_loss {
            return Err(StateError::NoPersistence);
        }
        warn(REDIS_URL, store.warnings());
        // Strip the scheme, or it would become part of the name when the URL has no password.
        let address = url.expose().split_once("://").map_or("", |(_, address)| address);
        Ok(Some((store.into(), place_name(address))))
    }
}

fn in_file(folder: &Folder, contents: Contents) -> Result<(Stores, WatchedStore), StateError> {
    folder.create()?;
    let store = Arc::new(folder.open_file()?);
    let anchor = Some(folder.path.join(ANCHOR));
    let witness = Witness { path: folder.path.join(WITNESS), anchor: anchor.clone() };
    let name = folder.store_path().display().to_string();
    let watched = WatchedStore::new(name, contents, store.clone(), Some(witness));
    let file = Some(Arc::clone(&store));
    Ok((Stores { audit_anchor: anchor, file, ..Stores::all_in(store) }, watched))
}

#[cfg(feature = "postgres")]
async fn in_postgres(
    folder: &Folder,
    url: &str,
    contents: Contents,
) -> Result<(Stores, WatchedStore), StateError> {
    let store = Arc::new(PostgresStore::connect(url).await.map_err(unusable(POSTGRES_URL))?);
    warn(POSTGRES_URL, store.warnings());
    folder.create()?;
    let place = place_name(url);
    let anchor = Some(folder.path.join(format!("audit-{place}.anchor")));
    let path = folder.path.join(format!("postgres-{place}.witness"));
    let witness = Witness { path, anchor: anchor.clone() };
    let watched = WatchedStore::new("Postgres".into(), contents, store.clone(), Some(witness));
    Ok((Stores { audit_anchor: anchor, ..Stores::all_in(store) }, watched))
}

/// A name for a database's location, so that each database gets its own files in the state folder.
/// The password does not affect it.
fn place_name(url: &str) -> String {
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
    format!("{:.16}", hex::encode(sha256(place.as_bytes())))
}

fn warn(variable: &str, warnings: &[impl std::fmt::Display]) {
    warnings.iter().for_each(|warning| tracing::warn!("{variable}: {warning}"));
}

fn unusable(variable: &'static str) -> impl Fn(StoreError) -> StateError {
    move |error| StateError::Server { variable, problem: error.to_string() }
}
