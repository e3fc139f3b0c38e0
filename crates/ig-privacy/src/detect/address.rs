//! Street addresses, read outwards from the house number.

use std::sync::LazyLock;

use ig_privacy_traits::{Detection, EntityType};

use super::{
    confidence,
    lexicon::Lexicon,
    shape::Shape,
    text::{Text, is_digit, is_identifier, is_letter, is_one_of},
};

/// The most words in a street's name.
const MOST_WORDS: usize = 5;

#[derive(PartialEq)]
enum Word {
    /// It ends a street's name: `12 Mill Lane`.
    Suffix,
    /// It may end one, but also a title: `3 Key Points`.
    RareSuffix,
    /// It starts one: `12 rue Lepic`, `Via Roma 12`.
    Prefix,
    /// It is numbered like a house: `PO Box 12`.
    Box,
}

const WORDS: &[(Word, &str)] = &[
    (
        Word::Suffix,
        "street+ st road+ rd ave av lane ln drive+ dr blvd court+ ct place pl square+ sq terrace
         ter way+ circle+ cir crescent cres close highway hwy parkway+ pkwy alley plaza trail
         mews gardens grove+ row walk+ quay wharf parade esplanade turnpike pike expressway freeway
         causeway motorway broadway heights",
    ),
    (
        Word::RareSuffix,
        "branch bridge brook+ burg+ bypass camp canyon cape center+ centre cliff+ club common+
         corner+ course cove+ creek crest crossing crossroad+ curve dale dam divide estate+
         extension+ fall+ ferry field+ flat+ ford+ forest forge+ fork+ fort garden gateway glen+
         green+ harbor+ harbour haven hill+ hollow inlet island+ isle junction+ key+ knoll+ lake+
         land landing light+ loaf lock+ lodge loop mall manor+ meadow+ mill+ mission mount
         mountain+ neck orchard oval overpass park+ pass passage path pine+ plain+ point+ port+
         prairie radial ramp ranch rapid+ rest ridge+ rise river run shoal+ shore+ skyway spring+
         spur+ station stravenue stream summit throughway trace track trafficway tunnel underpass
         union+ valley+ viaduct view+ village+ ville vista wall well+",
    ),
    (
        Word::Prefix,
        "rue avenue+ boulevard bd chemin allée impasse quai route calle avenida avda paseo camino
         carrer carretera ronda pasaje via viale piazza piazzale corso vicolo strada largo rua
         travessa alameda praça ul ulica aleja",
    ),
    (Word::Box, "po_box p_o_box post_office_box postfach postbus apartado boîte_postale"),
];

static STREET_WORDS: LazyLock<Lexicon<Word>> = LazyLock::new(|| Lexicon::new(WORDS));

/// How Germanic and Finnish street names end. The number follows them.
const ENDINGS: &[&str] = &[
    "straße", "strasse", "str.", "weg", "gasse", "allee", "platz", "damm", "ufer", "straat",
    "laan", "gracht", "plein", "kade", "singel", "dreef", "gatan", "vägen", "gränd", "torget",
    "stigen", "gade", "vej", "veien", "vegen", "gata", "katu", "utca",
];
const PARTICLES: &str = "de du des la le les del della dei di da do dos das los las el of the van";

/// A flat, and then a town if a postcode shows that it is one.
static TAIL: Shape = Shape::new(
    r"(\.? \ [NS][EW]\b)?
    (\.? ,? \s+ ((?i: apt|apartment|suite|ste|unit|flat|floor|room)\.?\ \#? | \#) [A-Z]?\d+[A-Z]?\b)?
    (\.? (,\ ?|,?\r?\n\ *|\ ) (
        ([A-Z][A-Za-z.'-]+,?\ )+ ([A-Z]{2},?\ )? (\d{5}(-\d{4})? | [A-Z][A-Z]?\d[A-Z\d]?\ \d[A-Z][A-Z\d]) \b
      | (\d{4}\d? (\ ?[A-Z]{2})? | \d{3}\ \d\d) \ [A-Z\xc3][a-z\x80-\xff] [A-Za-z\x80-\xff-]*
    ))?",
);

/// The address whose house number starts with the digits at `number..digits_end`.
pub(super) fn around(text: &str, number: usize, digits_end: usize) -> Option<Detection> {
    let end = house_number_end(text, number, digits_end)?;
    let (start, end, confidence) = match street_after(text, number, end) {
        Some((end, confidence)) => (number, end, confidence),
        None => (street_before(text, number)?, end, confidence::SHAPED),
    };
    let end = TAIL.end(text, end, 96).unwrap_or(end);
    Some(Detection::new(EntityType::ADDRESS, start..end, confidence))
}

/// Takes `12`, `12b`, `12-14` and `12/3`.
fn house_number_end(text: &str, number: usize, mut end: usize) -> Option<usize> {
    if matches!(text.byte(end), b'-' | b'/') && is_digit(text.byte(end + 1)) {
        end = text.run_end(end + 1, 4, is_digit);
    }
    end = text.run_end(end, 1, is_letter);
    let is_continued =
        is_identifier(text.byte(end)) || text.byte(end) != b' ' && is_digit(text.byte(end + 1));
    (!is_continued && !matches!(text.behind(number, 1), b'.' | b':' | b'-' | b'$')).then_some(end)
}

/// Where the street's name that follows the house number ends.
fn street_after(text: &str, number: usize, number_end: usize) -> Option<(usize, f32)> {
    let start = number_end + usize::from(text.byte(number_end) == b',') + 1;
    if text.behind(start, 1) != b' ' || !could_start_name(text, start) {
        return None;
    }
    let (mut best, mut has_prefix) = (None, false);
    for (index, (word, end)) in words(text, start).take(MOST_WORDS).enumerate() {
        let is_name = is_capitalised(word) || is_ordinal(word);
        let kind = STREET_WORDS.last(word);
        match kind {
            // In lower case, "via" and "route" are English.
            Some(Word::Prefix) if index == 0 && (is_name || !is_one_of(word, "via route")) => {
                has_prefix = true
            }
            _ if has_prefix && is_name => best = Some((end, confidence::SHAPED)),
            _ if has_prefix && is_one_of(word, PARTICLES) => {}
            _ if !is_name => break,
            Some(Word::Suffix | Word::Prefix) if index > 0 => {
                best = Some((end, confidence::SHAPED))
            }
            Some(Word::RareSuffix)
                if index > 0
                    && is_unlike_count(text.piece(number..number_end))
                    && !is_upper_case(word) =>
            {
                best = Some((end, confidence::LIKELY));
            }
            _ => {}
        }
    }
    best
}

/// Where the street's name that comes before the house number starts.
fn street_before(text: &str, number: usize) -> Option<usize> {
    let last = text.behind(number, 2 + usize::from(text.behind(number, 2) == b','));
    if text.behind(number, 1) != b' '
        || last.is_ascii() && !last.is_ascii_lowercase() && last != b'.'
    {
        return None;
    }
    let before = text.before(number - 1, 64);
    let name = before.strip_suffix(',').unwrap_or(before);
    let name_end = number - 1 - (before.len() - name.len());
    let is_in_name =
        |character: char| character.is_alphabetic() || matches!(character, '-' | '.' | '\'');
    let mut rest = name;
    for index in 0..MOST_WORDS {
        let outside = rest.trim_end_matches(is_in_name);
        let start = text.past_escape(name_end - name.len() + outside.len());
        let word = text.piece(start..name_end - name.len() + rest.len());
        let is_name = is_capitalised(word);
        if index == 0 && !is_name {
            return None;
        }
        match STREET_WORDS.last(rest) {
            Some(Word::Box) if index == 0 => return Some(previous_word(text, start)),
            Some(Word::Prefix) if index > 0 && (is_name || !is_one_of(word, "via route")) => {
                return Some(start);
            }
            _ if index == 0 && is_one_of(word, "straße strasse str. weg allee platz gasse") => {
                return Some(previous_word(text, start));
            }
            _ if index == 0 && has_street_ending(word) => return Some(start),
            _ if is_name || is_one_of(word, PARTICLES) => rest = outside.strip_suffix(' ')?,
            _ => return None,
        }
    }
    None
}

/// Also after a hyphen, where it takes a capital: `Karl-Marx-Allee`.
fn has_street_ending(word: &str) -> bool {
    ENDINGS.iter().any(|ending| {
        let tail =
            word.len().checked_sub(ending.len()).and_then(|start| word.as_bytes().get(start..));
        tail.is_some_and(|tail| tail.eq_ignore_ascii_case(ending.as_bytes()))
    })
}

/// Spares most numbers the reading of words: a letter, or an ordinal such as `42nd`.
fn could_start_name(text: &str, start: usize) -> bool {
    let first = text.byte(text.run_end(start, 3, is_digit));
    is_letter(first) && first != b'x' || !first.is_ascii()
}

/// Takes in one more word if it is capitalised, as in `Berliner Straße` and `P.O. Box`.
fn previous_word(text: &str, start: usize) -> usize {
    let Some(before) = text.before(start, 32).strip_suffix(' ') else { return start };
    let outside =
        before.trim_end_matches(|character: char| character.is_alphabetic() || character == '.');
    let word = before.piece(outside.len()..before.len());
    if is_capitalised(word) { start - 1 - word.len() } else { start }
}

/// The words that single spaces join, each with its end. Only an abbreviation's dot is passed.
fn words(text: &str, start: usize) -> impl Iterator<Item = (&str, usize)> {
    let mut next = Some(start);
    std::iter::from_fn(move || {
        let start = next?;
        let ahead = text.after(start, 32);
        let outside = ahead.trim_start_matches(|character: char| {
            character.is_alphanumeric() || "-'’".contains(character)
        });
        let word = ahead.piece(0..ahead.len() - outside.len());
        let end = start + word.len();
        let space = end
            + usize::from(
                word.len() <= 2 && text.byte(end) == b'.' && !is_one_of(word, "st rd dr ln ct"),
            );
        next = (text.byte(space) == b' ').then_some(space + 1);
        (!word.is_empty() && !matches!(text.byte(end), b'_' | b'(')).then_some((word, end))
    })
}

fn is_capitalised(word: &str) -> bool {
    let name = word.strip_prefix("d'").or_else(|| word.strip_prefix("l'")).unwrap_or(word);
    let has_hump =
        || name.bytes().skip(4).any(|byte| byte.is_ascii_uppercase()) && !name.contains('-');
    name.starts_with(char::is_uppercase) && (is_upper_case(name) || !has_hump())
}

fn is_upper_case(word: &str) -> bool {
    !word.contains(char::is_lowercase)
}

fn is_ordinal(word: &str) -> bool {
    let letters = word.trim_start_matches(|character: char| character.is_ascii_digit());
    letters.len() < word.len() && is_one_of(letters, "st nd rd th")
}

/// Titles start with small numbers, and copyright notices with years.
fn is_unlike_count(number: &str) -> bool {
    number.len() >= 3 && !matches!(number.parse(), Ok(1950..=2049)) && !number.contains('-')
}
