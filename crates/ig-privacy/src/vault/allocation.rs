//! Allocates placeholders for values, and builds the records that store the allocation.

use foldhash::{HashMap, HashSet};
use ig_privacy_traits::{Class, EntityType};

use super::entry::{Entry, Form, Spelling};
use super::keys::ScopeKeys;
use super::ledger::Ledger;
use super::record::{Fact, Record, StoredOrigin};
use super::request::{Note, NoteKind, Part, RequestedValue};
use crate::origin::{Echo, Source, USER_SERVER};
use crate::placeholder::Id;
use crate::{Error, Placeholder, PlaceholderStyle};

/// Beyond this many origins, a value gains one for each new tool, but not for each new field.
const MAX_ORIGINS_WITH_KEYS: usize = 64;

/// Where the values are kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keeping {
    Stored(PlaceholderStyle),
    /// These are secrets. Their ids are always opaque, since a number would be given out again
    /// after a restart.
    InMemory,
}

#[derive(Clone, Default)]
pub(crate) struct Issued {
    /// One for each value of the request.
    pub(crate) placeholders: Vec<Placeholder>,
    /// Those that did not exist before.
    pub(crate) new: Vec<Placeholder>,
}

#[derive(Default)]
pub(super) struct Allocation<'a> {
    /// One for each part.
    pub(super) issued: Vec<Issued>,
    pub(super) records: Vec<Record<'a>>,
    /// With the class of its value, unless it is only reserved.
    taken: HashMap<Placeholder, Option<Class>>,
    /// The first record of each new value, by its text and whether it is a number.
    chosen: HashMap<(&'a str, bool), usize>,
    /// How each value was first written at each depth. `None` is the plainest way.
    spellings: HashMap<(Placeholder, u8), Option<&'a str>>,
    /// The placeholders of new values that are also written in another way.
    variants: HashMap<Variant<'a>, Placeholder>,
    raised: HashSet<Placeholder>,
    /// Whether each value that is or was a guess still is one.
    guesses: HashMap<Placeholder, bool>,
    /// The origins that are new.
    origins: HashMap<Placeholder, Vec<StoredOrigin<'a>>>,
    highest: HashMap<EntityType, u64>,
}

#[derive(PartialEq, Eq, Hash)]
struct Variant<'a> {
    value: &'a str,
    form: Form,
    depth: u8,
    spelling: Option<&'a str>,
}

impl<'a> Allocation<'a> {
    pub(super) fn new(
        parts: &[Part<'a>],
        ledger: &Ledger,
        keeping: Keeping,
        keys: &ScopeKeys,
    ) -> Result<Self, Error> {
        let mut allocation = Self::default();
        let count = parts.iter().map(Part::len).sum();
        allocation.records.reserve(count);
        allocation.taken.reserve(count);
        allocation.chosen.reserve(count);
        if parts.iter().any(|part| part.source.is_some()) {
            allocation.origins.reserve(count);
        }
        for &placeholder in parts.iter().flat_map(|part| part.unknown_placeholders) {
            if !ledger.is_taken(&placeholder)
                && allocation.taken.insert(placeholder, None).is_none()
            {
                allocation.records.push(Record::new(placeholder, Fact::Reserved));
            }
        }
        for part in parts {
            allocation.add(*part, ledger, keeping, keys)?;
        }
        Ok(allocation)
    }

    /// The placeholders of the values of `part`, if it has nothing that the store lacks.
    pub(super) fn look_up(part: Part<'a>, ledger: &Ledger) -> Option<Vec<Placeholder>> {
        if !part.notes.is_empty() || !part.unknown_placeholders.iter().all(|it| ledger.is_taken(it))
        {
            return None;
        }
        let mut allocation = Self::default();
        let mut placeholders = Vec::with_capacity(part.values.len());
        for requested in part.values {
            let entry = requested.entry_in(ledger, false)?;
            allocation.record_news(entry.placeholder(), requested, Some(entry), part);
            if !allocation.records.is_empty() {
                return None;
            }
            placeholders.push(entry.placeholder());
        }
        Some(placeholders)
    }

    fn add(
        &mut self,
        part: Part<'a>,
        ledger: &Ledger,
        keeping: Keeping,
        keys: &ScopeKeys,
    ) -> Result<(), Error> {
        let mut issued = Issued::default();
        issued.placeholders.reserve_exact(part.values.len());
        for requested in part.values {
            let entry = requested.entry_in(ledger, keeping == Keeping::InMemory);
            let placeholder = match entry.map(Entry::placeholder).or_else(|| self.chosen(requested))
            {
                Some(known) => known,
                None => {
                    let new = self.choose(requested, ledger, keeping, keys)?;
                    issued.new.push(new);
                    new
                }
            };
            self.record_news(placeholder, requested, entry, part);
            issued.placeholders.push(placeholder);
        }
        self.records.extend(part.notes.iter().map(record_of));
        self.issued.push(issued);
        Ok(())
    }

    /// Records what this occurrence adds to what is known about a value.
    fn record_news(
        &mut self,
        placeholder: Placeholder,
        requested: &'a RequestedValue,
        entry: Option<&Entry>,
        part: Part<'a>,
    ) {
        if let Some(source) = part.source {
            self.record_origin(placeholder, requested, entry, source);
        }
        self.record_spelling(placeholder, requested, entry);
        self.raise_class(placeholder, requested, entry);
        self.confirm(placeholder, requested, entry);
    }

    /// Adds the source to the value's origins, unless it is there or the value is an echo.
    fn record_origin(
        &mut self,
        placeholder: Placeholder,
        requested: &'a RequestedValue,
        entry: Option<&Entry>,
        source: &'a Source,
    ) {
        let stored = entry.map_or(&[][..], Entry::origins);
        let added = self.origins.get(&placeholder).map_or(&[][..], Vec::as_slice);
        // A mention in free text adds nothing to a field of the same tool.
        let has = |key: Option<&str>| {
            let all = stored.iter().map(StoredOrigin::from).chain(added.iter().copied());
            let mut of_tool = all.filter(|it| it.tool == source.tool && it.server == source.server);
            of_tool.any(|known| key.is_none() || known.key == key)
        };
        let has_room = stored.len() + added.len() < MAX_ORIGINS_WITH_KEYS;
        let mut key = requested.key.as_deref().filter(|_| has_room);
        if has(key) {
            return;
        }
        match source.echo_of(requested.value.expose()) {
            None => {}
            // The value is new, so the caller wrote the path itself and already knows its contents.
            Some(Echo::InPath) if entry.is_none() && !has(None) => key = None,
            Some(Echo::InPath | Echo::InText) => return,
        }
        let origin = StoredOrigin { server: &source.server, tool: &source.tool, key };
        self.origins.entry(placeholder).or_default().push(origin);
        match self.records.last_mut() {
            Some(last) if last.placeholder == placeholder && last.origin.is_none() => {
                last.origin = Some(origin);
            }
            _ => self.records.push(Record { placeholder, fact: Fact::Seen, origin: Some(origin) }),
        }
    }

    /// Keeps the first spelling of a value at each depth.
    fn record_spelling(
        &mut self,
        placeholder: Placeholder,
        requested: &'a RequestedValue,
        entry: Option<&Entry>,
    ) {
        let Some(Spelling { depth, text }) = requested.spelling.as_deref() else {
            if let (Some(depth), None) = (requested.exact_at_depth, entry) {
                self.spellings.entry((placeholder, depth)).or_default();
            }
            return;
        };
        let is_stored = entry.is_some_and(|entry| entry.spelling(*depth).is_some());
        if !is_stored && !self.spellings.contains_key(&(placeholder, *depth)) {
            let text = text.expose();
            self.spellings.insert((placeholder, *depth), Some(text));
            self.records.push(Record::new(placeholder, Fact::Spelling { depth: *depth, text }));
        }
    }

    /// Records that a value which was only PII has now been seen as sensitive.
    fn raise_class(
        &mut self,
        placeholder: Placeholder,
        requested: &RequestedValue,
        entry: Option<&Entry>,
    ) {
        if requested.class != Class::Sensitive {
            return;
        }
        let class = match entry {
            Some(entry) => Some(entry.guarded_as().class),
            None => self.taken.get(&placeholder).copied().flatten(),
        };
        if class == Some(Class::Pii) && self.raised.insert(placeholder) {
            self.records.push(Record::new(placeholder, Fact::Sensitive(requested.entity)));
        }
    }

    /// Records that a value which was only a guess has now been found with confidence.
    fn confirm(
        &mut self,
        placeholder: Placeholder,
        requested: &RequestedValue,
        entry: Option<&Entry>,
    ) {
        let was_guess = entry.is_some_and(Entry::is_guess);
        if !requested.is_guess && self.guesses.get(&placeholder).copied().unwrap_or(was_guess) {
            self.guesses.insert(placeholder, false);
            self.records.push(Record::new(placeholder, Fact::Confirmed));
        }
    }

    /// Returns the first matching placeholder in this allocation, as the ledger would.
    fn chosen(&self, requested: &'a RequestedValue) -> Option<Placeholder> {
        let chosen = |is_number| self.chosen.get(&(requested.value.expose().as_str(), is_number));
        let kinds =
            [false, true].into_iter().filter(|is_number| requested.form.accepts(*is_number));
        let first = self.records.get(*kinds.filter_map(chosen).min()?)?.placeholder;
        let Some(variant) = variant_of(requested) else { return Some(first) };
        match self.spellings.get(&(first, variant.depth)) {
            Some(spelling) if *spelling != variant.spelling => self.variants.get(&variant).copied(),
            _ => Some(first),
        }
    }

    fn choose(
        &mut self,
        requested: &'a RequestedValue,
        ledger: &Ledger,
        keeping: Keeping,
        keys: &ScopeKeys,
    ) -> Result<Placeholder, Error> {
        let &RequestedValue { entity, class, .. } = requested;
        let text = requested.value.expose().as_str();
        let is_free = |id: &Id| {
            let placeholder = Placeholder { entity, id: *id };
            !ledger.is_taken(&placeholder) && !self.taken.contains_key(&placeholder)
        };
        let id = match keeping {
            Keeping::Stored(PlaceholderStyle::Sequential) => {
                let last = self.highest.entry(entity).or_insert(ledger.highest_number(entity));
                (*last + 1..).inspect(|number| *last = *number).map_while(Id::number).find(is_free)
            }
            Keeping::Stored(_) => {
                let count = ledger.record_count + self.records.len() as u64;
                Some(keys.opaque_id(text, ledger.held.start..ledger.held.start + count, is_free))
            }
            Keeping::InMemory => {
                let count = (ledger.entries().len() + self.records.len()) as u64;
                Some(keys.opaque_id(text, 0..count, is_free))
            }
        };
        let placeholder = Placeholder { entity, id: id.ok_or(Error::ScopeFull)? };
        let is_number = requested.form == Form::JsonNumber;
        self.taken.insert(placeholder, Some(class));
        let index = self.records.len();
        let is_first = *self.chosen.entry((text, is_number)).or_insert(index) == index;
        if !is_first && let Some(variant) = variant_of(requested) {
            self.variants.insert(variant, placeholder);
        }
        let fact = if requested.is_guess {
            self.guesses.insert(placeholder, true);
            Fact::Guess { text, class }
        } else {
            Fact::Value { text, class, is_number }
        };
        self.records.push(Record::new(placeholder, fact));
        Ok(placeholder)
    }
}

fn variant_of(requested: &RequestedValue) -> Option<Variant<'_>> {
    Some(Variant {
        value: requested.value.expose(),
        form: requested.form,
        depth: requested.exact_at_depth?,
        spelling: requested.spelled_as(),
    })
}

fn record_of(note: &Note) -> Record<'_> {
    let fact = match &note.kind {
        NoteKind::Context { before, after } => Fact::Context { before, after },
        NoteKind::Fingerprint(fingerprint) => Fact::Fingerprint(*fingerprint),
        NoteKind::Written(text) => Fact::Written { text: text.expose() },
        NoteKind::Typed => {
            let origin = Some(StoredOrigin { server: USER_SERVER, tool: "user", key: None });
            return Record { placeholder: note.placeholder, fact: Fact::Seen, origin };
        }
    };
    Record::new(note.placeholder, fact)
}
