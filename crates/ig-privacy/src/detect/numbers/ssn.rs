//! US social security and individual taxpayer numbers.

use ig_privacy_traits::{Detection, EntityType};

use super::reader::Number;
use super::row;
use crate::detect::confidence;
use crate::detect::cue::Cue;

pub(super) fn check(number: &Number<'_>, cue: Cue) -> Option<Detection> {
    let has_layout = number.sizes() == [3, 2, 4] && !number.has_brackets;
    let is_cued = cue.introduces(EntityType::US_SSN) && (8..=15).contains(&number.digits)
        || cue.suggests(EntityType::US_SSN) && number.digits == 9;
    let confidence = if is_cued {
        confidence::CUED
    } else if !has_layout || cue.introduces(EntityType::PHONE) || number.leading(3) == 0 {
        return None;
    } else if number.is_joined_by(b'-') {
        // People also call an SSN their id or tax number, so such cues do not rule it out.
        if cue == Cue::Impersonal { confidence::LIKELY } else { confidence::SHAPED }
    } else if number.is_joined_by(b' ') && cue == Cue::None && row::is_set_off(number) {
        confidence::LIKELY
    } else {
        return None;
    };
    Some(Detection::new(EntityType::US_SSN, number.start..number.end, confidence))
}
