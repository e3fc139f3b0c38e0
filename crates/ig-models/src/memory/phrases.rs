//! Tells the user's own words from those that the model or a tool wrote first.
//!
//! A host may pass an answer on as a user message, as it does when one agent calls another. So
//! every text is kept as hashes of its phrases, and each phrase belongs to its first writer.

use std::borrow::Cow;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;

use super::recent::Recent;

/// A text is split into phrases of this many words. Shorter phrases are often shared by a question
/// and the user's own answer.
const PHRASE_WORDS: usize = 6;

/// A text with fewer words than this is recognized only if it comes back by itself.
const FEWEST_WORDS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Writer {
    User,
    Other,
}

pub(super) struct Phrases {
    writers: Recent<u64, Writer>,
    hasher: RandomState,
}

impl Phrases {
    pub(super) fn new(bytes: usize) -> Self {
        Self { writers: Recent::new(bytes), hasher: RandomState::default() }
    }

    pub(super) fn bytes(&self) -> usize {
        self.writers.bytes()
    }

    /// Notes a text of the model or a tool.
    pub(super) fn add_foreign(&mut self, text: &str) {
        self.add(&self.hashes(text), Writer::Other);
    }

    /// As [`add_foreign`](Self::add_foreign), for a string in JSON. A single word is skipped, since
    /// the user may be asked to confirm an address from a field.
    pub(super) fn add_string(&mut self, text: &str) {
        if words(text).nth(1).is_some() {
            self.add_foreign(text);
        }
    }

    /// Notes a user message, and returns it without the phrases that others wrote first.
    pub(super) fn own_words<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        let hashes = self.hashes(text);
        let writers = self.writers_of(&hashes);
        if !writers.contains(&Some(Writer::Other)) {
            self.add(&hashes, Writer::User);
            return text.into();
        }
        let own = words(text).zip(writers).filter(|(_, writer)| *writer != Some(Writer::Other));
        let own = Vec::from_iter(own.map(|(word, _)| String::from_utf8_lossy(word))).join(" ");
        self.add(&self.hashes(&own), Writer::User);
        own.into()
    }

    /// The first writer of each word, if it is in a known phrase. The user's phrases take
    /// precedence over those that overlap them, since the model often repeats what it was asked.
    fn writers_of(&mut self, hashes: &[u64]) -> Vec<Option<Writer>> {
        let mut writers = vec![None; hashes.len()];
        if self.writers.bytes() == 0 {
            return writers;
        }
        let fewest = FEWEST_WORDS.min(hashes.len());
        for start in 0..hashes.len() {
            let mut phrase = 0;
            for (count, word) in (1..=PHRASE_WORDS).zip(hashes.iter().skip(start)) {
                phrase = extended(phrase, word);
                if count >= fewest
                    && let Some(writer) = self.writers.get(phrase)
                {
                    let covered = writers.iter_mut().skip(start).take(count);
                    covered
                        .filter(|it| **it != Some(Writer::User))
                        .for_each(|it| *it = Some(writer));
                }
            }
        }
        writers
    }

    fn add(&mut self, hashes: &[u64], writer: Writer) {
        // The last phrase overlaps the one before it, so that it is a whole one too.
        for words in hashes.chunks_exact(PHRASE_WORDS).chain(hashes.rchunks(PHRASE_WORDS).next()) {
            let phrase = words.iter().fold(0, extended);
            if self.writers.get(phrase).is_none() {
                self.writers.insert(phrase, writer, 0);
            }
        }
    }

    fn hashes(&self, text: &str) -> Vec<u64> {
        let mut hashes = Vec::with_capacity(text.len() / 4);
        for mut word in words(text) {
            while let [bare @ .., b'.' | b',' | b'\''] | [b'\'', bare @ ..] = word {
                word = bare;
            }
            hashes.push(self.hasher.hash_one(word));
        }
        hashes
    }
}

/// The quotes and tags that a host puts around a text are no part of its words.
fn words(text: &str) -> impl Iterator<Item = &[u8]> {
    let is_gap = |byte: &u8| matches!(byte, 0..=b' ' | b'"' | b'`' | b'<' | b'>');
    text.as_bytes().split(is_gap).filter(|word| !word.is_empty())
}

fn extended(phrase: u64, word: &u64) -> u64 {
    phrase.rotate_left(7).wrapping_add(*word)
}
