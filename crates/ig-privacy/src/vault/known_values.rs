//! The values that a scope has seen and hides wherever they occur again.

use std::ops::Range;

use ig_core::SecretString;
use ig_privacy_traits::EntityType;

use super::fingerprints::{Fingerprint, Fingerprints};
use super::name_parts::NameParts;
use crate::detect::keys::{self, KeyMeaning};
use crate::names;
use crate::phrases::PhraseSet;

/// Filler that forms use for an empty answer.
const NON_ANSWERS: [&str; 12] = [
    "false", "n/a", "nan", "nil", "none", "null", "other", "string", "test", "true", "unknown",
    "yes",
];

#[derive(Default)]
pub(crate) struct KnownValues {
    /// Each with its index in `kinds`.
    phrases: PhraseSet<u32>,
    fingerprints: Fingerprints<u32>,
    kinds: Vec<KnownValue>,
    pub(crate) name_parts: NameParts,
    blocked: usize,
    has_identifier: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct KnownValue {
    pub(crate) entity: EntityType,
    pub(crate) is_blocked: bool,
    /// Whether a caller wrote it with a value inside, so that it is hidden wherever it stands.
    pub(crate) is_written: bool,
}

impl KnownValues {
    /// Returns a count that increases whenever a value is learnt.
    pub(crate) fn count(&self) -> usize {
        self.phrases.len()
    }

    pub(crate) fn find(&self, text: &str, mut found: impl FnMut(Range<usize>, KnownValue)) {
        let mut report = |range, kind: &u32| {
            if let Some(mention) = self.kinds.get(*kind as usize) {
                found(range, *mention);
            }
        };
        self.phrases.find_in_any_encoding(text, &mut report);
        self.fingerprints.find(text, report);
    }

    pub(crate) fn has_fingerprint(&self, fingerprint: &Fingerprint) -> bool {
        self.fingerprints.contains(fingerprint)
    }

    pub(super) fn learn_fingerprint(&mut self, fingerprint: Fingerprint, entity: EntityType) {
        let kind = self.index_of(KnownValue { entity, is_blocked: true, is_written: true });
        self.fingerprints.insert(fingerprint, kind);
        self.has_identifier = true;
    }

    /// Whether all of `text` is one known value.
    pub(crate) fn has(&self, text: &str) -> bool {
        let mut has = false;
        self.phrases.find(text, |range, _| has |= range.len() == text.len());
        has
    }

    /// All that [`find`](Self::find) can give.
    pub(crate) fn kinds(&self) -> &[KnownValue] {
        &self.kinds
    }

    /// Whether a short text of only letters and underscores could mention a value.
    pub(crate) fn has_identifier(&self) -> bool {
        self.has_identifier
    }

    /// Whether it knows a blocked value, which no store has.
    pub(super) fn has_blocked(&self) -> bool {
        self.blocked > 0
    }

    pub(super) fn learn(&mut self, value: &str, entity: EntityType) {
        // A stray "The" in a name field must not cause every "The" to be hidden.
        let is_stray_word = entity == EntityType::PERSON && names::is_never_name(value);
        if !matches!(entity, EntityType::LITERAL | EntityType::ENCODED)
            && !is_stray_word
            && is_distinctive(value)
        {
            self.insert(value, KnownValue { entity, is_blocked: false, is_written: false });
        }
        if entity == EntityType::PERSON {
            self.learn_user_names(value);
        }
    }

    /// A user name may start as a whole name does, with other signs for its spaces.
    fn learn_user_names(&mut self, name: &str) {
        self.name_parts.learn(name);
        let (Some((first, _)), Some((_, last))) = (name.split_once(' '), name.rsplit_once(' '))
        else {
            return;
        };
        if [first, last].iter().all(|word| word.len() > 1 && word.chars().all(char::is_alphabetic))
        {
            let kind =
                KnownValue { entity: EntityType::USERNAME, is_blocked: false, is_written: false };
            for joint in ["_", ".", "-"] {
                self.insert(SecretString::new([first, joint, last].concat()).expose(), kind);
            }
        }
    }

    /// Learns nothing once it has `limit` blocked values.
    pub(super) fn learn_blocked(&mut self, value: &str, entity: EntityType, limit: usize) {
        // Blocking cannot be undone, and a weak password is also an ordinary word.
        let is_word = value.len() < 12 && value.bytes().all(|byte| byte.is_ascii_alphabetic());
        if value.len() >= 6 && !is_word && entity != EntityType::ENCODED && self.blocked < limit {
            let before = self.count();
            self.insert(value, KnownValue { entity, is_blocked: true, is_written: false });
            // Learn each line too, because a diff or a file's tail can show part of a key without
            // its header.
            let lines = value.lines().map(str::trim).filter(|line| line.len() < value.len());
            for line in lines.filter(|line| line.len() >= 16 && !line.contains([' ', ':'])) {
                self.insert(line, KnownValue { entity, is_blocked: true, is_written: false });
            }
            self.blocked += self.count() - before;
        }
    }

    /// Learns a word that holds a restored value, however common it looks.
    pub(super) fn learn_written(&mut self, word: &str, entity: EntityType, is_blocked: bool) {
        self.insert(word, KnownValue { entity, is_blocked, is_written: true });
    }

    fn index_of(&mut self, mention: KnownValue) -> u32 {
        let index = self.kinds.iter().position(|kind| *kind == mention).unwrap_or_else(|| {
            self.kinds.push(mention);
            self.kinds.len() - 1
        });
        index as u32
    }

    fn insert(&mut self, value: &str, mention: KnownValue) {
        let kind = self.index_of(mention);
        self.phrases.insert(value, kind);
        // A letter beyond ASCII may have an ASCII one for its lower case.
        let is_in_identifier = |it: u8| it.is_ascii_alphabetic() || it == b'_' || !it.is_ascii();
        self.has_identifier = self.has_identifier || value.bytes().all(is_in_identifier);
    }
}

/// Whether the same text elsewhere is likely to be the same thing.
fn is_distinctive(value: &str) -> bool {
    let shortest = if value.chars().any(char::is_alphabetic) { 3 } else { 5 };
    let is_one_word = value.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    value.len() >= shortest
        && value.chars().filter(|character| character.is_alphanumeric()).nth(1).is_some()
        && !NON_ANSWERS.iter().any(|word| word.eq_ignore_ascii_case(value))
        // A header row that was taken for data must not hide every key of that name.
        && (!is_one_word || matches!(keys::meaning(value), KeyMeaning::Other))
}
