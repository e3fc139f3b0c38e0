use std::{fmt, path::PathBuf, sync::Arc};

use ig_capability::Token;
use ig_core::KeyRing;
use ig_guard::steps::revocation_ids;
use ig_store::{RecordKeeper, SqliteStore};
use ig_store_traits::{ApprovalStore, AuditStore, CounterStore, Ledger, RevocationStore};
use ig_store_traits::{PinStore, RecordStore, StepUpStore, StoreError, VaultStore};

use crate::watch::{self, Contents, ENDED, Watch, WatchedStore};

/// Where the gateway keeps its state. Any store that implements every trait converts into it.
///
/// Any field can then be replaced. If `counters` or `audit` is, a call is charged and recorded in two
/// steps, and the gateway warns of that. To keep one step, use [`set_ledger`](Self::set_ledger).
#[derive(Clone)]
#[non_exhaustive]
pub struct Stores {
    /// What callers have spent.
    pub counters: Arc<dyn CounterStore>,
    /// The revoked tokens and the kill switches.
    pub revocations: Arc<dyn RevocationStore>,
    /// Which `step_up` caveats the issuer made.
    pub step_ups: Arc<dyn StepUpStore>,
    /// The calls that wait for a person.
    pub approvals: Arc<dyn ApprovalStore>,
    /// The values behind placeholders.
    pub vault: Arc<dyn VaultStore>,
    /// The pinned definitions of tools.
    pub pins: Arc<dyn PinStore>,
    /// OAuth grants, sign-ins, the list of tokens and other small records.
    pub records: Arc<dyn RecordStore>,
    /// The audit chain.
    pub audit: Arc<dyn AuditStore>,
    /// The anchor file. It names a recent audit record, so that a chain that was emptied or
    /// restored from a copy fails verification.
    pub audit_anchor: Option<PathBuf>,
    /// Holds the audit log's index. If each replica has its own audit log, it has its own index
    /// too.
    pub(crate) beside_audit: Arc<dyn RecordStore>,
    /// The one store that `counters` and `audit` were made from, if there was one.
    pub(crate) ledger: Option<Arc<dyn Ledger>>,
    /// The counters of the audit log's store, if budgets are kept elsewhere. The readiness probe
    /// writes to them, since only a write shows that the store works.
    pub(crate) audit_probe: Option<Arc<dyn CounterStore>>,
    /// The state folder's database, if one of the stores is that.
    pub(crate) file: Option<Arc<SqliteStore>>,
    /// The state folder, if the stores were opened from one. No sandbox includes it.
    pub(crate) folder: Option<PathBuf>,
    /// Notices when one of the stores has lost writes.
    pub(crate) watch: Arc<Watch>,
}

impl Stores {
    /// The store that charges and records a call in one step. `None` if `counters` and `audit` are
    /// two stores.
    pub fn ledger(&self) -> Option<Arc<dyn Ledger>> {
        let ledger = self.ledger.clone()?;
        // The fields are public, so use the ledger only if neither of them has been replaced.
        let counters: Arc<dyn CounterStore> = ledger.clone();
        let audit: Arc<dyn AuditStore> = ledger.clone();
        let is_in_use = Arc::ptr_eq(&counters, &self.counters) && Arc::ptr_eq(&audit, &self.audit);
        is_in_use.then_some(ledger)
    }

    /// Makes `ledger` both the counters and the audit. It may wrap the [present one](Self::ledger).
    pub fn set_ledger(&mut self, ledger: Arc<dyn Ledger>) {
        self.counters = ledger.clone();
        self.audit = ledger.clone();
        self.ledger = Some(ledger);
        self.audit_probe = None;
    }

    /// The typed records in [`records`](Self::records), encrypted under `keys`.
    pub fn record_keeper(&self, keys: &KeyRing) -> RecordKeeper {
        RecordKeeper::new(Arc::clone(&self.records), keys)
    }

    pub(crate) fn warn_of_replaced_ledger(&self) {
        if self.ledger.is_some() && self.ledger().is_none() {
            tracing::warn!(
                "the counters or the audit were replaced, so a call is charged and recorded in two \
                 steps; `Stores::set_ledger` keeps them in one"
            );
        }
    }

    /// The reason why `token` may not be used, if there is one: a kill switch, its own or an
    /// ancestor's revocation, or a [recovery](Self::recover).
    ///
    /// # Errors
    ///
    /// Fails if a store does not answer, or has [lost](StoreError::is_loss) writes.
    pub async fn stops(&self, token: &Token) -> Result<Option<String>, StoreError> {
        let header = token.header();
        let ids = revocation_ids(token);
        let obstacle = self.revocations.obstacle(&header.tenant, &header.subject, &ids).await;
        let ended_before = match self.watch.check().await {
            Err(error) if error.is_loss() => return Err(StoreError::loss(watch::explain(&error))),
            checked => checked?,
        };
        let is_ended = header.issued_at < ended_before.0;
        let reason = obstacle?.map(|obstacle| ig_guard::Error::from(obstacle).to_string());
        Ok(reason.or(is_ended.then(|| ENDED.into())))
    }
}

/// Describes an outage for the operator, and says whether the change may have been applied anyway.
pub(crate) fn explain_outage(error: &StoreError) -> String {
    let effect = if error.may_have_been_applied() {
        "a change may have been applied all the same, so check or send it again"
    } else {
        "nothing was changed"
    };
    format!("the store failed ({error}); {effect}")
}

impl<S> From<S> for Stores
where
    S: Ledger + RevocationStore + StepUpStore + ApprovalStore,
    S: VaultStore + PinStore + RecordStore + 'static,
{
    fn from(store: S) -> Self {
        Self::all_in(Arc::new(store))
    }
}

impl Stores {
    pub(crate) fn all_in<S>(store: Arc<S>) -> Self
    where
        S: Ledger + RevocationStore + StepUpStore + ApprovalStore,
        S: VaultStore + PinStore + RecordStore + 'static,
    {
        // Without a folder there is no witness file, so a loss is detected only while this process
        // runs.
        let watch =
            |marks| WatchedStore::new("the store".into(), Contents::EVERYTHING, marks, None);
        let watched = Arc::clone(&store).marks().map(watch).into_iter().collect();
        Self {
            counters: store.clone(),
            revocations: store.clone(),
            step_ups: store.clone(),
            approvals: store.clone(),
            vault: store.clone(),
            pins: store.clone(),
            records: store.clone(),
            audit: store.clone(),
            beside_audit: store.clone(),
            ledger: Some(store),
            audit_anchor: None,
            folder: None,
            audit_probe: None,
            file: None,
            watch: Watch::new(watched).into(),
        }
    }
}

impl fmt::Debug for Stores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stores").finish_non_exhaustive()
    }
}
