//! Recognises UUIDs and similar ids, parts of which can pass a checksum by chance.

use ig_privacy_traits::Detection;

use crate::text::{Text, is_alphanumeric, is_digit, is_hex, is_letter};

const UUID: [usize; 5] = [8, 4, 4, 4, 12];

/// How far an id is followed each way.
const REACH: usize = 64;

/// Whether it is a number that starts or ends in the middle of an id.
pub(super) fn is_cut_from_one(text: &str, detection: &Detection) -> bool {
    let range = detection.range.clone();
    !detection.entity.is_credential()
        && [range.start.wrapping_sub(1), range.end].into_iter().any(|at| is_hyphen_of_id(text, at))
        && text.piece(range).bytes().all(|byte| is_in_id(byte) || byte == b' ')
}

fn is_in_id(byte: u8) -> bool {
    is_hex(byte) || byte == b'-'
}

fn is_hyphen_of_id(text: &str, at: usize) -> bool {
    if text.byte(at) != b'-' {
        return false;
    }
    let is_in_word = |byte| is_alphanumeric(byte) || byte == b'-';
    let is_group = |group: &&str| (4..=12).contains(&group.len()) && group.bytes().all(is_hex);
    let before = text.piece(text.past_escape(text.run_start(at, REACH, is_in_word))..at);
    let after = text.piece(at + 1..text.run_end(at + 1, REACH, is_in_word));
    let mut groups: Vec<_> = before.rsplit('-').take_while(is_group).collect();
    let hyphen = groups.len();
    groups.reverse();
    groups.extend(after.split('-').take_while(is_group));

    let is_in_uuid = groups.windows(UUID.len()).enumerate().any(|(first, window)| {
        (first + 1..first + UUID.len()).contains(&hyphen)
            && window.iter().map(|group| group.len()).eq(UUID)
    });
    // One such group may be an IBAN's first, and another a reference that is joined to it.
    let mixed =
        groups.iter().filter(|group| group.bytes().any(is_letter) && group.bytes().any(is_digit));
    is_in_uuid || (1..groups.len()).contains(&hyphen) && mixed.count() > 2
}
