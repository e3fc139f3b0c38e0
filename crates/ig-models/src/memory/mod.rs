//! What is kept from one turn of a conversation to the next.

mod phrases;
mod recent;

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ig_core::crypto::sha256;
use ig_privacy::json::{Node, Tree};
use phrases::Phrases;
use recent::Recent;

use crate::json::Read;

const SENT_BYTES: usize = 24 << 20;
const ANSWER_BYTES: usize = 4 << 20;
const PHRASE_BYTES: usize = 4 << 20;

pub(crate) type Hash = [u8; 32];

/// A cache of one scope's earlier turns, up to about 32 MiB. Clones share it.
///
/// It holds protected text and hashes, but no real values. Nothing leaks without it, but the
/// history is then scanned again, and its protected form may differ from the last one.
#[derive(Clone)]
pub struct Memory(Arc<Mutex<Parts>>);

struct Parts {
    /// Keyed by a hash of the conversation up to and including the piece.
    sent: Recent<Hash, Arc<Sent>>,
    /// What the model wrote, by a hash of what was restored from it.
    answers: Recent<Hash, Arc<str>>,
    phrases: Phrases,
}

/// The protected form of one piece of a request.
pub(crate) struct Sent {
    /// `None` if the piece went out as it came.
    pub(crate) json: Option<String>,
    /// A hash of what its placeholders stood for.
    pub(crate) meaning: Hash,
    /// What the user typed of it, protected.
    pub(crate) typed: Option<String>,
}

impl Memory {
    /// About how many bytes it holds.
    pub fn bytes(&self) -> usize {
        let parts = self.lock();
        parts.sent.bytes() + parts.answers.bytes() + parts.phrases.bytes()
    }

    pub(crate) fn sent(&self, key: Hash) -> Option<Arc<Sent>> {
        self.lock().sent.get(key)
    }

    pub(crate) fn add_sent(&self, key: Hash, sent: Arc<Sent>) {
        let texts: usize = sent.json.iter().chain(&sent.typed).map(String::len).sum();
        self.lock().sent.insert(key, sent, size_of::<Sent>() + texts);
    }

    /// The model's text that `shown` was restored from. Hosts often trim an answer.
    pub(crate) fn text_behind(&self, shown: &str) -> Option<String> {
        let written = self.lock().answers.get(sha256(shown.trim().as_bytes()))?;
        Some(shown.replacen(shown.trim(), &written, 1))
    }

    /// The model's arguments that `shown` were restored from.
    pub(crate) fn arguments_behind(&self, shown: &str) -> Option<String> {
        let key = hash_of_arguments(shown);
        self.lock().answers.get(key).map(|written| written.to_string())
    }

    pub(crate) fn add_text(&self, written: &str, shown: &str) {
        if written != shown && !shown.trim().is_empty() {
            self.add_answer(sha256(shown.trim().as_bytes()), written.trim());
        }
        self.add_foreign(shown);
    }

    pub(crate) fn add_arguments(&self, written: &str, shown: &str) {
        if written != shown {
            self.add_answer(hash_of_arguments(shown), written);
        }
        self.add_foreign(shown);
    }

    /// Records a text that the model or a tool wrote. If it is JSON, each string in it is recorded
    /// too, since a host may pass on any of them.
    pub(crate) fn add_foreign(&self, text: &str) {
        self.lock().phrases.add_foreign(text);
        if let Ok(tree) = Tree::parse(text) {
            tree.roots().for_each(|root| self.add_strings(root));
        }
    }

    /// Notes a user message, and returns it without what the model or a tool wrote first.
    pub(crate) fn own_words<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.lock().phrases.own_words(text)
    }

    fn add_strings(&self, node: Node<'_>) {
        match node.string_text() {
            Some(text) => self.lock().phrases.add_string(&text),
            None => node.items().for_each(|item| self.add_strings(item)),
        }
    }

    fn add_answer(&self, key: Hash, written: &str) {
        self.lock().answers.insert(key, written.into(), written.len());
    }

    fn lock(&self) -> MutexGuard<'_, Parts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Hosts parse a call's arguments and write them anew, so spacing and the order of keys do not count.
fn hash_of_arguments(arguments: &str) -> Hash {
    let value = serde_json::from_str(arguments).unwrap_or_else(|_| serde_json::json!(arguments));
    sha256(format!("\0{value}").as_bytes())
}

impl Default for Memory {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Parts {
            sent: Recent::new(SENT_BYTES),
            answers: Recent::new(ANSWER_BYTES),
            phrases: Phrases::new(PHRASE_BYTES),
        })))
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").field("bytes", &self.bytes()).finish()
    }
}
