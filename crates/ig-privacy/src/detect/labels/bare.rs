//! Labelled values without quotes. The type determines where a value ends. Most candidates turn out
//! to be code.

use ig_privacy_traits::{Detection, EntityType};

use super::delimited::{delimited, is_type};
use super::syntax::LabelSyntax;
use crate::detect::credentials::{
    is_code, is_field_name, is_stand_in, is_type_name, looks_chosen, looks_random,
};
use crate::detect::keys::{self, KeyMeaning};
use crate::detect::{confidence, date};
use crate::text::{Text, count_digits, is_identifier, is_one_of};

/// What follows a label's sign.
pub(super) struct BareValue<'a> {
    text: &'a str,
    start: usize,
    syntax: LabelSyntax,
    /// Up to the first space or delimiter.
    word: &'a str,
}

impl<'a> BareValue<'a> {
    pub(super) fn new(text: &'a str, sign: usize, start: usize) -> Self {
        Self::at(text, start, LabelSyntax::of(text, sign, start))
    }

    pub(super) fn word_end(&self) -> usize {
        self.start + self.word.len()
    }

    pub(super) fn judge(&self, meaning: KeyMeaning) -> Option<Detection> {
        let Self { text, start, syntax, word } = *self;
        let entity = match meaning {
            KeyMeaning::Holds(entity) => entity,
            _ => EntityType::PERSON,
        };
        let length = match entity {
            _ if entity.is_credential() && syntax.is_of_programs() && is_type_name(word) => {
                return None;
            }
            EntityType::PASSWORD => {
                return self
                    .is_password()
                    .then(|| Detection::new(entity, start..self.word_end(), confidence::LABELLED));
            }
            EntityType::API_KEY if is_one_of(word, "token bot apikey") => {
                let key = Self::at(text, self.word_end() + 1, syntax);
                return delimited(text, key.start..key.start + key.key_length()?, meaning);
            }
            EntityType::API_KEY | EntityType::JWT | EntityType::PRIVATE_KEY => self.key_length()?,
            EntityType::CARD_SECURITY_CODE => word.trim_end_matches([')', '}']).len(),
            _ if syntax == LabelSyntax::Query => word.len(),
            EntityType::DATE_OF_BIRTH => date::at(text, start)?.len(),
            EntityType::PERSON => name_length(text, start, syntax)?,
            EntityType::ADDRESS => {
                clause(text, start).map(before_quote).filter(|line| is_postal(line))?.len()
            }
            // A record's number.
            EntityType::HEALTH if count_digits(word) >= 5 => word.len(),
            EntityType::HEALTH if syntax != LabelSyntax::Assignment => clause(text, start)?.len(),
            // The other types have their own detectors, which use the label as a cue.
            _ => return None,
        };
        delimited(text, start..start + length, meaning)
    }

    fn at(text: &'a str, start: usize, syntax: LabelSyntax) -> Self {
        let end = text.run_end(start, text.len(), |byte| match byte {
            0..=b' ' | b'"' | b'\'' | b'`' | b'\\' | b';' | b'<' => false,
            b'&' => syntax != LabelSyntax::Query,
            _ => true,
        });
        Self { text, start, syntax, word: text.piece(start..end).trim_end_matches([',', '.']) }
    }

    fn key_length(&self) -> Option<usize> {
        let key = self.word.trim_end_matches([')', '}', ']']);
        let is_key = looks_random(key) && !is_code(key)
            || key.len() >= 8 && looks_chosen(key) && self.syntax != LabelSyntax::Assignment;
        is_key.then_some(key.len())
    }

    fn is_password(&self) -> bool {
        let word = self.word;
        let is_last = matches!(self.text.byte(self.word_end()), 0 | b'\n' | b'\r' | b'\\');
        let is_plain = word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-');
        let is_name = word.bytes().all(|byte| is_identifier(byte) || byte == b'-');
        let is_plausible = || word.len() >= 3 && !is_type(word) && !is_field_name(word);
        let is_variable = || {
            let name = word.trim_end_matches(')');
            name.bytes().all(is_identifier) && (name.contains('_') || is_field_name(name))
        };
        let is_password = match self.syntax {
            LabelSyntax::Assignment if is_variable() => false,
            _ if looks_chosen(word) => !word.starts_with("0x"),
            LabelSyntax::Query | LabelSyntax::Setting => {
                is_plausible() && (is_name || !is_code(word))
            }
            LabelSyntax::Colon => is_last && is_plain && is_plausible(),
            LabelSyntax::Assignment => false,
        };
        // The shell's `PWD` is a folder.
        is_password
            && !word.starts_with('/')
            && !is_stand_in(word)
            && keys::could_be(EntityType::PASSWORD, word)
    }
}

/// The line up to a closing quote. An apostrophe has a letter after it.
fn before_quote(line: &str) -> &str {
    let mut quotes = line.match_indices(['\'', '’', '`', '”', '»']);
    let closing = quotes
        .find(|(at, quote)| !line.after(at + quote.len(), 4).starts_with(char::is_alphabetic));
    closing.map_or(line, |(at, _)| line.piece(0..at))
}

/// Whether it has a number and a capital, and nothing of a program's or a network's address.
fn is_postal(line: &str) -> bool {
    let is_number = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_digit()) && !word.contains(['x', '.'])
    };
    line.split(' ').any(is_number)
        && line.contains(char::is_uppercase)
        && !line.contains(['(', '[', '+'])
        && !line.contains("  ")
}

/// Returns the length of the capitalised words at `start`, including particles between them.
fn name_length(text: &str, start: usize, syntax: LabelSyntax) -> Option<usize> {
    const PARTICLES: &str = "van von de der den del della di da du dos la le bin al ter";
    let ahead = text.after(start, 64);
    let line = ahead
        .split(|character: char| !character.is_alphabetic() && !" .-'’".contains(character))
        .next()?;
    // A blank in a form, and then the next label: `First Name: Last Name:`.
    if ahead.byte(line.len()) == b':' && line.split(' ').count() == 2 && line.ends_with(" Name") {
        return None;
    }
    let mut length = 0;
    let mut offset = 0;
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
        || b"(<[:".contains(&ahead.byte(length))
            && !["</", "<br"].iter().any(|tag| ahead.after(length, 3).starts_with(tag));
    let is_spaced_assignment = syntax != LabelSyntax::Colon && text.behind(start, 1) == b' ';
    (length > 0 && !is_code && (!is_spaced_assignment || line.contains(' '))).then_some(length)
}

/// The rest of the sentence or the field, if it reads as words and not as code.
fn clause(text: &str, start: usize) -> Option<&str> {
    let line = text.after(start, 160).split(['\n', '\r', '\t', '|', '<', '"', '\\', ';']).next()?;
    // A full stop after a short word is an abbreviation's, as in `St. Mary`.
    let ends_sentence = |(at, _): &(usize, &str)| !line.before(*at, 5).contains(' ') && *at >= 5;
    let end = line.match_indices(". ").find(ends_sentence).map_or(line.len(), |(at, _)| at);
    let mut clause = line.piece(0..end);
    if let Some((before_sign, _)) = clause.split_once([':', '=']) {
        // The next label starts after a comma, or else is one word.
        clause = before_sign.rsplit_once(',').or_else(|| before_sign.rsplit_once(' '))?.0;
    }
    let clause = clause.trim_end();
    let is_expression = !clause.contains(' ')
        && (clause.ends_with([',', ')'])
            || clause.trim_end_matches('.').contains(['.', '[']) && count_digits(clause) == 0);
    // A form's instructions stand where its value would.
    let is_instruction =
        clause.starts_with('(') || clause.split(' ').any(|word| is_one_of(word, "your please"));
    (!is_expression && !is_instruction).then(|| clause.trim_end_matches(['.', ',', '*']))
}
