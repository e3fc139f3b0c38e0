//! Reads one word at a place in a text.

use super::entry::{Key, Rank, Usage, WordEntry, WordKind};
use super::lexicon::look_up;
use crate::text::Text;

/// No word of a name has more bytes. Reading stops here, which keeps time linear.
const LONGEST: usize = 48;

/// Where a word has its capitals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Casing {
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
    pub(super) casing: Casing,
    pub(super) key: Key,
    pub(super) entry: WordEntry,
}

impl<'a> Word<'a> {
    /// The word that starts at `start`.
    // Inlined so that the word stays in registers: copying it costs as much as reading it.
    #[inline(always)]
    pub(super) fn at(text: &'a str, start: usize) -> Option<Self> {
        if let Some(word) = Self::plain_at(text, start) {
            return Some(word);
        }
        Self::any_at(text, start)
    }

    /// The word that ends at `end`.
    pub(super) fn ending_at(text: &'a str, end: usize) -> Option<Self> {
        let head = text.get(..end)?;
        let ascii = head.bytes().rev().take(LONGEST).take_while(u8::is_ascii_alphabetic).count();
        // Only these bytes can make the word longer.
        if !matches!(head.as_bytes().iter().rev().nth(ascii), Some(b'\'' | 0x80..)) {
            return if ascii > 0 { Self::at(text, end - ascii) } else { None };
        }
        let rest = head.get(..end - ascii)?.char_indices().rev().take(LONGEST);
        let letters = rest.take_while(|(_, last)| is_letter(*last) || matches!(last, '\'' | '’'));
        let start = letters.filter(|(_, first)| is_letter(*first)).last();
        Self::at(text, start.map_or(end - ascii, |(start, _)| start))
            .filter(|word| word.end() == end)
    }

    /// Reads the usual word, of up to fifteen ASCII letters, with no loop over them.
    #[inline(always)]
    fn plain_at(text: &'a str, start: usize) -> Option<Self> {
        let rest = text.as_bytes().get(start..)?;
        let bytes = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
        let stops = bytes.map(|byte| if byte.is_ascii_alphabetic() { 0 } else { 0xff });
        let stops = u128::from_le_bytes(stops);
        let len = stops.trailing_zeros() as usize / 8;
        if len == 0 || matches!(bytes.get(len)?, b'-' | b'\'' | 0x80..) {
            return None;
        }
        let mask = stops.wrapping_sub(1) & !stops;
        let letters = u128::from_le_bytes(bytes) & mask;
        // One bit of each letter tells its case.
        let case_bits = u128::from_le_bytes([0x20; 16]) & mask;
        let key = Key::of_packed(letters | case_bits);
        let word = text.get(start..start + len)?;
        let entry = look_up(key);
        let casing = match case_bits & !letters {
            0 => Casing::Lower,
            0x20 if len == 1 => Casing::Initial,
            0x20 => Casing::Capitalised,
            capitals if capitals == case_bits => Casing::Upper,
            _ if has_capitals_of_a_name(word, entry) => Casing::Capitalised,
            _ => Casing::Mixed,
        };
        Some(Self { text: word, start, casing, key, entry })
    }

    #[inline(never)]
    fn any_at(text: &'a str, start: usize) -> Option<Self> {
        let rest = text.get(start..)?;
        let word = rest.get(..word_len(rest)).filter(|word| !word.is_empty())?;
        let key = Key::of(word);
        let entry = if word.contains('-') { compound_entry(word) } else { look_up(key) };
        Some(Self { text: word, start, casing: casing(word, entry), key, entry })
    }

    pub(super) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it is the head of an identifier, an address or a "don't" in `text`.
    pub(super) fn is_glued_to_next(&self, text: &str) -> bool {
        matches!(
            text.bytes_from(self.end()),
            [b'0'..=b'9' | b'_' | b'@' | b'=', ..]
                | [b':', b':', ..]
                | [b'(', b')', ..]
                | [b'.', b'a'..=b'z' | b'_', ..]
                | [b'-' | b'/', b'0'..=b'9', ..]
                | [b'\'', b't' | b'T', ..]
                | [0xe2, 0x80, 0x99, b't' | b'T', ..]
        ) && !self.ends_name_of_document(text)
    }

    /// Documents are often named after people: "Ines Okafor.pdf".
    fn ends_name_of_document(&self, text: &str) -> bool {
        let extension = text.bytes_from(self.end()).first_chunk();
        matches!(extension, Some(b".pdf" | b".doc" | b".xls" | b".vcf"))
            && text.behind(self.start, 1) == b' '
    }

    /// Returns the next word in `text`, if one space or the dot of an initial separates the two.
    pub(super) fn next(&self, text: &'a str) -> Option<Self> {
        let is_initial = self.text.len() <= 2 && self.text.chars().nth(1).is_none();
        let gap = match text.as_bytes().get(self.end()..)? {
            [b' ', ..] => 1,
            [b'.', b' ' | b'-', ..] if is_initial => 2,
            [b'.', ..] if is_initial => 1,
            // A no-break space.
            [0xc2, 0xa0, ..] => 2,
            _ => return None,
        };
        Self::at(text, self.end() + gap)
    }

    /// Whether no list knows it, so that only its spelling tells.
    pub(super) fn is_unlisted(&self) -> bool {
        self.entry == WordEntry::UNLISTED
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

#[cold]
fn padded(tail: &[u8]) -> [u8; 16] {
    let mut bytes = [0; 16];
    bytes.iter_mut().zip(tail).for_each(|(byte, source)| *byte = *source);
    bytes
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

fn casing(word: &str, entry: WordEntry) -> Casing {
    if !word.contains(char::is_uppercase) {
        Casing::Lower
    } else if !word.contains(char::is_lowercase) {
        if word.chars().nth(1).is_none() { Casing::Initial } else { Casing::Upper }
    } else if has_capitals_of_a_name(word, entry) {
        Casing::Capitalised
    } else {
        Casing::Mixed
    }
}

/// True of "McAdam", "DeVito" and "al-Rashid"; false of "HashMap", "DeRef" and "NaN".
#[inline(never)]
fn has_capitals_of_a_name(word: &str, entry: WordEntry) -> bool {
    const LEADS: [&str; 4] = ["al-", "el-", "d'", "d’"];
    const STEMS: [&str; 11] =
        ["Mac", "Da", "De", "Di", "Du", "Fitz", "Ja", "Jo", "La", "Le", "Van"];
    let is_listed = entry.rank() > Rank::Unlisted && entry.usage == Usage::Unlisted;
    let is_well_formed = |part: &str| {
        let inner = part.char_indices().rfind(|(at, letter)| *at > 0 && letter.is_uppercase());
        let stem = inner.and_then(|(at, _)| part.get(..at));
        stem.is_none_or(|stem| stem == "Mc" || is_listed && STEMS.contains(&stem))
    };
    (word.starts_with(char::is_uppercase) || LEADS.iter().any(|lead| word.starts_with(lead)))
        && word.split(['-', '\'', '’']).all(is_well_formed)
}

/// "Anne-Marie" and "Ji-won" are names; "Content-Type" and "Boston-based" are not.
fn compound_entry(word: &str) -> WordEntry {
    let mut whole = WordEntry { usage: Usage::Everyday, ..WordEntry::UNLISTED };
    let mut given = None;
    for part in word.split('-') {
        let entry = look_up(Key::of(part));
        if entry.kind == WordKind::Particle {
            continue;
        }
        let is_name = if part.starts_with(char::is_lowercase) && given.is_some() {
            // A syllable of a Korean or Chinese given name.
            part.len() <= 5 && (entry.rank() > Rank::Unlisted || entry == WordEntry::UNLISTED)
        } else {
            entry.usage == Usage::Unlisted || entry.rank() >= Rank::Known
        };
        if !is_name || part.len() < 2 || entry.kind == WordKind::Never {
            return WordEntry { usage: Usage::Everyday, ..WordEntry::UNLISTED };
        }
        whole.given = *given.get_or_insert(entry.given);
        whole.surname = whole.surname.max(entry.surname);
        whole.usage = whole.usage.min(entry.usage);
    }
    whole
}
