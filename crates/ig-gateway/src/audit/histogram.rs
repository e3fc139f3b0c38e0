//! Counts the calls of each decision over time.

use ig_client::AuditEvent;
use ig_store_traits::{StoreError, UnixMillis};
use serde::Serialize;

use super::AuditFilter;
use super::chain::{Audit, event_of};
use super::index::{Field, key_of, minute_of, pages};
use crate::time;

const HOUR: u64 = 60;
const DAY: u64 = 24 * HOUR;

/// The lengths that a bucket can have, in minutes.
const STEPS: [u64; 10] = [1, 2, 5, 15, 30, HOUR, 3 * HOUR, 12 * HOUR, DAY, 7 * DAY];

const MAX_BUCKETS: u64 = 64;

#[derive(Serialize)]
pub(crate) struct Histogram {
    step_seconds: u64,
    /// Oldest first, with no gaps.
    buckets: Vec<Bucket>,
    #[serde(skip)]
    first_minute: u64,
    #[serde(skip)]
    last_minute: u64,
    #[serde(skip)]
    keys: Keys,
}

#[derive(Default, Serialize)]
struct Bucket {
    start: String,
    allow: u64,
    block: u64,
    escalate: u64,
}

/// The index keys of the values that are counted.
struct Keys {
    allow: u64,
    block: u64,
    escalate: u64,
    /// The key of an empty `check`. Only the records of calls name a check.
    no_check: u64,
}

impl Audit {
    /// Counts the calls that match, in whole minutes. Without times, it spans all records until now.
    pub(crate) async fn histogram(&self, filter: AuditFilter) -> Result<Histogram, StoreError> {
        let to = filter.to().unwrap_or_else(time::now);
        let oldest = self.first().await?;
        let oldest = oldest.and_then(|record| time::parse_rfc_3339(&event_of(&record).ts));
        let from = filter.from().or(oldest).unwrap_or(to);
        let mut histogram = Histogram::new(minute_of(from), minute_of(to));
        let end = UnixMillis(start_of(histogram.last_minute + 1).0 - 1);
        let filter = filter.between(start_of(histogram.first_minute), end);

        let plan = self.plan(&filter).await?;
        let mut doubtful = Vec::new();
        for page in pages(&plan.blocks) {
            let selections = self.select(&plan, page, &filter).await?;
            let minutes = self.index.minutes(page).await?;
            let decisions = self.index.columns(Field::Decision, page).await?;
            let checks = self.index.columns(Field::Check, page).await?;
            for (place, selection) in selections.iter().enumerate() {
                let columns = [&minutes, &decisions, &checks].map(|it| it.get(place)?.as_ref());
                let [Some(minutes), Some(decisions), Some(checks)] = columns else {
                    doubtful.extend(selection.positions());
                    continue;
                };
                if !selection.is_certain {
                    doubtful.extend(selection.positions());
                    continue;
                }
                for &offset in &selection.offsets {
                    if let Some(minute) = minutes.key_at(offset)
                        && let Some(decision) = decisions.key_at(offset)
                        && let Some(check) = checks.key_at(offset)
                    {
                        histogram.add(minute, decision, check);
                    }
                }
            }
        }
        let mut add = |event: AuditEvent| {
            if let Some(time) = time::parse_rfc_3339(&event.ts) {
                histogram.add(minute_of(time), key_of(&event.decision), key_of(&event.check));
            }
            true
        };
        self.scan(plan.unindexed, &filter, &mut add).await?;
        self.fetch(&doubtful, &filter, &mut add).await?;
        Ok(histogram)
    }
}

impl Histogram {
    fn new(first_minute: u64, last_minute: u64) -> Self {
        let least = last_minute.saturating_sub(first_minute).div_ceil(MAX_BUCKETS);
        let step = STEPS.into_iter().find(|step| *step >= least).unwrap_or(least);
        // Buckets start at round times, so they stay where they are as the clock goes on.
        let starts = (first_minute - first_minute % step..=last_minute).step_by(step as usize);
        let bucket = |minute| Bucket {
            start: time::rfc_3339(start_of(minute)).unwrap_or_default(),
            ..Bucket::default()
        };
        let keys = Keys {
            allow: key_of("allow"),
            block: key_of("block"),
            escalate: key_of("escalate"),
            no_check: key_of(""),
        };
        let buckets = starts.map(bucket).collect();
        Self { step_seconds: step * 60, buckets, first_minute, last_minute, keys }
    }

    fn add(&mut self, minute: u64, decision: u64, check: u64) {
        let keys = &self.keys;
        if check == keys.no_check || !(self.first_minute..=self.last_minute).contains(&minute) {
            return;
        }
        let step = self.step_seconds / 60;
        let place = minute / step - self.first_minute / step;
        if let Some(bucket) = self.buckets.get_mut(place as usize) {
            bucket.allow += u64::from(decision == keys.allow);
            bucket.block += u64::from(decision == keys.block);
            bucket.escalate += u64::from(decision == keys.escalate);
        }
    }
}

fn start_of(minute: u64) -> UnixMillis {
    UnixMillis(minute.saturating_mul(60_000).try_into().unwrap_or(i64::MAX))
}
