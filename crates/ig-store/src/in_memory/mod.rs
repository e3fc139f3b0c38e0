mod approvals;
mod audit;
mod counters;
mod pins;
mod revocations;
mod step_ups;

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ig_store_traits::Page;

/// A gateway's state for as long as the process lasts. It needs no runtime.
///
/// It has no vault and no agent memory: those are `InMemoryVault` in `ig-privacy`, and
/// `InMemoryBackend` in `ig-provenance`.
#[derive(Default)]
pub struct InMemoryStore {
    approvals: Mutex<approvals::Approvals>,
    audit: Mutex<audit::Chain>,
    counters: Mutex<HashMap<[u8; 32], counters::Counter>>,
    pins: Mutex<BTreeMap<(String, String), pins::Pin>>,
    revocations: Mutex<revocations::Obstacles>,
    step_ups: Mutex<HashMap<[u8; 32], Option<i64>>>,
}

impl fmt::Debug for InMemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InMemoryStore").finish_non_exhaustive()
    }
}

fn lock<T>(part: &Mutex<T>) -> MutexGuard<'_, T> {
    part.lock().unwrap_or_else(PoisonError::into_inner)
}

fn page_of<'a, T: Clone + 'a>(items: impl Iterator<Item = &'a T>, page: Page) -> Vec<T> {
    items.skip(page.offset as usize).take(page.limit as usize).cloned().collect()
}

/// `expires_at` is in seconds, and `now` in milliseconds.
fn has_expired(expires_at: Option<i64>, now: i64) -> bool {
    expires_at.is_some_and(|second| second <= now.div_euclid(1000))
}
