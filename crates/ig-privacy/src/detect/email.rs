//! Email addresses, read outwards from their `@`.

use ig_privacy_traits::{Detection, EntityType};

use super::confidence;
use super::credentials::looks_random;
use crate::text::{Text, count_digits, is_one_of, is_unspaced};

const LONGEST_USER: usize = 64;
const LONGEST_HOST: usize = 128;

/// Endings of files and of systemd's units, as in `logo@2x.png` and `getty@tty1.service`.
const NOT_TOP_LEVEL: &str = "png jpg jpeg gif svg webp avif ico pdf js mjs cjs ts tsx jsx css json \
                             html txt tgz gz yaml yml toml lock log go service socket slice timer";
const COMMON_TOP_LEVEL: &str = "com net org edu gov info io co me at au be br ca ch cn cz de dk \
                                es eu fi fr ie in it jp kr mx nl no nz pl pt ru se uk us za";
/// Hosts that qualify the names of SSH's algorithms.
const NAMESPACES: &str = "openssh.com libssh.org";

pub(super) fn around(text: &str, at_sign: usize) -> Option<Detection> {
    let host = host(text.after(at_sign + 1, LONGEST_HOST))?;
    let start = user_start(text, at_sign)?;
    let end = at_sign + 1 + host.len();
    let is_login = text.piece(start..at_sign) == "git";
    // `a@b.dot(c)` multiplies matrices, but a remark may follow an address too.
    let is_call =
        text.byte(end) == b'(' && !is_one_of(host.before(host.len(), 4), ".com .org .net");
    (!is_login && !is_call && !is_one_of(host, NAMESPACES))
        .then(|| Detection::new(EntityType::EMAIL, start..end, confidence::CERTAIN))
}

/// Whether a program made up the part before the `@`, as it does for the id of a message.
pub(crate) fn is_generated_address(address: &str) -> bool {
    address.split_once('@').is_some_and(|(user, _)| match count_digits(user) {
        0 => user.len() >= 20 && looks_random(user),
        1..8 => looks_random(user),
        _ => true,
    })
}

/// Whether the character can be part of an address. Chinese or Japanese text may touch an address,
/// so a change of script ends it.
fn is_part(character: char, unspaced: bool) -> bool {
    if character.is_ascii() {
        return character.is_ascii_alphanumeric();
    }
    let is_combining = matches!(character, '\u{300}'..='\u{36f}' | '\u{900}'..='\u{97f}');
    character.is_alphanumeric() && is_unspaced(character) == unspaced || is_combining
}

fn user_start(text: &str, at_sign: usize) -> Option<usize> {
    let before = text.before(at_sign, LONGEST_USER);
    let unspaced = before.ends_with(is_unspaced);
    let outside = before.trim_end_matches(|character| {
        is_part(character, unspaced) || matches!(character, '.' | '_' | '-' | '+' | '%' | '\'')
    });
    let mut start = text.past_escape(at_sign - before.len() + outside.len());
    let user = text.piece(start..at_sign);
    if let Some(ellipsis) = user.rfind("...") {
        start += ellipsis;
    } else if matches!(user.as_bytes(), [b'b' | b'f' | b'r' | b'u' | b'N', b'\'', ..]) {
        // A string's prefix in Python or SQL. Any other apostrophe is as in O'Neil.
        start += 1;
    }
    let user = text.piece(start..at_sign).trim_start_matches(['.', '-', '+', '%', '\'']);
    user.contains(char::is_alphanumeric).then(|| at_sign - user.len())
}

fn host(after: &str) -> Option<&str> {
    let unspaced = after.starts_with(is_unspaced);
    let outside = after.trim_start_matches(|character| {
        is_part(character, unspaced) || matches!(character, '.' | '-')
    });
    let run = after.piece(0..after.len() - outside.len());
    let ellipsis = run.as_bytes().windows(2).position(|pair| pair == b"..");
    let host = run.piece(0..ellipsis.unwrap_or(run.len())).trim_end_matches(['.', '-']);
    whole_host(host).or_else(|| host_in_file_name(host))
}

/// A file may be named after an address, as `a@example.com.eml.gz` is. Only a common top-level
/// domain counts there, so that `logo@2x.min.js` stays a file.
fn host_in_file_name(name: &str) -> Option<&str> {
    let is_common = |host: &&str| {
        let top_level = host.rsplit('.').next().unwrap_or(host);
        is_one_of(top_level, COMMON_TOP_LEVEL) && host.starts_with(char::is_alphabetic)
    };
    name.rmatch_indices('.').filter_map(|(dot, _)| whole_host(name.piece(0..dot))).find(is_common)
}

fn whole_host(host: &str) -> Option<&str> {
    // What is glued on after the top-level domain, as in `a@b.com-2024`, is not part of it.
    let (name, last) = host.rsplit_once('.')?;
    let top_level = if last.starts_with("xn--") {
        last
    } else {
        last.split(|character: char| character == '-' || character.is_numeric()).next()?
    };

    let is_camel_case = top_level.bytes().skip(1).any(|byte| byte.is_ascii_uppercase())
        && top_level.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_version = name.trim_start_matches('v').split('.').take(2).filter(is_number).count() == 2;
    let is_host = name.starts_with(char::is_alphanumeric)
        && top_level.len() >= 2
        && !is_camel_case
        && !is_version
        && !is_one_of(top_level, NOT_TOP_LEVEL);
    is_host.then(|| host.piece(0..name.len() + 1 + top_level.len()))
}

fn is_number(label: &&str) -> bool {
    label.bytes().all(|byte| byte.is_ascii_digit())
}
