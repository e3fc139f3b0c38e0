//! Skips to the places where a phrase could start, a word at a time.

const ONES: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = ONES * 0x80;

/// Enough that few other words pass.
const BITS_PER_WORD: usize = 32;

/// How the phrases of a set begin.
#[derive(Clone)]
pub(super) struct Openings {
    /// Up to eight ASCII letters and digits from the start of each, in lower case.
    words: foldhash::HashSet<u64>,
    /// A bit for each of those, which is quicker to ask.
    filter: Vec<u64>,
    /// The first bytes of the others.
    bytes: [bool; 256],
}

impl Default for Openings {
    fn default() -> Self {
        // A word with other letters in it must be passed over whole, which only the caller can do.
        Self {
            words: Default::default(),
            filter: vec![0],
            bytes: std::array::from_fn(|it| it >= 0xc0),
        }
    }
}

impl Openings {
    pub(super) fn insert(&mut self, phrase: &str) {
        let (word, len) = word_at(phrase.as_bytes());
        if len == 0 {
            let first =
                phrase.bytes().next().and_then(|byte| self.bytes.get_mut(usize::from(byte)));
            first.into_iter().for_each(|is_first| *is_first = true);
        } else if self.words.insert(word) {
            if self.words.len() * BITS_PER_WORD > self.filter.len() * 64 {
                self.filter = vec![0; self.filter.len() * 4];
                self.words.iter().for_each(|word| set(&mut self.filter, *word));
            }
            set(&mut self.filter, word);
        }
    }

    #[inline]
    fn starts_with(&self, byte: u8) -> bool {
        self.bytes.get(usize::from(byte)) == Some(&true)
    }

    /// The first token from `at` on that may start a phrase, or that is not plain ASCII.
    #[inline]
    pub(super) fn next(&self, text: &[u8], mut at: usize) -> Option<usize> {
        loop {
            let rest = text.get(at..)?;
            at += match *rest {
                [] => return None,
                [byte, ..] if byte.is_ascii_alphanumeric() => {
                    let (word, mut len) = word_at(rest);
                    let (index, bit) = place(&self.filter, word);
                    if self.filter.get(index).is_some_and(|bits| bits & bit != 0) {
                        return Some(at);
                    }
                    if len == 8 {
                        len +=
                            rest.iter().skip(8).take_while(|it| it.is_ascii_alphanumeric()).count();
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
                    3 + code.iter().take_while(|it| matches!(it, b'0'..=b';')).count()
                }
                [byte, ..] if self.starts_with(byte) => return Some(at),
                _ => 1,
            };
        }
    }
}

fn set(filter: &mut [u64], word: u64) {
    let (index, bit) = place(filter, word);
    filter.get_mut(index).into_iter().for_each(|bits| *bits |= bit);
}

/// The filter's length is a power of two.
#[inline]
fn place(filter: &[u64], word: u64) -> (usize, u64) {
    let hash = (word ^ word >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((hash >> 32) as usize & (filter.len() - 1), 1 << (hash >> 58))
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
    let (low, lower) = (bytes & !HIGH_BITS, bytes & !HIGH_BITS | (ONES * 0x20));
    let is_in_word = (within(low, b'0', b'9') | within(lower, b'a', b'z')) & !bytes;
    let len = (!is_in_word & HIGH_BITS).trailing_zeros() / 8;
    (lower & !u64::MAX.unbounded_shl(len * 8), len as usize)
}
