//! What a scope stores: facts about placeholders.

use ig_privacy_traits::{Class, EntityType};
use serde::{Deserialize, Serialize};

use super::fingerprints::Fingerprint;
use crate::Placeholder;
use crate::origin::Origin;
use crate::placeholder::Id;

/// One fact about one placeholder.
pub(super) struct Record<'a> {
    pub(super) placeholder: Placeholder,
    pub(super) fact: Fact<'a>,
    /// Where its value was seen. A new value and its first origin share a record.
    pub(super) origin: Option<StoredOrigin<'a>>,
}

/// The order of the fields is part of the stored format, so it must not change.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct StoredOrigin<'a> {
    pub(super) server: &'a str,
    pub(super) tool: &'a str,
    pub(super) key: Option<&'a str>,
}

/// The order of the variants and their fields is part of the stored format, so it must not change.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Fact<'a> {
    /// It stands for this value.
    Value { text: &'a str, class: Class, is_number: bool },
    /// The placeholder occurred in input before it was issued, so it must never get a value.
    Reserved,
    /// Inside this many JSON strings, its value was written with these escapes.
    Spelling { depth: u8, text: &'a str },
    /// Its value has since been seen as this sensitive type.
    Sensitive(EntityType),
    /// Its value was seen again, at the record's origin.
    Seen,
    /// It was read between these texts, so its value is safe there.
    Context { before: &'a str, after: &'a str },
    /// Its value was restored as all or part of this word, which must be hidden from now on.
    Written { text: &'a str },
    /// It is a secret, and went out as the word with this fingerprint.
    Fingerprint(Fingerprint),
    /// It stands for this value, which is only a guess, and so is not searched for elsewhere.
    Guess { text: &'a str, class: Class },
    /// Its value was a guess, and has since been found with confidence.
    Confirmed,
}

impl<'a> Record<'a> {
    pub(super) fn new(placeholder: Placeholder, fact: Fact<'a>) -> Self {
        Self { placeholder, fact, origin: None }
    }

    /// The number that it gives to a value, if it gives one.
    pub(super) fn new_number(&self) -> Option<u32> {
        match (self.placeholder.id, self.fact) {
            (Id::Number(number), Fact::Value { .. } | Fact::Guess { .. }) => Some(number),
            _ => None,
        }
    }

    /// The most bytes that its type and its texts take.
    pub(super) fn text_bytes(&self) -> usize {
        let of_fact = match self.fact {
            Fact::Value { text, .. }
            | Fact::Guess { text, .. }
            | Fact::Spelling { text, .. }
            | Fact::Written { text } => text.len(),
            Fact::Sensitive(_) => EntityType::MAX_LEN,
            Fact::Context { before, after } => before.len() + after.len(),
            Fact::Fingerprint(_) => size_of::<Fingerprint>(),
            Fact::Reserved | Fact::Seen | Fact::Confirmed => 0,
        };
        let of_origin = self.origin.map_or(0, |StoredOrigin { server, tool, key }| {
            server.len() + tool.len() + key.map_or(0, str::len)
        });
        EntityType::MAX_LEN + of_fact + of_origin
    }
}

impl<'a> From<&'a Origin> for StoredOrigin<'a> {
    fn from(origin: &'a Origin) -> Self {
        Self { server: origin.server(), tool: origin.tool(), key: origin.key() }
    }
}
