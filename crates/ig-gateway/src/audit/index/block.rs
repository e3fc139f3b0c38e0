//! The index's summary of one block of consecutive records.

use std::ops::RangeInclusive;

use ig_store_traits::UnixMillis;
use serde::{Deserialize, Serialize};

/// A query scans up to this many of the newest records, which no full block holds yet.
pub(in crate::audit) const BLOCK_LEN: u64 = 4096;

#[derive(Serialize, Deserialize)]
pub(in crate::audit) struct Block {
    /// The first block has the number zero.
    pub(super) number: u64,
    /// The earliest and latest times in it, in Unix milliseconds. Clocks can jump, so they need not
    /// be those of its ends.
    pub(super) earliest: i64,
    pub(super) latest: i64,
    /// Whether every position had a record with a readable time.
    pub(super) is_whole: bool,
    /// The seal of the block's last record, in hex. It shows whether the block belongs to this
    /// chain.
    pub(super) seal: String,
}

impl Block {
    pub(in crate::audit) fn positions(&self) -> RangeInclusive<u64> {
        positions_of(self.number)
    }

    pub(in crate::audit) fn overlaps(&self, times: &RangeInclusive<UnixMillis>) -> bool {
        self.earliest <= times.end().0 && times.start().0 <= self.latest
    }

    /// Whether it has a record at every position, and each is from within `times`.
    pub(in crate::audit) fn is_within(&self, times: &RangeInclusive<UnixMillis>) -> bool {
        self.is_whole && times.start().0 <= self.earliest && self.latest <= times.end().0
    }
}

pub(super) fn number_at(position: u64) -> u64 {
    position.saturating_sub(1) / BLOCK_LEN
}

pub(super) fn positions_of(number: u64) -> RangeInclusive<u64> {
    let before = number.saturating_mul(BLOCK_LEN);
    before.saturating_add(1)..=before.saturating_add(BLOCK_LEN)
}
