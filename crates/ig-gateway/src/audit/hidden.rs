//! Keeps the types that were hidden in each call's result.
//!
//! A call's record is sealed before its tool runs, and a second record would make every such call
//! wait for another write. So these are gathered in memory, and stored beside the chain with one
//! record for each second.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use ig_client::AuditEvent;
use ig_privacy::EntityType;
use ig_store::{RecordKeeper, Records};
use ig_store_traits::StoreError;

use super::Audit;
use crate::time;

/// The store may be Redis, whose memory would otherwise fill up.
const RETENTION_S: u32 = 30 * 24 * 3600;

/// The most notes that may wait for a slow store. Further notes are dropped.
const MAX_UNSTORED: usize = 100_000;

/// The length of an RFC 3339 time without its fraction and its zone.
const WHOLE_SECONDS: usize = "2000-01-01T00:00:00".len();

/// The calls of one second, grouped by their hidden types. The key is the types, joined by spaces.
type Second = BTreeMap<String, Vec<String>>;

pub(super) struct HiddenTypes {
    records: Records<Second>,
    unstored: Mutex<Vec<Note>>,
}

struct Note {
    id: i64,
    ts: String,
    types: Vec<EntityType>,
}

impl HiddenTypes {
    pub(super) fn new(keeper: &RecordKeeper) -> Self {
        Self { records: keeper.records("hidden-types"), unstored: Mutex::default() }
    }

    /// Merges `calls` into the record for `second`, which another replica may be updating too.
    async fn add(&self, second: &str, calls: Second, retention_s: u32) -> Result<(), StoreError> {
        let now = time::now();
        let expires = Some(now.saturating_add(Duration::from_secs(retention_s.into())));
        while !self.records.insert(second, &calls, expires, now).await? {
            let Some(seen) = self.records.get(second, now).await? else { continue };
            let mut all = seen.value.clone();
            for (types, names) in &calls {
                all.entry(types.clone()).or_default().extend(names.iter().cloned());
            }
            if self.records.replace(second, &seen, &all, expires, now).await? {
                break;
            }
        }
        Ok(())
    }
}

impl Audit {
    /// Notes what was hidden in the result of the call that has the record `event`.
    pub(crate) fn note_hidden(&self, event: &AuditEvent, types: Vec<EntityType>) {
        let mut unstored = self.hidden.unstored.lock().unwrap_or_else(PoisonError::into_inner);
        if unstored.len() < MAX_UNSTORED {
            unstored.push(Note { id: event.id, ts: event.ts.clone(), types });
        }
    }

    /// Stores the notes, for no longer than the audit keeps its records.
    pub(crate) async fn store_hidden(&self, retention_s: Option<u32>) -> Result<(), StoreError> {
        let unstored = &self.hidden.unstored;
        let notes = std::mem::take(&mut *unstored.lock().unwrap_or_else(PoisonError::into_inner));
        let mut seconds: BTreeMap<&str, Second> = BTreeMap::new();
        for note in &notes {
            let Some((second, name)) = place_of(note.id, &note.ts) else { continue };
            let types: Vec<_> = note.types.iter().map(EntityType::as_str).collect();
            seconds.entry(second).or_default().entry(types.join(" ")).or_default().push(name);
        }
        let retention_s = retention_s.map_or(RETENTION_S, |seconds| seconds.min(RETENTION_S));
        for (second, calls) in seconds {
            self.hidden.add(second, calls, retention_s).await?;
        }
        Ok(())
    }

    /// Fills in the `hidden` of each call among `events`.
    pub(crate) async fn add_hidden(&self, events: &mut [AuditEvent]) -> Result<(), StoreError> {
        let mut seconds: HashMap<String, Second> = HashMap::new();
        for event in events.iter_mut().filter(|event| event.is_forwarded_call()) {
            let Some((second, name)) = place_of(event.id, &event.ts) else { continue };
            if !seconds.contains_key(second) {
                let stored = self.hidden.records.get(second, time::now()).await?;
                seconds.insert(second.into(), stored.map(|it| it.value).unwrap_or_default());
            }
            let mut calls = seconds.get(second).into_iter().flatten();
            if let Some((types, _)) = calls.find(|(_, names)| names.contains(&name)) {
                event.hidden = types.split(' ').map(String::from).collect();
            }
        }
        Ok(())
    }
}

/// The second in which a call was made, and its name within that second. Replicas may have separate
/// chains, so the name includes the fraction of the second as well as the position.
fn place_of(id: i64, ts: &str) -> Option<(&str, String)> {
    let (second, fraction) = ts.split_at_checked(WHOLE_SECONDS)?;
    Some((second, format!("{id}{fraction}")))
}
