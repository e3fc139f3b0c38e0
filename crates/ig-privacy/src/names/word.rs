//! Reads one word at a place in a text.

use super::{
    entry::{Entry, Key, Kind, Rank, Usage},
    lexicon::look_up,
};

/// No word of a name has more bytes. Reading stops here, which keeps time linear.
const LONGEST: usize = 48;

/// Where a word has its capitals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// "Ines", "McAdam", "Jean-Luc", "al-Rashid".
    Capitalised,
    /// "INES".
    Upper,
    /// "ines".
    Lower,
    /// "I".
    Initial,
    /// "HashMap", "iPhone".
    Mixed,
}

/// A run of letters that have case, with the hyphens and apostrophes inside it.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    pub(super) start: usize,
    pub(super) shape: Shape,
    pub(super) key: Key,
    pub(super) entry: Entry,
}

impl<'a> Word<'a> {
    /// The word that starts at `start`.
    pub(super) fn at(text: &'a str, start: usize) -> Option<Self> {
        let rest = text.get(start..)?;
        if let Some(word) = simple_word(rest) {
            let (first, _) = word.as_bytes().split_first()?;
            let shape = if first.is_ascii_uppercase() { Shape::Capitalised } else { Shape::Lower };
            let key = Key::of(word);
            return Some(Self { text: word, start, shape, key, entry: look_up(key) });
        }
        let word = rest.get(..word_len(rest)).filter(|word| !word.is_empty())?;
        let key = Key::of(word);
        let entry = if word.contains('-') { compound_entry(word) } else { look_up(key) };
        Some(Self { text: word, start, shape: shape(word, entry), key, entry })
    }

    pub(super) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether no list knows it, so that only its spelling tells.
    pub(super) fn is_unlisted(&self) -> bool {
        self.entry == Entry::UNLISTED
    }
}

/// Whether `letter` can be in a word. Scripts without case cannot, so they end one.
pub(super) fn is_letter(letter: char) -> bool {
    match letter {
        '\0'..='\x7f' => letter.is_ascii_alphabetic(),
        '\u{300}'..='\u{36f}' => true,
        '\u{2000}'.. => false,
        _ => letter.is_lowercase() || letter.is_uppercase(),
    }
}

/// The word that `text` starts with, if it is plain ASCII and in lower case after its first letter.
fn simple_word(text: &str) -> Option<&str> {
    let (first, rest) = text.as_bytes().split_first()?;
    let len = 1 + rest.iter().take(LONGEST).take_while(|byte| byte.is_ascii_lowercase()).count();
    let goes_on = matches!(text.as_bytes().get(len), Some(b'A'..=b'Z' | b'-' | b'\'' | 0x80..));
    text.get(..len).filter(|_| first.is_ascii_alphabetic() && len > 1 && !goes_on)
}

fn word_len(text: &str) -> usize {
    let mut len = 0;
    let mut rest = text.chars();
    while let Some(next) = rest.next().filter(|_| len < LONGEST) {
        let belongs = match next {
            '-' => len > 0 && rest.as_str().starts_with(is_letter),
            '\'' | '’' => len > 0 && continues_after_apostrophe(rest.as_str()),
            _ => is_letter(next),
        };
        if !belongs {
            break;
        }
        len += next.len_utf8();
    }
    len
}

/// True in "O'Brien" and "Sa'id", false in "Ines's" and "we'll".
fn continues_after_apostrophe(rest: &str) -> bool {
    let letters = rest.chars().take(3).take_while(|letter| is_letter(*letter)).count();
    letters == 3 || letters == 2 && !["ll", "ve", "re"].iter().any(|end| rest.starts_with(end))
}

fn shape(word: &str, entry: Entry) -> Shape {
    let (has_upper, has_lower) =
        (word.contains(char::is_uppercase), word.contains(char::is_lowercase));
    match (has_upper, has_lower) {
        (false, _) => Shape::Lower,
        (true, false) if word.chars().nth(1).is_none() => Shape::Initial,
        (true, false) => Shape::Upper,
        (true, true) if has_capitals_of_a_name(word, entry) => Shape::Capitalised,
        (true, true) => Shape::Mixed,
    }
}

/// A capital inside a part needs "Mc" before it, or a list that knows the word as a name.
fn has_capitals_of_a_name(word: &str, entry: Entry) -> bool {
    let inner_capitals = (word.split(['-', '\'', '’']))
        .flat_map(|part| part.strip_prefix("Mc").unwrap_or(part).chars().skip(1))
        .filter(|letter| letter.is_uppercase())
        .count();
    let is_listed = entry.rank() > Rank::Unlisted && entry.usage == Usage::Unlisted;
    let starts_well = word.starts_with(char::is_uppercase)
        || ["al-", "el-", "d'", "d’"].iter().any(|prefix| word.starts_with(prefix));
    starts_well && inner_capitals <= usize::from(is_listed)
}

/// "Anne-Marie" and "Ji-won" are names; "Content-Type" and "Boston-based" are not.
fn compound_entry(word: &str) -> Entry {
    let mut whole = Entry { usage: Usage::Everyday, ..Entry::UNLISTED };
    for (index, part) in word.split('-').enumerate() {
        let entry = look_up(Key::of(part));
        let is_syllable = part.len() <= 4 && index > 0;
        let is_word = entry.usage > Usage::Unlisted
            && (entry.rank() < Rank::Known || part.starts_with(char::is_lowercase) && !is_syllable);
        if entry.kind == Kind::Particle {
            continue;
        }
        if is_word && !(is_syllable && entry.rank() > Rank::Unlisted) || part.len() < 2 {
            return Entry { usage: Usage::Everyday, ..Entry::UNLISTED };
        }
        whole.given = whole.given.max(entry.given);
        whole.surname = whole.surname.max(entry.surname);
        whole.usage = whole.usage.min(entry.usage);
        if entry.kind == Kind::Thing {
            whole.kind = Kind::Thing;
        }
    }
    whole
}
