//! Finds session cookies in a `Cookie` or `Set-Cookie` header.

use ig_privacy_traits::{Detection, EntityType};

use super::{is_stand_in, looks_random};
use crate::detect::confidence;
use crate::text::{Text, is_identifier};

const MOST_COOKIES: usize = 64;
const LONGEST_NAME: usize = 64;
const LONGEST_VALUE: usize = 4096;

/// Parts of the names that sites give to such cookies.
const TELLING: [&str; 7] = ["sess", "sid", "auth", "token", "csrf", "xsrf", "remember"];

/// Adds the secrets in the list of cookies that starts at `start`.
///
/// Returns where the last long value ends, since no label should be sought inside one.
pub(crate) fn find(text: &str, mut start: usize, found: &mut Vec<Detection>) -> Option<usize> {
    let mut long_end = None;
    for _ in 0..MOST_COOKIES {
        let name_end =
            text.run_end(start, LONGEST_NAME, |byte| is_identifier(byte) || b"-.".contains(&byte));
        let mut end = name_end;
        if text.byte(name_end) == b'=' {
            let value_start = text.run_end(name_end + 1, 2, |byte| b"\\\"".contains(&byte));
            end = text.run_end(value_start, LONGEST_VALUE, is_in_value);
            if is_secret(text.piece(start..name_end), text.piece(value_start..end)) {
                found.push(Detection::new(EntityType::API_KEY, value_start..end, confidence::CUED));
            }
            if end - value_start > LONGEST_NAME {
                long_end = Some(end);
            }
            if value_start > name_end + 1 {
                end = text.run_end(end, 2, |byte| b"\\\"".contains(&byte));
            }
        }
        if text.byte(end) != b';' {
            break;
        }
        start = text.run_end(end + 1, 2, |byte| byte == b' ');
    }
    long_end
}

fn is_in_value(byte: u8) -> bool {
    byte.is_ascii_graphic() && !b";,\"'`\\<".contains(&byte)
}

fn is_secret(name: &str, value: &str) -> bool {
    let is_named_so = || {
        let name = name.to_ascii_lowercase();
        TELLING.iter().any(|part| name.contains(part))
    };
    let is_word = value.bytes().all(|byte| byte.is_ascii_lowercase());
    !is_stand_in(value) && (looks_random(value) || value.len() >= 6 && !is_word && is_named_so())
}
