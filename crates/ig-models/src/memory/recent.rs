//! A map of bounded size that evicts the least recently used entries.

use std::hash::Hash;
use std::mem;

use foldhash::HashMap;

/// It has two generations. When the young one is full, it replaces the old one.
pub(super) struct Recent<K, V> {
    young: Half<K, V>,
    old: Half<K, V>,
    half_bytes: usize,
}

struct Half<K, V> {
    /// Each value is kept with the bytes that it points to.
    entries: HashMap<K, (V, usize)>,
    bytes: usize,
}

impl<K: Copy + Eq + Hash, V: Clone> Recent<K, V> {
    pub(super) fn new(bytes: usize) -> Self {
        Self { young: Half::default(), old: Half::default(), half_bytes: bytes / 2 }
    }

    pub(super) fn get(&mut self, key: K) -> Option<V> {
        if let Some((value, _)) = self.young.entries.get(&key) {
            return Some(value.clone());
        }
        let (value, bytes) = self.old.entries.get(&key)?.clone();
        self.insert(key, value.clone(), bytes);
        Some(value)
    }

    pub(super) fn insert(&mut self, key: K, value: V, bytes: usize) {
        if self.young.bytes > self.half_bytes {
            self.old = mem::take(&mut self.young);
        }
        match self.young.entries.insert(key, (value, bytes)) {
            Some((_, replaced)) => self.young.bytes -= replaced,
            None => self.young.bytes += size_of::<(K, V, usize)>(),
        }
        self.young.bytes += bytes;
    }

    pub(super) fn bytes(&self) -> usize {
        self.young.bytes + self.old.bytes
    }
}

impl<K, V> Default for Half<K, V> {
    fn default() -> Self {
        Self { entries: HashMap::default(), bytes: 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_used_stays_and_the_size_is_bounded() {
        let mut recent = Recent::new(10_000);
        recent.insert(0, 'a', 100);
        for key in 1..1000 {
            recent.insert(key, 'b', 100);
            assert_eq!(recent.get(0), Some('a'));
        }
        assert_eq!(recent.get(1), None);
        assert!(recent.bytes() < 10_500);
    }
}
