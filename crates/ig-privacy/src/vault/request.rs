//! What one pass over some input asks of the vault.

use std::sync::Arc;

use ig_core::SecretString;
use ig_privacy_traits::{Class, EntityType};

use super::entry::{Entry, Form, Spelling};
use super::fingerprints::Fingerprint;
use super::ledger::Ledger;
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

/// Some or all of a request.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub(super) unknown_placeholders: &'a [Placeholder],
    pub(super) values: &'a [RequestedValue],
    pub(super) notes: &'a [Note],
    pub(super) source: Option<&'a Arc<Source>>,
}

/// A value that needs a placeholder.
#[derive(Clone)]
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
#[derive(Clone)]
pub(crate) struct Note {
    pub(super) placeholder: Placeholder,
    /// Whether it must stay in memory.
    pub(super) is_of_secret: bool,
    pub(super) kind: NoteKind,
}

#[derive(Clone)]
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
    pub(super) fn whole(&self) -> Part<'_> {
        let Self { values, unknown_placeholders, notes, source } = self;
        Part { unknown_placeholders, values, notes, source: source.as_ref() }
    }
}

impl Part<'_> {
    pub(super) fn len(&self) -> usize {
        self.unknown_placeholders.len() + self.values.len() + self.notes.len()
    }

    /// Takes up to `room` items from the front. Unknown placeholders come first, since no value may
    /// get one of them.
    pub(super) fn split_off(&mut self, mut room: usize) -> Self {
        fn take<'a, T>(items: &mut &'a [T], room: &mut usize) -> &'a [T] {
            let taken = items.split_off(..items.len().min(*room)).unwrap_or_default();
            *room -= taken.len();
            taken
        }
        Self {
            unknown_placeholders: take(&mut self.unknown_placeholders, &mut room),
            values: take(&mut self.values, &mut room),
            notes: take(&mut self.notes, &mut room),
            source: self.source,
        }
    }

    pub(super) fn to_request(self) -> Request {
        Request {
            values: self.values.to_vec(),
            unknown_placeholders: self.unknown_placeholders.to_vec(),
            notes: self.notes.to_vec(),
            source: self.source.cloned(),
        }
    }
}

impl Note {
    pub(crate) fn about(entry: &Entry, kind: NoteKind) -> Self {
        let is_of_secret = entry.is_secret() && !matches!(kind, NoteKind::Fingerprint(_));
        Self { placeholder: entry.placeholder(), is_of_secret, kind }
    }
}

impl RequestedValue {
    /// How it was written, if that was not the plainest way.
    pub(super) fn spelled_as(&self) -> Option<&str> {
        self.spelling.as_ref().map(|spelling| spelling.text.expose().as_str())
    }

    /// The entry whose placeholder it gets, among the secrets or among the others.
    pub(super) fn entry_in<'l>(&self, ledger: &'l Ledger, is_secret: bool) -> Option<&'l Entry> {
        let suits = |entry: &Entry| entry.is_secret() == is_secret && self.can_share(entry);
        ledger.entry_for(self.value.expose(), suits)
    }

    /// Whether the placeholder of `entry`, which has the same value, would restore it as it was.
    fn can_share(&self, entry: &Entry) -> bool {
        self.form.accepts(entry.is_number())
            && self.exact_at_depth.is_none_or(|depth| entry.spelling(depth) == self.spelled_as())
    }
}
