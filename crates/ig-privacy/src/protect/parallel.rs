//! Searches the cells or lines of a file on several threads.

use std::{panic, thread};

use super::round::Round;
use crate::Error;
use crate::passage::Passage;

/// Starting a thread costs more than searching fewer passages than this.
const SMALLEST_SHARE: usize = 256;

/// Gives each thread a share of `passages`. The round is the same as that of one search of them all.
pub(super) fn search<'a>(
    passages: &'a [Passage<'a>],
    threads: usize,
    search: impl Fn(&'a [Passage<'a>]) -> Result<Round, Error> + Sync,
) -> Result<Round, Error> {
    let share_len = passages.len().div_ceil(threads).max(SMALLEST_SHARE);
    let mut shares = passages.chunks(share_len);
    let own = shares.next().unwrap_or_default();
    let search = &search;
    thread::scope(|scope| {
        let spawn = |share| thread::Builder::new().spawn_scoped(scope, move || search(share));
        let others: Vec<_> = shares.map(|share| (share, spawn(share))).collect();
        let mut round = search(own)?;
        let mut searched = own.len();
        for (share, thread) in others {
            let next = match thread {
                Ok(thread) => thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
                // The system has no thread to spare.
                Err(_) => search(share),
            };
            round.append(next?, searched);
            searched += share.len();
        }
        Ok(round)
    })
}
