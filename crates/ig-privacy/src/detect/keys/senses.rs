//! Keys with several senses: `pass` may be a grade, and `birth` a rate.

use ig_privacy_traits::EntityType;

use super::is_location;
use crate::names;
use crate::text::{is_digit, is_one_of};

/// Whether the value shows that its key does not mean `entity` here.
pub(crate) fn has_other_sense(entity: EntityType, value: &str) -> bool {
    let is_measure = match value.trim_start_matches('-').split_once('.') {
        Some((whole, fraction)) => {
            whole.len() <= 3 && fraction.len() != 4 && is_number(whole) && is_number(fraction)
        }
        None => value.len() <= 2 && is_number(value),
    };
    is_measure
        || match entity {
            EntityType::HEALTH => is_number(value),
            EntityType::PASSWORD => {
                is_location(value) || is_one_of(value, "pass fail passed failed")
            }
            EntityType::ADDRESS => names::is_ordinary_word(value),
            _ => false,
        }
}

fn is_number(value: &str) -> bool {
    value.bytes().all(is_digit)
}
