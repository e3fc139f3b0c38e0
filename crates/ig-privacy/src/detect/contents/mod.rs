//! What a column of a table holds, judged by its cells and by what the table's rows are about.
//!
//! One cell cannot show whether `Charlotte` is a person, but the cells above and below it can. CSV
//! files and tables inside a text are judged alike.

mod sample;
mod subject;

use ig_privacy_traits::{Detection, EntityType};

use super::confidence;
use super::keys::{self, KeyMeaning};
use crate::names;
use crate::text::{Text, count_digits};

pub(crate) use sample::{JUDGED_ROWS, Sample};

/// A cell with more words than this is free text, not a name.
const MOST_WORDS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Contents {
    People,
    Addresses,
    Postcodes,
    /// Mostly things, so only low-confidence name detections are discarded.
    MostlyThings,
    /// Things, among which only a clear full name is a person.
    Things,
    /// Places or products, however much they look like people.
    NoPeople,
    /// Categories in a statistic, such as diseases or regions, which describe no individual.
    Categories,
    /// The header has several meanings, so each cell is judged on its own.
    Ambiguous,
}

impl Contents {
    /// The type of the whole of `cell`, which is trimmed, and the confidence in it.
    pub(crate) fn claim(self, cell: &str) -> Option<(EntityType, f32)> {
        match self {
            Self::People if could_be_person(cell) => {
                // A single word gets low confidence, so that it is not searched for elsewhere.
                let confidence =
                    if cell.contains(' ') { confidence::CUED } else { confidence::LIKELY };
                Some((EntityType::PERSON, confidence))
            }
            Self::Addresses if keys::could_be(EntityType::ADDRESS, cell) => {
                Some((EntityType::ADDRESS, confidence::LABELLED))
            }
            Self::Postcodes if could_be_postcode(cell) => {
                Some((EntityType::ADDRESS, confidence::LIKELY))
            }
            _ => None,
        }
    }

    /// Whether the column's contents overrule `detection`, which a detector found in `cell`.
    pub(crate) fn refutes(self, detection: &Detection, cell: &str) -> bool {
        let value = cell.piece(detection.range.clone());
        if self == Self::Categories {
            return matches!(detection.entity, EntityType::HEALTH | EntityType::ADDRESS)
                && value == cell.trim();
        }
        if self == Self::Ambiguous {
            return value == cell.trim() && keys::has_other_sense(detection.entity, value);
        }
        if detection.entity != EntityType::PERSON || !is_short(cell) {
            return false;
        }
        // In `Call Sam`, the name is not the title of the thing in the cell.
        let is_title =
            cell.trim_start().starts_with(value) || names::is_listed_thing(first_word(cell));
        let is_weak = detection.confidence < confidence::SHAPED;
        let is_unclear = || !value.contains(' ') || names::is_doubtful(value);
        match self {
            Self::MostlyThings => is_title && is_weak && is_unclear(),
            Self::Things => (is_title || is_weak) && is_unclear(),
            Self::NoPeople => true,
            _ => false,
        }
    }
}

fn first_word(cell: &str) -> &str {
    cell.split_whitespace().next().unwrap_or(cell)
}

fn is_short(cell: &str) -> bool {
    cell.split_whitespace().nth(MOST_WORDS).is_none()
}

fn could_be_person(cell: &str) -> bool {
    let is_written_as_name = || {
        is_short(cell)
            && !cell.contains(|it: char| it.is_ascii_digit() || "@[]_:=".contains(it))
            && keys::could_be(EntityType::PERSON, cell)
    };
    names::looks_like_name(cell)
        || is_written_as_name()
            && !names::is_never_name(first_word(cell))
            && !names::is_name_of_thing(cell)
            && keys::meaning(cell) == KeyMeaning::Other
}

fn could_be_postcode(cell: &str) -> bool {
    (4..=10).contains(&cell.len())
        && count_digits(cell) >= 2
        && cell.split([' ', '-']).count() <= 2
        && cell.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'Z' | b' ' | b'-'))
}
