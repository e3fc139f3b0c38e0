//! Assigns callers to the pool's entries.
//!
//! Callers share one entry by default. A legacy server does not say which caller its requests and
//! log messages are for, so a caller that uses those gets its own session, up to the limit on
//! sessions.

use std::sync::Arc;
use std::time::Duration;
use std::{iter, mem};

use tokio::time::Instant;

use super::entry::{Entry, Reservation};
use crate::client::observer::Owner;
use crate::lock::lock;

/// A caller's own session ends after this long without a call.
const IDLE_LIFE: Duration = Duration::from_mins(30);

/// A caller's own session is not evicted for another caller until it has been idle for this long.
const PROTECTED_LIFE: Duration = Duration::from_secs(60);

/// The entries and their callers. An entry is handed out only as a [`Reservation`], so none is
/// retired while it is in use.
pub(super) struct Assignments {
    shared: Arc<Entry>,
    /// The least recently used first.
    dedicated: Vec<Dedicated>,
    max_dedicated: usize,
}

struct Dedicated {
    owner: Owner,
    used_at: Instant,
    entry: Arc<Entry>,
}

impl Assignments {
    pub(super) fn new(shared: Arc<Entry>, max_sessions: usize) -> Self {
        Self { shared, dedicated: Vec::new(), max_dedicated: max_sessions.saturating_sub(1) }
    }

    /// The entry that is to serve a caller's request. If the caller is to get its own, and the
    /// limit on sessions allows it, `new_entry` makes one more.
    pub(super) fn assign(
        &mut self,
        owner: Option<Owner>,
        wants_own: bool,
        new_entry: impl FnOnce() -> Arc<Entry>,
    ) -> Reservation {
        let own = owner.and_then(|owner| self.assign_own(owner, wants_own, new_entry));
        let entry = own.unwrap_or_else(|| self.shared.reserve());
        entry.audience.add(owner);
        entry
    }

    fn assign_own(
        &mut self,
        owner: Owner,
        wants_own: bool,
        new_entry: impl FnOnce() -> Arc<Entry>,
    ) -> Option<Reservation> {
        let entry = match self.dedicated.iter().position(|other| other.owner == owner) {
            Some(place) => self.dedicated.remove(place).entry,
            None if wants_own && self.make_room() => self.split_off(owner, new_entry()),
            None => return None,
        };
        let reservation = entry.reserve();
        self.dedicated.push(Dedicated { owner, used_at: Instant::now(), entry });
        Some(reservation)
    }

    /// Picks the entry that becomes `owner`'s own. If the shared session has served nobody else,
    /// the caller takes it over, which keeps its state and saves a process.
    fn split_off(&mut self, owner: Owner, new: Arc<Entry>) -> Arc<Entry> {
        *lock(&new.tools) = self.shared.listed_tools();
        if self.shared.audience.has_nobody_but(owner) {
            mem::replace(&mut self.shared, new)
        } else {
            new
        }
    }

    /// The caller's own entry if it has one, or else the shared one.
    pub(super) fn current(&self, owner: Option<Owner>) -> Reservation {
        let own = self.dedicated.iter().find(|other| Some(other.owner) == owner);
        own.map_or(&self.shared, |own| &own.entry).reserve()
    }

    /// An entry whose session runs: the shared one, or else the most recently used.
    pub(super) fn any_running(&self) -> Option<Reservation> {
        let dedicated = self.dedicated.iter().rev().map(|own| &own.entry);
        let mut all = iter::once(&self.shared).chain(dedicated);
        all.find(|entry| entry.running().is_some()).map(Entry::reserve)
    }

    pub(super) fn all(&self) -> Vec<Reservation> {
        let dedicated = self.dedicated.iter().map(|own| &own.entry);
        dedicated.chain([&self.shared]).map(Entry::reserve).collect()
    }

    pub(super) fn retire_idle(&mut self) {
        self.retire(IDLE_LIFE, usize::MAX);
    }

    fn make_room(&mut self) -> bool {
        if self.dedicated.len() >= self.max_dedicated {
            self.retire(PROTECTED_LIFE, 1);
        }
        self.dedicated.len() < self.max_dedicated
    }

    fn retire(&mut self, idle_for: Duration, at_most: usize) {
        let is_idle =
            |own: &mut Dedicated| own.used_at.elapsed() > idle_for && !own.entry.is_reserved();
        for idle in self.dedicated.extract_if(.., is_idle).take(at_most) {
            tokio::spawn(async move { idle.entry.close().await });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::client::observer::Unobserved;
    use crate::client::pool::entry::Role;
    use crate::client::routing::Audience;

    fn new_entry() -> Arc<Entry> {
        Entry::new(Role::Main, Audience::new(Arc::new(Unobserved), Arc::default()))
    }

    #[tokio::test(start_paused = true)]
    async fn an_idle_entry_is_retired_only_after_its_last_reservation() {
        let mut assignments = Assignments::new(new_entry(), 2);
        let first = assignments.assign(Some([1; 32]), true, new_entry);
        let second = first.clone();
        tokio::time::advance(IDLE_LIFE * 2).await;
        for reservation in [first, second] {
            assignments.retire_idle();
            assert_eq!(assignments.dedicated.len(), 1);
            drop(reservation);
        }
        assignments.retire_idle();
        assert!(assignments.dedicated.is_empty());
    }

    #[tokio::test(start_paused = true)]
    async fn a_full_pool_shares_until_an_entry_has_been_idle_for_a_minute() {
        let mut assignments = Assignments::new(new_entry(), 2);
        let mut holder_after = |owner| {
            assignments.assign(Some(owner), true, new_entry);
            Vec::from_iter(assignments.dedicated.iter().map(|own| own.owner))
        };
        assert_eq!(holder_after([1; 32]), [[1; 32]]);
        assert_eq!(holder_after([2; 32]), [[1; 32]]);
        tokio::time::advance(PROTECTED_LIFE * 2).await;
        assert_eq!(holder_after([2; 32]), [[2; 32]]);
    }
}
