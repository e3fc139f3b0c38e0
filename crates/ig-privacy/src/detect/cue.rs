//! What the words around a number say it is.

use ig_privacy_traits::EntityType;

use super::{
    keys::{Term, VOCABULARY},
    lexicon::Gap,
    text::{Text, is_letter, is_one_of},
};

/// How far back a cue may stand, in bytes and in words that mean nothing here.
const REACH: usize = 96;
const FARTHEST: u8 = 6;

/// The nearest telling word before a value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cue {
    /// It leads straight to the value: `phone number is`.
    Introduces(EntityType),
    /// It stands a few words back: `call our office in Leeds on`.
    Mentions(EntityType),
    /// The value is introduced as something that is not personal: `order no.`
    Impersonal,
    None,
}

impl Cue {
    pub(super) fn before(text: &str, start: usize) -> Self {
        Self::within(FARTHEST, text, start)
    }

    /// Cheaper, for a value that only an introduction could make personal.
    pub(super) fn just_before(text: &str, start: usize) -> Self {
        Self::within(0, text, start)
    }

    fn within(farthest: u8, text: &str, start: usize) -> Self {
        let (mut distance, mut is_in_key) = (0, false);
        // A verb reaches its value through a preposition or a colon: "call the desk *on* ...".
        let mut is_linked = false;
        for phrase in VOCABULARY.phrases(text.before(start, REACH)) {
            match phrase.gap {
                Gap::Joint => {}
                Gap::Cells => break,
                // An unknown key owns the value, and what lies before it is another field.
                _ if distance > 0 && (is_in_key || phrase.gap > Gap::Punctuation) => break,
                Gap::Punctuation => is_linked |= distance == 0,
                Gap::Field => is_in_key = true,
                Gap::Number => distance += 1,
            }
            match (phrase.value, distance) {
                (Some(&(Term::Names(entity) | Term::NamesAlone(entity))), 0) => {
                    return Self::Introduces(entity);
                }
                (Some(&Term::Suggests(entity)), 0) if !is_in_key || entity != EntityType::PHONE => {
                    return Self::Introduces(entity);
                }
                (Some(&(Term::Names(entity) | Term::NamesAlone(entity))), _)
                    if is_cued_from_afar(entity) =>
                {
                    return Self::Mentions(entity);
                }
                (Some(&Term::Suggests(entity)), _) if is_linked => return Self::Mentions(entity),
                (Some(Term::Contact), _) if is_linked || distance == 0 => {
                    return Self::Mentions(EntityType::PHONE);
                }
                (Some(Term::Impersonal), 0) => return Self::Impersonal,
                (Some(Term::Filler | Term::Link), _) => is_linked |= distance == 0,
                (Some(Term::Barrier), _) => break,
                _ if distance >= farthest => break,
                _ => distance += 1,
            }
        }
        Self::None
    }

    /// Whether the next word names a phone, as in `020 7946 0321 (mobile)`.
    pub(super) fn is_phone_after(text: &str, end: usize) -> bool {
        let start = text.run_end(end, 3, |byte| matches!(byte, b' ' | b'(' | b'-'));
        let end = text.run_end(start, 16, is_letter);
        // With a colon, the word labels the next value.
        text.byte(end) != b':'
            && is_one_of(text.piece(start..end), "mobile cell phone tel fax office home work")
    }

    pub(super) fn introduces(self, entity: EntityType) -> bool {
        self == Self::Introduces(entity)
    }

    pub(super) fn suggests(self, entity: EntityType) -> bool {
        self.introduces(entity) || self == Self::Mentions(entity)
    }

    /// Whether the value is introduced as some other kind of number.
    pub(super) fn rules_out(self, entity: EntityType) -> bool {
        match self {
            Self::Introduces(other) => {
                other != entity
                    && matches!(
                        other,
                        EntityType::BANK_ACCOUNT
                            | EntityType::NATIONAL_ID
                            | EntityType::HEALTH
                            | EntityType::US_SSN
                    )
            }
            Self::Impersonal => true,
            Self::Mentions(_) | Self::None => false,
        }
    }
}

/// The types whose values are numbers. A word for any other does not hide a cue behind it.
fn is_cued_from_afar(entity: EntityType) -> bool {
    matches!(
        entity,
        EntityType::PHONE
            | EntityType::CREDIT_CARD
            | EntityType::IBAN
            | EntityType::US_SSN
            | EntityType::IP_ADDRESS
            | EntityType::BANK_ACCOUNT
            | EntityType::NATIONAL_ID
    )
}
