//! Watches all of a gateway's stores together.

use std::sync::{PoisonError, RwLock};

use futures_util::future::{join_all, try_join_all};
use ig_core::{MasterKey, Printable};
use ig_store_traits::{StoreError, UnixMillis, UnixSeconds};

use super::WatchedStore;

/// The message about a loss that is safe to show to any caller.
pub(crate) const LOST: &str =
    "the gateway has lost state, and serves nothing until its operator runs `igctl recover`";

/// Why a credential from before a recovery is refused.
pub(crate) const ENDED: &str = "token revoked: `igctl recover` invalidated every token issued \
                                before it was run; get a new one";

pub(crate) struct Watch {
    stores: Vec<WatchedStore>,
    /// Set for as long as the gateway's upkeep finds a loss.
    alarm: RwLock<Option<StoreError>>,
}

impl Watch {
    pub(crate) fn new(stores: Vec<WatchedStore>) -> Self {
        Self { stores, alarm: RwLock::default() }
    }

    pub(crate) fn stores(&self) -> &[WatchedStore] {
        &self.stores
    }

    /// Fails if a loss is known. Otherwise it returns the cut-off before which all credentials are
    /// invalid, or zero.
    ///
    /// It reads only memory. Call it after looking up a caller's revocations and kill switches, so
    /// that it catches a loss that affected the lookup.
    pub(crate) fn check_cached(&self) -> Result<UnixSeconds, StoreError> {
        if let Some(loss) = &*self.alarm.read().unwrap_or_else(PoisonError::into_inner) {
            return Err(loss.clone());
        }
        self.stores
            .iter()
            .try_fold(UnixSeconds(0), |latest, store| Ok(latest.max(store.check_cached()?)))
    }

    /// As [`check_cached`](Self::check_cached), but it asks each store and each witness.
    pub(crate) async fn check(&self) -> Result<UnixSeconds, StoreError> {
        for store in &self.stores {
            store.check().await?;
        }
        self.check_cached()
    }

    /// As [`check`](Self::check), but a store that holds only budgets may be down. Calls without a
    /// budget continue during such an outage, so an operator must still be able to stop them.
    pub(crate) async fn check_decisions(&self) -> Result<(), StoreError> {
        for store in self.stores.iter().filter(|store| !store.contents.is_budgets_alone()) {
            store.check().await?;
        }
        self.check_cached().map(drop)
    }

    /// Makes every [`check_cached`](Self::check_cached) fail with `loss`.
    pub(crate) fn raise_alarm(&self, loss: &StoreError) {
        let mut alarm = self.alarm.write().unwrap_or_else(PoisonError::into_inner);
        if alarm.is_none() {
            tracing::error!("{}", Printable(explain(loss)));
            *alarm = Some(loss.clone());
        }
    }

    pub(crate) fn clear_alarm(&self) {
        if self.alarm.write().unwrap_or_else(PoisonError::into_inner).take().is_some() {
            tracing::info!("the state has been recovered, so calls are served again");
        }
    }

    /// The time of the latest recovery that this process has adopted.
    pub(crate) fn recovered_at(&self) -> UnixMillis {
        self.stores.iter().map(WatchedStore::recovered_at).max().unwrap_or_default()
    }

    /// Syncs an operator's decision to disk and advances the marks, so that earlier copies of the
    /// stores are detected as out of date.
    pub(crate) async fn commit(&self, key: &MasterKey) -> Result<(), StoreError> {
        let written = self.stores.iter().filter(|store| !store.contents.is_budgets_alone());
        let commits = written.map(|store| {
            store.advance(key_id(key), |mark| mark.decisions = mark.decisions.saturating_add(1))
        });
        // What was decided is stored already.
        try_join_all(commits).await.map(drop).map_err(StoreError::after_write)
    }

    /// Syncs the calls up to the audit position `activity` to disk and advances the marks, so that
    /// copies without those calls are detected as out of date.
    pub(crate) async fn sync_calls(
        &self,
        key: &MasterKey,
        activity: u64,
    ) -> Result<(), StoreError> {
        let each = self.stores.iter().map(|store| store.sync_calls(key_id(key), activity));
        let outcomes = self.stores.iter().zip(join_all(each).await);
        // The audit log keeps working while a store that holds only budgets is down. The check for
        // losses reports that outage.
        outcomes.filter(|(store, _)| !store.contents.is_budgets_alone()).try_for_each(|(_, it)| it)
    }
}

/// Tells the operator of a [loss](StoreError::is_loss).
pub(crate) fn explain(loss: &StoreError) -> String {
    format!("state was lost ({loss}), so nothing is served until you run `igctl recover`")
}

/// An id that tells keys apart without revealing anything about them.
pub(crate) fn key_id(key: &MasterKey) -> u64 {
    let [a, b, c, d, e, f, g, h, ..] = *key.derive(b"ig-gateway mark", b"key id").expose();
    u64::from_be_bytes([a, b, c, d, e, f, g, h])
}
