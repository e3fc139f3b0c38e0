//! Recognises timestamps and UUIDs, which fill logs and are never personal, so that the main pass
//! can skip them.

use crate::text::{Text, is_alphanumeric, is_digit};

/// Where the `2024-05-01` or the `12:30:00.123+0200` at `start` ends.
#[inline]
pub(super) fn timestamp(text: &str, start: usize) -> Option<usize> {
    if !fits(text, start, b"20dd-dd-dd") {
        return time(text, start);
    }
    let end = start + 10;
    match text.byte(end) {
        b'-' | b'0'..=b'9' => None,
        b'T' | b' ' => time(text, end + 1).or(Some(end)),
        _ => Some(end),
    }
}

#[inline]
fn time(text: &str, start: usize) -> Option<usize> {
    let mut end = fits(text, start, b"dd:dd:dd").then_some(start + 8)?;
    match text.byte(end) {
        // The start of an IPv6 address, whose first colon must be seen.
        b':' | b'0'..=b'9' | b'a'..=b'f' => return None,
        // After a comma, more digits are the next field.
        b',' if fits(text, end, b",ddd ") => end += 4,
        b'.' => end = text.run_end(end + 1, 9, is_digit),
        _ => {}
    }
    Some(if fits(text, end, b"+dddd") { end + 5 } else { end })
}

/// Where the UUID ends whose first group ends at `first_end`.
#[inline]
pub(super) fn uuid(text: &str, first_end: usize) -> Option<usize> {
    const REST: &[u8; 28] = b"-hhhh-hhhh-hhhh-hhhhhhhhhhhh";
    let end = first_end + REST.len();
    (text.byte(first_end) == b'-'
        && fits(text, first_end, REST)
        && !is_alphanumeric(text.byte(end)))
    .then_some(end)
}

/// In the layout, `d` is any digit and `h` any hexadecimal one.
#[inline]
fn fits<const N: usize>(text: &str, start: usize, layout: &[u8; N]) -> bool {
    let bytes = text.as_bytes().get(start..).and_then(<[u8]>::first_chunk::<N>);
    bytes.is_some_and(|bytes| {
        layout.iter().zip(bytes).all(|(&wanted, &byte)| match wanted {
            b'd' => is_digit(byte),
            b'h' => byte.is_ascii_hexdigit(),
            _ => byte == wanted,
        })
    })
}
