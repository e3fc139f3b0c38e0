//! When calls were made, and what they cost.

use std::time::{Duration, SystemTime};

#[derive(Debug, Default)]
pub(crate) struct Timeline(Vec<Call>);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    pub(crate) at: SystemTime,
    pub(crate) cents: u64,
}

impl Timeline {
    pub(crate) fn push(&mut self, call: Call) {
        self.0.push(call);
    }

    pub(crate) fn calls(&self) -> u64 {
        self.0.len() as u64
    }

    pub(crate) fn is_all_priced(&self) -> bool {
        self.0.iter().all(|call| call.cents > 0)
    }

    /// The time from the first call to the last.
    pub(crate) fn span(&self) -> Duration {
        let times = || self.0.iter().map(|call| call.at);
        let ends = times().min().zip(times().max());
        ends.and_then(|(first, last)| last.duration_since(first).ok()).unwrap_or_default()
    }

    /// The largest total `weight` of the calls in any one `window`.
    pub(crate) fn peak(&self, window: Duration, weight: impl Fn(&Call) -> u64) -> u64 {
        let mut calls = self.0.clone();
        calls.sort_by_key(|call| call.at);
        let mut oldest = calls.iter().peekable();
        let mut sum = 0_u64;
        let mut peak = 0;
        for call in &calls {
            let has_left = |old: &&Call| call.at.duration_since(old.at).is_ok_and(|it| it > window);
            while let Some(old) = oldest.next_if(has_left) {
                sum = sum.saturating_sub(weight(old));
            }
            sum = sum.saturating_add(weight(call));
            peak = peak.max(sum);
        }
        peak
    }
}
