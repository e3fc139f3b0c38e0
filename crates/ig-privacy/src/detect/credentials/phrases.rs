//! Secrets that a sentence, a command or a header introduces without a `:` or `=`.

use ig_privacy_traits::{Detection, EntityType};

use super::{is_specimen, is_stand_in, is_type_name, looks_chosen, looks_random};
use crate::detect::labels::quoted;
use crate::detect::lazy_regex::LazyRegex;
use crate::detect::{confidence, email};
use crate::text::{Text, is_alphanumeric, is_digit, is_letter, is_one_of};

const LONGEST_LINK: usize = 96;
const LONGEST_SECRET: usize = 4096;

/// What leads from a noun to its value, as in "password *for the wiki is now* ...".
static VERB: LazyRegex = LazyRegex::new(
    r"\** (\ (for|of|on|to) (\ [\w@'-]+ (\.\w+)*){1,4}?)?
    \ ((has\ been\ |was\ |is\ )?(set|reset|changed)\ to
      | is | was | to | ist | lautet | est | es | è | är | é | -)
    (\ now)? :? \ +",
);

/// What may stand between a card's or a PIN's cue and its digits.
static CODE_LINK: LazyRegex = LazyRegex::new(
    r"(?i) 2? \)? (\ \(?(code|number|no\.?|cvv|cvc|is|was|of|to|on|the|back|my|card|ist|est|es)\)?)*
    [\ :\#*]+",
);

/// The password that follows the word which ends at `noun_end`.
pub(crate) fn password(text: &str, noun_end: usize) -> Option<Detection> {
    let noun_start = text.run_start(noun_end, 16, is_letter);
    if text.before(noun_start, 5) == "/etc/" {
        return None;
    }
    let verb_end = VERB.end(text, noun_end, LONGEST_LINK);
    let start = verb_end.or((text.byte(noun_end) == b' ').then_some(noun_end + 1))?;
    let is_flag = text.before(noun_start, 2) == "--";
    let is_sql = text.piece(noun_start..noun_end).bytes().all(|byte| byte.is_ascii_uppercase());
    let range = match quoted(text, start) {
        Some(range) if verb_end.is_some() || is_flag || is_sql => range,
        Some(range) => Some(range).filter(|range| looks_chosen(text.piece(range.clone())))?,
        None => {
            let word = word_at(text, start);
            // Accept a plain word only in a sentence such as "my password is X", which ends after
            // it.
            let is_owned = text.before(noun_start, 3).eq_ignore_ascii_case("my ")
                && verb_end.is_some()
                && matches!(text.byte(start + word.len()), 0 | b'.' | b',' | b'\n')
                && !is_state(word);
            let is_other = verb_end.is_none() && word.len() < 6
                || word.find('@').is_some_and(|at| email::around(text, start + at).is_some());
            (is_owned || looks_chosen(word) && !is_other).then_some(start..start + word.len())?
        }
    };
    (!range.is_empty() && !is_stand_in(text.piece(range.clone())))
        .then(|| Detection::new(EntityType::PASSWORD, range, confidence::CUED))
}

/// The key that follows the words "API key" or "token", which end at `noun_end`.
pub(crate) fn api_key(text: &str, noun_end: usize) -> Option<Detection> {
    if text.byte(noun_end) != b' ' {
        return None;
    }
    let start = VERB.end(text, noun_end, LONGEST_LINK).unwrap_or(noun_end + 1);
    let start = start + usize::from(b"\"'`".contains(&text.byte(start)));
    let key = key_at(text, start);
    (key.len() >= 16 && is_generated(key))
        .then(|| Detection::new(EntityType::API_KEY, start..start + key.len(), confidence::SHAPED))
}

/// The credentials that follow `Bearer` or `Basic`, which ends at `scheme_end`.
pub(crate) fn authorization(text: &str, scheme_end: usize) -> Option<Detection> {
    let start = scheme_end + 1;
    let key = key_at(text, start);
    let is_in_header = text.before(scheme_end, 24).contains("uthorization");
    let is_key = is_generated(key)
        || is_in_header && key.len() >= 6 && (looks_chosen(key) || key.ends_with('='));
    is_key
        .then(|| Detection::new(EntityType::API_KEY, start..start + key.len(), confidence::SHAPED))
}

/// The PIN or the card security code that follows the cue which ends at `cue_end`.
pub(crate) fn code(text: &str, cue_end: usize, entity: EntityType) -> Option<Detection> {
    let start = CODE_LINK.end(text, cue_end, LONGEST_LINK)?;
    let end = text.run_end(start, 9, is_digit);
    let lengths = if entity == EntityType::PASSWORD { 4..=8 } else { 3..=4 };
    (lengths.contains(&(end - start)) && !is_alphanumeric(text.byte(end)))
        .then(|| Detection::new(entity, start..end, confidence::CUED))
}

fn is_generated(key: &str) -> bool {
    looks_random(key) && !is_type_name(key) && !is_specimen(key)
}

/// Up to the next space, without the punctuation of the sentence around it.
fn word_at(text: &str, start: usize) -> &str {
    let end =
        text.run_end(start, 128, |byte| byte.is_ascii_graphic() && !b"\"\\<`".contains(&byte));
    text.piece(start..end).trim_end_matches(['.', ',', ';', ':', '\''])
}

fn key_at(text: &str, start: usize) -> &str {
    let end = text
        .run_end(start, LONGEST_SECRET, |byte| is_alphanumeric(byte) || b"-._~+/=".contains(&byte));
    text.piece(start..end).trim_end_matches('.')
}

/// What people say about a password, as in "my password is expired".
fn is_state(word: &str) -> bool {
    const STATES: &str = "wrong incorrect invalid correct right weak strong secure insecure safe \
                          long short old new lost gone stolen forgotten broken empty blank fine \
                          good bad ok private different valid";
    word.len() < 4 || word.ends_with("ed") || word.ends_with("ing") || is_one_of(word, STATES)
}
