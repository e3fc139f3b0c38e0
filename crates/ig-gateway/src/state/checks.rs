//! The checks that run before the state is used, and after it is changed.

use futures_util::future::join_all;
use ig_core::KeyRing;
use ig_store_traits::{Mark, StoreError};

use super::StateError;
use crate::Stores;
use crate::audit::Audit;
use crate::watch::{self, WatchedStore};

impl Stores {
    /// Makes sure that the state was written under one of `keys`, and that none of it was lost.
    ///
    /// # Errors
    ///
    /// Fails with [`StateError::WrongKey`] or [`StateError::Lost`], or if a store does not answer.
    pub async fn check(&self, keys: &KeyRing) -> Result<(), StateError> {
        self.check_key(keys).await?;
        self.watch.check().await?;
        Ok(Audit::new(keys, self).check_anchor().await?)
    }

    /// Returns once everything stored so far is on disk. From then on, an earlier copy of the store
    /// is detected as out of date.
    ///
    /// # Errors
    ///
    /// Fails with [`StateError::Lost`], or if a store does not answer.
    pub async fn commit(&self, keys: &KeyRing) -> Result<(), StateError> {
        Ok(self.watch.commit(keys.current()).await?)
    }

    /// Checks the master key. Other processes could neither read nor verify what was written with a
    /// different one.
    pub(crate) async fn check_key(&self, keys: &KeyRing) -> Result<(), StateError> {
        let mut is_audit_key_known = false;
        for store in self.watch.stores().iter().filter(|store| !store.contents.is_budgets_alone()) {
            let reading = store.read().await?;
            match holds_key_of(keys, reading.stored).or(holds_key_of(keys, reading.known)) {
                Some(true) => is_audit_key_known |= store.contents.audit,
                Some(false) => return Err(StateError::WrongKey),
                None => {}
            }
        }
        if is_audit_key_known { Ok(()) } else { self.check_key_of_audit(keys).await }
    }

    /// For a store that has no mark yet, only its audit log shows which key it uses.
    pub(super) async fn check_key_of_audit(&self, keys: &KeyRing) -> Result<(), StateError> {
        match Audit::new(keys, self).has_last_key().await {
            Ok(false) => Err(StateError::WrongKey),
            Err(error) if !error.is_loss() => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Ties the stores to a starting gateway's key, so that a process with another is refused from
    /// now on. Stores that have lost writes are no error: the gateway waits for their recovery.
    pub(crate) async fn bind_keys(&self, keys: &KeyRing, audit: &Audit) -> Result<(), StateError> {
        self.check_key(keys).await?;
        let key_id = watch::key_id(keys.current());
        let bind = async {
            self.look_for_loss(audit).await?;
            // Replicas may start together. The shared stores are bound first, so that a replica
            // that loses the race there has not yet bound its own audit log to the wrong key.
            for store in self.watch.stores().iter().rev() {
                store.ensure_mark(key_id).await?;
                self.check_key(keys).await?;
                store.bind_key(key_id).await?;
            }
            Ok(())
        };
        match bind.await {
            Err(StateError::Lost(_)) => Ok(()),
            outcome => outcome,
        }
    }

    /// Checks the stores for lost writes, as a running gateway does regularly. A loss raises an
    /// alarm that lasts until a recovery, even if the store catches up or the gateway restarts.
    pub(crate) async fn look_for_loss(&self, audit: &Audit) -> Result<(), StoreError> {
        let watched = self.watch.stores();
        let mut outcomes =
            join_all(watched.iter().map(|store| self.look_for_loss_in(store, audit))).await;
        if watched.is_empty() {
            let outcome = audit.check_anchor().await;
            if let Err(error) = &outcome
                && error.is_loss()
            {
                self.watch.raise_alarm(error);
            }
            outcomes.push(outcome);
        }
        outcomes.into_iter().collect()
    }

    async fn look_for_loss_in(
        &self,
        store: &WatchedStore,
        audit: &Audit,
    ) -> Result<(), StoreError> {
        let reading = store.read().await?;
        let mut outcome = store.accept(&reading).await;
        if outcome.is_ok() && store.contents.audit {
            outcome = audit.check_anchor().await;
        }
        if let Err(error) = &outcome
            && error.is_loss()
        {
            self.watch.raise_alarm(error);
            // The calls are refused either way, and the next check tries again.
            let _ = store.record_loss(&reading).await;
        }
        outcome
    }
}

/// `None` if there is no mark, or it names no key.
pub(super) fn holds_key_of(keys: &KeyRing, mark: Option<Mark>) -> Option<bool> {
    let key_id = mark.map(|mark| mark.key_id).filter(|key_id| *key_id != 0)?;
    Some(keys.iter().any(|key| watch::key_id(key) == key_id))
}
