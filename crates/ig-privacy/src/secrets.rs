//! Secrets that are known beforehand, such as a program's own credentials.

use std::cmp::Reverse;
use std::fmt;
use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use ig_core::SecretString;
use ig_core::crypto::constant_time_eq;
use ig_privacy_traits::DetectorError;

use crate::encoded::EncodedSearch;
use crate::passage::{Edit, Passage, Role};
use crate::{Content, Error, json, names};

/// The shortest secret that can be blocked. Anything shorter occurs in text by chance.
const SHORTEST: usize = 6;
const SHORTEST_NUMBER: usize = 8;

/// Default passwords that are also the names of programs.
const PRODUCTS: [&str; 6] = ["postgres", "postgresql", "mongodb", "mariadb", "grafana", "rabbitmq"];

/// A set of secrets to block wherever they appear: inside longer words, under any policy, and also
/// when they are percent-encoded, quoted-printable, or written with HTML entities or `\u` escapes.
///
/// ```
/// let secrets = ig_privacy::Secrets::new(["s3cr3t/k3y".into()])?;
/// let blocked = secrets.block("GET /?key=s3cr3t%2Fk3y failed")?;
/// assert_eq!(blocked.as_deref(), Some("GET /?key=[BLOCKED_SECRET] failed"));
/// # Ok::<(), ig_privacy::Error>(())
/// ```
#[derive(Default)]
pub struct Secrets {
    /// Each secret, and how JSON writes it. The longest come first.
    spellings: Vec<SecretString>,
    /// Matches the secrets' first bytes. The automaton cannot be wiped, so it gets only these
    /// prefixes.
    prefixes: Option<AhoCorasick>,
    encoded: EncodedSearch,
}

impl Secrets {
    /// What takes a secret's place.
    pub const MARKER: &str = "[BLOCKED_SECRET]";

    /// Takes those of `secrets` that it [can block](Self::can_block).
    ///
    /// # Errors
    ///
    /// If there are too many to build a search for.
    pub fn new(secrets: impl IntoIterator<Item = SecretString>) -> Result<Self, Error> {
        Self::default().with(secrets)
    }

    /// These secrets and `more`.
    ///
    /// # Errors
    ///
    /// If there are too many to build a search for.
    pub fn with(&self, more: impl IntoIterator<Item = SecretString>) -> Result<Self, Error> {
        let mut spellings = self.spellings.clone();
        let mut encoded = self.encoded;
        for secret in more.into_iter().filter(|secret| Self::can_block(secret.expose())) {
            for depth in 0..=3 {
                let spelling =
                    SecretString::from(json::escape(secret.expose(), depth).into_owned());
                if !spellings.contains(&spelling) {
                    encoded.include(spelling.expose());
                    spellings.push(spelling);
                }
            }
        }
        spellings.sort_by_key(|spelling| Reverse(spelling.expose().len()));
        let prefixes =
            spellings.iter().filter_map(|spelling| spelling.expose().as_bytes().get(..SHORTEST));
        let search = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(prefixes);
        Ok(Self { prefixes: Some(search.map_err(DetectorError::new)?), spellings, encoded })
    }

    /// Whether `secret` can be told from ordinary text. Blocking a very short secret or an English
    /// word would damage every text that contains it, and would reveal the secret.
    pub fn can_block(secret: &str) -> bool {
        let is_number = secret.bytes().all(|byte| byte.is_ascii_digit());
        let is_word = secret.bytes().all(|byte| byte.is_ascii_alphabetic())
            && (PRODUCTS.contains(&secret) || names::is_ordinary_word(secret));
        secret.len() >= if is_number { SHORTEST_NUMBER } else { SHORTEST } && !is_word
    }

    /// `content` with [`MARKER`](Self::MARKER) in place of each secret, or `None` if it has none.
    ///
    /// # Errors
    ///
    /// If `content` should be JSON, holds a secret, and cannot be read.
    pub fn block<C: Content + ?Sized>(&self, content: &C) -> Result<Option<C::Output>, Error> {
        let source = content.source()?;
        if self.find(&source).is_empty() {
            return Ok(None);
        }
        let mut passage = Passage::of::<C>(&source);
        let edits = passage.walk(None, |leaf, edits| {
            let mut found = self.find(&leaf.text);
            let is_number = leaf.role == Role::Number;
            if is_number && !found.is_empty() {
                found.clear();
                found.push(0..leaf.text.len());
            }
            edits.extend(found.into_iter().map(|range| Edit::new(range, is_number)));
            Ok(())
        })?;
        passage.apply(&edits, |edit, out| {
            let quote = json::escape(if edit.with { "\"" } else { "" }, edit.depth);
            out.extend([&*quote, Self::MARKER, &*quote]);
        })?;
        content.rebuild(passage.text).map(Some)
    }

    /// Whether binary data holds one of the secrets as it is.
    pub fn are_in(&self, bytes: &[u8]) -> bool {
        self.occurrences(bytes).next().is_some()
    }

    /// Returns the ranges of the secrets, sorted and disjoint.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let encoded = self.encoded.find(text, |decoded, found| {
            found.extend(self.occurrences(decoded.as_bytes()).map(|range| (range, ())));
        });
        let mut found: Vec<_> = self.occurrences(text.as_bytes()).collect();
        found.extend(encoded.into_iter().map(|(range, ())| range));
        found.sort_unstable_by_key(|range| range.start);
        found.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        found
    }

    /// The longest secret at each place. They may overlap.
    fn occurrences(&self, bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let mut from = 0;
        let starts = std::iter::from_fn(move || {
            let start = from + self.prefixes.as_ref()?.find(bytes.get(from..)?)?.start();
            from = start + 1;
            Some(start)
        });
        starts.filter_map(|start| {
            self.spellings.iter().find_map(|spelling| {
                let secret = spelling.expose().as_bytes();
                let candidate = bytes.get(start..start + secret.len())?;
                let is_it = candidate.get(..SHORTEST) == secret.get(..SHORTEST)
                    && constant_time_eq(candidate, secret);
                is_it.then_some(start..start + secret.len())
            })
        })
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secrets(..)")
    }
}
