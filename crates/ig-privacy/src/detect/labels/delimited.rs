//! Labelled values whose ends are known: strings, elements' texts and cells.

use std::ops::Range;

use ig_privacy_traits::{Detection, EntityType};

use crate::detect::confidence;
use crate::detect::credentials::{
    is_about_password, is_field_name, is_stand_in, looks_chosen, looks_random,
};
use crate::detect::keys::{self, KeyMeaning};
use crate::names;
use crate::text::{Text, count_digits, is_one_of};

pub(super) const LONGEST_VALUE: usize = 512;

/// Judges the value at `range` by what its label means.
///
/// This is stricter than [`keys::could_be`], because a text may be a program, whose strings are
/// more often messages, templates and the names of fields than data.
pub(super) fn delimited(text: &str, range: Range<usize>, meaning: KeyMeaning) -> Option<Detection> {
    let padded = text.piece(range.clone());
    let value = padded.trim();
    let start = range.end - padded.trim_start().len();
    let entity = match meaning {
        KeyMeaning::Holds(entity) if keys::could_be(entity, value) && is_data(entity, value) => {
            entity
        }
        KeyMeaning::Name | KeyMeaning::Person if names::looks_like_name(value) => {
            EntityType::PERSON
        }
        _ => return None,
    };
    // The scheme of an `Authorization` header is no secret.
    let scheme = if entity == EntityType::API_KEY {
        value.find(' ').map_or(0, |space| space + 1)
    } else {
        0
    };
    Some(Detection::new(entity, start + scheme..start + value.len(), confidence::LABELLED))
}

fn is_data(entity: EntityType, value: &str) -> bool {
    let is_wording = || !value.contains(['{', '}', '<', '>', '%', '_', '=', '$', '*', '~']);

    match entity {
        EntityType::PASSWORD => {
            // This is the code between two concatenated strings, not the inside of one.
            let is_joint = value.starts_with(['+', ',']) && value.ends_with(['+', ',']);
            !is_stand_in(value)
                && !is_about_password(value)
                && !is_joint
                && (looks_chosen(value) || value.len() >= 3 && !is_field_name(value))
        }
        EntityType::API_KEY | EntityType::JWT | EntityType::PRIVATE_KEY => {
            let key = value.rsplit(' ').next().unwrap_or(value);
            !is_stand_in(key)
                && !value.starts_with("-----")
                && (looks_random(key)
                    || looks_chosen(key) && count_digits(key) > 0 && !key.starts_with('#'))
        }
        EntityType::ADDRESS => {
            let is_proper =
                value.contains(|character: char| character.is_uppercase() || !character.is_ascii());
            is_wording() && (count_digits(value) > 0 || is_proper && !is_field_name(value))
        }
        EntityType::PERSON if is_no_person(value) => false,
        EntityType::PERSON | EntityType::HEALTH => {
            is_wording() && !is_field_name(value) && !is_type(value)
        }
        // An address in a list or after a name is found by its form, and more exactly.
        EntityType::EMAIL => !value.contains([' ', '{', '<', '$', ',']),
        // A hash also has enough digits to pass for a phone number.
        EntityType::PHONE => {
            !value.after(0, 5).contains(char::is_alphabetic)
                && !value.contains(['{', '['])
                && !looks_random(value)
        }
        _ => !value.contains(['{', '\\', '[']),
    }
}

/// Whether it is a piece of a program, a sentence, a form's remark or a firm.
fn is_no_person(value: &str) -> bool {
    const LEGAL_FORMS: &str = "inc llc llp ltd plc corp corporation gmbh";
    let words = || value.trim_end_matches('.').split(' ');
    value.contains(['[', ']', '@', '\\', '|', '#', ';', ':', '\n'])
        || is_module_path(value)
        || words().count() > 8
        || words().next().is_some_and(|first| is_one_of(first, "not please"))
        || words().next_back().is_some_and(|last| is_one_of(last, LEGAL_FORMS))
}

/// Whether it is like `git.index.util`, and not like `ana.maria.lopez`.
fn is_module_path(value: &str) -> bool {
    value.contains('.')
        && value.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'.')
        && value.split('.').filter(|word| names::is_name_of_thing(word)).count() * 2
            >= value.split('.').count()
}

/// Whether the word is a type or a keyword, as in `first_name: String`.
pub(super) fn is_type(word: &str) -> bool {
    const TYPES: &str = "string str text varchar char bytes int integer number bool boolean any \
                         object array list dict map option optional vec box cow self some none \
                         required undefined name ident symbol type value field date unicode";
    is_one_of(word, TYPES)
}
