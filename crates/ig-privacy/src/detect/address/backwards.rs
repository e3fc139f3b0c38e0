//! Addresses that are read backwards from their postcode.
//!
//! An Indian or Brazilian address has many parts in no fixed order, and often no house number
//! beside a street. But it ends in a postcode, and contains a word that is typical of addresses.

use std::ops::Range;

use super::tail::Tail;
use super::words::{StreetTerm, StreetWord};
use crate::names;
use crate::text::{Text, count_digits, is_digit, is_identifier, is_one_of};

const LONGEST: usize = 200;

/// Words that stand before a number, or before a street's name.
const OPENERS: &str = "flat plot house door shop no h.no d.no nº n° block sector phase wing tower \
    apto ap apt bloco bl casa sala conj cj lote quadra av r al trav sqn sqs";
/// Words that end the name of a building or a district.
const CLOSERS: &str = "apartment apartments apts residency society chs enclave colony layout vihar \
    bagh chowk bazaar gali puram cross towers complex bhavan niwas floor andar park hills estate";
/// Words in lower case that may stand between the parts.
const LINKS: &str = "near opp opposite behind off bairro";
const POSTCODE_LABELS: &str = "cep pin pincode code";

/// What a word does in an address.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Number,
    Opener,
    Closer,
    Name,
}

/// The address that ends in the postcode whose first digits are `digits`.
#[inline]
pub(super) fn from_postcode(text: &str, digits: &Range<usize>) -> Option<Range<usize>> {
    let joint = match digits.len() {
        6 => None,
        5 => Some(b'-'),
        3 => Some(b' '),
        _ => return None,
    };
    let end = match joint {
        None => digits.end,
        Some(joint) if text.byte(digits.end) == joint => text.run_end(digits.end + 1, 3, is_digit),
        Some(_) => return None,
    };
    let is_whole = (joint.is_none() || end == digits.end + 4)
        && matches!(text.behind(digits.start, 1), b' ' | b'-' | b'\n')
        && !is_identifier(text.byte(end))
        && (text.byte(end) == b'\n' || !is_digit(text.byte(end + 1)));
    if !is_whole || joint != Some(b'-') && !follows_place(text, digits.start) {
        return None;
    }
    Some(start_before(text, digits.start)?..Tail::after_postcode(text, end).end)
}

/// Whether a place name or a postcode label comes before the digits. Six digits alone could be many
/// other things, as in `Order 104423`.
fn follows_place(text: &str, postcode: usize) -> bool {
    let end = text.run_start(postcode, 5, |byte| b" ,-:\n\xe2\x80\x93".contains(&byte));
    StreetWord::ending_at(text, end).is_some_and(|word| {
        word.is_proper_noun() || word.is_known_place() || is_one_of(word.written(), POSTCODE_LABELS)
    })
}

/// Scans backwards while the words could belong to an address. The address starts at the earliest
/// word that only an address would have, which leaves out the addressee's name.
fn start_before(text: &str, postcode: usize) -> Option<usize> {
    let farthest = postcode.saturating_sub(LONGEST);
    let mut start = None;
    let mut has_term = false;
    let mut has_gap = false;
    let mut is_in_name = false;
    let mut at = postcode;
    loop {
        let end = text.run_start(at, 6, |byte| b" ,\r\n".contains(&byte));
        let gap = text.piece(end..at);
        at = text.run_start(end, 32, |byte| !b" ,\r\n\t\"<>|=;(".contains(&byte));
        let word = text.piece(at..end).trim_end_matches(['-', '–']);
        if at == end || at < farthest || gap.matches('\n').count() > 1 {
            break;
        }
        if word.is_empty() || gap.contains([',', '\n']) {
            has_gap |= start.is_none();
            is_in_name = false;
        }
        if word.is_empty() {
            continue;
        }
        match Part::of(text, at..at + word.len()) {
            None => break,
            Some(Part::Name) if !is_in_name => {}
            Some(Part::Name) => start = Some(at),
            Some(part) => {
                start = Some(at);
                has_term |= part != Part::Number;
                is_in_name = part == Part::Closer;
            }
        }
    }
    start.filter(|_| has_term && has_gap)
}

impl Part {
    /// `None` for a word that no address has.
    fn of(text: &str, range: Range<usize>) -> Option<Self> {
        let written = text.piece(range.clone());
        let word = written.trim_end_matches(['.', ':', ')']);
        if is_one_of(word, POSTCODE_LABELS) || is_one_of(word, LINKS) {
            return Some(Self::Name);
        }
        if is_one_of(word, OPENERS) {
            return Some(Self::Opener);
        }
        // A label or an earlier sentence ends here. An abbreviation is short.
        if written.ends_with(':') || written.ends_with('.') && word.len() > 4 {
            return None;
        }
        if word.bytes().any(is_digit) {
            let is_plain = word.chars().all(|it| it.is_alphanumeric() || "-/#.°".contains(it));
            let is_short = count_digits(word) <= 7
                && word.split(['-', '/']).all(|group| count_digits(group) <= 4);
            return (is_plain && is_short).then_some(Self::Number);
        }
        let first = StreetWord::starting_at(text, range.start)?;
        match first.kind() {
            Some(StreetTerm::Prefix) if first.is_name() => Some(Self::Opener),
            Some(StreetTerm::Suffix) => Some(Self::Closer),
            _ if is_one_of(word, CLOSERS) => Some(Self::Closer),
            _ if first.is_particle() => Some(Self::Name),
            _ => (first.is_name() && !names::is_never_name(word)).then_some(Self::Name),
        }
    }
}
