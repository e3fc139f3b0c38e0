//! Replaces what a policy hides.

mod async_results;
mod contexts;
mod detect;
mod find;
mod hidden;
mod in_base64;
mod masked;
mod mention;
mod nearby;
mod overlap;
mod parallel;
mod round;
mod user_name;

use std::sync::Arc;
use std::thread;

use foldhash::HashSet;
use ig_privacy_traits::AsyncDetector;

use self::async_results::AsyncResults;
use self::find::{Finder, MAX_ROUNDS};
use self::round::{Reason, Round, Search, Substitutes};
use crate::encoded::base64_runs;
use crate::field::Classifier;
use crate::origin::Source;
use crate::passage::{Passage, Syntax};
use crate::policy::Rules;
use crate::text::Text;
use crate::vault::{Ledger, Scope, WaitMode};
use crate::{AuditKind, Error, Placeholder};

pub(crate) use find::Sources;
pub(crate) use hidden::{Hidden, hidden_ranges};
pub(crate) use overlap::Severity;

/// How many blocked values a scope remembers. They are not in the vault, so nothing else limits the
/// memory that they take. A server has many scopes, and a file has the process to itself.
const MAX_BLOCKED: usize = 10_000;
const MAX_BLOCKED_IN_FILE: usize = 1_000_000;

/// Protects the parts of one input, in one call or in several.
pub(crate) struct Protector<'a> {
    scope: &'a Scope,
    rules: &'a Rules,
    classifier: Classifier<'a>,
    source: Option<&'a Arc<Source>>,
    waiting: WaitMode,
    async_detectors: &'a [Arc<dyn AsyncDetector>],
    /// What earlier calls issued.
    issued: HashSet<Placeholder>,
    max_blocked: usize,
    /// How many threads may search at once.
    threads: usize,
    is_for_chat: bool,
    /// Whether this is a first pass over the input, in which blocked values must not be counted
    /// yet.
    pub(crate) is_preview: bool,
}

impl<'a> Protector<'a> {
    pub(crate) fn new(
        scope: &'a Scope,
        rules: &'a Rules,
        classifier: Classifier<'a>,
        waiting: WaitMode,
    ) -> Self {
        Self {
            scope,
            rules,
            classifier,
            source: None,
            waiting,
            async_detectors: &rules.async_detectors,
            issued: HashSet::default(),
            max_blocked: MAX_BLOCKED,
            threads: 1,
            is_for_chat: false,
            is_preview: false,
        }
    }

    pub(crate) fn with_source(self, source: Option<&'a Arc<Source>>) -> Self {
        Self { source, ..self }
    }

    pub(crate) fn for_chat(self, is_for_chat: bool) -> Self {
        Self { is_for_chat, ..self }
    }

    pub(crate) fn for_file(self) -> Self {
        let threads = thread::available_parallelism().map_or(1, usize::from);
        Self { max_blocked: MAX_BLOCKED_IN_FILE, threads, ..self }
    }

    pub(crate) fn without_async_detectors(self) -> Self {
        Self { async_detectors: &[], ..self }
    }

    /// As [`protect`](Self::protect), for an input that goes on in the next call.
    pub(crate) async fn protect_part(&mut self, passages: &mut [Passage<'_>]) -> Result<(), Error> {
        let issued = self.protect(passages).await?;
        self.issued.extend(issued);
        Ok(())
    }

    /// Returns the placeholders that it issued.
    pub(crate) async fn protect(
        &self,
        passages: &mut [Passage<'_>],
    ) -> Result<Vec<Placeholder>, Error> {
        self.scope.mark_used();
        self.scope.load(self.waiting).await?;
        let mut async_results = AsyncResults::new(self.async_detectors);
        let mut reason = Reason::First { issued_since: &self.issued };
        let mut all_new = Vec::new();
        let mut needs_contexts = false;
        for _ in 0..MAX_ROUNDS {
            let known = self.scope.ledger().known_values.count();
            let mut round = if self.threads > 1 && self.async_detectors.is_empty() {
                let search = |part: &_| self.search(part, reason, &mut AsyncResults::new(&[]));
                parallel::search(passages, self.threads, search)?
            } else {
                self.search(passages, reason, &mut async_results)?
            };
            while async_results.fetch().await? {
                round = self.search(passages, reason, &mut async_results)?;
            }
            if self.is_for_chat {
                round.request.unknown_placeholders.retain(Placeholder::is_numbered);
            }
            let issued = self.scope.issue(&round.request, self.waiting).await?;
            let secrets = self.scope.issue_secrets(&round.secrets)?;
            needs_contexts |= self.source.is_some() && round.has_special_values();
            all_new.extend(issued.new);
            for (entity, value) in &round.blocked {
                self.scope.remember_blocked(value.expose(), *entity, self.max_blocked);
                if !self.is_preview {
                    self.scope.record([AuditKind::Blocked(*entity)], None);
                }
            }
            // A preview writes nothing, and the next reading looks for all that it has learnt.
            if self.is_preview {
                break;
            }
            let substitutes = Substitutes { values: &issued.placeholders, secrets: &secrets };
            round.apply(passages, &substitutes)?;

            let has_new_values = self.scope.ledger().known_values.count() != known;
            if round.is_empty() || !(has_new_values || round.changes_a_key) {
                break;
            }
            reason = Reason::Again { must_walk: round.changes_a_key || round.may_have_user_name };
        }
        if needs_contexts {
            let notes = contexts::new_in(passages, &self.scope.ledger())?;
            Box::pin(self.scope.add_notes(notes, self.waiting)).await?;
        }
        Ok(all_new)
    }

    fn search(
        &self,
        passages: &[Passage<'_>],
        reason: Reason<'_>,
        async_results: &mut AsyncResults,
    ) -> Result<Round, Error> {
        let ledger = &*self.scope.ledger();
        let rules = self.rules;
        let mut round = Round::new(self.source);
        let mut finder = Finder::new(rules, Some(ledger), async_results);
        let written_secrets = self.scope.written_secrets().read();
        finder.written_secrets = self.source.and_then(|it| written_secrets.get(&it.server));
        let has_numbers = self.scope.issues_numbers() || ledger.has_numbered_entries();
        let mut search = Search { reason, rules, ledger, has_numbers, finder, found: Vec::new() };
        for (index, passage) in passages.iter().enumerate() {
            if matches!(reason, Reason::Again { must_walk: false })
                && !may_mention_a_value(passage, ledger)
            {
                continue;
            }
            let edits = passage
                .walk(Some(&self.classifier), |leaf, edits| round.leaf(&mut search, leaf, edits))?;
            round.add(index, passage, edits)?;
        }
        Ok(round)
    }
}

/// A quick check of the raw passage for known values. Escapes and base64 could conceal one, so they
/// count as a possible mention.
fn may_mention_a_value(passage: &Passage<'_>, ledger: &Ledger) -> bool {
    let mut may_mention =
        !matches!(passage.syntax, Syntax::Text { .. }) && passage.text.contains('\\');
    if !may_mention {
        ledger.known_values.find(&passage.text, |_, _| may_mention = true);
    }
    let is_text = |run| base64_runs::text_of(passage.text.piece(run)).is_some();
    may_mention || base64_runs::runs(&passage.text).any(is_text)
}
