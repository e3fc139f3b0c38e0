//! Which session serves which caller.
//!
//! Callers share one. A legacy server does not say whom its requests and log messages are for, so a
//! caller that takes part in those gets a session of its own, while there is room.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::session::Era;
use super::slot::Slot;
use super::switchboard::{Owner, Users, lock};

/// A caller's own session ends after this long without a call.
const IDLE_LIFE: Duration = Duration::from_mins(30);

/// Until it has been idle for this long, it is not taken away to make room.
const PROTECTED_LIFE: Duration = Duration::from_secs(60);

pub(super) struct Lanes {
    shared: Arc<Slot>,
    /// The least recently used first.
    own: Vec<(Owner, Instant, Arc<Slot>)>,
    room: usize,
}

impl Lanes {
    pub(super) fn new(max_sessions: usize) -> Self {
        Self {
            shared: Slot::new(Era::Either),
            own: Vec::new(),
            room: max_sessions.saturating_sub(1),
        }
    }

    /// One whose session runs.
    pub(super) fn open(&self) -> Option<Arc<Slot>> {
        let mut all =
            std::iter::once(&self.shared).chain(self.own.iter().rev().map(|(.., slot)| slot));
        all.find(|slot| slot.running().is_some()).cloned()
    }

    /// The caller's own if it has one, or else the shared one.
    pub(super) fn current(&self, owner: Option<Owner>) -> Arc<Slot> {
        let own = self.own.iter().find(|(user, ..)| Some(*user) == owner);
        Arc::clone(own.map_or(&self.shared, |(.., slot)| slot))
    }

    pub(super) fn of(&mut self, owner: Option<Owner>, wants_own: bool) -> Arc<Slot> {
        let Some(owner) = owner else {
            self.shared.note_user(None);
            return Arc::clone(&self.shared);
        };
        let slot = match self.own.iter().position(|(user, ..)| *user == owner) {
            Some(index) => Some(self.own.remove(index).2),
            None if wants_own && self.make_room() => {
                // Taking over a session that served nobody else keeps its state, and saves a process.
                let users = *lock(&self.shared.notes.users);
                let new = Slot::new(Era::Either);
                lock(&new.listed).clone_from(&lock(&self.shared.listed));
                let is_free = users == Users::Nobody || users == Users::Only(owner);
                Some(if is_free { std::mem::replace(&mut self.shared, new) } else { new })
            }
            None => None,
        };
        self.own.extend(slot.clone().map(|slot| (owner, Instant::now(), slot)));
        let slot = slot.unwrap_or_else(|| Arc::clone(&self.shared));
        slot.note_user(Some(owner));
        slot
    }

    fn make_room(&mut self) -> bool {
        if self.own.len() >= self.room {
            self.retire(PROTECTED_LIFE, 1);
        }
        self.own.len() < self.room
    }

    pub(super) fn retire_idle(&mut self) {
        self.retire(IDLE_LIFE, usize::MAX);
    }

    fn retire(&mut self, idle_for: Duration, most: usize) {
        // A call in flight or a subscription holds its slot.
        let idle = self.own.extract_if(.., |(_, at, slot)| {
            at.elapsed() > idle_for && Arc::strong_count(slot) == 1
        });
        for (.., slot) in idle.take(most) {
            tokio::spawn(async move { slot.close().await });
        }
    }

    pub(super) fn all(&self) -> Vec<Arc<Slot>> {
        self.own.iter().map(|(.., slot)| slot).chain([&self.shared]).cloned().collect()
    }
}

impl Slot {
    pub(super) fn note_user(&self, owner: Option<Owner>) {
        let mut users = lock(&self.notes.users);
        *users = match (*users, owner) {
            (Users::Nobody, Some(owner)) => Users::Only(owner),
            (Users::Only(user), Some(owner)) if user == owner => Users::Only(owner),
            _ => Users::Many,
        };
    }
}
