//! A quick test of whether a word ends as one of some phrases does.

use crate::text::Text;

/// The suffix lengths that are compared, in bytes. A phrase uses the longest that fits its last
/// word.
const LENGTHS: [usize; 3] = [3, 4, 7];

/// The ends of some phrases. Only the low five bits of a byte count, and so case does not.
#[derive(Default)]
pub(super) struct Endings {
    /// The last three bytes, which rule out most words at the least cost.
    short: Bits,
    /// Hashes of the longer ends.
    long: Bits,
}

/// A set of numbers of fifteen bits.
struct Bits(Box<[u32; 1024]>);

impl Endings {
    /// Adds a phrase whose words are parted by `_`.
    pub(super) fn insert(&mut self, phrase: &str) {
        let spelled = phrase.replace('_', " ");
        let last_word = phrase.rsplit('_').next().unwrap_or(phrase);
        let length = LENGTHS.into_iter().rfind(|length| *length <= last_word.len()).unwrap_or(3);
        self.short.insert(last_three(&spelled, spelled.len()));
        self.long.insert(hash(&spelled, spelled.len(), length));
    }

    /// Whether a phrase may end at `end`.
    #[inline]
    pub(super) fn has_one_at(&self, text: &str, end: usize) -> bool {
        self.short.contains(last_three(text, end))
            && LENGTHS.iter().any(|length| self.long.contains(hash(text, end, *length)))
    }
}

impl Default for Bits {
    fn default() -> Self {
        Self(Box::new([0; _]))
    }
}

impl Bits {
    fn insert(&mut self, number: usize) {
        if let Some(bits) = self.0.get_mut(number / 32) {
            *bits |= 1 << (number % 32);
        }
    }

    #[inline]
    fn contains(&self, number: usize) -> bool {
        self.0.get(number / 32).is_some_and(|bits| bits & 1 << (number % 32) != 0)
    }
}

#[inline]
fn last_three(text: &str, end: usize) -> usize {
    let last = text.as_bytes().get(end.wrapping_sub(3)..).and_then(<[u8]>::first_chunk);
    let [first, second, third] = *last.unwrap_or(&[0; 3]);
    (usize::from(first % 32) * 32 + usize::from(second % 32)) * 32 + usize::from(third % 32)
}

#[inline]
fn hash(text: &str, end: usize, length: usize) -> usize {
    let before = text.bytes_up_to(end);
    let bytes = match before.last_chunk() {
        Some(bytes) => u64::from_be_bytes(*bytes),
        None => before.iter().fold(0, |bytes, byte| bytes << 8 | u64::from(*byte)),
    };
    let mask: u64 = 0x1f1f_1f1f_1f1f_1f1f >> (64 - 8 * length);
    ((bytes & mask).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 49) as usize
}
