use subtle::ConstantTimeEq;

/// Compares two byte strings in constant time. The time depends only on their lengths.
pub fn constant_time_eq(left: &[u8], right: &[u8]) -> bool {
    // Each comparison goes through an optimisation barrier, so compare 16 bytes at a time.
    let (left_words, left_rest) = left.as_chunks();
    let (right_words, right_rest) = right.as_chunks();
    let mut equal = left_rest.ct_eq(right_rest);
    for (left_word, right_word) in left_words.iter().zip(right_words) {
        equal &= u128::from_ne_bytes(*left_word).ct_eq(&u128::from_ne_bytes(*right_word));
    }
    left.len() == right.len() && bool::from(equal)
}
