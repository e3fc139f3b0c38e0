//! How a field's classification decides its value's type, and overrules detections in it.

use ig_privacy_traits::{Detection, EntityType};

use super::Field;
use crate::detect::contents::Contents;
use crate::detect::keys::{self, KeyMeaning, Topic};
use crate::detect::{confidence, is_generated_address, looks_random};
use crate::names;
use crate::text::{Text, count_digits, is_digit, is_one_of};

/// A value with more words than this is free text, not the name of a thing.
const MOST_WORDS_IN_TITLE: usize = 6;

impl Field {
    /// Whether the key or a rule says what the value is. A cell of data may spell an ambiguous key.
    pub(crate) fn is_telling(self) -> bool {
        !matches!(self, Self::Open | Self::About(_) | Self::Ambiguous(_))
    }

    /// Whether one word here may be a user name.
    pub(crate) fn takes_user_name(self) -> bool {
        matches!(
            self,
            Self::MaybeName
                | Self::LikelyName
                | Self::About(Topic::UserName)
                | Self::Column(Contents::People)
        )
    }

    /// The type of the whole of `value`, which is trimmed, and the confidence in it.
    pub(crate) fn claim(self, value: &str) -> Option<(EntityType, f32)> {
        let could_be_person = || keys::could_be(EntityType::PERSON, value);
        // "Test User" is only ordinary words, but they say that it is a person.
        let is_thing =
            || names::is_name_of_thing(value) && keys::meaning(value) != KeyMeaning::Person;
        let is_one_word = || value.is_ascii() && !value.contains(' ');
        let entity = match self {
            Self::Column(contents) => return contents.claim(value),
            Self::Declared(entity, _) if !value.is_empty() => entity,
            Self::Keyed(entity) if keys::could_be(entity, value) => entity,
            // Alone, a day or a month would be hidden wherever it stands.
            Self::Keyed(EntityType::DATE_OF_BIRTH) if is_day_or_month(value) => {
                return Some((EntityType::DATE_OF_BIRTH, confidence::LIKELY));
            }
            Self::Ambiguous(entity)
                if keys::could_be(entity, value) && !keys::has_other_sense(entity, value) =>
            {
                entity
            }
            Self::Within(entity)
                if keys::could_be(entity, value) && !is_bookkeeping(entity, value) =>
            {
                entity
            }
            Self::SecretVariable if keys::could_be(EntityType::API_KEY, value) => {
                EntityType::API_KEY
            }
            Self::SecretVariable if keys::is_chosen_word(value) => EntityType::PASSWORD,
            Self::Postcode if value.len() <= 10 && count_digits(value) >= 2 => EntityType::ADDRESS,
            Self::NamePart if could_be_person() && names::could_be_part(value) => {
                EntityType::PERSON
            }
            Self::LikelyName if could_be_person() && !is_thing() => {
                // One word that is not like a name may be what a program or an account is called.
                let is_guess = is_one_word() && !names::looks_like_name(value);
                return Some((EntityType::PERSON, if is_guess { confidence::LIKELY } else { 1.0 }));
            }
            Self::UnlikelyName if names::is_doubtful(value) => return None,
            Self::MaybeName | Self::UnlikelyName
                if !is_one_word() && names::looks_like_name(value) =>
            {
                EntityType::PERSON
            }
            Self::MaybeName if is_one_word() && names::looks_like_name(value) => {
                return Some((EntityType::PERSON, confidence::LIKELY));
            }
            Self::About(Topic::Cookies)
                if !value.trim_end_matches('=').contains(['=', ' ']) && looks_random(value) =>
            {
                EntityType::API_KEY
            }
            _ => return None,
        };
        Some((entity, 1.0))
    }

    /// Whether the field's key overrules `detection`, which a detector found in `text`.
    pub(crate) fn refutes(self, detection: &Detection, text: &str) -> bool {
        if self == Self::Open {
            return false;
        }
        let value = text.piece(detection.range.clone());
        let is_title = || text.split_whitespace().nth(MOST_WORDS_IN_TITLE).is_none();
        match (self, detection.entity) {
            (Self::Column(contents), _) => contents.refutes(detection, text),
            // A file may well be named after the person that it is about.
            (Self::NameOfThing, EntityType::PERSON) => !text.contains('.') || value == text,
            (Self::About(Topic::Category), EntityType::PERSON) => is_title(),
            (Self::UnlikelyName | Self::About(Topic::Thing), EntityType::PERSON) => {
                detection.confidence < confidence::SHAPED
                    && is_title()
                    && (!value.contains(' ') || names::is_doubtful(value))
            }
            (Self::About(Topic::Reference | Topic::UserName), EntityType::CREDIT_CARD) => {
                detection.confidence <= confidence::LIKELY && text.bytes().all(is_digit)
            }
            (Self::About(Topic::MessageId), EntityType::EMAIL) => is_generated_address(value),
            _ => false,
        }
    }
}

/// Whether it is an id, a time or a constant, as every object has, and no part of the `entity`.
fn is_bookkeeping(entity: EntityType, value: &str) -> bool {
    let is_timestamp = matches!(
        value.as_bytes(),
        [b'1' | b'2', b'0' | b'9', _, _, b'-', _, _, b'-', _, _]
            | [b'2', b'0', _, _, b'-', _, _, b'-', _, _, b'T' | b' ', ..]
    );
    match entity {
        EntityType::DATE_OF_BIRTH | EntityType::PASSWORD => false,
        EntityType::API_KEY | EntityType::JWT | EntityType::PRIVATE_KEY => {
            let is_figure = value.parse::<f64>().is_ok() && value.len() <= 14;
            is_timestamp || is_figure || is_constant(value)
        }
        _ => is_timestamp || keys::is_object_id(value),
    }
}

/// Whether it is like `google_pay` or `NOT_PROVIDED`.
fn is_constant(value: &str) -> bool {
    value.contains('_')
        && value.split('_').all(|word| word.len() <= 16 && word.chars().all(char::is_alphabetic))
        && !(value.contains(char::is_lowercase) && value.contains(char::is_uppercase))
}

fn is_day_or_month(value: &str) -> bool {
    const MONTHS: &str =
        "jan feb mar apr may jun jul aug sep oct nov dec mai okt dez ene abr ago dic";
    let is_month = || {
        value.len() <= 10
            && value.chars().all(char::is_alphabetic)
            && is_one_of(value.after(0, 3), MONTHS)
    };
    // A data frame writes whole numbers as `3.0`.
    matches!(value.trim_end_matches(".0").parse(), Ok(1..=31_u8)) || is_month()
}
