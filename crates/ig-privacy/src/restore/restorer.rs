//! Decides what becomes of each placeholder in a text.

use std::ops::Range;

use super::exposure::{self, Placed};
use super::links::LinkGuard;
use super::mask;
use super::options::{RestoreOptions, Withheld};
use super::recipient::{Argument, Recipient, World};
use crate::field::{Classifier, is_prose_key};
use crate::passage::{Edit, Leaf, Passage, Role};
use crate::placeholder::{Marker, markers};
use crate::policy::Rules;
use crate::quoting::{self, Context};
use crate::text::Text;
use crate::vault::{Classification, Entry, Ledger, Note, Scope};
use crate::{AuditKind, Error, json, loose};

enum Restoration<'a> {
    Value(&'a Entry),
    Instead(String),
}

impl Restoration<'_> {
    fn text(&self) -> &str {
        match self {
            Self::Value(entry) => entry.value.expose(),
            Self::Instead(text) => text,
        }
    }
}

pub(crate) struct Outcome {
    /// What was restored, and what was not.
    pub(crate) events: Vec<AuditKind>,
    /// What the scope must be told before the restored text goes out.
    pub(crate) notes: Vec<Note>,
}

pub(crate) fn restore(
    scope: &Scope,
    rules: &Rules,
    passages: &mut [Passage<'_>],
    options: &RestoreOptions,
) -> Result<Outcome, Error> {
    let outcome = resume(scope, rules, passages, options, options.link_guard().as_mut())?;
    if let Some(recipient) = &options.recipient {
        scope.share_written_secrets(&recipient.server, &outcome.notes);
    }
    Ok(outcome)
}

/// Restores what follows the text that `links` has read so far.
pub(super) fn resume(
    scope: &Scope,
    rules: &Rules,
    passages: &mut [Passage<'_>],
    options: &RestoreOptions,
    links: Option<&mut LinkGuard>,
) -> Result<Outcome, Error> {
    scope.mark_used();
    let ledger = scope.ledger();
    let mut restorer =
        Restorer { ledger: &ledger, rules, options, links, events: Vec::new(), notes: Vec::new() };
    let outcome = passages.iter_mut().try_for_each(|passage| restorer.passage(passage));
    let Restorer { events, notes, .. } = restorer;
    // A failed restore returns no text, so only its denials are recorded.
    let happened = |event: &AuditKind| outcome.is_ok() || matches!(event, AuditKind::Denied(_));
    scope.record(events.iter().copied().filter(happened), options.principal.as_ref());
    drop(ledger);
    scope.remind_store();
    outcome.map(|()| Outcome { events, notes })
}

/// A quick check of the raw passage for markers. Only a `\u` escape can conceal part of one.
pub(crate) fn may_hold_a_marker(text: &str) -> bool {
    let bytes = text.as_bytes();
    markers(text).next().is_some()
        || loose::may_be_in(text)
        || memchr::memchr_iter(b'\\', bytes).any(|at| bytes.get(at + 1) == Some(&b'u'))
}

struct Restorer<'a> {
    ledger: &'a Ledger,
    rules: &'a Rules,
    options: &'a RestoreOptions,
    links: Option<&'a mut LinkGuard>,
    events: Vec<AuditKind>,
    notes: Vec<Note>,
}

impl<'a> Restorer<'a> {
    fn passage(&mut self, passage: &mut Passage<'_>) -> Result<(), Error> {
        if self.links.is_none() && !may_hold_a_marker(&passage.text) {
            return passage.check_syntax();
        }
        let recipient = self.options.recipient.as_ref();
        let classifier = recipient.map(|it| Classifier { paths: &[], schema: it.schema.as_ref() });
        let edits = passage.walk(classifier.as_ref(), |leaf, edits| {
            let first_edit = edits.len();
            for (range, marker) in self.markers_in(&leaf.text) {
                if range.start >= leaf.lead_in() {
                    let entry = self.entry(marker)?;
                    edits.extend(self.edit_outside_links(leaf, range, entry)?);
                }
            }
            if let Some(links) = &mut self.links {
                links.finish(leaf);
            }
            match (recipient, edits.split_at(first_edit)) {
                (Some(recipient), (_, added @ [_, ..])) => self.vet(recipient, leaf, added),
                _ => Ok(()),
            }
        })?;
        passage.apply(&edits, |edit, out| {
            let depth = edit.depth + u8::from(self.options.escapes_values);
            let spelling = match &edit.with {
                Restoration::Value(entry) => entry.spelling(depth),
                Restoration::Instead(_) => None,
            };
            match spelling {
                Some(spelling) => out.push_str(spelling),
                None => out.push_str(&json::escape(edit.with.text(), depth)),
            }
        })?;
        Ok(())
    }

    /// The markers and the loose spellings of this scope's placeholders, in order.
    fn markers_in(&self, text: &str) -> Vec<(Range<usize>, Marker)> {
        let mut found: Vec<_> = markers(text).collect();
        for spelling in loose::spellings(text) {
            if self.ledger.entry(&spelling.placeholder).is_some() {
                found.push((spelling.range, Marker::Placeholder(spelling.placeholder)));
            }
        }
        found.sort_by_key(|(range, _)| range.start);
        found
    }

    fn entry(&self, marker: Marker) -> Result<Option<&'a Entry>, Error> {
        let is_strict = self.options.withheld == Withheld::Refuse;
        let placeholder = match marker {
            Marker::Blocked if is_strict => return Err(Error::Blocked),
            Marker::Blocked => return Ok(None),
            Marker::Placeholder(placeholder) => placeholder,
        };
        // If a restart lost a secret, fail rather than let a tool overwrite it with its
        // placeholder.
        let would_return = placeholder.may_be_secret()
            && self.options.recipient.as_ref().is_some_and(|it| it.world == World::Closed);
        if (is_strict || would_return)
            && !self.ledger.is_taken(&placeholder)
            && self.rules.knows(placeholder.entity)
        {
            return Err(Error::UnknownPlaceholder(placeholder));
        }
        Ok(self.ledger.entry(&placeholder))
    }

    fn edit_outside_links(
        &mut self,
        leaf: &Leaf<'_>,
        range: Range<usize>,
        entry: Option<&'a Entry>,
    ) -> Result<Option<Edit<Restoration<'a>>>, Error> {
        let value = entry.map_or("", |entry| entry.value.expose());
        if self.links.as_mut().is_some_and(|links| links.withholds(&leaf.text, &range, value)) {
            self.events.extend(entry.map(|entry| AuditKind::Denied(entry.placeholder())));
            return Ok(None);
        }
        let Some(entry) = entry else { return Ok(None) };
        let edit = self.edit(leaf, range, entry)?;
        if let (Some(links), Some(edit)) = (&mut self.links, &edit) {
            links.replace(edit.range.end, edit.with.text());
        }
        Ok(edit)
    }

    fn edit(
        &mut self,
        leaf: &Leaf<'_>,
        range: Range<usize>,
        entry: &'a Entry,
    ) -> Result<Option<Edit<Restoration<'a>>>, Error> {
        let placeholder = entry.placeholder();
        let recipient = self.options.recipient.as_ref();
        if self.is_granted(entry)
            || recipient.is_some_and(|it| it.takes_back(entry, Argument::filled_by(&range, leaf)))
        {
            self.events.push(AuditKind::Restored(placeholder));
            let is_whole_string = leaf.role == Role::String && range.len() == leaf.text.len();
            let takes_quotes = entry.is_number() && is_whole_string && !self.options.keeps_strings;
            let is_in_json_line =
                entry.is_number() && recipient.is_some() && is_member(leaf, &range);
            let range = if is_in_json_line { range.start - 1..range.end + 1 } else { range };
            let depth = u8::from(recipient.is_some() && self.needs_escapes(leaf, &range, entry));
            return Ok(Some(Edit { range, depth, takes_quotes, with: Restoration::Value(entry) }));
        }
        self.events.push(AuditKind::Denied(placeholder));
        let needs = entry.guarded_as().entity;
        let instead = match self.options.withheld {
            Withheld::Refuse if entry.is_secret() => {
                return Err(Error::SecretWithheld(placeholder));
            }
            Withheld::Refuse => return Err(Error::NotGranted { placeholder, needs }),
            Withheld::Keep => return Ok(None),
            // Two masked keys could be the same, and one member would be lost.
            _ if leaf.role == Role::Key => return Ok(None),
            Withheld::Mask if !entry.is_secret() => mask::mask(needs, entry.value.expose()),
            Withheld::Mask | Withheld::Redact => format!("[REDACTED_{}]", placeholder.entity),
        };
        Ok(Some(Edit::new(range, Restoration::Instead(instead))))
    }

    /// Whether the value goes into a string in a line of JSON, such as an edit gives. It is then
    /// escaped as in the whole file, unless it was read from such a line with its escapes.
    fn needs_escapes(&self, leaf: &Leaf<'_>, range: &Range<usize>, entry: &Entry) -> bool {
        let before = leaf.text.piece(0..range.start);
        let after = leaf.text.piece(range.end..leaf.text.len());
        quoting::is_in_json_string(before)
            && !self.ledger.was_read_in(entry.placeholder(), Context::between(before, after))
    }

    fn is_granted(&self, entry: &Entry) -> bool {
        // Use the stricter of the stored class and this policy's class, so that neither can expose
        // a value that the other guards.
        let Classification { entity, class } = entry.guarded_as();
        let is_granted = self.options.grants(entity, class.max(self.rules.class(entity)))
            || self.options.singles.contains(&entry.placeholder());
        is_granted && !entry.is_secret()
    }

    /// Checks that each value is safe at its position, and that the tool cannot reveal it later.
    fn vet(
        &mut self,
        recipient: &Recipient,
        leaf: &Leaf<'_>,
        edits: &[Edit<Restoration<'a>>],
    ) -> Result<(), Error> {
        let mut values = Vec::with_capacity(edits.len());
        for Edit { range, with, depth, .. } in edits {
            let Restoration::Value(entry) = with else { continue };
            // JSON does not escape these two quotes, which may end a string that surrounds the
            // JSON.
            let is_escaped = *depth > 0 && !entry.value.expose().contains(['\'', '`']);
            if !is_escaped && !self.keeps_meaning(leaf, range, entry)? {
                return Err(Error::ChangesMeaning(entry.placeholder()));
            }
            let argument = Argument::filled_by(range, leaf);
            let has_label = argument.is_some_and(|it| recipient.is_meant_for(it, entry));
            values.push(Placed { range: range.clone(), entry, has_label });
        }
        self.notes.extend(exposure::words_to_learn(self.rules, self.ledger, leaf, &values)?);
        Ok(())
    }

    fn keeps_meaning(
        &self,
        leaf: &Leaf<'_>,
        range: &Range<usize>,
        entry: &Entry,
    ) -> Result<bool, Error> {
        let text = &*leaf.text;
        let value = entry.value.expose();
        let before = text.try_piece(0..range.start)?;
        let after = text.try_piece(range.end..text.len())?;
        // A value that fills a whole string is JSON-escaped, so it cannot affect other text.
        if range.len() == text.len() || !quoting::needs_care(value, before, after) {
            return Ok(true);
        }
        let is_prose = leaf.place.key().is_empty() || is_prose_key(leaf.place.key());
        Ok(self.ledger.was_read_in(entry.placeholder(), Context::between(before, after))
            || (is_prose && quoting::is_safe_in_prose(value, before, after)))
    }
}

/// Whether `range` is the quoted value in a line of JSON, such as an edit gives. A number got those
/// quotes only for its placeholder.
fn is_member(leaf: &Leaf<'_>, range: &Range<usize>) -> bool {
    let before = leaf.text.get(..range.start).and_then(|before| before.strip_suffix('"'));
    before.is_some_and(|before| before.trim_end_matches(' ').ends_with("\":"))
        && leaf.text.get(range.end..).is_some_and(|after| after.starts_with('"'))
}
