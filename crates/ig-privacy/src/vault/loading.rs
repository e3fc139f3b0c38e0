//! Reads a scope from the store a page at a time, so that a large one does not block other tasks.

use std::sync::atomic::Ordering::Relaxed;

use super::scope::{Scope, WaitMode};
use super::{Vault, yield_now};
use crate::Error;

/// How many milliseconds it may take to notice what another process has added or destroyed.
const MAX_STALENESS: i64 = 1000;

/// The size of the first page, in blocks. Every caller reads it, and most need no other.
const FIRST_PAGE: u32 = 16;
const LATER_PAGES: u32 = 512;

/// Other tasks get a turn after this many bytes, which take a fraction of a millisecond to index.
const BYTES_A_TURN: usize = 8 << 10;

impl Scope {
    /// Reads the scope from the store, unless that was done just before its last use.
    pub(crate) async fn load(&self, waiting: WaitMode) -> Result<(), Error> {
        let fresh_from = self.last_used.load(Relaxed).saturating_sub(MAX_STALENESS);
        let is_fresh = self.ledger().checked_at.is_some_and(|at| at >= fresh_from);
        if is_fresh { Ok(()) } else { self.catch_up(waiting).await }
    }

    /// Reads what other processes have done to the scope.
    pub(crate) async fn catch_up(&self, waiting: WaitMode) -> Result<(), Error> {
        if self.read_page(FIRST_PAGE).await? {
            return Ok(());
        }
        let _load_lock = match waiting {
            WaitMode::AsTask => Some(self.load_lock.lock().await),
            WaitMode::Blocking => None,
        };
        while !self.read_page(LATER_PAGES).await? {}
        Ok(())
    }

    /// Returns whether the ledger now has all that the store had.
    async fn read_page(&self, limit: u32) -> Result<bool, Error> {
        let Vault { store, clock, .. } = &*self.vault;
        let from;
        let is_unread;
        let mut generation;
        {
            let ledger = self.ledger();
            from = ledger.held.end;
            is_unread = ledger.checked_at.is_none() && ledger.held.is_empty();
            generation = ledger.generation;
        }
        let now = clock();
        let mut log = store.read_page(self.id, from, limit).await?;
        if is_unread && log.expires_at.is_some_and(|at| at <= now) {
            store.sweep(now).await?;
            log = store.read_page(self.id, from, limit).await?;
        }

        let first = from.max(log.held.start);
        {
            let mut ledger = self.ledger_mut();
            if ledger.generation != generation {
                return Ok(false);
            }
            if log.held.end < first {
                return Err(Error::StoreWentBack);
            }
            if log.held.start > ledger.held.start {
                ledger.reset(log.held.start);
                generation = ledger.generation;
            }
        }
        self.take_in(&log.records, first, generation).await?;

        let mut ledger = self.ledger_mut();
        if ledger.generation != generation {
            return Ok(false);
        }
        let end = first + log.records.len() as u64;
        if end != log.held.end {
            let has_next_page = end < log.held.end && !log.records.is_empty();
            return if has_next_page { Ok(false) } else { Err(Error::DamagedRecord(end)) };
        }
        if log.held.start == ledger.held.start {
            ledger.expires_at = ledger.expires_at.max(log.expires_at);
        }
        ledger.checked_at = ledger.checked_at.max(Some(now));
        Ok(true)
    }

    /// Adds those of `blocks` that the ledger lacks, for as long as it has this `generation`.
    async fn take_in(&self, blocks: &[Vec<u8>], first: u64, generation: u64) -> Result<(), Error> {
        let mut bytes = 0;
        for (sealed, position) in blocks.iter().zip(first..) {
            if bytes >= BYTES_A_TURN {
                bytes = 0;
                yield_now().await;
            }
            let mut ledger = self.ledger_mut();
            if ledger.generation == generation && ledger.held.end == position {
                self.keys().open(sealed, position, |records| ledger.push(records, 1))?;
                bytes += sealed.len();
            }
        }
        Ok(())
    }
}
