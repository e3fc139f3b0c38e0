//! One scope in memory: its ledger, audit log and expiry. [`loading`](super::loading) and
//! [`issuing`](super::issuing) keep it in sync with the store.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{
    Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard,
};

use ig_core::crypto::sha256;
use ig_privacy_traits::EntityType;
use ig_store_traits::ScopeId;

use super::issuing::Writers;
use super::keys::ScopeKeys;
use super::request::{Note, NoteKind};
use super::{Ledger, Vault, WrittenSecrets};
use crate::audit::AuditLog;
use crate::{AuditEvent, AuditKind, Error, PlaceholderStyle};

/// A scope of up to this many records is read again in about a millisecond.
const FEW_RECORDS: u64 = 1000;

/// For how many milliseconds an idle scope stays in memory if it holds secrets, which no store has.
const SECRETS_IDLE_LIFE: i64 = 3_600_000;

pub(crate) struct Scope {
    pub(crate) name: Arc<str>,
    pub(super) vault: Arc<Vault>,
    pub(super) id: ScopeId,
    /// Derived lazily, because they are large and slow to derive, and an empty scope needs none.
    keys: OnceLock<Box<ScopeKeys>>,
    ledger: RwLock<Ledger>,
    audit_log: Mutex<AuditLog>,
    pub(super) last_used: AtomicI64,
    pub(super) next_reminder: AtomicI64,
    pub(super) writers: Writers,
    /// Keeps this process's readers from fetching the same pages. Correctness does not depend on
    /// it.
    pub(super) load_lock: async_lock::Mutex<()>,
}

/// How the caller waits. A caller that blocks its thread must not queue behind a task on that
/// thread, or it would deadlock.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WaitMode {
    AsTask,
    Blocking,
}

/// Returns the scope's id in the store. It does not depend on the key, so a wrong key gives an
/// error instead of an empty scope.
pub(crate) fn id_of(scope: &str) -> ScopeId {
    sha256(&[b"ig-privacy scope ", scope.as_bytes()].concat())
}

impl Scope {
    pub(super) fn new(vault: Arc<Vault>, name: &str, now: i64) -> Self {
        Self {
            name: name.into(),
            vault,
            id: id_of(name),
            keys: OnceLock::new(),
            last_used: now.into(),
            ledger: RwLock::default(),
            audit_log: Mutex::default(),
            next_reminder: i64::MIN.into(),
            writers: Writers::default(),
            load_lock: async_lock::Mutex::new(()),
        }
    }

    /// Whether new placeholders are counted.
    pub(crate) fn issues_numbers(&self) -> bool {
        self.vault.style == PlaceholderStyle::Sequential
    }

    pub(super) fn keys(&self) -> &ScopeKeys {
        self.keys.get_or_init(|| ScopeKeys::derive(&self.vault.keys, self.id).into())
    }

    pub(crate) fn ledger(&self) -> RwLockReadGuard<'_, Ledger> {
        self.ledger.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn ledger_mut(&self) -> RwLockWriteGuard<'_, Ledger> {
        self.ledger.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn audit_log(&self) -> MutexGuard<'_, AuditLog> {
        self.audit_log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn record(&self, kinds: impl IntoIterator<Item = AuditKind>, by: Option<&Arc<str>>) {
        let at = self.last_used.load(Relaxed);
        let mut audit_log = self.audit_log();
        for kind in kinds {
            audit_log.push(AuditEvent { at, kind, principal: by.cloned() });
        }
    }

    /// Catches later mentions of a blocked value. Only hashes of it are kept, and only in memory.
    pub(crate) fn remember_blocked(&self, value: &str, entity: EntityType, limit: usize) {
        self.ledger_mut().known_values.learn_blocked(value, entity, limit);
    }

    pub(crate) fn written_secrets(&self) -> &WrittenSecrets {
        &self.vault.written_secrets
    }

    /// Shares with all scopes the fingerprints, in `notes`, of secrets sent to `server` without a
    /// label.
    pub(crate) fn share_written_secrets(&self, server: &str, notes: &[Note]) {
        for Note { placeholder, kind, .. } in notes {
            let NoteKind::Fingerprint(fingerprint) = kind else { continue };
            let is_worth_sharing = self
                .ledger()
                .entry(placeholder)
                .is_some_and(|secret| WrittenSecrets::is_worth_sharing(secret.value.expose()));
            if is_worth_sharing {
                self.vault.written_secrets.add(server, *fingerprint, placeholder.entity);
            }
        }
    }

    /// Returns the expiry that the scope's last use calls for.
    pub(super) fn wanted_until(&self) -> i64 {
        self.last_used.load(Relaxed).saturating_add(self.vault.retention)
    }

    pub(super) fn is_idle(&self, now: i64) -> bool {
        let mut life = self.vault.unload_after;
        if self.ledger().holds_secrets() {
            life = life.max(SECRETS_IDLE_LIFE.min(self.vault.retention));
        }
        self.last_used.load(Relaxed).saturating_add(life) < now
    }

    /// When it was last used, if unloading it would lose nothing and cost little.
    pub(super) fn last_use_if_cheap_to_reload(&self) -> Option<i64> {
        let ledger = self.ledger();
        let is_all_stored = !ledger.holds_secrets() && !ledger.known_values.has_blocked();
        (is_all_stored && ledger.record_count <= FEW_RECORDS).then(|| self.last_used.load(Relaxed))
    }

    /// Forgets the values if the scope has expired. Returns the current time.
    pub(crate) fn expire(&self) -> i64 {
        let now = (self.vault.clock)();
        let is_over =
            |ledger: &Ledger| ledger.expires_at.map_or(ledger.holds_secrets(), |at| at <= now);
        if self.wanted_until() < now && is_over(&self.ledger()) {
            self.ledger_mut().reset(0);
        }
        now
    }

    pub(crate) fn mark_used(&self) {
        self.last_used.fetch_max(self.expire(), Relaxed);
    }

    pub(crate) async fn destroy(&self) -> Result<(), Error> {
        self.vault.store.clear(self.id).await?;
        self.ledger_mut().reset(0);
        *self.audit_log() = AuditLog::default();
        Ok(())
    }
}
