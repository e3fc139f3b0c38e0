//! What follows a street: flats, then a town, a region, a postcode and a country in any order.

use std::ops::Range;

use super::words::StreetWord;
use crate::detect::lazy_regex::LazyRegex;
use crate::names;
use crate::text::{Text, is_alphanumeric, is_digit, is_one_of};

const MOST_FLATS: usize = 3;
/// The most words and postcodes after the flats.
const MOST_PARTS: usize = 10;

static FLAT: LazyRegex = LazyRegex::new(
    r"((?i: apt|apartment|suite|ste|unit|flat|floor|fl|room|building|bldg|box|appt|apto|wohnung
        |appartement|appartamento|piano|puerta|piso|bus|ap|bloco|sala|casa|conj|cj|lote|sector|block|phase|kv|korp)\.?\ \#? | \#\ ?) ([A-Z]?-?\d+[A-Za-z]? | [A-Z]) \b
    | \d\d?(st|nd|rd|th) \ [Ff]loor \b | \d\d?(º|°|e|er|ème) \ (andar|étage) \b
    | [NS][EW] \b",
);

/// Distinctive postcode formats: the UK, Canada, Ireland, and the US or Australia with a state.
static MARKED_POSTCODE: LazyRegex = LazyRegex::new(
    r"([A-Z][A-Z]?\d[A-Z\d]? \ ? \d[A-Z][A-Z] | [A-Z]\d[A-Z] \ ? \d[A-Z]\d | [A-Z]\d\d \ [A-Z][A-Z\d]\d[A-Z\d]
    | [A-Z][A-Z] ,? \ \d{5} (-\d{3,4})? | (NSW|VIC|QLD|TAS|ACT|WA|SA|NT) \ \d{4}) \b",
);
static POSTCODE: LazyRegex =
    LazyRegex::new(r"(\d{3,5}-\d{3,4} | \d\d-\d{3} | \d{3}\ \d\d | \d{4}\ ?[A-Z]{2} | \d{4,6}) \b");

pub(super) struct Tail {
    pub(super) end: usize,
    /// Whether it has what only an address has, such as `Apt. 4` or `IL 62704`.
    pub(super) is_conclusive: bool,
    pub(super) has_postcode: bool,
    pub(super) has_town: bool,
}

/// The separator between two parts of an address.
#[derive(Clone, Copy)]
struct Gap {
    end: usize,
    has_comma: bool,
    has_line_break: bool,
    /// A dash or a slash, as before the state in `São Paulo - SP`. It counts as a comma too.
    has_dash: bool,
}

impl Tail {
    pub(super) fn after(text: &str, street_end: usize) -> Self {
        let mut tail =
            Self { end: street_end, is_conclusive: false, has_postcode: false, has_town: false };
        let mut is_block = false;
        for _ in 0..MOST_FLATS {
            let Some(gap) = Gap::at(text, tail.end) else { return tail };
            let Some(end) = FLAT.end(text, gap.end, 24) else { break };
            let word = StreetWord::starting_at(text, gap.end);
            tail.is_conclusive |= word.is_some_and(|word| word.is_flat_of_home());
            is_block |= gap.has_line_break;
            tail.end = end;
        }
        tail.read_place(text, tail.end > street_end, is_block);
        tail
    }

    /// What follows a postcode that ends at `end`.
    pub(super) fn after_postcode(text: &str, end: usize) -> Self {
        let mut tail = Self { end, is_conclusive: true, has_postcode: true, has_town: true };
        tail.read_place(text, false, false);
        tail
    }

    /// Extends the address over its town, region and postcode. All words before a postcode are
    /// included. Any other word must look like a place name.
    fn read_place(&mut self, text: &str, follows_flat: bool, is_block: bool) {
        let mut at = self.end;
        let mut previous: Option<StreetWord<'_>> = None;
        let mut awaits_town = false;
        for _ in 0..MOST_PARTS {
            let Some(gap) = Gap::at(text, at) else { break };
            if !self.has_postcode
                && let Some(end) = self.postcode(text, gap, previous)
            {
                self.has_postcode = true;
                self.has_town = previous.is_some();
                awaits_town = previous.is_none();
                self.end = end;
                at = end;
                continue;
            }
            let Some(word) = StreetWord::starting_at(text, gap.end) else { break };
            let is_label = matches!(text.byte(word.end), b':' | b'@' | b'=');
            if is_label
                || starts_another(text, word)
                || !word.is_place_name() && (!word.is_particle() || previous.is_none())
            {
                break;
            }
            let is_in_name =
                !gap.has_comma && !gap.has_line_break && previous.is_some_and(|it| it.end == at);
            let is_next_part = if gap.has_line_break {
                is_block && !self.has_postcode && word.fills_line() || word.is_known_place()
            } else {
                (gap.has_comma || follows_flat || self.has_postcode) && could_be_town(text, word)
            };
            let follows_on = at == self.end
                || previous.is_some_and(|it| it.is_particle() && it.start == self.end + 1);
            let is_state = gap.has_dash
                && previous.is_some()
                && word.is_upper_case()
                && word.end - word.start == 2;
            let is_place = is_in_name || is_next_part || awaits_town && !gap.has_line_break;
            if is_state || follows_on && word.is_name() && is_place {
                self.end = word.end;
                self.has_town = true;
                awaits_town = false;
            }
            previous = Some(word);
            at = word.end;
        }
    }

    /// The end of the postcode after `gap`, if that is one.
    fn postcode(
        &mut self,
        text: &str,
        gap: Gap,
        previous: Option<StreetWord<'_>>,
    ) -> Option<usize> {
        if !is_digit(text.byte(gap.end)) {
            let second = text.byte(gap.end + 1);
            let may_be_one = second.is_ascii_uppercase() || is_digit(second);
            let end = may_be_one.then(|| MARKED_POSTCODE.end(text, gap.end, 16))??;
            self.is_conclusive |= previous.is_some();
            return Some(end);
        }
        let end = POSTCODE.end(text, gap.end, 16)?;
        let is_part_of_figure = text.byte(end) != b'\n'
            && !is_alphanumeric(text.byte(end))
            && is_digit(text.byte(end + 1))
            || text.byte(end) == b',' && text.byte(end + 1).is_ascii_alphabetic();
        let is_before_town = || {
            text.byte(end) == b' '
                && StreetWord::starting_at(text, end + 1).is_some_and(|it| {
                    it.is_place_name() && !it.is_upper_case() || it.is_known_place()
                })
        };
        let fits = match previous {
            _ if is_part_of_figure => false,
            // A Japanese postcode looks like a local phone number, so require a known place before
            // it.
            _ if text.byte(gap.end + 3) == b'-' => previous.is_some_and(|it| it.is_known_place()),
            // Not `Order 10442`, or `March 2024`.
            Some(word) => {
                (word.is_proper_noun() || word.is_known_place() || word.is_upper_case())
                    && (word.is_upper_case() || !is_year(text.piece(gap.end..end)))
            }
            None => is_before_town(),
        };
        fits.then_some(end)
    }
}

/// Whether `word` and a house number are the next address of a list.
fn starts_another(text: &str, word: StreetWord<'_>) -> bool {
    let digits = text.run_end(word.end + 1, 4, is_digit) - (word.end + 1);
    (1..4).contains(&digits) && word.ending().is_some()
}

/// Whether `word` could be a town. A person's name or a new sentence may also follow a comma.
fn could_be_town(text: &str, word: StreetWord<'_>) -> bool {
    match word.next() {
        _ if word.is_known_place() => true,
        Some(next) if next.is_name() => {
            next.is_known_place() || !names::looks_like_name(text.piece(word.start..next.end))
        }
        Some(_) => {
            word.is_proper_noun() && !names::looks_like_name(text.piece(word.start..word.end))
        }
        None => word.is_proper_noun() || word.is_upper_case(),
    }
}

impl Gap {
    /// A line may end raw, escaped or with a tag, and the next may be indented or quoted.
    fn at(text: &str, start: usize) -> Option<Self> {
        let mut gap = Self { end: start, has_comma: false, has_line_break: false, has_dash: false };
        // The dot of an abbreviation, as in `St.`, and not that of a sentence.
        if text.byte(start) == b'.' && text.run_start(start, 5, is_alphanumeric) + 4 >= start {
            let is_sentence_end =
                text.byte(start + 1) == b' ' && FLAT.end(text, start + 2, 24).is_none();
            if is_sentence_end {
                return None;
            }
            gap.end += 1;
        }
        let mut line_breaks = 0;
        while gap.end - start < 16 {
            gap.end += match text.bytes_from(gap.end) {
                // Wider gaps separate the columns of a table.
                [b' ', b' ', b' ', ..] if line_breaks == 0 => return None,
                [b' ', b'-', b' ', ..] | [b'/', b'A'..=b'Z', b'A'..=b'Z', ..]
                    if line_breaks == 0 =>
                {
                    gap.has_comma = true;
                    gap.has_dash = true;
                    if text.byte(gap.end) == b'/' { 1 } else { 2 }
                }
                [b' ' | b'\r', ..] => 1,
                [b'\\', b'r', ..] => 2,
                [b'>', ..] if line_breaks > 0 => 1,
                [b',', b' ' | b'\r' | b'\n' | b'\\' | b'<', ..] => {
                    gap.has_comma = true;
                    1
                }
                rest => {
                    let mut ends = ["\n", "\\n", "<br>", "<br/>", "<br />"].into_iter();
                    let Some(end) = ends.find(|end| rest.starts_with(end.as_bytes())) else {
                        break;
                    };
                    line_breaks += 1;
                    end.len()
                }
            };
        }
        gap.has_line_break = line_breaks > 0;
        let next = text.byte(gap.end);
        let goes_on = is_alphanumeric(next) || next == b'#' || !next.is_ascii();
        (gap.end > start + usize::from(text.byte(start) == b'.') && line_breaks <= 2 && goes_on)
            .then_some(gap)
    }
}

/// An address of the US forces that ends in `number`: `PSC 12, Box 34` and then `APO AE 09012`.
pub(super) fn military_post(text: &str, number: &Range<usize>) -> Option<Range<usize>> {
    static UNIT: LazyRegex = LazyRegex::new(
        r"((PSC|CMR|Unit)\ \d+,?\ Box\ \d+ | US(S|NS|NV|CGC)(\ [A-Z][^\s,]+){1,3}) [,\s]+",
    );
    let office = number.start.checked_sub("APO AE ".len())?;
    if text.byte(office + 1) != b'P' || number.len() < 5 {
        return None;
    }
    let (kind, region) = text.after(office, 6).split_once(' ')?;
    if !is_one_of(kind, "apo fpo dpo") || !is_one_of(region, "aa ae ap") {
        return None;
    }
    let mut starts = office.saturating_sub(48)..office;
    let unit = starts.find(|&start| UNIT.end(text, start, office - start) == Some(office));
    Some(unit.unwrap_or(office)..number.end)
}

pub(super) fn is_year(number: &str) -> bool {
    matches!(number.parse(), Ok(1950..=2049))
}
