//! Remembers how each changed blob was written, so that it can be written back exactly.
//!
//! The protected blob does not show its original encoding: without its values it may be plain
//! ASCII, need no padding, and have no symbol in which the base64 alphabets differ. No content is
//! kept here.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ig_core::crypto::sha256;
use ig_privacy::files::Encoding;
use ig_privacy::files::base64::encode_base64;

use super::walk::Blob;

const MAX_BLOBS: usize = 65_536;

/// What a symbol of standard base64 may be written as, in the other alphabet or in a JSON string.
const SPELLINGS: [(char, &str); 8] = [
    ('+', "-"),
    ('+', r"\u002B"),
    ('+', r"\u002b"),
    ('/', "_"),
    ('/', r"\/"),
    ('/', r"\u002F"),
    ('=', r"\u003d"),
    ('=', r"\u003D"),
];

type Digest = [u8; 32];

#[derive(Default)]
pub(in crate::privacy) struct Originals(Mutex<Table>);

#[derive(Default)]
struct Table {
    /// `None` for a blob that cannot be written back exactly.
    by_shown: HashMap<Digest, Option<Original>>,
    oldest_first: VecDeque<Digest>,
}

#[derive(Clone)]
pub(super) struct Original {
    encoding: Encoding,
    spellings: Vec<(char, &'static str)>,
    is_padded: bool,
    /// The number of symbols in a line.
    width: usize,
    line_break: &'static str,
    ends_with_break: bool,
    digest: Digest,
}

impl Originals {
    /// Notes that the callers of `scope` see `shown` in place of `blob`.
    pub(super) fn remember(&self, scope: &str, shown: &str, blob: &Blob<'_>, encoding: Encoding) {
        let key = key(scope, shown, blob.is_embedded);
        let mut original = blob.keeps_escapes.then(|| Original::of(blob, encoding));
        let digest = |original: &Option<Original>| original.as_ref().map(|it| it.digest);
        let mut table = self.table();
        match table.by_shown.get(&key) {
            // Two files encode this blob differently, and a later write could belong to either.
            Some(known) if blob.is_embedded && digest(known) != digest(&original) => {
                original = None;
            }
            Some(_) => {}
            None => table.oldest_first.push_back(key),
        }
        table.by_shown.insert(key, original);
        if table.oldest_first.len() > MAX_BLOBS
            && let Some(oldest) = table.oldest_first.pop_front()
        {
            table.by_shown.remove(&oldest);
        }
    }

    /// The original encoding of a blob that a caller sends.
    ///
    /// A blob inside a text is restored only if it came from a text. Otherwise a caller could have
    /// any file stored as base64, and then read it in that form.
    pub(super) fn find(&self, scope: &str, blob: &Blob<'_>) -> Option<Original> {
        let keys = [blob.is_embedded, true].map(|is_embedded| key(scope, blob.base64, is_embedded));
        let table = self.table();
        keys.iter().find_map(|key| table.by_shown.get(key))?.clone()
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn key(scope: &str, shown: &str, is_embedded: bool) -> Digest {
    sha256(format!("{is_embedded} {shown} {scope}").as_bytes())
}

impl Original {
    fn of(blob: &Blob<'_>, encoding: Encoding) -> Self {
        let Blob { base64, written, .. } = blob;
        let is_used = |(_, spelling): &(char, &str)| written.contains(spelling);
        Self {
            encoding,
            spellings: SPELLINGS.into_iter().filter(is_used).collect(),
            is_padded: base64.contains('='),
            width: base64.find(['\r', '\n']).unwrap_or(usize::MAX).max(1),
            line_break: if base64.contains('\r') { r"\r\n" } else { r"\n" },
            ends_with_break: base64.ends_with('\n'),
            digest: sha256(written.as_bytes()),
        }
    }

    /// The blob as it stood in its JSON string. `None` if `text` does not give exactly that.
    pub(super) fn write(&self, text: &str) -> Option<String> {
        let base64 = encode_base64(&self.encoding.encode(text));
        let symbols = base64.chars().filter(|symbol| self.is_padded || *symbol != '=');
        let mut written = String::with_capacity(base64.len());
        for (index, symbol) in symbols.enumerate() {
            if index > 0 && index.is_multiple_of(self.width) {
                written.push_str(self.line_break);
            }
            match self.spellings.iter().find(|(standard, _)| *standard == symbol) {
                Some((_, spelling)) => written.push_str(spelling),
                None => written.push(symbol),
            }
        }
        if self.ends_with_break {
            written.push_str(self.line_break);
        }
        (sha256(written.as_bytes()) == self.digest).then_some(written)
    }
}
