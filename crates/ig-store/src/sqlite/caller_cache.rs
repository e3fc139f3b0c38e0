//! Caches the callers that no revocation or kill switch applies to, so that a call need not read the
//! database.
//!
//! The cache is checked against the database at least once per [`LEASE`], and a revocation waits
//! that long before it returns. So no process admits a caller once its revocation has been
//! reported. Checking on every call would cost as much as having no cache, about 5% of a call.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use ig_store_traits::Mark;
use rusqlite::Connection;

use super::{mark_record, schema};
use crate::lock::lock;

pub(super) const LEASE: Duration = Duration::from_millis(1);

const MAX_CALLERS: usize = 100_000;

/// A keyed hash, of 128 bits.
pub(super) type Caller = [u64; 2];

#[derive(Debug, Default)]
pub(super) struct CallerCache {
    keys: [RandomState; 2],
    state: Mutex<CachedCallers>,
    /// The mark as it was last read, which is no earlier than the last check.
    mark: Mutex<Option<Mark>>,
}

#[derive(Debug, Default)]
struct CachedCallers {
    callers: HashSet<Caller>,
    /// The last revocation and all the kill switches at the time these callers were cached.
    version: (Option<i64>, Option<String>),
    checked_at: Option<Instant>,
}

impl CallerCache {
    pub(super) fn name(&self, caller: impl Hash) -> Caller {
        self.keys.each_ref().map(|key| key.hash_one(&caller))
    }

    pub(super) fn is_clear(&self, caller: &Caller) -> bool {
        let state = lock(&self.state);
        state.checked_at.is_some_and(|time| time.elapsed() < LEASE)
            && state.callers.contains(caller)
    }

    /// Revalidates the cache, and returns whether `caller` is still in it. `since` is a time before
    /// the transaction began.
    pub(super) fn renew(
        &self,
        connection: &Connection,
        since: Instant,
        caller: &Caller,
    ) -> rusqlite::Result<bool> {
        // Check the format here. All calls depend on this cache, so they stop once a newer release
        // has migrated the file.
        schema::format(connection)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
        self.note_mark(mark_record::read(connection)?);
        let mut read = connection.prepare_cached(
            "SELECT (SELECT max(rowid) FROM revocations), group_concat(hex(tenant) || ' ' || hex(agent))
             FROM kill_switches",
        )?;
        let version = read.query_row([], |row| row.try_into())?;
        let mut state = lock(&self.state);
        if state.version != version || state.callers.len() >= MAX_CALLERS {
            state.callers.clear();
        }
        state.version = version;
        state.checked_at = Some(since);
        Ok(state.callers.contains(caller))
    }

    pub(super) fn mark(&self) -> Option<Mark> {
        *lock(&self.mark)
    }

    /// Call this in the transaction that read `mark`, so that an older mark cannot overwrite a
    /// newer one.
    pub(super) fn note_mark(&self, mark: Option<Mark>) {
        *lock(&self.mark) = mark;
    }

    pub(super) fn forget(&self) {
        *lock(&self.state) = CachedCallers::default();
    }

    /// Call it in the transaction of [`renew`](Self::renew).
    pub(super) fn add(&self, caller: Caller) {
        lock(&self.state).callers.insert(caller);
    }
}
