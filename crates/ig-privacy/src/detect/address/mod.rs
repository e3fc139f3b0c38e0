//! Street addresses, read outwards from the house number.

mod backwards;
mod head;
mod scripts;
mod tail;
mod words;

use std::iter::successors;
use std::ops::Range;

use ig_privacy_traits::{Detection, EntityType};

use self::head::Lead;
use self::tail::Tail;
use self::words::{StreetTerm, StreetWord};
use super::confidence;
use crate::text::{Text, is_digit, is_identifier, is_letter};

/// The most words in a street's name.
const MOST_WORDS: usize = 5;

/// A name with its house number.
struct Street {
    range: Range<usize>,
    likeness: Likeness,
}

/// How strongly a name by itself suggests a street.
#[derive(Clone, Copy, PartialEq)]
enum Likeness {
    /// `12 Mill Lane`, `Via Roma 12`.
    Plain,
    /// `2003 Tucker Hill`, `12 mill lane`.
    Possible,
    /// `12 Ashgrove`, `Pagari 18`.
    Unmarked,
}

/// The address whose house number starts with `digits`.
pub(super) fn around(text: &str, digits: Range<usize>) -> Option<Detection> {
    scripts::around(text, digits.start).or_else(|| in_latin_script(text, digits)).map(detection)
}

/// The address whose postcode starts with `digits`.
pub(super) fn before_postcode(text: &str, digits: &Range<usize>) -> Option<Detection> {
    backwards::from_postcode(text, digits).map(detection)
}

/// The address whose house number starts with the full-width digit at `digit`.
pub(super) fn around_wide_digit(text: &str, digit: usize) -> Option<Detection> {
    scripts::around(text, digit).map(detection)
}

fn detection(range: Range<usize>) -> Detection {
    Detection::new(EntityType::ADDRESS, range, confidence::SHAPED)
}

fn in_latin_script(text: &str, digits: Range<usize>) -> Option<Range<usize>> {
    let number = house_number(text, past_building(text, digits))?;
    street_after(text, &number)
        .and_then(|street| street.address(text))
        .or_else(|| street_before(text, &number)?.address(text))
}

impl Street {
    /// The whole address, if the name or what stands around it shows that there is one.
    fn address(&self, text: &str) -> Option<Range<usize>> {
        let tail = Tail::after(text, self.range.end);
        let start = head::start(text, self.range.start);
        let has_proper_noun = || words::has_proper_noun(text.piece(self.range.clone()));
        let is_address = match self.likeness {
            Likeness::Plain => true,
            _ if tail.is_conclusive => true,
            Likeness::Possible => tail.has_postcode || Lead::before(text, start).is_some(),
            Likeness::Unmarked => match Lead::before(text, start) {
                Some(Lead::Home) => true,
                Some(Lead::Destination) => has_proper_noun(),
                _ => tail.has_postcode && tail.has_town && has_proper_noun(),
            },
        };
        is_address.then_some(start..tail.end)
    }
}

/// Moves to the `12` of `301 12 Mill Lane`. The main pass reads both as one number, and so stops
/// only at the first.
fn past_building(text: &str, digits: Range<usize>) -> Range<usize> {
    if text.byte(digits.end) != b' ' || !is_digit(text.byte(digits.end + 1)) {
        return digits;
    }
    let end = text.run_end(digits.end + 1, 5, is_digit);
    let has_name = text.byte(end) == b' ' && text.byte(end + 1) >= b'A';
    if has_name { digits.end + 1..end } else { digits }
}

/// Takes `12`, `12b`, `12 bis`, `12-14`, `12/3` and `2-21-1`.
fn house_number(text: &str, Range { start, mut end }: Range<usize>) -> Option<Range<usize>> {
    if text.behind(start, 1) != b' '
        && !matches!(text.byte(end), b' ' | b',' | b'-' | b'/' | b'A'..)
    {
        return None;
    }
    if matches!(text.byte(end), b'-' | b'/') && is_digit(text.byte(end + 1)) {
        let is_block = end - start == 1 && text.byte(end) == b'-';
        end = text.run_end(end + 1, 4, is_digit);
        if is_block && text.byte(end) == b'-' && is_digit(text.byte(end + 1)) {
            end = text.run_end(end + 1, 3, is_digit);
        }
    }
    let word = end + usize::from(text.byte(end) == b' ');
    match text.bytes_from(word) {
        [b'b' | b'B', b'i', b's', b' ' | b',', ..] | [b't', b'e', b'r', b' ' | b',', ..] => {
            end = word + "bis".len();
        }
        _ => end += usize::from(is_letter(text.byte(end))),
    }
    let is_continued = is_identifier(text.byte(end))
        || !matches!(text.byte(end), b' ' | b'\n') && is_digit(text.byte(end + 1));
    let is_continuation = matches!(text.behind(start, 1), b'.' | b':' | b'-' | b'$');
    (!is_continued && !is_continuation).then_some(start..end)
}

/// The street whose name follows the house number.
fn street_after(text: &str, number: &Range<usize>) -> Option<Street> {
    let space = number.end + usize::from(text.byte(number.end) == b',');
    if text.byte(space) != b' ' {
        return None;
    }
    // Skip a row of numbers without reading it as words.
    let first_letter = text.byte(text.run_end(space + 1, 3, is_digit));
    if first_letter.is_ascii() && !is_letter(first_letter) {
        return None;
    }
    let first = StreetWord::starting_at(text, space + 1)?;
    let street =
        |last: StreetWord<'_>, likeness| Street { range: number.start..last.end, likeness };
    let rest = || successors(first.next(), StreetWord::next).take(MOST_WORDS - 1);
    if first.kind() == Some(StreetTerm::Prefix) {
        let name = rest().take_while(|word| word.is_name() || word.is_particle());
        return match name.filter(StreetWord::is_name).last() {
            Some(last) => Some(street(last, Likeness::Plain)),
            None => Some(street(rest().find(|word| !word.is_particle())?, Likeness::Possible)),
        };
    }
    if !first.is_name() {
        let last = words::lower_case_suffix(text, first.end)?;
        let name = text.piece(first.start..last.start);
        return words::could_be_name(name).then(|| street(last, Likeness::Possible));
    }

    let mut last = first;
    let mut suffix = None;
    for word in rest() {
        if word.is_flat() || !word.is_name() {
            // As in `12 Mill lane`.
            suffix = suffix.or(word.is_commonest_suffix().then_some((word, Likeness::Plain)));
            break;
        }
        last = word;
        match word.kind() {
            Some(StreetTerm::Suffix | StreetTerm::Prefix) => suffix = Some((word, Likeness::Plain)),
            Some(StreetTerm::RareSuffix) => {
                // In `431 Request Header Fields Too Large`, the title goes on.
                let goes_on = word.next().is_some_and(|next| next.is_name() && !next.is_flat());
                let is_plain = is_unlike_count(text.piece(number.clone()))
                    && !word.is_upper_case()
                    && !goes_on;
                if is_plain {
                    suffix = Some((word, Likeness::Plain));
                } else {
                    suffix = suffix.or(Some((word, Likeness::Possible)));
                }
            }
            _ => {}
        }
    }
    match suffix {
        Some((word, likeness)) => Some(street(word, likeness)),
        None if last.is_upper_case() || space > number.end => None,
        None => Some(street(last, Likeness::Unmarked)),
    }
}

/// The street whose name comes before the house number.
fn street_before(text: &str, number: &Range<usize>) -> Option<Street> {
    let space = number.start.checked_sub(1).filter(|&space| text.byte(space) == b' ')?;
    let space = before_number_sign(text, space);
    let end = space - usize::from(text.behind(space, 1) == b',');
    if text.behind(end, 1).is_ascii_uppercase() {
        return tail::military_post(text, number)
            .map(|range| Street { range, likeness: Likeness::Plain });
    }
    if !matches!(text.behind(end, 1), b'a'..=b'z' | b'.' | 0x80..) {
        return None;
    }
    let last = StreetWord::ending_at(text, end)?;
    let street =
        |first: StreetWord<'_>, likeness| Street { range: first.start..number.end, likeness };
    let earlier = || successors(last.previous(), StreetWord::previous).take(MOST_WORDS - 1);
    let name_before = || earlier().take(2).take_while(StreetWord::is_proper_noun).last();
    if !last.is_name() {
        // As in `Karl Johans gate 5` and `hauptstraße 5`.
        return match last.ending()? {
            words::Ending::Apart => Some(street(name_before()?, Likeness::Plain)),
            words::Ending::Joined => Some(street(last, Likeness::Possible)),
        };
    }
    if last.kind() == Some(StreetTerm::Box) {
        return Some(street(
            last.previous().filter(StreetWord::is_name).unwrap_or(last),
            Likeness::Plain,
        ));
    }
    match last.ending() {
        // As in `Berliner Straße`.
        Some(words::Ending::Apart) => {
            return Some(street(
                name_before().or(last.previous().filter(StreetWord::is_name))?,
                Likeness::Plain,
            ));
        }
        Some(words::Ending::Joined) => return Some(street(last, Likeness::Plain)),
        None => {}
    }
    let mut first = last;
    for word in earlier() {
        if word.kind() == Some(StreetTerm::Prefix) || word.is_short_prefix() {
            return Some(street(word, Likeness::Plain));
        }
        if word.is_proper_noun() {
            first = word;
        } else if !word.is_name() && !word.is_particle() {
            break;
        }
    }
    let could_be_street = last.end - last.start >= 4 && end == space && last.is_proper_noun();
    could_be_street.then(|| street(first, Likeness::Unmarked))
}

/// The space before the `nº` of `Rua Augusta, nº 12`, or else `space` itself.
fn before_number_sign(text: &str, space: usize) -> usize {
    match text.bytes_up_to(space) {
        [.., b' ', b'n' | b'N', 0xc2, 0xba | 0xb0] => space - " nº".len(),
        [.., b' ', b'n', b'r', b'.'] => space - " nr.".len(),
        [.., b' ', b'n', b'.'] => space - " n.".len(),
        _ => space,
    }
}

/// Whether the number is unlike a count or a year, with which titles and copyright notices start.
fn is_unlike_count(number: &str) -> bool {
    number.len() >= 2 && !tail::is_year(number) && !number.contains('-')
}
