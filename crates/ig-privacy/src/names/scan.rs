//! Finds the places where a name could start.

use super::word::is_letter;

/// The first capital at or after `from` that has no letter, digit or underscore before it.
pub(super) fn next_capital(text: &str, mut from: usize) -> Option<usize> {
    loop {
        let at = from + first_candidate(text.as_bytes().get(from..)?)?;
        let (before, rest) = text.split_at_checked(at)?;
        if rest.starts_with(char::is_uppercase) && !ends_in_word(before) {
            return Some(at);
        }
        from = at + 1;
    }
}

/// Whether a word that followed `text` would be the tail of a longer one.
pub(super) fn ends_in_word(text: &str) -> bool {
    match text.as_bytes() {
        // An escaped line break or tab.
        [.., b'\\', b'n' | b'r' | b't'] => false,
        [.., b'0'..=b'9' | b'_'] => true,
        _ => text.ends_with(is_letter),
    }
}

/// The first byte that is an ASCII capital or may start another capital.
fn first_candidate(bytes: &[u8]) -> Option<usize> {
    let (chunks, tail) = bytes.as_chunks::<8>();
    let in_chunks = chunks.iter().enumerate().find_map(|(index, chunk)| {
        let marks = mark_candidates(u64::from_le_bytes(*chunk));
        (marks != 0).then(|| index * 8 + marks.trailing_zeros() as usize / 8)
    });
    in_chunks.or_else(|| {
        let at = tail.iter().position(|byte| mark_candidates(u64::from(*byte)) != 0)?;
        Some(chunks.len() * 8 + at)
    })
}

/// Sets the top bit of each byte in `A..=Z` or `0xc3..=0xe1`, eight at a time. The second range
/// starts every Latin, Greek and Cyrillic capital beyond ASCII.
fn mark_candidates(bytes: u64) -> u64 {
    const ONES: u64 = u64::MAX / 0xff;
    let at_least = |bound: u8| (bytes & (ONES * 0x7f)) + ONES * u64::from(0x80 - (bound & 0x7f));
    let within = |first: u8, last: u8| at_least(first) & !at_least(last + 1);
    (within(b'A', b'Z') & !bytes | within(0xc3, 0xe1) & bytes) & (ONES * 0x80)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_judged_alike_at_every_place() {
        for (byte, at) in (0..=u8::MAX).flat_map(|byte| (0..19).map(move |at| (byte, at))) {
            let mut bytes = [b'z'; 19];
            bytes[at] = byte;
            let expected = matches!(byte, b'A'..=b'Z' | 0xc3..=0xe1).then_some(at);
            assert_eq!(first_candidate(&bytes), expected);
        }
    }
}
