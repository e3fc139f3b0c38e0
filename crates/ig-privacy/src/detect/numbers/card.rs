//! Payment card numbers.

use ig_privacy_traits::{Detection, EntityType};

use super::reader::Number;
use super::row;
use crate::detect::cue::Cue;
use crate::detect::{checksum, confidence};
use crate::text::Text;

pub(super) fn check(number: &Number<'_>, cue: Cue) -> Option<Detection> {
    if number.digits < 12 || number.has_brackets {
        return None;
    }
    // A security code or an expiry month may follow after a space.
    let shorter = number.shortened().filter(|shorter| shorter.digits >= 15);
    let number = match &shorter {
        Some(shorter) if number.digits != 19 || !checksum::is_luhn(number.written()) => shorter,
        _ => number,
    };
    let confidence = evidence(number, cue)?;
    Some(Detection::new(EntityType::CREDIT_CARD, number.start..number.end, confidence))
}

fn evidence(number: &Number<'_>, cue: Cue) -> Option<f32> {
    if number.digits > 19 {
        return None;
    }
    let is_compact = number.sizes().len() == 1;
    let is_grouped =
        matches!(number.sizes(), [4, 4, 4, 1..=4] | [4, 4, 4, 4, 1..=3] | [4, 6, 4 | 5])
            && [b' ', b'-', b'.'].into_iter().any(|joint| number.is_joined_by(joint));
    let is_issued = is_issued(number.leading(4), number.digits);
    let is_valid = is_issued && checksum::is_luhn(number.written());
    // In `/cards/851968795301` it is the id of a record.
    if !is_valid && is_compact && number.text.behind(number.start, 1) == b'/' {
        return None;
    }
    let is_introduced = cue.introduces(EntityType::CREDIT_CARD);
    let is_mentioned = cue.suggests(EntityType::CREDIT_CARD);

    if is_introduced
        || is_mentioned && (is_grouped || is_compact && (is_issued || number.digits == 16))
    {
        return Some(if is_valid { confidence::CERTAIN } else { confidence::CUED });
    }
    if is_grouped && is_valid {
        return Some(confidence::CERTAIN);
    }
    if cue.rules_out(EntityType::CREDIT_CARD) || cue.introduces(EntityType::PHONE) {
        return None;
    }
    // One in ten numbers passes the check, and tables of constants have thousands.
    let is_in_list = || {
        number.text.before(number.start, 2).contains(['(', ','])
            && b",)".contains(&number.text.byte(number.end))
    };
    if is_compact && is_valid && (number.digits < 19 || !is_in_list()) {
        return Some(if matches!(number.digits, 15 | 16) {
            confidence::SHAPED
        } else {
            confidence::LIKELY
        });
    }
    // Little else is written as four groups of four, except a row of years or other figures.
    let is_row = || {
        number.written().split(' ').all(|group| group.starts_with("20") || group.ends_with('0'))
            || number.is_joined_by(b' ') && row::is_among_figures(number)
    };
    let is_card_layout = match number.sizes() {
        [4, 4, 4, 4] | [4, 6, 5] => true,
        [4, 4, 4, 3] => number.is_joined_by(b'-'),
        _ => false,
    };
    (is_grouped && is_card_layout && (is_issued || number.leading(1) >= 3) && !is_row())
        .then_some(confidence::LIKELY)
}

/// Whether a network issues numbers of this length that start with these four digits.
fn is_issued(prefix: u32, digits: usize) -> bool {
    match prefix {
        // JCB's old ranges, and American Express.
        1800 | 2131 | 3400..=3499 | 3700..=3799 => digits == 15,
        // Mir, Mastercard, RuPay and Troy.
        2200..=2204 | 2221..=2720 | 5100..=5599 | 8100..=8299 | 9792 => digits == 16,
        // Diners Club.
        3000..=3059 | 3095 | 3600..=3699 | 3800..=3999 => matches!(digits, 14 | 16),
        // JCB.
        3500..=3599 => digits == 16,
        // Visa.
        4000..=4999 => matches!(digits, 13 | 16 | 19),
        // Maestro.
        604 | 5018 | 5020 | 5038 | 5893 | 6304 | 6390 | 6759 | 6761..=6763 => digits >= 12,
        5600..=5899 => matches!(digits, 12 | 16),
        // UnionPay.
        6200..=6299 => matches!(digits, 16 | 19),
        // Discover, Elo, Verve and other national networks.
        5000..=5099 | 6000..=6999 => digits == 16,
        _ => false,
    }
}
