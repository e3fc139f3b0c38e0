//! The strings, fractions and compiled patterns of one policy.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use quick_cache::{Weighter, sync::Cache};
use regex_automata::meta::Regex;

use super::{glob, re2};
use crate::value::Value;
use crate::value::fractions::Fractions;

/// The most memory for one pattern that the policy holds. `^\pL{1,1000}$` fits.
pub(super) const OWN_PATTERN_BYTES: usize = 64 << 20;
/// A search costs one extra unit per byte of text for each multiple of this in the regex's size.
pub(super) const SMALL_REGEX_BYTES: usize = 128 << 10;
const CACHE_BYTES: u64 = 128 << 20;

/// What is written in a policy.
pub(crate) struct Literals {
    pub(crate) fractions: Fractions,
    /// Its strings and field names.
    texts: HashSet<Arc<str>>,
    /// The words in those.
    words: HashSet<Box<str>>,
    /// The patterns that were compiled when it was loaded.
    pub(super) regexes: HashMap<String, Arc<Regex>>,
    /// The patterns that were met only while it ran.
    pub(super) recent_regexes: Cache<String, Arc<Regex>, RegexSize>,
}

impl Default for Literals {
    fn default() -> Self {
        Self {
            fractions: Fractions::default(),
            texts: HashSet::new(),
            words: HashSet::new(),
            regexes: HashMap::new(),
            recent_regexes: Cache::with_weighter(32, CACHE_BYTES, RegexSize),
        }
    }
}

impl Literals {
    pub(crate) fn add_text(&mut self, value: &Value) {
        if let Value::String(text) = value {
            self.texts.insert(Arc::clone(text));
            let words = text.split(|character: char| !character.is_alphanumeric());
            self.words.extend(words.map(Box::from));
        }
    }

    pub(crate) fn has_text(&self, text: &str) -> bool {
        self.texts.contains(text)
    }

    pub(crate) fn has_word(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    /// Compiles the patterns of a call, given the constants that each argument is known to take.
    ///
    /// # Errors
    ///
    /// Says which pattern cannot work, and why.
    pub(crate) fn prepare_patterns(
        &mut self,
        builtin: &str,
        arguments: &[Vec<Value>],
    ) -> Result<(), String> {
        let (patterns, delimiters) = match (builtin, arguments) {
            ("glob.match", [globs, delimiters, _]) => {
                (globs, Some(delimiters.first().unwrap_or(&Value::Null)))
            }
            ("regex.replace", [_, patterns, _]) => (patterns, None),
            ("regex.is_valid", _) => return Ok(()),
            (name, [patterns, ..]) if name.starts_with("regex.") => (patterns, None),
            _ => return Ok(()),
        };
        for pattern in patterns.iter().filter_map(Value::as_str) {
            let regex = match delimiters {
                Some(delimiters) => glob::to_regex(pattern, delimiters).ok_or_else(|| {
                    format!("the glob `{pattern}` or its list of delimiters is malformed")
                })?,
                None => pattern.to_owned(),
            };
            if let Entry::Vacant(entry) = self.regexes.entry(regex) {
                let compiled = re2::compile(entry.key(), OWN_PATTERN_BYTES);
                let compiled =
                    compiled.map_err(|flaw| format!("the pattern `{pattern}` {flaw}"))?;
                entry.insert(Arc::new(compiled));
            }
        }
        Ok(())
    }
}

#[derive(Clone)]
pub(super) struct RegexSize;

impl Weighter<String, Arc<Regex>> for RegexSize {
    fn weight(&self, pattern: &String, regex: &Arc<Regex>) -> u64 {
        // A regex grows by what its searches cache, which is usually less than this.
        (pattern.len() + regex.memory_usage() + SMALL_REGEX_BYTES) as u64
    }
}
