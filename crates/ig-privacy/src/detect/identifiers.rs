//! Numbers that a state, a bank or a clinic gives a person.

use std::ops::Range;

use ig_privacy_traits::{Detection, EntityType};

use super::cue::Cue;
use super::{confidence, national_id};
use crate::text::{Text, count_digits, is_identifier};

const LONGEST: usize = 28;
const FEWEST_DIGITS: usize = 5;

/// The identifier that starts with a plain number.
pub(super) fn number(text: &str, number: Range<usize>, cue: Cue) -> Option<Detection> {
    judge(text, extent(text, number)?, cue)
}

/// The identifier of capitals and digits, such as `MRN-20441`, that `digit` is in.
pub(super) fn around(text: &str, digit: usize) -> Option<Detection> {
    let start = text.run_start(digit, 12, |byte| byte.is_ascii_uppercase() || byte == b'-');
    if text.follows_identifier(start) {
        return None;
    }
    let range = extent(text, text.run_end(start, 12, |byte| byte == b'-')..digit)?;
    let cue = match Cue::just_before(text, digit) {
        // The letters may be a cue themselves, but do not mark the value as impersonal: `ID-20441`.
        cue @ Cue::Introduces(_) => cue,
        _ if range.start < digit => Cue::just_before(text, range.start),
        cue => cue,
    };
    judge(text, range, cue)
}

/// Takes in the capitals, digits and hyphens that follow.
fn extent(text: &str, known: Range<usize>) -> Option<Range<usize>> {
    let end =
        text.run_end(known.end, LONGEST, |byte| matches!(byte, b'0'..=b'9' | b'A'..=b'Z' | b'-'));
    let written = text.piece(known.start..end).trim_end_matches('-');
    let end = known.start + written.len();
    let is_whole = !is_identifier(text.byte(end)) && written.len() <= LONGEST;
    (is_whole && count_digits(written) >= FEWEST_DIGITS).then_some(known.start..end)
}

fn judge(text: &str, range: Range<usize>, cue: Cue) -> Option<Detection> {
    let written = text.piece(range.clone());
    let is_long = || count_digits(written) >= 8;
    let (entity, confidence) = match cue {
        _ if national_id::is_valid(written) => (EntityType::NATIONAL_ID, confidence::CUED),
        Cue::Introduces(
            entity @ (EntityType::BANK_ACCOUNT | EntityType::NATIONAL_ID | EntityType::HEALTH),
        ) => (entity, confidence::LABELLED),
        // A long value that is labelled as an IBAN or SSN, but is not one, is another account or
        // id.
        Cue::Introduces(EntityType::IBAN) if is_long() => {
            (EntityType::BANK_ACCOUNT, confidence::LIKELY)
        }
        Cue::Introduces(EntityType::US_SSN) if is_long() => {
            (EntityType::NATIONAL_ID, confidence::LIKELY)
        }
        Cue::Mentions(entity @ (EntityType::BANK_ACCOUNT | EntityType::NATIONAL_ID))
            if is_long() =>
        {
            (entity, confidence::LIKELY)
        }
        _ => return None,
    };
    Some(Detection::new(entity, range, confidence))
}
