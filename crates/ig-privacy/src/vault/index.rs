//! A hash index of a scope's entries. It stores no keys, which would take several times the memory.

use hashbrown::HashTable;

#[derive(Default)]
pub(super) struct Index(HashTable<Slot>);

/// A slot keeps half of the hash, so that the table can grow without reading the entries.
struct Slot {
    hash: u32,
    entry: u32,
}

impl Index {
    pub(super) fn insert(&mut self, hash: u64, entry: u32) {
        let hash = hash as u32;
        self.0.insert_unique(widen(hash), Slot { hash, entry }, |slot| widen(slot.hash));
    }

    /// The entries that may have the key with this hash, in no order.
    pub(super) fn candidates(&self, hash: u64) -> impl Iterator<Item = usize> {
        let hash = hash as u32;
        let slots = self.0.iter_hash(widen(hash)).filter(move |slot| slot.hash == hash);
        slots.map(|slot| slot.entry as usize)
    }
}

/// Duplicates the hash into both halves, because the table uses the lowest and the highest bits.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
