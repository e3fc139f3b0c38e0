//! Skips to the places where a phrase could start, a word at a time.

use crate::text::is_alphanumeric;
use crate::text::marks::{self, BLOCK};

const ONES: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = ONES * 0x80;

/// The filter's size: large enough for few false positives, and small enough for the CPU cache.
const BITS_PER_WORD: usize = 16;

/// How the phrases of a set begin.
#[derive(Clone, Default)]
pub(super) struct Prefilter {
    /// Up to eight ASCII letters and digits from the start of each, in lower case.
    words: foldhash::HashSet<u64>,
    /// A Bloom filter over `words`, with two bits for each, which is faster to query than the set.
    filter: Vec<u64>,
    /// A bit for the first byte of each of the others, if that is ASCII.
    signs: [u64; 2],
    /// Whether one of those is a [common separator](is_separator).
    starts_with_separator: bool,
}

impl Prefilter {
    pub(super) fn insert(&mut self, phrase: &str) {
        let (word, len) = word_at(phrase.as_bytes());
        if len == 0 {
            let first = phrase.bytes().next().unwrap_or_default();
            self.starts_with_separator |= is_separator(first);
            let bits = self.signs.get_mut(usize::from(first / 64));
            if let Some(bits) = bits {
                *bits |= 1 << (first % 64);
            }
        } else if self.words.insert(word) {
            if self.words.len() * BITS_PER_WORD > self.filter.len() * 64 {
                self.filter = vec![0; (self.filter.len() * 2).max(4)];
                self.words.iter().for_each(|word| set(&mut self.filter, *word));
            }
            set(&mut self.filter, word);
        }
    }

    /// Whether a phrase may start with this byte. Non-ASCII letters always pass, because only the
    /// caller can skip such a word whole.
    #[inline]
    fn starts_with(&self, byte: u8) -> bool {
        let bits = self.signs.get(usize::from(byte / 64));
        bits.map_or(byte >= 0xc0, |bits| bits >> (byte % 64) & 1 != 0)
    }

    #[inline]
    fn may_have(&self, word: u64) -> bool {
        let (index, own) = place(&self.filter, word);
        self.filter.get(index).is_some_and(|bits| bits & own == own)
    }

    /// Skips to the next token that needs a closer look. It finds all word starts in a block at
    /// once, which is several times faster on long texts than going word by word.
    fn skim(&self, text: &str, mut at: usize) -> usize {
        while let Some(block) =
            text.as_bytes().get(at..).and_then(<[u8]>::first_chunk::<{ BLOCK + 8 }>)
        {
            let in_words = marks::mask(text, at, |_, byte| is_alphanumeric(byte));
            let words = in_words & !(in_words << 1);
            let signs = marks::mask(text, at, |_, byte| !is_separator(byte)) & !in_words;
            let is_opening = |start: &usize| {
                let eight = block.get(*start..).and_then(<[u8]>::first_chunk).unwrap_or(&[0; 8]);
                let len = (in_words >> start).trailing_ones();
                self.may_have(lower_case(u64::from_le_bytes(*eight), len))
            };
            let is_notable =
                |byte: &u8| matches!(byte, b'\\' | 0x1b | 0x80..) | self.starts_with(*byte);
            let sign =
                marks::positions(signs).find(|offset| block.get(*offset).is_some_and(is_notable));
            let end = sign.unwrap_or(BLOCK);
            let end = marks::positions(words & !u64::MAX.unbounded_shl(end as u32))
                .find(is_opening)
                .unwrap_or(end);
            // A word that reaches that far may go on.
            let open = in_words.unbounded_shl((BLOCK - end) as u32).leading_ones() as usize;
            at += end - open;
            if end < BLOCK || open == BLOCK {
                break;
            }
        }
        at
    }

    /// The first token from `at` on that may start a phrase, or that is not plain ASCII.
    #[inline]
    pub(super) fn next(&self, text: &str, mut at: usize) -> Option<usize> {
        loop {
            if at + BLOCK < text.len() && !self.starts_with_separator {
                at = self.skim(text, at);
            }
            let rest = text.as_bytes().get(at..)?;
            at += match *rest {
                [] => return None,
                [byte, ..] if byte.is_ascii_alphanumeric() => {
                    let (word, mut len) = word_at(rest);
                    if self.may_have(word) {
                        return Some(at);
                    }
                    if len == 8 {
                        len += rest
                            .iter()
                            .skip(8)
                            .take_while(|byte| byte.is_ascii_alphanumeric())
                            .count();
                    }
                    match rest.get(len) {
                        Some(0x80..) => return Some(at),
                        // What ends a word rarely starts anything.
                        Some(&byte @ b' '..=b'Z') | Some(&byte @ b'_')
                            if !self.starts_with(byte) =>
                        {
                            len + 1
                        }
                        _ => len,
                    }
                }
                // The letter that ends an escape or a colour code is no part of the next word.
                [b'\\', b'n' | b'r' | b't', ..] => 2,
                [0x1b, b'[', ref code @ ..] => {
                    3 + code.iter().take_while(|byte| matches!(byte, b'0'..=b';')).count()
                }
                [byte, ..] if self.starts_with(byte) => return Some(at),
                _ => 1,
            };
        }
    }
}

/// Whether the byte is a common word separator that rarely starts a phrase.
fn is_separator(byte: u8) -> bool {
    (byte == b' ')
        | (byte == b'"')
        | (byte == b':')
        | (byte == b'=')
        | (byte == b'_')
        | (byte == b'\n')
        | matches!(byte, b','..=b'/')
}

fn set(filter: &mut [u64], word: u64) {
    let (index, own) = place(filter, word);
    if let Some(bits) = filter.get_mut(index) {
        *bits |= own;
    }
}

/// The filter's length is a power of two, or zero.
#[inline]
fn place(filter: &[u64], word: u64) -> (usize, u64) {
    let hash = word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (52 - filter.len().max(1).ilog2());
    ((hash >> 12) as usize, 1 << (hash % 64) | 1 << (hash / 64 % 64))
}

/// The ASCII letters and digits, eight at most, that `text` starts with: in lower case, and how many.
#[inline]
fn word_at(text: &[u8]) -> (u64, usize) {
    let bytes = match text.first_chunk() {
        Some(eight) => u64::from_le_bytes(*eight),
        // Two reads that overlap take a short text without a loop.
        None => match (text.first_chunk(), text.last_chunk()) {
            (Some(first), Some(last)) => {
                u64::from(u32::from_le_bytes(*first))
                    | u64::from(u32::from_le_bytes(*last)) << ((text.len() - 4) * 8)
            }
            _ => text.iter().rfold(0, |bytes, byte| bytes << 8 | u64::from(*byte)),
        },
    };
    // Adding to a seven-bit byte sets its high bit exactly if the byte has reached a bound.
    let within = |bytes: u64, first: u8, last: u8| {
        (bytes + ONES * u64::from(0x80 - first)) & !(bytes + ONES * u64::from(0x7f - last))
    };
    let low = bytes & !HIGH_BITS;
    let lower = bytes & !HIGH_BITS | (ONES * 0x20);
    let is_in_word = (within(low, b'0', b'9') | within(lower, b'a', b'z')) & !bytes;
    let len = (!is_in_word & HIGH_BITS).trailing_zeros() / 8;
    (lower_case(bytes, len), len as usize)
}

/// The first `len` of eight letters and digits, in lower case.
#[inline]
fn lower_case(bytes: u64, len: u32) -> u64 {
    (bytes | (ONES * 0x20)) & !u64::MAX.unbounded_shl(len * 8)
}
