//! Labelled values without quotes. Their type says where they end, and most of them are code.

use ig_privacy_traits::{Detection, EntityType};

use super::{LONGEST_VALUE, delimited};
use crate::detect::{
    confidence,
    credentials::{is_code, is_stand_in, looks_chosen, looks_random},
    date,
    keys::{self, KeyMeaning},
    text::{Text, count_digits, is_identifier, is_one_of},
};

/// The syntax around a label, which says what may end its value and how far to trust it.
#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    /// `?a=b&c=d`
    Query,
    /// `A=b` in an environment file, or `a=b;` in a connection string.
    Setting,
    /// `a: b`
    Colon,
    /// `a = b`, as a program has it.
    Assignment,
}

/// The value at `start`, whose label ends with the sign at `sign`.
pub(super) fn value(
    text: &str,
    sign: usize,
    start: usize,
    meaning: KeyMeaning,
) -> Option<Detection> {
    let syntax = Syntax::of(text, sign, start);
    let word = word_at(text, start, syntax);
    let length = match meaning {
        KeyMeaning::Holds(EntityType::PASSWORD) => {
            is_password(text, start, word, syntax).then_some(word.len())?
        }
        KeyMeaning::Holds(EntityType::API_KEY | EntityType::JWT | EntityType::PRIVATE_KEY) => {
            let start =
                start + if is_one_of(word, "token bot apikey") { word.len() + 1 } else { 0 };
            let key = word_at(text, start, syntax).trim_end_matches([')', '}', ']']);
            let is_key = looks_random(key) && !is_code(key)
                || key.len() >= 8 && looks_chosen(key) && syntax != Syntax::Assignment;
            return delimited(text, start..start + key.len(), meaning).filter(|_| is_key);
        }
        KeyMeaning::Holds(EntityType::CARD_SECURITY_CODE) => {
            word.trim_end_matches([')', '}']).len()
        }
        _ if syntax == Syntax::Query => word.len(),
        KeyMeaning::Holds(EntityType::DATE_OF_BIRTH) => date::at(text, start)?.len(),
        KeyMeaning::Holds(EntityType::PERSON) | KeyMeaning::Name | KeyMeaning::Person => {
            name_length(text, start, syntax)?
        }
        KeyMeaning::Holds(EntityType::ADDRESS) => Some(clause(text, start)?)
            .filter(|line| {
                count_digits(line) > 0
                    && line.contains(' ')
                    && line.contains(char::is_uppercase)
                    && !line.contains("0x")
            })?
            .len(),
        KeyMeaning::Holds(EntityType::HEALTH) if syntax != Syntax::Assignment => {
            clause(text, start)?.len()
        }
        // The other types show their ends by their form, and read their label as a cue.
        _ => return None,
    };
    match meaning {
        KeyMeaning::Holds(entity @ EntityType::PASSWORD) => {
            Some(Detection::new(entity, start..start + length, confidence::LABELLED))
        }
        _ => delimited(text, start..start + length, meaning),
    }
}

/// Whether the word is a type or a keyword, as in `first_name: String`.
pub(super) fn is_type(word: &str) -> bool {
    const TYPES: &str = "string str text varchar char bytes int integer number bool boolean any \
                         object array list dict map option optional vec box cow self some none \
                         required undefined name ident symbol type value field date";
    is_one_of(word, TYPES)
}

impl Syntax {
    fn of(text: &str, sign: usize, start: usize) -> Self {
        if text.byte(sign) != b'=' {
            return if text.byte(sign + 1) == b'=' { Self::Assignment } else { Self::Colon };
        }
        let key_start =
            text.run_start(sign, 48, |byte| is_identifier(byte) || b".-[]".contains(&byte));
        let key = text.piece(key_start..sign);
        let value_end = text.run_end(start, 64, |byte| byte.is_ascii_graphic() && byte != b'&');
        match text.behind(key_start, 1) {
            _ if start > sign + 1 || key.is_empty() => Self::Assignment,
            b'?' | b'&' => Self::Query,
            _ if text.byte(value_end) == b'&' && text.after(value_end, 24).contains('=') => {
                Self::Query
            }
            0 | b'\n' | b';' => Self::Setting,
            _ if key.starts_with("--") || !key.contains(char::is_lowercase) => Self::Setting,
            _ => Self::Assignment,
        }
    }
}

fn word_at(text: &str, start: usize, syntax: Syntax) -> &str {
    let end = text.run_end(start, LONGEST_VALUE, |byte| match byte {
        0..=b' ' | b'"' | b'\'' | b'`' | b'\\' | b';' => false,
        b'&' => syntax != Syntax::Query,
        _ => true,
    });
    let word = text.piece(start..end);
    word.split("</").next().unwrap_or(word).trim_end_matches([',', '.'])
}

fn is_password(text: &str, start: usize, word: &str, syntax: Syntax) -> bool {
    let is_last = matches!(text.byte(start + word.len()), 0 | b'\n' | b'\r' | b'\\');
    let is_plain = word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-');
    let is_plausible =
        || word.len() >= 3 && !is_type(word) && keys::meaning(word) == KeyMeaning::Other;
    let is_password = match syntax {
        _ if looks_chosen(word) => {
            !word.starts_with("0x") && !is_type(word.trim_start_matches(['&', '*']))
        }
        Syntax::Query | Syntax::Setting => is_plausible() && (is_plain || !is_code(word)),
        Syntax::Colon => is_last && is_plain && is_plausible(),
        Syntax::Assignment => false,
    };
    is_password && !is_stand_in(word) && keys::could_be(EntityType::PASSWORD, word)
}

/// The length of the capitalised words at `start`, with the particles between them.
fn name_length(text: &str, start: usize, syntax: Syntax) -> Option<usize> {
    const PARTICLES: &str = "van von de der den del della di da du dos la le bin al ter";
    let ahead = text.after(start, 64);
    let line = ahead
        .split(|character: char| !character.is_alphabetic() && !" .-'’".contains(character))
        .next()?;
    let (mut length, mut offset) = (0, 0);
    for word in line.split(' ') {
        let is_cut_by_sign = offset > 0 && matches!(ahead.byte(offset + word.len()), b':' | b'=');
        let is_abbreviation = word.len() <= 4;
        let (name, rest) = word.split_once('.').filter(|_| !is_abbreviation).unwrap_or((word, ""));
        if name.starts_with(|first: char| first.is_alphabetic() && !first.is_lowercase())
            && !is_cut_by_sign
            && rest.is_empty()
        {
            length = offset + name.len();
        } else if !is_one_of(word, PARTICLES) {
            break;
        }
        if name.len() < word.len() {
            break;
        }
        offset += word.len() + 1;
    }
    let is_code = is_identifier(ahead.byte(length))
        || b"(<[:".contains(&ahead.byte(length)) && ahead.after(length, 2) != "</";
    let is_spaced_assignment = syntax == Syntax::Assignment && text.behind(start, 1) == b' ';
    (length > 0 && !is_code && (!is_spaced_assignment || line.contains(' '))).then_some(length)
}

/// The rest of the sentence or the field, if it reads as words and not as code.
fn clause(text: &str, start: usize) -> Option<&str> {
    let line = text.after(start, 160).split(['\n', '\r', '\t', '|', '<', '"', '\\', ';']).next()?;
    // A full stop after a short word is an abbreviation's, as in `St. Mary`.
    let ends_sentence = |(at, _): &(usize, &str)| !line.before(*at, 5).contains(' ') && *at >= 5;
    let mut clause = line
        .piece(0..line.match_indices(". ").find(ends_sentence).map_or(line.len(), |(at, _)| at));
    if let Some((before_sign, _)) = clause.split_once([':', '=']) {
        // The next label starts after a comma, or else is one word.
        clause = before_sign.rsplit_once(',').or_else(|| before_sign.rsplit_once(' '))?.0;
    }
    let clause = clause.trim_end();
    let is_expression = !clause.contains(' ')
        && (clause.ends_with([',', ')'])
            || clause.trim_end_matches('.').contains(['.', '[']) && count_digits(clause) == 0);
    (!is_expression).then(|| clause.trim_end_matches(['.', ',', '*']))
}
