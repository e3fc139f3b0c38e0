//! What one pass over some input asks of the vault.

use std::sync::Arc;

use ig_core::SecretString;
use ig_privacy_traits::{Class, EntityType};

use super::fingerprints::Fingerprint;
use super::ledger::{Entry, Form, Spelling};
use crate::Placeholder;
use crate::origin::Source;

#[derive(Default)]
pub(crate) struct Request {
    pub(crate) values: Vec<RequestedValue>,
    /// Placeholders in the input that the scope does not know.
    pub(crate) unknown_placeholders: Vec<Placeholder>,
    pub(crate) notes: Vec<Note>,
    /// Where the values come from, if that is known.
    pub(crate) source: Option<Arc<Source>>,
}

/// A value that needs a placeholder.
pub(crate) struct RequestedValue {
    pub(crate) value: SecretString,
    pub(crate) entity: EntityType,
    pub(crate) class: Class,
    pub(crate) form: Form,
    /// Whether the evidence is too weak to search for it elsewhere.
    pub(crate) is_guess: bool,
    pub(crate) spelling: Option<Box<Spelling>>,
    /// If its escapes must come back exactly, the number of JSON strings around it.
    pub(crate) exact_at_depth: Option<u8>,
    /// The key of the typed field that it fills.
    pub(crate) key: Option<Box<str>>,
}

/// Something to remember about a value that has its placeholder.
pub(crate) struct Note {
    pub(super) placeholder: Placeholder,
    /// Whether it must stay in memory.
    pub(super) is_of_secret: bool,
    pub(super) kind: NoteKind,
}

pub(crate) enum NoteKind {
    /// It was read between these texts.
    Context { before: String, after: String },
    /// It goes out as this word, or a part of it.
    Written(SecretString),
    /// It is a secret, and goes out where no detector would find it.
    Fingerprint(Fingerprint),
    /// The user typed it.
    Typed,
}

impl Request {
    pub(super) fn is_empty(&self) -> bool {
        self.values.is_empty() && self.unknown_placeholders.is_empty() && self.notes.is_empty()
    }
}

impl Note {
    pub(crate) fn about(entry: &Entry, kind: NoteKind) -> Self {
        let is_of_secret = entry.is_secret && !matches!(kind, NoteKind::Fingerprint(_));
        Self { placeholder: entry.placeholder, is_of_secret, kind }
    }
}

impl RequestedValue {
    /// How it was written, if that was not the plainest way.
    pub(super) fn spelled_as(&self) -> Option<&str> {
        self.spelling.as_ref().map(|spelling| spelling.text.expose().as_str())
    }

    /// Whether the placeholder of `entry`, which has the same value, would restore it as it was.
    pub(super) fn can_share(&self, entry: &Entry) -> bool {
        self.form.accepts(entry.is_number)
            && self.exact_at_depth.is_none_or(|depth| entry.spelling(depth) == self.spelled_as())
    }
}
