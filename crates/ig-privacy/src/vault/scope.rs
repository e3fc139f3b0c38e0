//! Keeps one scope's ledger in step with the store.
//!
//! The store alone decides: a record counts once it was appended to the very list that the ledger
//! mirrors. A writer that loses reads what it missed and tries again.

use std::ops::Range;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{
    Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard,
};

use futures_util::FutureExt;
use ig_core::crypto::sha256;
use ig_privacy_traits::EntityType;
use ig_store_traits::{AppendOutcome, ScopeId, VaultLog};

use super::allocation::{Allocation, Keeping};
use super::record::{Fact, ScopeKeys};
use super::request::{Note, NoteKind, Request};
use super::{Ledger, Vault, WrittenSecrets};
use crate::audit::AuditLog;
use crate::{AuditEvent, AuditKind, Error, Placeholder, PlaceholderStyle};

/// How many milliseconds it may take to notice what another process has added or destroyed.
const MAX_STALENESS: i64 = 1000;

/// For how many milliseconds an idle scope stays in memory if it holds secrets, which no store has.
const SECRETS_IDLE_LIFE: i64 = 3_600_000;

pub(crate) struct Scope {
    pub(crate) name: Arc<str>,
    vault: Arc<Vault>,
    id: ScopeId,
    /// They are large and slow to derive, and a scope with no records needs none.
    keys: OnceLock<Box<ScopeKeys>>,
    ledger: RwLock<Ledger>,
    audit_log: Mutex<AuditLog>,
    last_used: AtomicI64,
    next_reminder: AtomicI64,
    /// Saves this process's writers from losing to each other. Nothing's safety rests on it.
    write_lock: async_lock::Mutex<()>,
}

/// How the caller waits. One that blocks its thread must not queue behind a task of that thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WaitMode {
    AsTask,
    Blocking,
}

#[derive(Default)]
pub(crate) struct Issued {
    /// One for each value of the request.
    pub(crate) placeholders: Vec<Placeholder>,
    /// Those that did not exist before.
    pub(crate) new: Vec<Placeholder>,
}

/// It does not depend on the key, so that a wrong key finds the scope and fails on it.
pub(crate) fn id_of(scope: &str) -> ScopeId {
    sha256(&[b"ig-privacy scope ", scope.as_bytes()].concat())
}

impl Scope {
    pub(crate) fn new(vault: Arc<Vault>, name: &str, now: i64) -> Self {
        Self {
            name: name.into(),
            vault,
            id: id_of(name),
            keys: OnceLock::new(),
            last_used: now.into(),
            ledger: RwLock::default(),
            audit_log: Mutex::default(),
            next_reminder: i64::MIN.into(),
            write_lock: async_lock::Mutex::new(()),
        }
    }

    /// Whether new placeholders are counted.
    pub(crate) fn issues_numbers(&self) -> bool {
        self.vault.style == PlaceholderStyle::Sequential
    }

    fn keys(&self) -> &ScopeKeys {
        self.keys.get_or_init(|| ScopeKeys::derive(&self.vault.keys, self.id).into())
    }

    pub(crate) fn ledger(&self) -> RwLockReadGuard<'_, Ledger> {
        self.ledger.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn ledger_mut(&self) -> RwLockWriteGuard<'_, Ledger> {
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

    /// Tells the other scopes of the secrets that, by `notes`, go to `server` without a label.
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

    /// Until when the last use keeps the scope.
    fn wanted_until(&self) -> i64 {
        self.last_used.load(Relaxed).saturating_add(self.vault.retention)
    }

    pub(crate) fn is_idle(&self, now: i64) -> bool {
        let mut life = self.vault.unload_after;
        if self.ledger().holds_secrets() {
            life = life.max(SECRETS_IDLE_LIFE.min(self.vault.retention));
        }
        self.last_used.load(Relaxed).saturating_add(life) < now
    }

    /// Forgets the values if their time is up. Returns the time.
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

    /// Asks the store to keep the scope for longer, without waiting for the answer.
    pub(crate) fn remind_store(&self) {
        let now = self.last_used.load(Relaxed);
        if self.outlives_store(&self.ledger()) && self.next_reminder.load(Relaxed) <= now {
            self.next_reminder.store(now.saturating_add(self.vault.slack()), Relaxed);
            // Until the store confirms, the next protect or flush asks again and reports failure.
            let _ = self.issue(&Request::default(), WaitMode::AsTask).now_or_never();
        }
    }

    fn outlives_store(&self, ledger: &Ledger) -> bool {
        ledger.expires_at.is_some_and(|at| at < self.wanted_until())
    }

    /// Finds or makes a placeholder for each value, and returns once the store has them all.
    pub(crate) async fn issue(
        &self,
        request: &Request,
        waiting: WaitMode,
    ) -> Result<Issued, Error> {
        let mut write_lock = None;
        loop {
            self.load().await?;
            let allocation;
            let held;
            {
                // The ledger must be unlocked before the next wait.
                let ledger = self.ledger();
                let must_renew = self.outlives_store(&ledger);
                if request.is_empty() && !must_renew {
                    return Ok(Issued::default());
                }
                let keeping = Keeping::Stored(self.vault.style);
                allocation = Allocation::new(request, &ledger, keeping, self.keys())?;
                if allocation.records.is_empty() && !must_renew {
                    return Ok(Issued { placeholders: allocation.placeholders, new: Vec::new() });
                }
                held = ledger.held.clone();
            }
            if waiting == WaitMode::AsTask && write_lock.is_none() {
                write_lock = Some(self.write_lock.lock().await);
                if self.ledger().held != held {
                    continue;
                }
            }
            if self.append(&allocation, held.clone()).await? == AppendOutcome::Appended {
                let values = allocation.records.iter().filter(|record| {
                    matches!(record.fact, Fact::Value { .. } | Fact::Guess { .. })
                });
                let new: Vec<_> = values.map(|record| record.placeholder).collect();
                self.record(new.iter().copied().map(AuditKind::Tokenized), None);
                return Ok(Issued { placeholders: allocation.placeholders, new });
            }
            self.catch_up().await?;
            if self.ledger().held == held {
                return Err(Error::StoreWentBack);
            }
        }
    }

    /// Finds or makes a placeholder for each secret. Nothing of them is stored.
    pub(crate) fn issue_secrets(&self, request: &Request) -> Result<Vec<Placeholder>, Error> {
        if request.is_empty() {
            return Ok(Vec::new());
        }
        let mut ledger = self.ledger_mut();
        let allocation = Allocation::new(request, &ledger, Keeping::InMemory, self.keys())?;
        allocation.records.iter().for_each(|record| ledger.push_secret(record));
        Ok(allocation.placeholders)
    }

    /// Keeps each note where its value is kept.
    pub(crate) async fn add_notes(&self, notes: Vec<Note>, waiting: WaitMode) -> Result<(), Error> {
        let is_of_secret = |note: &Note| note.is_of_secret;
        let (of_secrets, of_others) = notes.into_iter().partition(is_of_secret);
        self.issue_secrets(&Request { notes: of_secrets, ..Request::default() })?;
        self.issue(&Request { notes: of_others, ..Request::default() }, waiting).await.map(drop)
    }

    async fn append(
        &self,
        allocation: &Allocation<'_>,
        held: Range<u64>,
    ) -> Result<AppendOutcome, Error> {
        let sealed = self.keys().seal(&allocation.records, held.end)?;
        let expires_at = self.wanted_until().saturating_add(self.vault.slack());
        self.vault.sweep_if_due(self.last_used.load(Relaxed)).await?;
        let outcome = self.vault.store.append(self.id, held.clone(), sealed, expires_at).await?;
        let mut ledger = self.ledger_mut();
        // Someone may have read these records from the store already.
        if outcome == AppendOutcome::Appended && ledger.checked_at.is_some() && ledger.held == held
        {
            allocation.records.iter().for_each(|record| ledger.push(record));
            ledger.expires_at = ledger.expires_at.max(Some(expires_at));
        }
        Ok(outcome)
    }

    /// Reads the scope from the store, unless that was done just before its last use.
    pub(crate) async fn load(&self) -> Result<(), Error> {
        let fresh_from = self.last_used.load(Relaxed).saturating_sub(MAX_STALENESS);
        let is_fresh = self.ledger().checked_at.is_some_and(|at| at >= fresh_from);
        if is_fresh { Ok(()) } else { self.catch_up().await }
    }

    /// Reads what other processes have done to the scope.
    pub(crate) async fn catch_up(&self) -> Result<(), Error> {
        let Vault { store, clock, .. } = &*self.vault;
        loop {
            let from;
            let was_loaded;
            let generation;
            {
                let ledger = self.ledger();
                from = ledger.held.end;
                was_loaded = ledger.checked_at.is_some();
                generation = ledger.generation;
            }
            let now = clock();
            let mut log = store.read(self.id, from).await?;
            if !was_loaded && log.expires_at.is_some_and(|at| at <= now) {
                store.sweep(now).await?;
                log = store.read(self.id, from).await?;
            }
            let mut ledger = self.ledger_mut();
            if ledger.generation == generation {
                self.take_in(&log, from, &mut ledger)?;
                ledger.checked_at = ledger.checked_at.max(Some(now));
                return Ok(());
            }
        }
    }

    fn take_in(&self, log: &VaultLog, from: u64, ledger: &mut Ledger) -> Result<(), Error> {
        let first = from.max(log.held.start);
        let expected = log.held.end.checked_sub(first).ok_or(Error::StoreWentBack)?;
        if log.held.start > ledger.held.start {
            ledger.reset(log.held.start);
        }
        for (sealed, position) in log.records.iter().zip(first..) {
            if position == ledger.held.end {
                self.keys().open(sealed, position, |record| ledger.push(record))?;
            }
        }
        if log.records.len() as u64 != expected {
            return Err(Error::DamagedRecord(ledger.held.end));
        }
        if log.held.start == ledger.held.start {
            ledger.expires_at = ledger.expires_at.max(log.expires_at);
        }

        Ok(())
    }

    pub(crate) async fn destroy(&self) -> Result<(), Error> {
        self.vault.store.clear(self.id).await?;
        self.ledger_mut().reset(0);
        *self.audit_log() = AuditLog::default();
        Ok(())
    }
}
