//! Addresses with no markup around them, which renderers and chat programs make into links.

use std::sync::LazyLock;

use html_escape::decode_html_entities;
use regex_automata::meta::Regex;

use super::space::is_space;
use crate::loose;
use crate::placeholder::markers;

/// How many bytes after a placeholder may belong to a host's name. A longer run is taken for one.
const MAX_HOST_LEN: usize = 320;

/// A longer word is judged, and then all but its end is dropped.
const MAX_WORD_LEN: usize = 512;
const KEPT_LEN: usize = 128;

/// What makes the rest of a word an address. `Tel:` and `Data:` are more often labels.
#[expect(clippy::expect_used, reason = "the pattern is fixed, and tests use it")]
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let signs = [
        "//",
        r"(?i:(^|[^a-z])(www\.|(https?|ftps?|wss?|mailto|xmpp|javascript):))",
        "(^|[^a-zA-Z])(tel|sms|geo|data):",
        r"[^.]\.[a-zA-Z\x{80}-\x{10ffff}]{2,}\.?(:[0-9]*)?[/?#]",
        r"([0-9]+\.){3}[0-9]+(:[0-9]*)?[/?#]",
        "[?&][a-zA-Z0-9_-]+=",
    ];
    Regex::new(&signs.join("|")).expect("the pattern is valid")
});

/// The text since the last space.
#[derive(Default)]
pub(super) struct BareAddress {
    text: String,
    is_address: bool,
    /// How many characters have come since a `<` that is still open.
    in_angles: Option<usize>,
    /// What has come since a restored value, while it could be the rest of a host's name.
    since_value: Option<String>,
}

impl BareAddress {
    pub(super) fn read(&mut self, char: char) {
        if is_space(char) {
            *self = Self::default();
            return;
        }
        self.in_angles = match char {
            '<' => Some(0),
            '>' => None,
            _ => self.in_angles.map(|count| count + 1),
        };
        match &mut self.since_value {
            Some(since) if may_spell_a_host(char) => since.push(char),
            _ => self.since_value = None,
        }
        self.text.push(char);
        if self.text.len() > MAX_WORD_LEN {
            self.judge();
            self.text.drain(..self.text.floor_char_boundary(MAX_WORD_LEN - KEPT_LEN));
        }
    }

    pub(super) fn end_value(&mut self) {
        self.since_value.take_if(|since| !unescaped(since).chars().all(is_of_a_host));
        self.since_value.get_or_insert_default();
    }

    /// Whether `value` would be in an address, or would put an earlier value in one.
    pub(super) fn withholds(&mut self, value: &str, after: &str) -> bool {
        self.judge();
        let Some(following) = following(after) else {
            self.is_address = true;
            return true;
        };
        // `Name <address>` is normal in mail, and a link to the value itself leaks it to no one.
        let is_autolink = self.in_angles.is_some_and(|count| count > 0 || !after.starts_with('>'));
        let ends_a_host = |since: &String| completes_a_host(&format!("{since}{value}{following}"));
        self.is_address
            || is_autolink
            || completes_a_host(following)
            || self.since_value.as_ref().is_some_and(ends_a_host)
    }

    fn judge(&mut self) {
        self.is_address = self.is_address
            || self.text.contains(r"\\")
            || ADDRESS.is_match(&unescaped(&self.text));
    }
}

/// Returns where a stream must pause, because later input decides whether a placeholder in `text`
/// is in a URL.
pub(in crate::restore) fn undecided_from(text: &str) -> Option<usize> {
    let (before, run) = text.split_at(text.trim_end_matches(may_spell_a_host).len());
    let exact = markers(run).map(|(range, _)| range).next();
    let loose = loose::spellings(run).map(|spelling| spelling.range).next();
    let first = exact.into_iter().chain(loose).min_by_key(|range| range.start)?;
    (run.len() - first.end <= MAX_HOST_LEN).then_some(before.len() + first.start)
}

/// The start of `after` that may spell a host, and one character more. `None` if that is too long.
fn following(after: &str) -> Option<&str> {
    for (at, char) in after.char_indices() {
        if at > MAX_HOST_LEN {
            return None;
        } else if !may_spell_a_host(char) {
            return after.get(..at + char.len_utf8());
        }
    }
    (after.len() <= MAX_HOST_LEN).then_some(after)
}

/// Whether a value before `rest` would be sent to somebody's server, as its subdomain or its user.
fn completes_a_host(rest: &str) -> bool {
    let rest = unescaped(rest);
    let (host, path) = rest.split_at(rest.find(|char| !is_of_a_host(char)).unwrap_or(rest.len()));
    let labels = host.split('.').skip(1).filter(|label| label.contains(char::is_alphanumeric));
    match labels.count() {
        0 => false,
        1 => host.contains('@') || path.starts_with('/'),
        _ => true,
    }
}

fn unescaped(text: &str) -> String {
    decode_html_entities(text).replace('\\', "")
}

/// The brackets are those of further placeholders.
fn is_of_a_host(char: char) -> bool {
    char.is_alphanumeric() || "-_.@%+[]".contains(char)
}

fn may_spell_a_host(char: char) -> bool {
    is_of_a_host(char) || r"&#;\".contains(char)
}
