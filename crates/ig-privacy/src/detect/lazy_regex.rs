//! Regular expressions that are tried at one position, and compiled when first needed.

use std::sync::OnceLock;

use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input};

/// A pattern over bytes, with ASCII classes and free spacing.
pub(super) struct LazyRegex {
    pattern: &'static str,
    regex: OnceLock<Option<Regex>>,
}

impl LazyRegex {
    pub(super) const fn new(pattern: &'static str) -> Self {
        Self { pattern, regex: OnceLock::new() }
    }

    /// Where the match that starts at `start` ends, looking at most `limit` bytes ahead.
    pub(super) fn end(&self, text: &str, start: usize, limit: usize) -> Option<usize> {
        let regex = self.regex.get_or_init(|| self.compile()).as_ref()?;
        let span = start.min(text.len())..text.len().min(start + limit);
        let end = regex.search_half(&Input::new(text).span(span).anchored(Anchored::Yes))?.offset();
        text.is_char_boundary(end).then_some(end)
    }

    /// Whether the match at the start of `text` is all of it.
    pub(super) fn is_all_of(&self, text: &str) -> bool {
        self.end(text, 0, text.len()) == Some(text.len())
    }

    /// Builds only the lazy DFA, since other engines are not worth their build time for short
    /// anchored searches.
    fn compile(&self) -> Option<Regex> {
        let engines = Regex::config()
            .which_captures(WhichCaptures::Implicit)
            .auto_prefilter(false)
            .utf8_empty(false)
            .onepass(false)
            .backtrack(false)
            .dfa(false);
        let syntax = syntax::Config::new().unicode(false).utf8(false).ignore_whitespace(true);
        let regex = Regex::builder().configure(engines).syntax(syntax).build(self.pattern);
        debug_assert!(regex.is_ok(), "{regex:?}");
        regex.ok()
    }
}
