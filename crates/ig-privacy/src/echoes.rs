use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use foldhash::HashMap;
use ig_privacy_traits::{Detection, Detector, DetectorError, EntityType};

use crate::Error;
use crate::encoded::EncodedSearch;
use crate::loose::{self, all_placeholders};
use crate::names::is_ordinary_word;
use crate::passage::Passage;
use crate::placeholder::placeholders;
use crate::vault::Ledger;

/// Shorter values would be found inside all kinds of words.
const SHORTEST: usize = 4;

/// The most letters that an English word can have on one side of a value.
const LONGEST_AFFIX: usize = 24;

/// A detector for the values that were restored into one request. It matches them in any case, with
/// escapes, and inside longer words.
///
/// A scope recognises its values only as whole words, so a tool that echoes `x[PHONE_1]1` would
/// reveal the number. Add this detector when protecting that tool's reply. It holds the values in
/// memory and does not wipe them.
///
/// A name inside an English word, such as Mark in `markdown`, is not matched, because a placeholder
/// there would reveal the name. It is matched if the request itself joined a placeholder to
/// letters.
#[derive(Clone)]
pub struct Echoes(Arc<Values>);

struct Values {
    search: AhoCorasick,
    /// The type of each of the search's patterns.
    types: Vec<EntityType>,
    encoded: EncodedSearch,
    /// Whether the request joined a placeholder to letters or to another placeholder.
    has_joined_value: bool,
}

impl Echoes {
    pub(crate) fn new(ledger: &Ledger, passage: &Passage<'_>) -> Result<Self, Error> {
        let mut entries = HashMap::default();
        let mut has_joined_value = false;
        passage.walk::<()>(None, |leaf, _| {
            has_joined_value |= joins_a_placeholder(&leaf.text);
            let known = all_placeholders(&leaf.text)
                .filter_map(|placeholder| Some((placeholder, ledger.entry(&placeholder)?)));
            entries.extend(known.filter(|(_, entry)| entry.value.expose().len() >= SHORTEST));
            Ok(())
        })?;
        let mut builder = AhoCorasick::builder();
        // This kind is the quickest to build, and it is used once.
        builder
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .match_kind(MatchKind::LeftmostLongest);
        let values = entries.values().map(|entry| entry.value.expose());
        let search =
            builder.ascii_case_insensitive(true).build(values).map_err(DetectorError::new)?;
        let types = entries.values().map(|entry| entry.guarded_as().entity).collect();
        let mut encoded = EncodedSearch::default();
        entries.values().for_each(|entry| encoded.include(entry.value.expose()));
        Ok(Self(Arc::new(Values { search, types, encoded, has_joined_value })))
    }
}

impl Values {
    fn find(&self, text: &str, found: &mut Vec<(Range<usize>, EntityType)>) {
        for echo in self.search.find_iter(text) {
            if !self.has_joined_value && is_in_longer_word(text, echo.range()) {
                continue;
            }
            found.extend(
                self.types.get(echo.pattern().as_usize()).map(|entity| (echo.range(), *entity)),
            );
        }
    }
}

/// Whether a placeholder in `text` touches a letter or another placeholder.
fn joins_a_placeholder(text: &str) -> bool {
    let exact = placeholders(text).map(|(range, _)| range);
    let mut all = exact.chain(loose::spellings(text).map(|spelling| spelling.range));
    let joins = |character: char| character.is_alphabetic() || matches!(character, '[' | ']');
    all.any(|range| {
        text.get(..range.start).is_some_and(|before| before.ends_with(joins))
            || text.get(range.end..).is_some_and(|after| after.starts_with(joins))
    })
}

/// Whether `range` is only part of an English word, including one word of a camel-case identifier.
fn is_in_longer_word(text: &str, range: Range<usize>) -> bool {
    let (Some(before), Some(echo), Some(after)) =
        (text.get(..range.start), text.get(range.clone()), text.get(range.end..))
    else {
        return false;
    };
    if !echo.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return false;
    }
    let is_upper = echo.bytes().all(|byte| byte.is_ascii_uppercase());
    let continues = |byte: &u8| byte.is_ascii_alphabetic() && byte.is_ascii_uppercase() == is_upper;
    let end = range.end + after.bytes().take(LONGEST_AFFIX).take_while(continues).count();
    let mut start = range.start;
    if is_upper || echo.starts_with(char::is_lowercase) {
        start -= before.bytes().rev().take(LONGEST_AFFIX).take_while(continues).count();
        let has_capital = before.split_at(start).0.ends_with(|it: char| it.is_ascii_uppercase());
        start -= usize::from(has_capital && !is_upper);
    }
    end - start > range.len() && text.get(start..end).is_some_and(is_ordinary_word)
}

impl Detector for Echoes {
    fn detect(&self, text: &str, found: &mut Vec<Detection>) -> Result<(), DetectorError> {
        let mut echoes = self.0.encoded.find(text, |decoded, echoes| self.0.find(decoded, echoes));
        self.0.find(text, &mut echoes);
        found.extend(echoes.into_iter().map(|(range, entity)| Detection::new(entity, range, 1.0)));
        Ok(())
    }
}

impl fmt::Debug for Echoes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Echoes(..)")
    }
}
