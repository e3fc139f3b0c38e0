//! Restores streamed text, splitting it only where no placeholder can span the split.

use std::sync::Arc;

use super::links::{LinkGuard, undecided_from};
use super::restorer::resume;
use crate::passage::{Passage, Syntax};
use crate::vault::Scope;
use crate::{Policy, RestoreOptions, loose};

/// Stand-ins for the text around a part, which decide whether a word at its edge is complete. One
/// represents a letter, and the other anything that ends a word.
const LETTER: &str = "x";
pub(super) const WORD_BREAK: &str = ".";

/// Restores the finished parts of one stream.
pub(super) struct PartRestorer {
    pub(super) scope: Arc<Scope>,
    pub(super) policy: Policy,
    pub(super) options: RestoreOptions,
    pub(super) links: Option<LinkGuard>,
}

/// Where a text can be cut.
pub(super) struct Cut {
    /// How many of its first bytes no later text can change.
    pub(super) len: usize,
    /// The stand-in for those, to put before the rest.
    pub(super) context: &'static str,
}

pub(super) struct TextStream {
    /// The stand-in for what has gone out.
    context: &'static str,
    held: String,
}

impl PartRestorer {
    /// Restores `part` of a plain text, which follows `context`.
    fn text(&mut self, context: &str, part: &str, after: &str) -> String {
        self.skip(context);
        self.restore(context, part, after, Syntax::Text { lead_in: 0 })
    }

    /// Restores `part` of a JSON string, which follows `context`. The string goes on after it.
    pub(super) fn open_string(&mut self, context: &str, part: &str) -> String {
        let after = format!("{}\"", self.stand_in_after());
        self.mark_open_string(true);
        self.skip(context);
        let restored = self.restore(&format!("\"{context}"), part, &after, Syntax::Json);
        self.mark_open_string(false);
        restored
    }

    /// Restores the last `part` of a JSON string, which follows `context`.
    pub(super) fn end_of_string(&mut self, context: &str, part: &str) -> String {
        self.skip(context);
        self.restore(&format!("\"{context}"), part, "\"", Syntax::Json)
    }

    /// `part` as it is restored between `before` and `after`. JSON that is not valid stays as it is.
    pub(super) fn restore(
        &mut self,
        before: &str,
        part: &str,
        after: &str,
        syntax: Syntax,
    ) -> String {
        let mut passages = [Passage { text: [before, part, after].concat().into(), syntax }];
        let links = self.links.as_mut();
        if resume(&self.scope, &self.policy.0, &mut passages, &self.options, links).is_err() {
            self.pass(part);
            return part.into();
        }
        let [passage] = passages;
        let mut restored = passage.text.into_owned();
        // The stand-ins hold no placeholder, so they are still there.
        restored.truncate(restored.len() - after.len());
        restored.drain(..before.len());
        restored
    }

    /// Notes that `part` goes out as it came. It can open a link all the same.
    pub(super) fn pass(&mut self, part: &str) {
        if let Some(links) = &mut self.links {
            links.skip(0);
            links.read(part);
        }
    }

    /// Returns the stand-in for input still to come. It is empty with a link guard, which would
    /// mistake it for real text.
    fn stand_in_after(&self) -> &'static str {
        if self.links.is_some() { "" } else { WORD_BREAK }
    }

    fn skip(&mut self, context: &str) {
        if let Some(links) = &mut self.links {
            links.skip(context.len());
        }
    }

    fn mark_open_string(&mut self, is_open: bool) {
        if let Some(links) = &mut self.links {
            links.is_in_open_string = is_open;
        }
    }

    /// Where to cut `text`, which follows `context`.
    pub(super) fn cut(&self, context: &str, text: &str) -> Cut {
        let whole = [context, text].concat();
        let mut end = loose::undecided_start(&whole, self.scope.ledger().types());
        if self.options.is_outside_links {
            end = undecided_from(whole.split_at(end).0).unwrap_or(end);
        }
        // No placeholder starts in a stand-in.
        let len = end - context.len();
        Cut { len, context: if loose::follows_word(&whole, end) { LETTER } else { WORD_BREAK } }
    }
}

impl Default for TextStream {
    fn default() -> Self {
        Self { context: WORD_BREAK, held: String::new() }
    }
}

impl TextStream {
    pub(super) fn push(&mut self, piece: &str, restorer: &mut PartRestorer) -> String {
        self.held.push_str(piece);
        let cut = restorer.cut(self.context, &self.held);
        let (part, _) = self.held.split_at(cut.len);
        let restored = restorer.text(self.context, part, restorer.stand_in_after());
        self.held.drain(..cut.len);
        self.context = cut.context;
        restored
    }

    pub(super) fn flush(&mut self, restorer: &mut PartRestorer) -> String {
        let Self { context, held } = std::mem::take(self);
        restorer.text(context, &held, "")
    }
}
