//! Finds cues: nearby words that indicate the type of a number.

use ig_privacy_traits::EntityType;

use super::keys::{Term, VOCABULARY};
use super::lexicon::Gap;
use crate::text::{Text, count_digits, is_digit, is_identifier, is_letter, is_one_of};

/// How far before a value a cue may be, in bytes and in unrelated words.
const REACH: usize = 96;
const FARTHEST: u8 = 6;

/// The nearest word before a value that indicates its type.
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

    /// Looks only for a cue directly before the value. This is cheaper, and is enough for values
    /// that no distant cue could make personal.
    pub(super) fn just_before(text: &str, start: usize) -> Self {
        Self::within(0, text, start)
    }

    fn within(farthest: u8, text: &str, start: usize) -> Self {
        let before = text.before(start, REACH);
        if ends_in_header_row(before) {
            return Self::None;
        }
        let cue = Self::ending(farthest, before);
        if cue != Self::None
            && let Some(line_break) = memchr::memrchr(b'\n', before.as_bytes())
        {
            let line_start = start - before.len() + line_break + 1;
            if starts_record(text, line_start, start) {
                return Self::ending(farthest, text.piece(line_start..start));
            }
        }
        cue
    }

    fn ending(farthest: u8, before: &str) -> Self {
        let mut path = Approach::default();
        for phrase in VOCABULARY.phrases(before) {
            if !path.cross(phrase.gap) {
                break;
            }
            if let Some(cue) = phrase.value.and_then(|&term| path.cue_from(term)) {
                return cue;
            }
            path.pass(phrase.value);
            if path.distance > farthest {
                break;
            }
        }
        Self::None
    }

    /// Whether the word that is joined to a number names its type, as in `card_4111…`.
    ///
    /// A verb is not enough, since `call_123456789` is an id.
    pub(super) fn is_joined_before(text: &str, start: usize) -> bool {
        matches!(
            VOCABULARY.last(text.before(start, 24)),
            Some(&(Term::Names(entity) | Term::NamesAlone(entity)))
                if matches!(entity, EntityType::PHONE | EntityType::US_SSN | EntityType::CREDIT_CARD)
        )
    }

    /// Whether a letterhead's initial for a phone comes before `start`, as in `T: 9472 7916`.
    pub(super) fn is_phone_initial_before(text: &str, start: usize) -> bool {
        let [edge, initial, sign, space] =
            [4, 3, 2, 1].map(|distance| text.behind(start, distance));
        edge <= b' ' && b"TPMFO".contains(&initial) && [sign, space] == *b": "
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

/// What lies between a word and the value.
#[derive(Default)]
struct Approach {
    /// The number of unrelated words.
    distance: u8,
    /// The words are a key, or end the line before.
    is_key: bool,
    /// A small word or a colon leads to the value, as it must from a verb: "call the desk *on*".
    is_linked: bool,
    has_preposition: bool,
}

impl Approach {
    /// Whether a cue may lie beyond the gap.
    fn cross(&mut self, gap: Gap) -> bool {
        match gap {
            Gap::Joint => {}
            Gap::Cells => return false,
            // The value belongs to an unknown key, and the text before that key is another field.
            _ if self.distance > 0 && (self.is_key || gap > Gap::Punctuation) => return false,
            Gap::Punctuation => self.is_linked |= self.distance == 0,
            Gap::Field => self.is_key = true,
            Gap::Number => self.distance += 1,
        }
        true
    }

    fn pass(&mut self, term: Option<&Term>) {
        match term {
            Some(Term::Filler | Term::Link | Term::Preposition) if self.distance > 0 => {}
            Some(Term::Filler | Term::Link) => self.is_linked = true,
            Some(Term::Preposition) => {
                self.is_linked = true;
                self.has_preposition = true;
            }
            _ => self.distance += 1,
        }
    }

    fn cue_from(&self, term: Term) -> Option<Cue> {
        let is_next = self.distance == 0;
        let is_direct = is_next && !self.has_preposition;
        Some(match term {
            // As in `RING = 4096`.
            Term::Suggests(EntityType::PHONE) if is_next && self.is_key && !self.is_linked => {
                return None;
            }
            Term::Names(entity) | Term::NamesAlone(entity) | Term::Suggests(entity)
                if is_direct || is_next && entity == EntityType::PHONE =>
            {
                Cue::Introduces(entity)
            }
            Term::Names(entity) | Term::NamesAlone(entity) if is_cued_from_afar(entity) => {
                Cue::Mentions(entity)
            }
            Term::Suggests(EntityType::BANK_ACCOUNT) if self.has_preposition => return None,
            Term::Suggests(entity) if self.is_linked => Cue::Mentions(entity),
            Term::Contact if self.is_linked || is_next => Cue::Mentions(EntityType::PHONE),
            Term::Impersonal if is_direct => Cue::Impersonal,
            Term::Barrier => Cue::None,
            _ => return None,
        })
    }
}

/// Whether the line at `line_start`, which has a value at `value`, is a log's next record, and
/// not the rest of a sentence or a list: it starts with a time, or as the line before it does.
fn starts_record(text: &str, line_start: usize, value: usize) -> bool {
    const PREFIX: usize = 8;
    let is_time = |bytes: &[u8]| matches!(bytes, [b':', b'0'..=b'5', b'0'..=b'9', b':']);
    if text.piece(line_start..value).as_bytes().windows(4).any(is_time) {
        return true;
    }
    let previous = text.run_start(line_start - 1, 1024, |byte| byte != b'\n');
    let shape = |at| text.after(at, PREFIX).bytes().map(|it| if is_digit(it) { b'0' } else { it });
    count_digits(text.after(line_start, PREFIX)) >= PREFIX / 2
        && shape(previous).eq(shape(line_start))
        && text.piece(previous..line_start).contains(char::is_alphabetic)
}

/// Whether `before` ends in a CSV header row, whose last header is no cue for the first cell below.
fn ends_in_header_row(before: &str) -> bool {
    let Some(line) = before.strip_suffix('\n') else { return false };
    let last_header = line.run_start(line.len(), 32, |byte| is_identifier(byte) || byte == b'\r');
    matches!(line.behind(last_header, 1), b',' | b';' | b'\t')
}

/// Whether the type's values are numbers. A word for any other type does not block a cue further
/// back.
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
