//! Numbers that a state, a bank or a clinic gives a person.

use ig_privacy_traits::{Detection, EntityType};

use super::{
    confidence,
    cue::Cue,
    national_id,
    text::{Text, count_digits, is_identifier},
};

const LONGEST: usize = 28;

/// The identifier, of capitals and digits, that starts at `start`. A plain number ends at `least_end`.
pub(super) fn at(
    text: &str,
    start: usize,
    least_end: usize,
    cue: impl FnOnce() -> Cue,
) -> Option<Detection> {
    let end =
        text.run_end(least_end, LONGEST, |byte| matches!(byte, b'0'..=b'9' | b'A'..=b'Z' | b'-'));
    let written = text.piece(start..end).trim_end_matches('-');
    let (end, digits) = (start + written.len(), count_digits(written));
    if digits < 5 || written.len() > LONGEST || is_identifier(text.byte(end)) {
        return None;
    }
    let found = |entity, confidence| Some(Detection::new(entity, start..end, confidence));
    if national_id::is_valid(written) {
        return found(EntityType::NATIONAL_ID, confidence::CUED);
    }
    match cue() {
        Cue::Introduces(
            entity @ (EntityType::BANK_ACCOUNT | EntityType::NATIONAL_ID | EntityType::HEALTH),
        ) => found(entity, confidence::LABELLED),
        // What is called an IBAN or an SSN, and is not one, is some other account or id.
        Cue::Introduces(EntityType::IBAN) if digits >= 8 => {
            found(EntityType::BANK_ACCOUNT, confidence::LIKELY)
        }
        Cue::Introduces(EntityType::US_SSN) if digits >= 6 => {
            found(EntityType::NATIONAL_ID, confidence::LIKELY)
        }
        Cue::Mentions(entity @ (EntityType::BANK_ACCOUNT | EntityType::NATIONAL_ID))
            if digits >= 8 =>
        {
            found(entity, confidence::LIKELY)
        }
        _ => None,
    }
}

/// Where the identifier that `at` is in starts: `MRN-20441` is one.
pub(super) fn start_of(text: &str, at: usize) -> Option<usize> {
    let start = text.run_start(at, 12, |byte| byte.is_ascii_uppercase() || byte == b'-');
    let start = text.run_end(start, at - start, |byte| byte == b'-');
    (!text.follows_identifier(start)).then_some(start)
}
