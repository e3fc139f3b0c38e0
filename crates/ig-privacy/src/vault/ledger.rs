//! The ledger: an in-memory copy of a scope's records, decrypted and indexed.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use hashbrown::HashTable;
use ig_core::crypto::constant_time_eq;
use ig_privacy_traits::{Class, EntityType};

use super::entry::{Classification, Details, Entry, Kind, Spelling};
use super::index::Index;
use super::known_values::KnownValues;
use super::record::{Fact, Record, StoredOrigin};
use crate::Placeholder;
use crate::origin::Origin;
use crate::placeholder::Id;
use crate::quoting::Context;

/// How much memory a scope's secrets may take. Any more are blocked.
const MAX_SECRET_BYTES: usize = 16 << 20;

/// What an entry takes beside its value, roughly.
const ENTRY_BYTES: usize = 256;

#[derive(Default)]
pub(crate) struct Ledger {
    /// The positions in the store that this mirrors.
    pub(super) held: Range<u64>,
    /// How many records the blocks at those positions have.
    pub(super) record_count: u64,
    /// Until when the store keeps them, in Unix milliseconds.
    pub(super) expires_at: Option<i64>,
    /// When it last agreed with the store. `None` if it was never loaded.
    pub(super) checked_at: Option<i64>,
    /// Counts the resets. A store reply to a request made before the last reset is stale.
    pub(super) generation: u64,
    pub(crate) known_values: KnownValues,
    entries: Vec<Entry>,
    by_placeholder: Index,
    by_value: Index,
    reserved: HashSet<Placeholder>,
    hasher: RandomState,
    highest: HashMap<EntityType, u32>,
    /// The details that new entries start with, by their kind and their first origin.
    details: HashTable<Arc<Details>>,
    /// Each distinct origin, which the entries share.
    origins: HashTable<Origin>,
    /// Hashes of a placeholder with a context in which it was read.
    contexts: HashSet<u64>,
    secret_bytes: usize,
    /// The types of the entries' placeholders, each once.
    types: Vec<EntityType>,
}

impl Ledger {
    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(crate) fn types(&self) -> &[EntityType] {
        &self.types
    }

    pub(crate) fn has_numbered_entries(&self) -> bool {
        !self.highest.is_empty()
    }

    pub(crate) fn entry(&self, placeholder: &Placeholder) -> Option<&Entry> {
        self.entries.get(self.index_of(placeholder)?)
    }

    fn index_of(&self, placeholder: &Placeholder) -> Option<usize> {
        let has_it = |index: &usize| {
            self.entries.get(*index).is_some_and(|entry| entry.placeholder() == *placeholder)
        };
        self.by_placeholder.candidates(self.hasher.hash_one(placeholder)).find(has_it)
    }

    /// The first entry for `value` that `suits`.
    pub(crate) fn entry_for(&self, value: &str, suits: impl Fn(&Entry) -> bool) -> Option<&Entry> {
        let fits = |entry: &Entry| {
            suits(entry) && constant_time_eq(entry.value.expose().as_bytes(), value.as_bytes())
        };
        let candidates = self.by_value.candidates(self.hasher.hash_one(value));
        let first = candidates.filter(|index| self.entries.get(*index).is_some_and(fits)).min()?;
        self.entries.get(first)
    }

    pub(crate) fn is_taken(&self, placeholder: &Placeholder) -> bool {
        self.index_of(placeholder).is_some() || self.reserved.contains(placeholder)
    }

    /// Returns an upper bound on every number issued for this type. A cleared placeholder's number
    /// was at most the scope's first position, which [`pack`](super::block::pack) guarantees.
    pub(super) fn highest_number(&self, entity: EntityType) -> u64 {
        self.held.start.max(self.highest.get(&entity).copied().unwrap_or(0).into())
    }

    /// Whether the placeholder was ever read in this context.
    pub(crate) fn was_read_in(&self, placeholder: Placeholder, context: Context<'_>) -> bool {
        self.contexts.contains(&self.hasher.hash_one((placeholder, context.before, context.after)))
    }

    pub(super) fn holds_secrets(&self) -> bool {
        self.secret_bytes > 0
    }

    /// Whether there is room for `count` more secrets of `bytes` bytes in total.
    pub(crate) fn has_room_for_secrets(&self, count: usize, bytes: usize) -> bool {
        self.secret_bytes + count * ENTRY_BYTES + bytes <= MAX_SECRET_BYTES
    }

    /// Adds the records of the next `blocks` blocks.
    pub(super) fn push(&mut self, records: &[Record<'_>], blocks: u64) {
        self.held.end += blocks;
        self.record_count += records.len() as u64;
        records.iter().for_each(|record| self.apply(record, false));
    }

    /// Takes in records about secrets. They have no position, since they are never stored.
    pub(super) fn push_secrets(&mut self, records: &[Record<'_>]) {
        for record in records {
            if let Fact::Value { text, .. } = record.fact {
                self.secret_bytes += ENTRY_BYTES + text.len();
            }
            self.apply(record, true);
        }
    }

    fn apply(&mut self, record: &Record<'_>, is_secret: bool) {
        let placeholder = record.placeholder;
        match record.fact {
            Fact::Value { text, class, is_number } => {
                let kind = Kind { is_number, is_secret, ..Kind::new(placeholder.entity, class) };
                return self.add(record, text, kind);
            }
            Fact::Guess { text, class } => {
                let kind = Kind { is_guess: true, ..Kind::new(placeholder.entity, class) };
                return self.add(record, text, kind);
            }
            Fact::Confirmed => {
                let index = self.index_of(&placeholder);
                if let Some(entry) = index.and_then(|index| self.entries.get_mut(index)) {
                    entry.details_mut().kind.is_guess = false;
                    self.known_values.learn(entry.value.expose(), placeholder.entity);
                }
            }
            Fact::Reserved => {
                self.reserved.insert(placeholder);
            }
            Fact::Spelling { depth, text } => {
                if let Some(details) = self.details_mut(&placeholder) {
                    details.spellings.push(Spelling { depth, text: text.into() });
                }
            }
            Fact::Sensitive(entity) => {
                if let Some(details) = self.details_mut(&placeholder) {
                    details.kind.guarded_as = Classification { entity, class: Class::Sensitive };
                }
            }
            Fact::Seen => {}
            Fact::Fingerprint(fingerprint) => {
                self.known_values.learn_fingerprint(fingerprint, placeholder.entity);
            }
            Fact::Context { before, after } => {
                self.contexts.insert(self.hasher.hash_one((placeholder, before, after)));
            }
            Fact::Written { text } => {
                if let Some(entity) = self.entry(&placeholder).map(|it| it.guarded_as().entity) {
                    self.known_values.learn_written(text, entity, is_secret);
                }
            }
        }
        if let Some(origin) = record.origin {
            let origin = self.shared_origin(origin);
            if let Some(details) = self.details_mut(&placeholder) {
                details.origins.push(origin);
            }
        }
    }

    fn shared_origin(&mut self, origin: StoredOrigin<'_>) -> Origin {
        let hash = |known: &Origin| self.hasher.hash_one(StoredOrigin::from(known));
        let is_same = |known: &Origin| StoredOrigin::from(known) == origin;
        let slot = self.origins.entry(self.hasher.hash_one(origin), is_same, hash);
        slot.or_insert_with(|| Origin::new(origin.server, origin.tool, origin.key)).get().clone()
    }

    fn shared_details(&mut self, kind: Kind, origin: Option<StoredOrigin<'_>>) -> Arc<Details> {
        fn key(details: &Details) -> (Kind, Option<StoredOrigin<'_>>) {
            (details.kind, details.origins.first().map(StoredOrigin::from))
        }
        let hash = self.hasher.hash_one((kind, origin));
        if let Some(known) = self.details.find(hash, |known| key(known) == (kind, origin)) {
            return Arc::clone(known);
        }
        if !self.types.contains(&kind.entity) {
            self.types.push(kind.entity);
        }
        let origins = origin.map(|origin| self.shared_origin(origin)).into_iter().collect();
        let details = Arc::new(Details { kind, origins, spellings: Vec::new() });
        self.details.insert_unique(hash, Arc::clone(&details), |it| self.hasher.hash_one(key(it)));
        details
    }

    fn details_mut(&mut self, placeholder: &Placeholder) -> Option<&mut Details> {
        let index = self.index_of(placeholder)?;
        self.entries.get_mut(index).map(Entry::details_mut)
    }

    /// Clears the ledger, and sets its position to `position`.
    pub(super) fn reset(&mut self, position: u64) {
        *self =
            Self { held: position..position, generation: self.generation + 1, ..Self::default() };
    }

    fn add(&mut self, record: &Record<'_>, value: &str, kind: Kind) {
        let Placeholder { entity, id } = record.placeholder;
        // No machine has the memory for more entries.
        let Ok(index) = self.entries.len().try_into() else { return };
        if let Id::Number(number) = id {
            let highest = self.highest.entry(entity).or_default();
            *highest = number.max(*highest);
        }
        if kind.is_secret {
            self.known_values.learn_blocked(value, entity, usize::MAX);
        } else if !kind.is_guess {
            self.known_values.learn(value, entity);
        }
        let details = self.shared_details(kind, record.origin);
        self.entries.push(Entry::new(id, value, details));
        self.by_placeholder.insert(self.hasher.hash_one(record.placeholder), index);
        self.by_value.insert(self.hasher.hash_one(value), index);
    }
}
