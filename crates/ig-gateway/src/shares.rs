//! Divides a limited resource among callers, so that one cannot take it all.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Identifies a token family, a JWT's subject, or the address of an anonymous caller. Attenuating a
/// token does not give its holder a new id.
pub(crate) type CallerId = [u8; 32];

/// An amount, such as a number of calls or of bytes, with a limit for each caller and one for all.
pub(crate) struct Shares(Arc<Pool>);

/// What one request holds. Dropping it gives that back.
pub(crate) struct Share {
    pool: Arc<Pool>,
    caller: CallerId,
    amount: usize,
}

struct Pool {
    limit_for_each: usize,
    limit_for_all: usize,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    by_each: HashMap<CallerId, usize>,
    by_all: usize,
}

impl Shares {
    pub(crate) fn new(limit_for_each: usize, limit_for_all: usize) -> Self {
        Self(Arc::new(Pool { limit_for_each, limit_for_all, held: Mutex::default() }))
    }

    /// A share that holds nothing yet.
    pub(crate) fn empty(&self, caller: CallerId) -> Share {
        Share { pool: Arc::clone(&self.0), caller, amount: 0 }
    }

    /// A share of one, unless that would pass a limit.
    pub(crate) fn take_one(&self, caller: CallerId) -> Option<Share> {
        let mut share = self.empty(caller);
        share.grow_to(1).then_some(share)
    }
}

impl Share {
    /// Makes it hold at least `amount`. Returns false, and takes nothing, if that would pass a limit.
    pub(crate) fn grow_to(&mut self, amount: usize) -> bool {
        let more = amount.saturating_sub(self.amount);
        if more == 0 {
            return true;
        }
        let mut held = self.pool.lock();
        let by_caller = held.by_each.get(&self.caller).copied().unwrap_or(0);
        let has_room = more <= self.pool.limit_for_each - by_caller
            && more <= self.pool.limit_for_all - held.by_all;
        if has_room {
            held.by_each.insert(self.caller, by_caller + more);
            held.by_all += more;
            self.amount = amount;
        }
        has_room
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let mut held = self.pool.lock();
        held.by_all -= self.amount;
        if let Entry::Occupied(mut by_caller) = held.by_each.entry(self.caller) {
            *by_caller.get_mut() -= self.amount;
            if *by_caller.get() == 0 {
                by_caller.remove();
            }
        }
    }
}

impl Pool {
    fn lock(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_limits_hold_and_a_dropped_share_is_given_back() {
        let shares = Shares::new(2, 3);
        let mut first = shares.empty([1; 32]);
        assert!(first.grow_to(2));
        assert!(!first.grow_to(3));
        assert!(shares.take_one([1; 32]).is_none());

        let second = shares.take_one([2; 32]);
        assert!(second.is_some());
        assert!(shares.take_one([3; 32]).is_none());

        drop(first);
        assert!(shares.take_one([3; 32]).is_some());
        drop(second);
        assert!(shares.0.lock().by_each.is_empty());
    }
}
