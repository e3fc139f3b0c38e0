//! Gives values their placeholders.
//!
//! The store is the source of truth. An append succeeds only if the store's list is exactly the one
//! that the ledger mirrors. After a conflict, the writer reads what it missed and retries.
//!
//! A large request is written in parts, so that it blocks neither the store nor the scope for long.
//! Concurrent small requests share one write.

use std::ops::Range;
use std::pin::pin;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::{iter, mem};

use async_lock::OnceCell;
use futures_util::FutureExt;
use futures_util::future::{Either, select};
use ig_store_traits::AppendOutcome;

use super::allocation::{Allocation, Issued, Keeping};
use super::record::Record;
use super::request::{Note, Part, Request};
use super::scope::{Scope, WaitMode};
use super::{Ledger, yield_now};
use crate::{AuditKind, Error, Placeholder};

/// How many values and notes one part of a request has at most.
const LARGEST_PART: usize = 8192;

/// A part must be copied for another task to write it, which pays only up to this size.
const LARGEST_SHARED_PART: usize = 256;

/// Queues this process's writers to avoid conflicts between them. Correctness does not depend on
/// it.
#[derive(Default)]
pub(super) struct Writers {
    lock: async_lock::Mutex<()>,
    /// Requests that the next holder of the lock writes along with its own.
    waiting: Mutex<Vec<Weak<Waiter>>>,
}

struct Waiter {
    request: Request,
    issued: OnceCell<Issued>,
}

enum Turn<'a> {
    ToWrite(async_lock::MutexGuard<'a, ()>),
    /// Another task has written the part.
    Served(Issued),
}

impl Writers {
    async fn wait(&self, part: Part<'_>) -> Turn<'_> {
        if let Some(lock) = self.lock.try_lock() {
            return Turn::ToWrite(lock);
        }
        if part.len() > LARGEST_SHARED_PART {
            return Turn::ToWrite(self.lock.lock().await);
        }
        let waiter = Arc::new(Waiter { request: part.to_request(), issued: OnceCell::new() });
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::downgrade(&waiter));
        match select(pin!(waiter.issued.wait()), pin!(self.lock.lock())).await {
            Either::Left((issued, _)) => Turn::Served(issued.clone()),
            // Another thread may have both written this part and released the lock since the last
            // poll.
            Either::Right((lock, _)) => {
                waiter.issued.get().cloned().map_or(Turn::ToWrite(lock), Turn::Served)
            }
        }
    }

    /// Takes the waiting requests. If the shared write fails or is dropped, each waiter gets the
    /// lock in turn and retries alone.
    fn take_waiting(&self) -> Vec<Arc<Waiter>> {
        let waiting = mem::take(&mut *self.waiting.lock().unwrap_or_else(PoisonError::into_inner));
        waiting.iter().filter_map(Weak::upgrade).collect()
    }
}

impl Scope {
    /// Finds or makes a placeholder for each value, and returns once the store has them all.
    pub(crate) async fn issue(
        &self,
        request: &Request,
        waiting: WaitMode,
    ) -> Result<Issued, Error> {
        let mut rest = request.whole();
        let mut issued = self.issue_part(rest.split_off(LARGEST_PART), waiting).await?;
        issued.placeholders.reserve_exact(rest.values.len());
        while rest.len() > 0 {
            yield_now().await;
            let more = self.issue_part(rest.split_off(LARGEST_PART), waiting).await?;
            issued.placeholders.extend(more.placeholders);
            issued.new.extend(more.new);
        }
        Ok(issued)
    }

    /// Finds or makes a placeholder for each secret. Nothing of them is stored.
    pub(crate) fn issue_secrets(&self, request: &Request) -> Result<Vec<Placeholder>, Error> {
        let whole = request.whole();
        if whole.len() == 0 {
            return Ok(Vec::new());
        }
        let mut ledger = self.ledger_mut();
        let mut allocation = Allocation::new(&[whole], &ledger, Keeping::InMemory, self.keys())?;
        ledger.push_secrets(&allocation.records);
        Ok(allocation.issued.pop().unwrap_or_default().placeholders)
    }

    /// Keeps each note where its value is kept.
    pub(crate) async fn add_notes(&self, notes: Vec<Note>, waiting: WaitMode) -> Result<(), Error> {
        let is_of_secret = |note: &Note| note.is_of_secret;
        let (of_secrets, of_others) = notes.into_iter().partition(is_of_secret);
        self.issue_secrets(&Request { notes: of_secrets, ..Request::default() })?;
        self.issue(&Request { notes: of_others, ..Request::default() }, waiting).await.map(drop)
    }

    /// Asks the store to keep the scope for longer, without waiting for the answer.
    pub(crate) fn remind_store(&self) {
        let now = self.last_used.load(Relaxed);
        if self.outlives_store(&self.ledger()) && self.next_reminder.load(Relaxed) <= now {
            self.next_reminder.store(now.saturating_add(self.vault.slack()), Relaxed);
            // Until the store confirms, the next protect or flush asks again and reports failure.
            let _ = self.issue(&Request::default(), WaitMode::Blocking).now_or_never();
        }
    }

    fn outlives_store(&self, ledger: &Ledger) -> bool {
        ledger.expires_at.is_some_and(|at| at < self.wanted_until())
    }

    async fn issue_part(&self, part: Part<'_>, waiting: WaitMode) -> Result<Issued, Error> {
        self.load(waiting).await?;
        {
            let ledger = self.ledger();
            if !self.outlives_store(&ledger)
                && let Some(placeholders) = Allocation::look_up(part, &ledger)
            {
                return Ok(Issued { placeholders, new: Vec::new() });
            }
        }
        // Boxing this rare path keeps the future small for all other calls.
        Box::pin(self.write_with_others(part, waiting)).await
    }

    async fn write_with_others(&self, part: Part<'_>, waiting: WaitMode) -> Result<Issued, Error> {
        if waiting == WaitMode::Blocking {
            return Ok(self.write(&[part], waiting).await?.pop().unwrap_or_default());
        }
        let _lock = match self.writers.wait(part).await {
            Turn::ToWrite(lock) => lock,
            Turn::Served(issued) => return Ok(issued),
        };
        // Yield, so that other ready tasks can add their requests to this write.
        yield_now().await;
        let waiters = self.writers.take_waiting();
        let others = waiters.iter().map(|waiter| waiter.request.whole());
        let parts: Vec<_> = iter::once(part).chain(others).collect();
        let mut issued = self.write(&parts, waiting).await?.into_iter();
        let own = issued.next().unwrap_or_default();
        for (waiter, issued) in waiters.iter().zip(issued) {
            // A waiter is served once, so its cell is empty.
            let _ = waiter.issued.set(issued).await;
        }
        Ok(own)
    }

    /// Returns what each of `parts` was issued.
    async fn write(&self, parts: &[Part<'_>], waiting: WaitMode) -> Result<Vec<Issued>, Error> {
        loop {
            self.load(waiting).await?;
            let allocation;
            let held;
            let expires_at;
            {
                // The ledger must be unlocked before the next wait.
                let ledger = self.ledger();
                let keeping = Keeping::Stored(self.vault.style);
                allocation = Allocation::new(parts, &ledger, keeping, self.keys())?;
                if allocation.records.is_empty() && !self.outlives_store(&ledger) {
                    return Ok(allocation.issued);
                }
                held = ledger.held.clone();
                expires_at = self.next_expiry(&ledger);
            }
            let outcome = self.append(&allocation.records, held.clone(), expires_at, waiting).await;
            if outcome? == AppendOutcome::Appended {
                let new = allocation.issued.iter().flat_map(|issued| &issued.new);
                self.record(new.copied().map(AuditKind::Tokenized), None);
                return Ok(allocation.issued);
            }
            self.catch_up(waiting).await?;
            if self.ledger().held == held {
                return Err(Error::StoreWentBack);
            }
        }
    }

    /// Keeps the current expiry while it is late enough, which saves the store an index write.
    fn next_expiry(&self, ledger: &Ledger) -> i64 {
        let wanted = self.wanted_until();
        let current = ledger.expires_at.filter(|at| *at >= wanted);
        current.unwrap_or(wanted.saturating_add(self.vault.slack()))
    }

    async fn append(
        &self,
        records: &[Record<'_>],
        held: Range<u64>,
        expires_at: i64,
        waiting: WaitMode,
    ) -> Result<AppendOutcome, Error> {
        let blocks = self.keys().seal(records, held.end)?;
        let block_count = blocks.len() as u64;
        self.vault.sweep_if_due(self.last_used.load(Relaxed)).await?;
        let outcome = self.vault.store.append(self.id, held.clone(), blocks, expires_at).await?;
        if outcome == AppendOutcome::Conflict {
            return Ok(outcome);
        }
        {
            let mut ledger = self.ledger_mut();
            if ledger.checked_at.is_some() && ledger.held == held {
                ledger.push(records, block_count);
                ledger.expires_at = ledger.expires_at.max(Some(expires_at));
                return Ok(outcome);
            }
        }
        // Another task has started to load these blocks from the store, and may not have them all
        // yet.
        self.catch_up(waiting).await.map(|()| outcome)
    }
}
