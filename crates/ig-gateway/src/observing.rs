//! Lets every process that shares the state know that a gateway is observing.

use std::time::Duration;

use ig_core::system;
use ig_store::{RecordKeeper, Records};
use ig_store_traits::StoreError;

use crate::time;

const KIND: &str = "observing";

/// How often an observing gateway renews its heartbeat.
pub(crate) const INTERVAL: Duration = Duration::from_secs(2);

/// How long a gateway that was killed still counts as observing.
const LIFETIME: Duration = Duration::from_secs(10);

/// A record which says that one gateway is observing.
pub(crate) struct Heartbeat {
    records: Records<()>,
    id: String,
}

impl Heartbeat {
    pub(crate) fn new(keeper: &RecordKeeper) -> Self {
        let id = format!("{}-{}", system::unix_millis(), std::process::id());
        Self { records: keeper.records(KIND), id }
    }

    pub(crate) async fn beat(&self) -> Result<(), StoreError> {
        self.records.put(&self.id, &(), Some(time::now().saturating_add(LIFETIME))).await
    }

    pub(crate) async fn stop(&self) -> Result<(), StoreError> {
        self.records.remove(&self.id).await
    }
}

/// Whether any gateway is observing.
pub(crate) async fn is_on(keeper: &RecordKeeper) -> Result<bool, StoreError> {
    Ok(keeper.records::<()>(KIND).count(time::now()).await? > 0)
}
