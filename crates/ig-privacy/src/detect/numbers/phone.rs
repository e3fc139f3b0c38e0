//! Phone numbers. The less distinctive the layout, the closer a cue must be.

use ig_privacy_traits::{Detection, EntityType};

use super::reader::Number;
use super::row;
use crate::detect::confidence;
use crate::detect::cue::Cue;
use crate::detect::lazy_regex::LazyRegex;
use crate::text::Text;

/// The most digits in an international number, by E.164.
const LONGEST: usize = 15;

static EXTENSION: LazyRegex =
    LazyRegex::new(r"(?i) ,?\ ? (x | ext\.?:? | extension | poste) \ ? \d{1,6} \b");

/// How much a number's layout alone says that it is a phone's.
#[derive(PartialEq)]
enum PhoneLayout {
    /// Hardly anything else has this layout.
    Distinctive,
    /// Phone numbers have this layout, but so do amounts and references.
    Shared,
    /// Any number could have this layout.
    Plain,
}

/// A number that starts with `+`.
pub(super) fn international(number: &Number<'_>) -> Option<Detection> {
    let is_american = number.leading(1) == 1;
    let longest = if is_american { 11 } else { LONGEST };
    if let Some(shorter) =
        number.shortened().filter(|shorter| number.digits > longest && shorter.digits >= 11)
    {
        return international(&shorter);
    }
    let is_likely = match (number.sizes(), number.joints()) {
        _ if number.leading(1) == 0 || number.digits > LONGEST + 1 => false,
        // A signed fraction, unless it is as domain registries write: `+1.2025550142`.
        ([code, 9 | 10], b".") => *code == 2 || is_american && number.digits == 11,
        (_, b".") => false,
        ([11], _) => true,
        // A time zone and a year.
        ([4, 4], _) => false,
        ([digits], _) => !is_american && (10..=14).contains(digits),
        _ => number.digits >= 8,
    };
    let is_cued = || {
        number.digits <= 17 && Cue::before(number.text, number.start).suggests(EntityType::PHONE)
    };
    (is_likely || is_cued()).then(|| found(number, confidence::CERTAIN))
}

/// A number that starts with a digit or a bracket.
pub(super) fn national(number: &Number<'_>, cue: Cue) -> Option<Detection> {
    let longest = if number.leading(2) == 0 { LONGEST + 2 } else { LONGEST };
    if cue.rules_out(EntityType::PHONE) && !number.has_brackets {
        return None;
    }
    // A postcode or a count may follow after a space.
    let shorter = number.shortened();
    if let Some(shorter) =
        shorter.filter(|shorter| is_north_american(shorter) && !shorter.is_joined_by(b' '))
    {
        return national(&shorter, cue);
    }
    if number.digits > longest {
        return None;
    }
    let layout = layout(number);
    let is_cued = match layout {
        _ if cue.introduces(EntityType::PHONE) => number.digits >= 7 || number.sizes().len() > 1,
        PhoneLayout::Plain => false,
        PhoneLayout::Shared | PhoneLayout::Distinctive => {
            cue.suggests(EntityType::PHONE)
                || Cue::is_phone_initial_before(number.text, number.start)
                || Cue::is_phone_after(number.text, number.end)
        }
    };
    if is_cued {
        Some(found(number, confidence::CUED))
    } else if layout == PhoneLayout::Distinctive {
        Some(found(number, confidence::SHAPED))
    } else {
        None
    }
}

/// A number such as `555.0142`, which only its introduction tells from a fraction.
pub(super) fn like_fraction(number: &Number<'_>) -> Option<Detection> {
    let is_phone = matches!(number.sizes(), [2..=5, .., 2..=4])
        && (7..=LONGEST).contains(&number.digits)
        && Cue::just_before(number.text, number.start).introduces(EntityType::PHONE);
    is_phone.then(|| found(number, confidence::LABELLED))
}

/// Where an extension such as `x204` that starts at `end` ends, or else `end`.
pub(super) fn extension_end(text: &str, end: usize) -> usize {
    let letter = text.byte(text.run_end(end, 2, |byte| matches!(byte, b' ' | b',')));
    let could_start = matches!(letter.to_ascii_lowercase(), b'x' | b'e' | b'p');
    if could_start { EXTENSION.end(text, end, 24).unwrap_or(end) } else { end }
}

fn found(number: &Number<'_>, confidence: f32) -> Detection {
    let range = number.start..extension_end(number.text, number.end);
    Detection::new(EntityType::PHONE, range, confidence)
}

fn is_north_american(number: &Number<'_>) -> bool {
    match number.sizes() {
        [3, 3, 4] => true,
        [1, 3, 3, 4] => number.leading(1) == 1,
        _ => false,
    }
}

fn layout(number: &Number<'_>) -> PhoneLayout {
    let is_spaced = number.is_joined_by(b' ');
    let is_distinctive = match (number.sizes(), number.digits) {
        _ if is_between_colons(number) => return PhoneLayout::Plain,
        ([10], _) if extension_end(number.text, number.end) > number.end => true,
        // Ids are padded with more than one zero, and seldom stand alone.
        ([10 | 11], _) => matches!(number.leading(2), 1..=9) && is_alone_and_irregular(number),
        ([_], _) => false,
        // A year in brackets starts a citation.
        ([4, ..], _) if number.has_brackets && matches!(number.leading(2), 19 | 20) => false,
        (_, 8..=13) if number.has_brackets => true,
        _ if is_north_american(number) && !is_spaced => true,
        _ if is_north_american(number) && number.leading(3) >= 180 => row::is_set_off(number),
        _ if number.text.behind(number.start, 1) == b'/' => false,
        _ if is_national_layout(number) => !is_spaced || row::is_set_off(number),
        _ => has_dialling_prefix(number),
    };
    match (number.sizes(), number.digits) {
        _ if is_distinctive => PhoneLayout::Distinctive,
        _ if number.is_unix_time() => PhoneLayout::Plain,
        // A version, or a piece of a path.
        ([_, 1, ..], _) if number.is_joined_by(b'.') => PhoneLayout::Plain,
        _ if number.text.behind(number.start, 1) == b'/' => PhoneLayout::Plain,
        ([9..=13], _) | ([_, _, ..], 7..) => PhoneLayout::Shared,
        _ => PhoneLayout::Plain,
    }
}

/// Whether it is a field of a log's prefix or a resource's name, as in `[0314/092651:ERROR:`.
fn is_between_colons(number: &Number<'_>) -> bool {
    let text = number.text;
    matches!(text.behind(number.start, 1), b':' | b'[')
        && text.byte(number.end) == b':'
        && text.byte(number.end + 1).is_ascii_alphabetic()
        && number.is_joined_by(b'/')
}

/// Whether it is a word or a field of its own, and not a run such as `0123456789`.
fn is_alone_and_irregular(number: &Number<'_>) -> bool {
    let before = number.text.behind(number.start, 1);
    (before <= b' ' || !before.is_ascii() || b"\"'(>|,;:=".contains(&before))
        && !["012345678", "098765432"].iter().any(|run| number.written().starts_with(run))
        && !number.written().ends_with("0000")
        && number.written().bytes().any(|digit| digit > b'1')
}

/// `00` and a country's code, or the `0` that most countries put before an area's.
fn has_dialling_prefix(number: &Number<'_>) -> bool {
    let [first, rest @ ..] = number.sizes() else { return false };
    let is_zip_code = number.sizes() == [5, 4] && number.is_joined_by(b'-');
    match number.leading(3) {
        0 => false,
        1..=9 => (3..=5).contains(first) && (11..=16).contains(&number.digits),
        10..=99 => {
            // A German switchboard's number ends in `-0`.
            let has_full_groups =
                rest.iter().skip(1).all(|&size| size >= 2) || number.written().ends_with("-0");
            (2..=5).contains(first)
                && (9..=12).contains(&number.digits)
                && has_full_groups
                && !is_zip_code
                && !matches!(number.sizes(), [2, 2, 2, 2, 2, 2] | [4, 4, 4] | [2, 7] | [3, 3, 3, 3])
        }
        _ => false,
    }
}

/// The layouts of countries that dial no `0` first.
fn is_national_layout(number: &Number<'_>) -> bool {
    match number.sizes() {
        // Russia and its neighbours.
        [1, 3, 3, 2, 2] => matches!(number.leading(1), 7 | 8),
        // Chinese mobiles.
        [3, 4, 4] => matches!(number.leading(2), 13..=19),
        // Spain.
        [3, 2, 2, 2] | [2, 3, 2, 2] => number.leading(1) >= 6,
        // Australian service numbers.
        [4, 3, 3] => matches!(number.leading(4), 1300 | 1800),
        // Stockholm.
        [2, 2, 2, 2] => number.leading(2) == 8 && number.joints() == b"-  ",
        // Brazil.
        [2, 4 | 5, 4] => number.joints() == b" -",
        _ => false,
    }
}
