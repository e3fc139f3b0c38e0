//! One search of all the passages, and its replacements.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use ig_core::SecretString;
use ig_core::crypto::sha256;
use ig_privacy_traits::{Detection, EntityType};

use super::find::{Finder, Sources};
use super::overlap::{Finding, Severity};
use crate::field::{Field, is_prose_key};
use crate::loose::{self, LooseSpelling};
use crate::origin::Source;
use crate::passage::{Edit, Leaf, Passage, Role};
use crate::placeholder::{self, Marker};
use crate::policy::Rules;
use crate::text::{BadRange, Text};
use crate::vault::{Form, Ledger, Request, RequestedValue, Spelling};
use crate::{Action, Error, Placeholder, json, quoting};

/// Why the passages are searched.
#[derive(Clone, Copy)]
pub(super) enum Reason<'a> {
    /// The first search. These placeholders were issued after the input was written, so matching
    /// text in it is a coincidence.
    First { issued_since: &'a HashSet<Placeholder> },
    /// A repeat search, because a new value may also occur elsewhere. `must_walk` says that a
    /// passage may need a change although it holds no known value.
    Again { must_walk: bool },
}

#[derive(Default)]
pub(super) struct Round {
    pub(super) request: Request,
    /// The secrets that get placeholders, as they do if the input has a source.
    pub(super) secrets: Request,
    secret_bytes: usize,
    pub(super) blocked: Vec<(EntityType, SecretString)>,
    /// Hashes of the keys that hold a value, which must not be kept as the key of an origin.
    hidden_keys: HashSet<[u8; 32]>,
    pub(super) changes_a_key: bool,
    /// Whether a field may hold a user name, which a new name would give away.
    pub(super) may_have_user_name: bool,
    /// By the index of their passage.
    edits: Vec<(usize, Vec<Edit<Replacement>>)>,
    markers: Vec<Range<usize>>,
    /// In the passage so far.
    blocked_keys: usize,
}

pub(super) struct Replacement {
    substitute: Substitute,
    is_number: bool,
}

enum Substitute {
    /// The placeholder of the value at this index of the request.
    Placeholder(usize),
    /// The placeholder of the secret at this index.
    Secret(usize),
    /// The marker of the blocked value at this index.
    Blocked(usize),
    /// The marker for a blocked key. Keys must stay distinct, so each after the first is numbered.
    BlockedKey(usize, usize),
}

pub(super) struct Search<'a> {
    pub(super) reason: Reason<'a>,
    pub(super) rules: &'a Rules,
    pub(super) ledger: &'a Ledger,
    /// Whether the scope has or gives numbered placeholders, which input may spell by chance.
    pub(super) has_numbers: bool,
    pub(super) finder: Finder<'a>,
    /// Empty between leaves.
    pub(super) found: Vec<(Finding, SecretString)>,
}

/// The placeholders for a round's values and secrets, in their order.
pub(super) struct Substitutes<'a> {
    pub(super) values: &'a [Placeholder],
    pub(super) secrets: &'a [Placeholder],
}

impl Round {
    pub(super) fn new(source: Option<&Arc<Source>>) -> Self {
        let request = || Request { source: source.cloned(), ..Request::default() };
        Self { request: request(), secrets: request(), ..Self::default() }
    }

    /// Whether a value could change the meaning of a text that it is put into.
    pub(super) fn has_special_values(&self) -> bool {
        let mut all = self.request.values.iter().chain(&self.secrets.values);
        all.any(|requested| quoting::may_need_care(requested.value.expose()))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// Adds the round of the passages from index `first_passage` on, which follow this one's.
    pub(super) fn append(&mut self, mut next: Self, first_passage: usize) {
        for (passage, edits) in &mut next.edits {
            *passage += first_passage;
            for edit in edits {
                match &mut edit.with.substitute {
                    Substitute::Placeholder(index) => *index += self.request.values.len(),
                    Substitute::Secret(index) => *index += self.secrets.values.len(),
                    Substitute::Blocked(index) | Substitute::BlockedKey(index, _) => {
                        *index += self.blocked.len();
                    }
                }
            }
        }
        self.edits.append(&mut next.edits);
        self.request.values.append(&mut next.request.values);
        self.request.unknown_placeholders.append(&mut next.request.unknown_placeholders);
        self.secrets.values.append(&mut next.secrets.values);
        self.blocked.append(&mut next.blocked);
        self.changes_a_key |= next.changes_a_key;
        self.may_have_user_name |= next.may_have_user_name;
    }

    #[inline]
    pub(super) fn leaf(
        &mut self,
        search: &mut Search<'_>,
        leaf: &mut Leaf<'_>,
        edits: &mut Vec<Edit<Replacement>>,
    ) -> Result<(), Error> {
        if search.finder.is_sure_to_be_empty(leaf) {
            Ok(())
        } else {
            self.search_leaf(search, leaf, edits)
        }
    }

    #[inline(never)]
    fn search_leaf(
        &mut self,
        search: &mut Search<'_>,
        leaf: &mut Leaf<'_>,
        edits: &mut Vec<Edit<Replacement>>,
    ) -> Result<(), Error> {
        let mut literals = self.read_markers(search, &leaf.text)?;
        self.read_loose_spellings(search, &leaf.text, &mut literals)?;
        let is_one_marker = matches!(&*self.markers, [only] if only.len() == leaf.text.len());
        let sources = match search.reason {
            _ if leaf.field == Field::Public => return Ok(()),
            _ if is_one_marker && literals.is_empty() => return Ok(()),
            Reason::First { .. } => Sources::All,
            Reason::Again { .. } => Sources::AllButDetectors,
        };
        let len = leaf.text.len();
        let first_edit = edits.len();
        // The search takes the leaf's text. A key is short, and borrowed.
        let key = (leaf.role == Role::Key).then(|| leaf.text.clone());
        search.finder.search(leaf, &self.markers, sources, &mut search.found)?;
        literals.retain(|(literal, _)| !overlaps_any(literal, &search.found));
        if search.found.is_empty() && literals.is_empty() {
            self.may_have_user_name |= leaf.field.takes_user_name() && leaf.role != Role::Number;
            return Ok(());
        }

        self.hidden_keys.extend(key.map(|key| sha256(key.as_bytes())));
        edits.reserve(search.found.len());
        self.request.values.reserve(search.found.len());
        let literals =
            literals.into_iter().filter(|(literal, _)| literal.range().start >= leaf.lead_in());
        for (finding, value) in search.found.drain(..).chain(literals) {
            let is_whole = finding.range().len() == len;
            edits.push(self.replace(search.rules, search.ledger, leaf, &finding, value, is_whole));
        }
        let (_, added) = edits.split_at_mut(first_edit);
        added.sort_unstable_by_key(|edit| edit.range.start);
        Ok(())
    }

    /// Records which parts of `text` are placeholders. Returns the lookalikes, which become
    /// literals.
    fn read_markers(
        &mut self,
        search: &Search<'_>,
        text: &str,
    ) -> Result<Vec<(Finding, SecretString)>, BadRange> {
        let mut literals = Vec::new();
        self.markers.clear();
        let source = self.request.source.as_deref();
        let has_source = source.is_some();
        let has_own_markers = source.is_none_or(|source| source.keeps_markers);
        for (range, marker) in placeholder::markers(text) {
            let Reason::First { issued_since } = search.reason else {
                // A large text now has many placeholders, and only the rare types need a look-up.
                let is_ours = |it: &Placeholder| {
                    search.rules.knows(it.entity) || search.ledger.entry(it).is_some()
                };
                if !matches!(&marker, Marker::Placeholder(it) if !is_ours(it)) {
                    self.markers.push(range);
                }
                continue;
            };
            let mut is_literal = !has_own_markers;
            if let Marker::Placeholder(placeholder) = marker {
                // Reserving it would let a forgotten secret's placeholder be written out as text.
                let may_be_secret = has_source && placeholder.may_be_secret();
                if !search.ledger.is_taken(&placeholder) && !may_be_secret {
                    self.request.unknown_placeholders.push(placeholder);
                }
                // Anything else of this form, such as `[MRN_12345]`, is ordinary text.
                let is_ours = search.ledger.entry(&placeholder).is_some();
                if !is_ours && !search.rules.knows(placeholder.entity) {
                    continue;
                }
                // A placeholder that is only reserved has no value, so restoring leaves it
                // unchanged.
                is_literal &= is_ours || may_be_secret;
                is_literal |= issued_since.contains(&placeholder);
            }
            if is_literal {
                literals.push(literal(text, range.clone())?);
            }
            self.markers.push(range);
        }
        Ok(literals)
    }

    /// Keeps a word such as `ADDRESS_1` from being restored as a value. If its placeholder is still
    /// free, that is reserved. If not, the word is added to `literals`.
    fn read_loose_spellings(
        &mut self,
        search: &Search<'_>,
        text: &str,
        literals: &mut Vec<(Finding, SecretString)>,
    ) -> Result<(), BadRange> {
        let Reason::First { issued_since } = search.reason else { return Ok(()) };
        // Data from a server never refers to a placeholder, however it is spelled.
        let is_foreign = self.request.source.as_ref().is_some_and(|source| !source.keeps_markers);
        let may_collide = search.has_numbers || is_foreign && !search.ledger.entries().is_empty();
        if !may_collide {
            return Ok(());
        }
        for LooseSpelling { range, placeholder, has_brackets } in loose::spellings(text) {
            if search.ledger.entry(&placeholder).is_some() {
                let may_be_chance = placeholder.is_numbered() && !has_brackets;
                if is_foreign || may_be_chance || issued_since.contains(&placeholder) {
                    literals.push(literal(text, range)?);
                }
            } else if search.has_numbers
                && placeholder.is_numbered()
                && search.rules.knows(placeholder.entity)
                && !search.ledger.is_taken(&placeholder)
            {
                self.request.unknown_placeholders.push(placeholder);
            }
        }
        Ok(())
    }

    fn replace(
        &mut self,
        rules: &Rules,
        ledger: &Ledger,
        leaf: &Leaf<'_>,
        finding: &Finding,
        value: SecretString,
        is_whole: bool,
    ) -> Edit<Replacement> {
        let entity = finding.detection.entity;
        self.changes_a_key |= leaf.role == Role::Key;
        let is_secret = finding.severity == Severity::Blocked;
        let substitute = if is_secret && !self.keeps_secret(rules, ledger, leaf, entity, &value) {
            self.block(entity, value, leaf.role)
        } else {
            let form = match leaf.role {
                Role::Number => Form::JsonNumber,
                Role::String if is_whole => Form::JsonString,
                _ => Form::InText,
            };
            let requested = RequestedValue {
                is_guess: form != Form::JsonNumber && finding.is_guess(value.expose()),
                value,
                entity,
                class: rules.class(entity),
                form,
                spelling: None,
                exact_at_depth: None,
                key: self.typed_key(leaf, form).map(Box::from),
            };
            if is_secret {
                self.secret_bytes += requested.value.expose().len();
                self.secrets.values.push(requested);
                Substitute::Secret(self.secrets.values.len() - 1)
            } else {
                self.request.values.push(requested);
                Substitute::Placeholder(self.request.values.len() - 1)
            }
        };
        Edit::new(finding.range(), Replacement { substitute, is_number: leaf.role == Role::Number })
    }

    /// Whether a secret gets a placeholder. What a rule of the policy blocks stays blocked.
    fn keeps_secret(
        &self,
        rules: &Rules,
        ledger: &Ledger,
        leaf: &Leaf<'_>,
        entity: EntityType,
        value: &SecretString,
    ) -> bool {
        let count = self.secrets.values.len() + 1;
        self.secrets.source.is_some()
            && rules.is_blocked_by_default(entity)
            && !matches!(leaf.field, Field::Declared(_, Some(Action::Block)))
            && ledger.has_room_for_secrets(count, self.secret_bytes + value.expose().len())
    }

    fn block(&mut self, entity: EntityType, value: SecretString, role: Role) -> Substitute {
        self.blocked.push((entity, value));
        self.blocked_keys += usize::from(role == Role::Key);
        if role == Role::Key && self.blocked_keys > 1 {
            Substitute::BlockedKey(self.blocked.len() - 1, self.blocked_keys)
        } else {
            Substitute::Blocked(self.blocked.len() - 1)
        }
    }

    /// The key of the field that a value fills, unless anyone may have written what is there.
    fn typed_key<'l>(&self, leaf: &'l Leaf<'_>, form: Form) -> Option<&'l str> {
        const LONGEST: usize = 64;
        let key = leaf.place.key();
        let is_typed = self.request.source.is_some()
            && form != Form::InText
            && !leaf.is_embedded
            && (1..=LONGEST).contains(&key.len())
            && !is_prose_key(key)
            && (self.hidden_keys.is_empty() || !self.hidden_keys.contains(&sha256(key.as_bytes())));
        is_typed.then_some(key)
    }

    /// Keeps the edits of the passage at `index`, and notes how it spells each value.
    pub(super) fn add(
        &mut self,
        index: usize,
        passage: &Passage<'_>,
        edits: Vec<Edit<Replacement>>,
    ) -> Result<(), BadRange> {
        let has_source = self.request.source.is_some();
        for edit in edits.iter().filter(|edit| edit.depth > 0) {
            let requested = match edit.with.substitute {
                Substitute::Placeholder(index) => self.request.values.get_mut(index),
                Substitute::Secret(index) => self.secrets.values.get_mut(index),
                Substitute::Blocked(_) | Substitute::BlockedKey(..) => None,
            };
            if let Some(requested) = requested {
                // The outermost string belongs to the message. A string inside it belongs to an
                // embedded document, whose escapes must be restored exactly.
                requested.exact_at_depth = (has_source && edit.depth > 1).then_some(edit.depth);
                // Restoring a number's placeholder drops the quotes around it, so a quoted value
                // needs a separate placeholder.
                let is_quoted = passage.text.try_piece(0..edit.range.start)?.ends_with("\\\"");
                if has_source && is_quoted && requested.form == Form::InText {
                    requested.form = Form::JsonString;
                }
                let written = passage.text.try_piece(edit.range.clone())?;
                requested.spelling = spelling_of(requested, written, edit.depth).map(Box::new);
            }
        }
        self.blocked_keys = 0;
        if !edits.is_empty() {
            self.edits.push((index, edits));
        }
        Ok(())
    }

    fn write_blocked(&self, value: usize, out: &mut String) {
        if let Some((entity, _)) = self.blocked.get(value) {
            placeholder::write_blocked(*entity, out);
        }
    }

    pub(super) fn apply(
        &self,
        passages: &mut [Passage<'_>],
        substitutes: &Substitutes<'_>,
    ) -> Result<(), BadRange> {
        for (index, edits) in &self.edits {
            let passage = passages.get_mut(*index).ok_or(BadRange)?;
            passage.apply(edits, |edit, out| {
                let quote = if edit.with.is_number { "\"" } else { "" };
                let quote = json::escape(quote, edit.depth);
                out.push_str(&quote);
                match edit.with.substitute {
                    Substitute::Blocked(value) => self.write_blocked(value, out),
                    Substitute::BlockedKey(value, number) => {
                        self.write_blocked(value, out);
                        out.extend(["#", itoa::Buffer::new().format(number)]);
                    }
                    Substitute::Placeholder(index) => write(substitutes.values.get(index), out),
                    Substitute::Secret(index) => write(substitutes.secrets.get(index), out),
                }
                out.push_str(&quote);
            })?;
        }
        Ok(())
    }
}

fn write(placeholder: Option<&Placeholder>, out: &mut String) {
    if let Some(placeholder) = placeholder {
        placeholder.write(out);
    }
}

/// How the value is `written` inside `depth` JSON strings, unless that is the plainest way.
fn spelling_of(requested: &RequestedValue, written: &str, depth: u8) -> Option<Spelling> {
    let value = requested.value.expose();
    if written.len() == value.len() {
        return None;
    }
    let text = match requested.exact_at_depth {
        // Each server escapes its messages in its own way, and that is no part of the document.
        Some(_) => json::escape(&json::unescape(written), 1).into_owned(),
        None => written.to_owned(),
    };
    let text = SecretString::from(text);
    (*text.expose() != json::escape(value, depth)).then_some(Spelling { depth, text })
}

/// The finding for text that would be taken for a placeholder, and is none.
fn literal(text: &str, range: Range<usize>) -> Result<(Finding, SecretString), BadRange> {
    let value = text.try_piece(range.clone())?;
    let detection = Detection::new(EntityType::LITERAL, range, 1.0);
    Ok((Finding { detection, severity: Severity::Sensitive }, value.into()))
}

/// Whether `literal` overlaps any finding in `found`, which is sorted.
fn overlaps_any(literal: &Finding, found: &[(Finding, SecretString)]) -> bool {
    let Range { start, end } = literal.range();
    let next = found.partition_point(|(finding, _)| finding.range().end <= start);
    found.get(next).is_some_and(|(finding, _)| finding.range().start < end)
}
