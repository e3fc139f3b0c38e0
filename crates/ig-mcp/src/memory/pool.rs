//! A pool of bytes with a fair queue of waiters.

use std::collections::HashMap;
use std::fmt;
use std::future::pending;
use std::sync::{Arc, Mutex};

use tokio::sync::oneshot;

use crate::lock::lock;

/// Whom a reservation counts against. Callers that cannot be told apart are all `None`, and count
/// as one.
pub type Claimant = Option<[u8; 32]>;

/// The claimant that holds the least is served next, and ties go to the earliest request. So one
/// caller's many requests do not delay another caller's.
pub(super) struct Pool {
    capacity: usize,
    /// The most that a claimant may hold, unless it is all for one request.
    share: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    used: usize,
    held: HashMap<Claimant, usize>,
    /// In the order in which they came.
    waiters: Vec<Waiter>,
}

struct Waiter {
    claimant: Claimant,
    bytes: usize,
    grant: oneshot::Sender<Room>,
}

/// A reservation of bytes from a [`ReplyAllowance`](super::ReplyAllowance). Dropping it releases
/// them.
#[must_use]
pub struct Room {
    pool: Arc<Pool>,
    claimant: Claimant,
    bytes: usize,
}

/// A waiter's place in the queue. Dropping it lets those behind it move up.
struct Place<'a> {
    pool: &'a Arc<Pool>,
    granted: oneshot::Receiver<Room>,
}

impl Pool {
    pub(super) fn new(capacity: usize, share: usize) -> Arc<Self> {
        Arc::new(Self { capacity, share, state: Mutex::default() })
    }

    pub(super) fn capacity(&self) -> usize {
        self.capacity
    }

    pub(super) fn has_waiters(&self) -> bool {
        !lock(&self.state).waiters.is_empty()
    }

    /// Reserves `bytes` if they are free, ignoring the queue.
    pub(super) fn try_take(self: &Arc<Self>, claimant: Claimant, bytes: usize) -> Option<Room> {
        let mut state = lock(&self.state);
        self.fits(&state, bytes).then(|| self.grant(&mut state, claimant, bytes))
    }

    /// Waits for a reservation. A request above the capacity gets the whole pool, and so is served
    /// alone.
    pub(super) async fn take(self: &Arc<Self>, claimant: Claimant, bytes: usize) -> Room {
        let (grant, granted) = oneshot::channel();
        let mut place = Place { pool: self, granted };
        let bytes = bytes.min(self.capacity);
        lock(&self.state).waiters.push(Waiter { claimant, bytes, grant });
        self.serve_waiters();
        match (&mut place.granted).await {
            Ok(room) => room,
            // This cannot happen: a waiter leaves the queue only with its reservation, or after its
            // place is dropped.
            Err(_) => pending().await,
        }
    }

    fn serve_waiters(self: &Arc<Self>) {
        // A reservation that nobody receives is dropped here, which must happen outside the lock.
        while let Some((waiter, room)) = self.next_to_serve() {
            drop(waiter.grant.send(room));
        }
    }

    fn next_to_serve(self: &Arc<Self>) -> Option<(Waiter, Room)> {
        let mut state = lock(&self.state);
        state.waiters.retain(|waiter| !waiter.grant.is_closed());
        let held_by = |waiter: &Waiter| state.held.get(&waiter.claimant).copied().unwrap_or(0);
        let is_within_share = |waiter: &Waiter| {
            held_by(waiter) == 0 || held_by(waiter).saturating_add(waiter.bytes) <= self.share
        };
        let eligible = state.waiters.iter().enumerate().filter(|(_, it)| is_within_share(it));
        let (place, next) = eligible.min_by_key(|(_, waiter)| held_by(waiter))?;
        // Nobody overtakes the next waiter, or small requests could starve a large one.
        if !self.fits(&state, next.bytes) {
            return None;
        }
        let waiter = state.waiters.remove(place);
        let room = self.grant(&mut state, waiter.claimant, waiter.bytes);
        Some((waiter, room))
    }

    fn fits(&self, state: &State, bytes: usize) -> bool {
        state.used.saturating_add(bytes) <= self.capacity
    }

    fn grant(self: &Arc<Self>, state: &mut State, claimant: Claimant, bytes: usize) -> Room {
        state.change(claimant, 0, bytes);
        Room { pool: Arc::clone(self), claimant, bytes }
    }
}

impl State {
    fn change(&mut self, claimant: Claimant, old: usize, new: usize) {
        self.used = self.used - old + new;
        let held = self.held.remove(&claimant).unwrap_or(0) - old + new;
        if held > 0 {
            self.held.insert(claimant, held);
        }
    }
}

impl Room {
    /// The number of bytes reserved.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Resizes the reservation to match what is already in memory. This never waits.
    pub fn resize(&mut self, bytes: usize) {
        lock(&self.pool.state).change(self.claimant, self.bytes, bytes);
        self.bytes = bytes;
        self.pool.serve_waiters();
    }

    /// Counts it against another claimant from now on.
    pub(crate) fn pass_to(&mut self, claimant: Claimant) {
        let mut state = lock(&self.pool.state);
        state.change(self.claimant, self.bytes, 0);
        state.change(claimant, 0, self.bytes);
        drop(state);
        self.claimant = claimant;
        self.pool.serve_waiters();
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        self.resize(0);
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.granted.close();
        self.pool.serve_waiters();
    }
}

impl fmt::Debug for Room {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Room({} bytes)", self.bytes)
    }
}

#[cfg(test)]
mod tests {
    use futures_util::{FutureExt, future::BoxFuture};

    use super::*;

    fn take(pool: &Arc<Pool>, caller: u8, bytes: usize) -> BoxFuture<'_, Room> {
        pool.take(Some([caller; 32]), bytes).boxed()
    }

    fn served(waiter: &mut BoxFuture<'_, Room>) -> Option<Room> {
        waiter.now_or_never()
    }

    #[test]
    fn one_caller_leaves_room_for_another() {
        let pool = Pool::new(9, 6);
        let first = served(&mut take(&pool, 1, 6)).unwrap();
        let mut second = take(&pool, 1, 3);
        assert!(served(&mut second).is_none());
        let other = served(&mut take(&pool, 2, 3)).unwrap();
        drop((first, other));
        assert!(served(&mut second).is_some());
        assert!(lock(&pool.state).held.is_empty());
    }

    #[test]
    fn room_that_is_passed_on_frees_the_share_of_its_first_holder() {
        let pool = Pool::new(9, 6);
        let mut first = served(&mut take(&pool, 1, 6)).unwrap();
        let mut second = take(&pool, 1, 3);
        assert!(served(&mut second).is_none());
        first.pass_to(Some([2; 32]));
        assert!(served(&mut second).is_some());
    }

    #[test]
    fn the_caller_who_holds_least_goes_first() {
        let pool = Pool::new(2, 2);
        let mut rooms = vec![served(&mut take(&pool, 1, 1)), served(&mut take(&pool, 1, 1))];
        let mut greedy = take(&pool, 1, 1);
        let mut modest = take(&pool, 2, 1);
        assert!(served(&mut greedy).is_none() && served(&mut modest).is_none());
        rooms.pop();
        assert!(served(&mut greedy).is_none() && served(&mut modest).is_some());
    }

    #[test]
    fn nobody_passes_a_large_request_until_it_is_withdrawn() {
        let pool = Pool::new(4, 4);
        let _held = served(&mut take(&pool, 1, 1)).unwrap();
        let mut large = take(&pool, 2, 4);
        let mut small = take(&pool, 3, 1);
        assert!(served(&mut large).is_none() && served(&mut small).is_none());
        drop(large);
        assert!(served(&mut small).is_some());
        assert!(!pool.has_waiters());
    }

    #[test]
    fn a_request_beyond_the_capacity_is_served_alone() {
        let pool = Pool::new(4, 2);
        let mut huge = served(&mut take(&pool, 1, 100)).unwrap();
        let mut next = take(&pool, 2, 1);
        assert!(served(&mut next).is_none());
        huge.resize(3);
        assert!(served(&mut next).is_some());
    }
}
