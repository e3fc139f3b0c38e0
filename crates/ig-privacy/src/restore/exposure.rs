//! Finds restored values that would not be hidden if the text were read back.
//!
//! A scope recognises a value only as a whole word, and a short or common one only by its label. So
//! an agent that can write `x[EMAIL_1]x` to a file could read the address back. To prevent that,
//! the scope records such a word as a known value before the text is sent.

use std::ops::Range;

use ig_core::SecretString;
use ig_privacy_traits::{Class, EntityType};

use crate::passage::Leaf;
use crate::placeholder::placeholders;
use crate::policy::Rules;
use crate::protect::{Hidden, Severity, Sources, hidden_ranges};
use crate::vault::{Entry, Fingerprint, Ledger, Note, NoteKind};
use crate::{Error, loose};

/// A shorter word would match too often, so it is recorded together with its neighbours.
const SHORTEST: usize = 3;

/// A value, and where it stands.
pub(super) struct Placed<'a> {
    pub(super) range: Range<usize>,
    pub(super) entry: &'a Entry,
    /// Whether it fills an argument whose key says what it is.
    pub(super) has_label: bool,
}

/// Returns the words to learn for `leaf`, which a person is shown with all its values.
pub(crate) fn words_shown(
    rules: &Rules,
    ledger: &Ledger,
    leaf: &Leaf<'_>,
) -> Result<Vec<Note>, Error> {
    let misspelled = loose::spellings(&leaf.text).map(|it| (it.range, it.placeholder));
    let mut values = Vec::new();
    for (range, placeholder) in placeholders(&leaf.text).chain(misspelled) {
        let entry = ledger.entry(&placeholder).filter(|entry| !entry.is_secret());
        values.extend(entry.map(|entry| Placed { range, entry, has_label: false }));
    }
    if values.is_empty() {
        return Ok(Vec::new());
    }
    values.sort_by_key(|value| value.range.start);
    words_to_learn(rules, ledger, leaf, &values)
}

/// Returns the words to learn for `leaf`, whose placeholders at `values` are about to be restored.
pub(super) fn words_to_learn(
    rules: &Rules,
    ledger: &Ledger,
    leaf: &Leaf<'_>,
    values: &[Placed<'_>],
) -> Result<Vec<Note>, Error> {
    let (text, placed) = restored(&leaf.text, values)?;
    let text = text.expose().as_str();
    let mut exposed: Vec<_> = placed.iter().collect();
    exposed.retain(|value| {
        !value.has_label && value.entry.placeholder().entity != EntityType::LITERAL
    });
    // Known values nearly always cover everything, which avoids running the detectors.
    for sources in [Sources::AllButDetectors, Sources::All] {
        if !exposed.is_empty() {
            let hidden =
                hidden_ranges(rules, Some(ledger), Leaf { text: text.into(), ..*leaf }, sources)?;
            exposed.retain(|value| !is_covered(text, value, &hidden));
        }
    }

    let mut words =
        fingerprints(rules, ledger, Leaf { text: text.into(), ..*leaf }, text, &placed)?;
    let mut learnt_to = 0;
    for value in exposed {
        if value.range.end <= learnt_to {
            continue;
        }
        let mut word = word_around(ledger, text, value.range.clone());
        // A word that overlaps other values is extended to cover them, and gets the strictest
        // class.
        let first = placed.partition_point(|other| other.range.end <= word.start);
        let mut strictest = value.entry;
        for other in placed.iter().skip(first) {
            if other.range.start >= word.end {
                break;
            }
            let other_word = widen(text, other.range.clone(), char::is_alphanumeric);
            word = word.start.min(other_word.start)..word.end.max(other_word.end);
            if severity(other.entry) > severity(strictest) {
                strictest = other.entry;
            }
        }
        learnt_to = word.end;
        let word = text.get(word).ok_or(Error::BadRange)?;
        if !ledger.known_values.has(word) {
            words.push(Note::about(strictest, NoteKind::Written(word.into())));
        }
    }
    Ok(words)
}

/// Returns a fingerprint for each secret that no detector would find, because secrets themselves
/// are lost on restart.
fn fingerprints(
    rules: &Rules,
    ledger: &Ledger,
    leaf: Leaf<'_>,
    text: &str,
    placed: &[Placed<'_>],
) -> Result<Vec<Note>, Error> {
    let secrets: Vec<_> =
        placed.iter().filter(|it| it.entry.is_secret() && !it.has_label).collect();
    if secrets.is_empty() {
        return Ok(Vec::new());
    }
    let hidden = hidden_ranges(rules, None, leaf, Sources::All)?;
    let mut seen = foldhash::HashSet::default();
    let mut notes = Vec::new();
    let mut word = 0..0;
    for secret in secrets.into_iter().filter(|secret| !is_covered(text, secret, &hidden)) {
        if secret.range.end <= word.end {
            continue;
        }
        word = widen(text, secret.range.clone(), char::is_alphanumeric);
        let written = text.get(word.clone()).filter(|written| written.len() >= SHORTEST);
        if let Some(fingerprint) = written.and_then(Fingerprint::of)
            && !ledger.known_values.has_fingerprint(&fingerprint)
            && seen.insert(fingerprint)
        {
            notes.push(Note::about(secret.entry, NoteKind::Fingerprint(fingerprint)));
        }
    }
    Ok(notes)
}

/// The text with the values in it, and their places there.
fn restored<'a>(
    text: &str,
    values: &[Placed<'a>],
) -> Result<(SecretString, Vec<Placed<'a>>), Error> {
    let value_bytes: usize = values.iter().map(|value| value.entry.value.expose().len()).sum();
    let mut restored = String::with_capacity(text.len() + value_bytes);
    let mut placed = Vec::with_capacity(values.len());
    let mut copied = 0;
    for Placed { range, entry, has_label } in values {
        restored.push_str(text.get(copied..range.start).ok_or(Error::BadRange)?);
        let start = restored.len();
        restored.push_str(entry.value.expose());
        placed.push(Placed { range: start..restored.len(), entry, has_label: *has_label });
        copied = range.end;
    }
    restored.push_str(text.get(copied..).ok_or(Error::BadRange)?);
    Ok((restored.into(), placed))
}

/// Whether every letter and digit of the value is hidden, and guarded as strictly as the value is.
/// A password must not come back as a part of an email address, which a grant could send out.
fn is_covered(text: &str, value: &Placed<'_>, hidden: &[Hidden]) -> bool {
    let needed = severity(value.entry);
    let is_hidden = |offset: usize| {
        let next = hidden.partition_point(|it| it.range.end <= offset);
        hidden.get(next).is_some_and(|it| it.range.start <= offset && it.severity >= needed)
    };
    text.get(value.range.clone()).is_some_and(|written| {
        let mut letters = written.char_indices().filter(|(_, it)| it.is_alphanumeric());
        letters.all(|(offset, _)| is_hidden(value.range.start + offset))
    })
}

fn severity(entry: &Entry) -> Severity {
    match entry.guarded_as().class {
        _ if entry.is_secret() => Severity::Blocked,
        Class::Pii => Severity::Pii,
        _ => Severity::Sensitive,
    }
}

/// The least text around `value` that is worth searching for.
fn word_around(ledger: &Ledger, text: &str, value: Range<usize>) -> Range<usize> {
    let word = widen(text, value, char::is_alphanumeric);
    match text.get(word.clone()) {
        // It is known, and was passed over as a part of an identifier or a path.
        Some(known) if ledger.known_values.has(known) => {
            widen(text, word, |it| it.is_alphanumeric() || "_-./\\:".contains(it))
        }
        Some(short) if short.chars().count() < SHORTEST => {
            let gaps = widen(text, word, |it| !it.is_alphanumeric() && it != '\n');
            trimmed(text, widen(text, gaps, char::is_alphanumeric))
        }
        _ => word,
    }
}

fn widen(text: &str, range: Range<usize>, takes: impl Fn(char) -> bool) -> Range<usize> {
    let bytes_taken = |characters: &mut dyn Iterator<Item = char>| -> usize {
        characters.take_while(|it| takes(*it)).map(char::len_utf8).sum()
    };
    let before = text.get(..range.start).map_or(0, |it| bytes_taken(&mut it.chars().rev()));
    let after = text.get(range.end..).map_or(0, |it| bytes_taken(&mut it.chars()));
    range.start - before..range.end + after
}

fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let Some(part) = text.get(range.clone()) else { return range };
    let start = range.end - part.trim_start().len();
    start..start + part.trim().len()
}
