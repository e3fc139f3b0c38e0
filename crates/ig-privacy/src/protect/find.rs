//! Finds what to hide in one leaf.

use std::cell::OnceCell;
use std::ops::Range;
use std::{mem, slice};

use ig_core::SecretString;
use ig_privacy_traits::{Class, Detection, DetectorError, EntityType};

use super::async_results::AsyncResults;
use super::masked::Masked;
use super::mention::is_mention;
use super::overlap::{self, Finding, Severity};
use super::{nearby, user_name};
use crate::detect::keys::Topic;
use crate::detect::{confidence, cookies, is_plain_word};
use crate::field::Field;
use crate::passage::{Leaf, Role};
use crate::policy::Rules;
use crate::text::Text;
use crate::vault::{Fingerprints, KnownValue, Ledger};
use crate::{Action, Error, names};

/// The most rounds of searching. Real input needs two or three. The limit keeps the time linear for
/// input crafted to uncover one more value in each round.
pub(super) const MAX_ROUNDS: usize = 8;

pub(super) struct Finder<'a> {
    pub(super) rules: &'a Rules,
    pub(super) ledger: Option<&'a Ledger>,
    /// The unlabelled secrets that any caller has written to the server that this result came from.
    pub(super) written_secrets: Option<&'a Fingerprints<EntityType>>,
    pub(super) async_results: &'a mut AsyncResults,
    /// The highest severity of any known value, once that was asked.
    strictest_known: OnceCell<Option<Severity>>,
    detections: Vec<Detection>,
    /// What the last single search found, placed in its masked text.
    pub(super) candidates: Vec<Finding>,
}

/// Where a leaf's findings may come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sources {
    All,
    /// The detectors have seen this text, but its key or the known values may have changed.
    AllButDetectors,
}

impl<'a> Finder<'a> {
    pub(super) fn new(
        rules: &'a Rules,
        ledger: Option<&'a Ledger>,
        async_results: &'a mut AsyncResults,
    ) -> Self {
        Self {
            rules,
            ledger,
            written_secrets: None,
            async_results,
            strictest_known: OnceCell::new(),
            detections: Vec::new(),
            candidates: Vec::new(),
        }
    }

    /// A quick check that rules out most keys, single words and small numbers. Most leaves are
    /// those.
    #[inline]
    pub(super) fn is_sure_to_be_empty(&self, leaf: &Leaf<'_>) -> bool {
        let mut is_empty = matches!(
            leaf.field,
            Field::Open | Field::About(Topic::Category | Topic::Thing | Topic::Reference)
        ) && self.rules.detectors.is_empty()
            && self.rules.deny.len() == 0
            && self.written_secrets.is_none()
            && match leaf.role {
                Role::Key => is_plain_identifier(&leaf.text),
                Role::Number => leaf.text.len() < 7,
                Role::String => is_plain_word(&leaf.text) && !self.async_results.has_detectors(),
                Role::Text { .. } => false,
            };
        if let Some(ledger) = self.ledger.filter(|_| is_empty)
            && (leaf.role != Role::Key || ledger.known_values.has_identifier())
        {
            ledger.known_values.find(&leaf.text, |_, _| is_empty = false);
        }
        is_empty
    }

    /// Takes the leaf's text, and adds what to hide in it to `found`, in order and with its text.
    /// `markers` are the placeholders in the leaf, which stay as they are.
    ///
    /// A replacement can bring a cue and a value together, so the search repeats around each
    /// replacement until it finds nothing more. This makes protecting idempotent.
    pub(super) fn search(
        &mut self,
        leaf: &mut Leaf<'_>,
        markers: &[Range<usize>],
        mut sources: Sources,
        found: &mut Vec<(Finding, SecretString)>,
    ) -> Result<(), Error> {
        let mut masked = Masked::new(mem::take(&mut leaf.text), markers, leaf.lead_in());
        let mut stretches = None;
        for _ in 0..MAX_ROUNDS {
            self.search_once(leaf, &masked, stretches.as_deref(), sources)?;
            let Some(first) = self.candidates.first() else { break };
            found.reserve(self.candidates.len());
            for mut finding in self.candidates.iter().cloned() {
                let value = masked.text.try_piece(finding.range())?;
                finding.detection.range = masked.in_original(finding.range());
                found.push((finding, value.into()));
            }
            if first.range().len() == masked.text.len() || self.async_results.are_awaited() {
                break;
            }
            masked.hide(self.candidates.iter().map(Finding::range));
            stretches = Some(nearby::stretches(&masked.text, masked.new_fillers()));
            sources = Sources::All;
        }
        found.sort_unstable_by_key(|(finding, _)| finding.range().start);
        Ok(())
    }

    /// Leaves the findings in `candidates`, sorted and disjoint. If there are `stretches`, the rest
    /// of the text was searched before, and is read only as their context.
    pub(super) fn search_once(
        &mut self,
        leaf: &Leaf<'_>,
        masked: &Masked<'_>,
        stretches: Option<&[Range<usize>]>,
        sources: Sources,
    ) -> Result<(), Error> {
        self.candidates.clear();
        let text = &*masked.text;
        let everything = 0..text.len();
        let is_first_search = stretches.is_none();
        let stretches = stretches.unwrap_or(slice::from_ref(&everything));
        let whole = self.whole_field(leaf, text);
        // A credential is stored only if a rule names the credential type itself.
        let is_settled = match leaf.field {
            Field::Declared(entity, Some(action)) => {
                action == Action::Block || entity.is_credential()
            }
            _ => false,
        };
        if !is_settled {
            if sources == Sources::All {
                self.detect(leaf, text, stretches, whole.is_none())?;
            }
            if !whole.as_ref().is_some_and(|whole| self.hides_all_known_values(whole, text)) {
                stretches.iter().for_each(|stretch| self.find_known_values(text, stretch.clone()));
            }
            // What is inside base64 does not depend on the text around it.
            if is_first_search {
                self.find_in_base64(text)?;
            }
        }
        self.add_whole_field(whole);
        self.apply_lists(text, leaf.field);
        if self.candidates.is_empty() {
            return Ok(());
        }

        if leaf.role == Role::Number {
            self.keep_whole_number(text);
        }
        let lead_in = Some(0..leaf.lead_in()).filter(|range| !range.is_empty());
        let closed: Vec<_> = lead_in.into_iter().chain(masked.fillers()).collect();
        overlap::settle(text, &mut self.candidates, &closed);
        Ok(())
    }

    /// The finding that the leaf's field makes of its whole value.
    fn whole_field(&self, leaf: &Leaf<'_>, text: &str) -> Option<Finding> {
        if leaf.field == Field::Open {
            return None;
        }
        let value = text.trim();
        let (entity, confidence) = match leaf.field.claim(value) {
            Some(claim) => claim,
            None if leaf.field.takes_user_name() && self.is_built_from_name(value) => {
                (EntityType::USERNAME, 1.0)
            }
            None => return None,
        };
        let action = if let Field::Declared(_, action) = leaf.field { action } else { None };
        let start = text.len() - text.trim_start().len();
        let detection = Detection::new(entity, start..start + value.len(), confidence);
        finding(self.rules, detection, action)
    }

    fn is_built_from_name(&self, word: &str) -> bool {
        self.ledger.is_some_and(|ledger| ledger.known_values.name_parts.make_up(word))
    }

    fn add_whole_field(&mut self, whole: Option<Finding>) {
        let Some(mut whole) = whole else { return };
        for other in
            self.candidates.iter().filter(|other| other.detection.range == whole.detection.range)
        {
            whole.detection.confidence = whole.detection.confidence.max(other.detection.confidence);
        }
        // The key's type overrules a detector's for the same range, unless that finding is blocked.
        self.candidates
            .retain(|other| other.severity == Severity::Blocked || other.range() != whole.range());
        self.candidates.insert(0, whole);
    }

    fn detect(
        &mut self,
        leaf: &Leaf<'_>,
        text: &str,
        stretches: &[Range<usize>],
        may_ask: bool,
    ) -> Result<(), Error> {
        let is_identifier = leaf.role == Role::Key && is_plain_identifier(text);
        if !is_identifier {
            self.rules.built_in.detect_in(text, stretches, &mut self.detections);
        }
        if leaf.field == Field::About(Topic::Cookies) {
            cookies::find(text, 0, &mut self.detections);
        }
        if leaf.field == Field::Attachment {
            names::file_name::find_in_any(text, &mut self.detections);
        }
        if let Some(secrets) = self.written_secrets {
            secrets.find(text, |range, entity| {
                self.detections.push(Detection::new(*entity, range, confidence::CERTAIN));
            });
        }
        for detector in &self.rules.detectors {
            detector.detect(text, &mut self.detections)?;
        }
        if may_ask && !is_identifier && leaf.role != Role::Number {
            self.detections.extend_from_slice(self.async_results.get(text));
        }
        for detection in self.detections.drain(..) {
            let value = text.get(detection.range.clone()).ok_or_else(|| {
                DetectorError::new(format!("it placed a {} outside the text", detection.entity))
            })?;
            let is_unsure = detection.confidence < self.rules.min_confidence;
            if !value.is_empty() && !is_unsure && !leaf.field.refutes(&detection, text) {
                self.candidates.extend(finding(self.rules, detection, None));
            }
        }
        Ok(())
    }

    /// Whether `whole` covers the text and is as strict as every known value, so that none would be
    /// cut out of it.
    fn hides_all_known_values(&self, whole: &Finding, text: &str) -> bool {
        let strictest = || {
            let kinds = self.ledger?.known_values.kinds().iter();
            kinds.filter_map(|kind| Some(mentioned(self.rules, *kind, 0..0)?.severity)).max()
        };
        whole.range().len() == text.len()
            && *self.strictest_known.get_or_init(strictest) <= Some(whole.severity)
    }

    fn find_known_values(&mut self, text: &str, stretch: Range<usize>) {
        let Some(ledger) = self.ledger else { return };
        ledger.known_values.find(text.piece(stretch.clone()), |range, mention| {
            let range = stretch.start + range.start..stretch.start + range.end;
            let parts = &ledger.known_values.name_parts;
            if let Some(whole) = user_name::around(parts, mention, text, range.clone()) {
                // It gives way to the name itself, whose space some encodings write as `_`.
                let detection = Detection::new(EntityType::USERNAME, whole, confidence::CERTAIN);
                self.candidates.extend(finding(self.rules, detection, None));
            } else if is_mention(ledger, mention, text, range.clone()) {
                self.candidates.extend(mentioned(self.rules, mention, range));
            }
        });
    }

    fn apply_lists(&mut self, text: &str, field: Field) {
        if !self.candidates.is_empty() && !matches!(field, Field::Declared(..)) {
            let mut allowed = Vec::new();
            self.rules.allow.find(text, |range, ()| allowed.push(range));
            self.candidates.retain(|finding| {
                let Range { start, end } = finding.range();
                let around = allowed.get(allowed.partition_point(|range| range.end <= start));
                !around.is_some_and(|range| range.start <= start && end <= range.end)
            });
        }
        self.rules.deny.find_in_any_encoding(text, |range, &entity| {
            self.candidates.extend(finding(self.rules, Detection::new(entity, range, 1.0), None));
        });
    }

    /// Keeps only findings that cover the whole number. A number cannot be partly replaced, and the
    /// digits of a fraction are not a phone number.
    fn keep_whole_number(&mut self, text: &str) {
        let digits = usize::from(text.starts_with('-'))..text.trim_end_matches(".0").len();
        self.candidates.retain(|finding| {
            finding.range().start <= digits.start && finding.range().end >= digits.end
        });
        for finding in &mut self.candidates {
            finding.detection.range = 0..text.len();
        }
    }
}

/// `None` if the value is public. Without an `action`, it is its type's.
pub(super) fn finding(
    rules: &Rules,
    detection: Detection,
    action: Option<Action>,
) -> Option<Finding> {
    let severity = match action.unwrap_or_else(|| rules.action(detection.entity)) {
        Action::Public => return None,
        Action::Block => Severity::Blocked,
        Action::Tokenize if rules.class(detection.entity) == Class::Pii => Severity::Pii,
        Action::Tokenize => Severity::Sensitive,
    };
    Some(Finding { detection, severity })
}

fn mentioned(rules: &Rules, mention: KnownValue, range: Range<usize>) -> Option<Finding> {
    let action = mention.is_blocked.then_some(Action::Block);
    finding(rules, Detection::new(mention.entity, range, 1.0), action)
}

/// Most keys are like `created_at` or `inputSchema`, which no built-in detector takes for anything.
fn is_plain_identifier(key: &str) -> bool {
    key.len() < 24
        && !key.starts_with(|first: char| first.is_ascii_uppercase())
        && key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
}
