//! Recognises secrets that were written without a label, even after a restart.
//!
//! Only a hash of each is stored, with its length and its first and last byte, which select the
//! candidates to hash.

use std::ops::Range;

use foldhash::HashMap;
use ig_core::crypto::sha256;
use serde::{Deserialize, Serialize};

/// The order of the fields is part of the stored format, so it must not change.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    shape: Shape,
    hash: [u8; 32],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Shape {
    first: u8,
    last: u8,
    len: usize,
}

/// Fingerprints, each with a `T`.
pub(crate) struct Fingerprints<T> {
    shapes_by_first_byte: HashMap<u8, Vec<Shape>>,
    tags: HashMap<Fingerprint, T>,
}

impl Fingerprint {
    /// `None` for an empty word.
    pub(crate) fn of(word: &str) -> Option<Self> {
        let bytes = word.as_bytes();
        let shape = Shape { first: *bytes.first()?, last: *bytes.last()?, len: bytes.len() };
        Some(Self { shape, hash: sha256(bytes) })
    }
}

impl<T> Default for Fingerprints<T> {
    fn default() -> Self {
        Self { shapes_by_first_byte: HashMap::default(), tags: HashMap::default() }
    }
}

impl<T> Fingerprints<T> {
    pub(super) fn len(&self) -> usize {
        self.tags.len()
    }

    pub(super) fn contains(&self, fingerprint: &Fingerprint) -> bool {
        self.tags.contains_key(fingerprint)
    }

    pub(super) fn insert(&mut self, fingerprint: Fingerprint, tag: T) {
        let shapes = self.shapes_by_first_byte.entry(fingerprint.shape.first).or_default();
        if !shapes.contains(&fingerprint.shape) {
            shapes.push(fingerprint.shape);
        }
        self.tags.insert(fingerprint, tag);
    }

    /// Calls `found` for each that stands in `text` as whole words.
    #[inline]
    pub(crate) fn find(&self, text: &str, mut found: impl FnMut(Range<usize>, &T)) {
        if self.tags.is_empty() {
            return;
        }
        let bytes = text.as_bytes();
        let is_in_word = |offset: usize| bytes.get(offset).is_some_and(u8::is_ascii_alphanumeric);
        for (start, first) in bytes.iter().enumerate() {
            if start > 0 && is_in_word(start - 1) {
                continue;
            }
            for shape in self.shapes_by_first_byte.get(first).into_iter().flatten() {
                let end = start.saturating_add(shape.len);
                if let Some(word) = text.get(start..end)
                    && word.as_bytes().last() == Some(&shape.last)
                    && !is_in_word(end)
                    && let Some(tag) = Fingerprint::of(word).and_then(|it| self.tags.get(&it))
                {
                    found(start..end, tag);
                }
            }
        }
    }
}
