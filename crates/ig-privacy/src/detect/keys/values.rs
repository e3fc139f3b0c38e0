//! Checks whether a value is plausible for the type that its key names.

use std::net::{IpAddr, SocketAddr};

use ig_privacy_traits::EntityType;

use crate::detect::credentials::{is_specimen, is_stand_in, is_version};
use crate::detect::{ip, skip};
use crate::names;
use crate::text::{count_digits, is_identifier, is_letter, is_one_of};

const LONGEST_NAME: usize = 512;

/// Whether the whole of `value` may be an `entity`, given that its key says so.
///
/// A miss is a leak, so this refuses only what is blank, masked or clearly something else.
pub(crate) fn could_be(entity: EntityType, value: &str) -> bool {
    let value = value.trim();
    if is_blank(value) || is_template(value) {
        return false;
    }
    let digits = count_digits(value);
    let letters = || value.chars().filter(|character| character.is_alphabetic()).count();
    match entity {
        EntityType::PERSON => is_name_like(value),
        // One digit is a flag or a count.
        EntityType::PASSWORD => value.len() > 1 || digits == 0,
        EntityType::PHONE if value.starts_with("0.") => false,
        EntityType::BANK_ACCOUNT | EntityType::NATIONAL_ID if is_object_id(value) => false,
        EntityType::EMAIL => is_email_like(value),
        EntityType::PHONE => digits >= 5 && letters() <= 12 || digits >= 3 && is_vanity(value),
        EntityType::ADDRESS => is_address_like(value),
        EntityType::DATE_OF_BIRTH => (3..=24).contains(&digits) && letters() <= 24,
        EntityType::IP_ADDRESS => parse_ip(value).is_some_and(ip::could_be_personal),
        EntityType::CREDIT_CARD => (12..=19).contains(&digits) && letters() <= 16,
        EntityType::IBAN => digits >= 6 && value.len() <= 64,
        EntityType::US_SSN => (7..=15).contains(&digits) && letters() <= 8,
        EntityType::BANK_ACCOUNT | EntityType::NATIONAL_ID => digits >= 4 && value.len() <= 48,
        EntityType::CARD_SECURITY_CODE => (2..=8).contains(&digits) && digits == value.len(),
        EntityType::API_KEY | EntityType::JWT => is_key_like(value),
        EntityType::PRIVATE_KEY => value.len() >= 16 && !is_location(value),
        _ => true,
    }
}

/// Whether it is words that a person may have chosen as a secret, such as `keyboard cat`.
pub(crate) fn is_chosen_word(value: &str) -> bool {
    value.len() >= 6
        && value.bytes().all(|byte| is_letter(byte) || b"-_ ".contains(&byte))
        && value.split(' ').count() <= 4
        && !is_blank(value)
        && !is_stand_in(value)
}

/// Whether the value is empty, a word such as `null`, a boolean, or a mask.
fn is_blank(value: &str) -> bool {
    const NOTHING: &str = "n/a na null nil none nan undefined unknown tbd true false yes no \
                           redacted [redacted] <redacted> [filtered] [hidden]";
    let is_mask = |character| matches!(character, '*' | '•' | 'x' | 'X' | '-' | '.' | '_' | ' ');
    // One or two letters are too short to be a mask, and "Nan" and "Na" are names.
    value.chars().all(is_mask) && (value.len() > 2 || !value.contains(['x', 'X']))
        || value.len() <= 10 && is_one_of(value, NOTHING) && !matches!(value, "Nan" | "Na")
        || value.starts_with("[~")
}

/// A slot that something else will fill, such as `${{ secrets.KEY }}` or `{{ name }}`.
fn is_template(value: &str) -> bool {
    let slot = value.strip_prefix("${").or_else(|| value.strip_prefix("{{"));
    let inside = slot.and_then(|slot| slot.strip_suffix('}'));
    // A default, as in `${KEY:-abc}`, is a value.
    inside.is_some_and(|inside| !inside.trim_end_matches('}').contains(['}', ':']))
}

/// Whether it could be a name, in any script, case or markup. Email addresses are left to their own
/// detector.
fn is_name_like(value: &str) -> bool {
    let is_email = value.contains('@') && !value.contains(char::is_whitespace);
    value.len() <= LONGEST_NAME
        && value.contains(char::is_alphabetic)
        && !is_email
        && !is_path(value)
        && !is_one_of(value, "anonymous name optional required str string")
}

/// Whether it is like a repository's `full_name`, `owner/project`. A ticket has `LIND/INES`.
pub(crate) fn is_path(value: &str) -> bool {
    let Some((left, right)) = value.split_once('/') else { return false };
    let is_in_path = |byte| is_identifier(byte) || b"-./:".contains(&byte);
    let is_name = |part: &str| part.bytes().all(is_letter) && names::looks_like_name(part);
    let is_person = !value.contains(char::is_lowercase) || is_name(left) && is_name(right);
    value.bytes().all(is_in_path) && !is_person
}

/// Whether it is what a service calls one of its records: a UUID, or an id such as `ba_7Hq2LmZ8`.
pub(crate) fn is_object_id(value: &str) -> bool {
    let is_prefixed = value.split_once('_').is_some_and(|(prefix, rest)| {
        (2..=8).contains(&prefix.len())
            && prefix.bytes().all(|byte| byte.is_ascii_lowercase())
            && rest.len() >= 8
            && rest.bytes().all(is_identifier)
            && count_digits(rest) > 0
    });
    is_prefixed || skip::uuid(value, 8) == Some(value.len())
}

fn is_email_like(value: &str) -> bool {
    let halves = ["@", "%40", " at ", "[at]", "(at)"].iter().find_map(|at| value.split_once(at));
    halves.is_some_and(|(user, host)| !user.is_empty() && !host.is_empty())
        && value.len() <= 254
        && value.split(' ').count() <= 7
}

/// A number that is partly spelled, as in `1-800-FLOWERS`.
fn is_vanity(value: &str) -> bool {
    (10..=18).contains(&value.len())
        && value.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'Z' | b'-' | b'+'))
}

/// Whether it could be a postal address. Memory, network and blockchain addresses are single ASCII
/// words.
fn is_address_like(value: &str) -> bool {
    let is_one_word = value.is_ascii() && !value.contains([' ', '\n', ',']);
    let is_proper_noun = value.starts_with(char::is_uppercase)
        && value.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    (!is_one_word || is_proper_noun)
        && value.contains(char::is_alphabetic)
        && !value.contains('@')
        && !is_location(value)
}

fn parse_ip(value: &str) -> Option<IpAddr> {
    value.parse().ok().or_else(|| value.parse().ok().map(|socket: SocketAddr| socket.ip()))
}

/// Whether it could be an API key. Lexer tokens, cryptocurrency token names and blockchain
/// addresses are not.
fn is_key_like(value: &str) -> bool {
    let key = match value.split_once(' ') {
        Some((scheme, key)) if is_one_of(scheme, "bearer basic token bot apikey") => key,
        _ => value,
    };
    let is_plain_word = key.len() < 12 && key.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_ledger_address = key.len() == 42 && key.starts_with("0x");
    key.len() >= 6
        && !is_plain_word
        && !is_ledger_address
        && !key.contains(' ')
        && ![is_blank, is_template, is_location, is_specimen, is_version].iter().any(|is| is(key))
}

/// A URL or a file's path, which says where a value is kept.
pub(crate) fn is_location(value: &str) -> bool {
    value.contains("://")
        || value.contains("/secrets/")
        || ["./", "../", "~/", "arn:"].iter().any(|start| value.starts_with(start))
        || value.starts_with('/') && !value.contains(char::is_uppercase)
        || [".pem", ".key", ".crt", ".json", ".yaml", ".yml", ".conf"]
            .iter()
            .any(|end| value.ends_with(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_believed_unless_blank_or_clearly_something_else() {
        for (entity, believed, refused) in [
            (EntityType::PHONE, "5550142|1-800-FLOWERS|(0)30 12 34", "true|12|N/A"),
            (EntityType::EMAIL, "ana@host|ana at host dot org", "yes|@ana|"),
            (EntityType::ADDRESS, "1 Elm St|Hauptstraße|北京市", "0x7ffe1234|localhost:8080|::1"),
            (EntityType::US_SSN, "78051120|078-05-1120", "***-**-1120|null"),
            (EntityType::CREDIT_CARD, "1234567812345678", "**** **** **** 1111|visa"),
            (EntityType::IP_ADDRESS, "10.1.2.3|10.1.2.3:80", "127.0.0.1|dhcp"),
            (EntityType::PASSWORD, "a|x|XX|open sesame|${PW:-fake}", "****|xxxx| |[~~~~~]|0"),
            (EntityType::PASSWORD, "{{a}}b{{c}}", "${{ secrets.DB }}|{{ vault_password }}"),
            (EntityType::API_KEY, "1.2.3.abcdef", "^4.10.0|Bearer ${TOKEN}|sk-your-key-1"),
            (EntityType::PERSON, "ines|X|Nan|王伟|Table|LIND/INES", "|12345|NaN|nan|N/A|string"),
            (EntityType::PERSON, "<b>Zorblat</b>|\x1b[1mZorblat\x1b[0m", "{{first_name}}|[~~~~]"),
            (EntityType::PERSON, "Zorblat\nQuux|**Zorblat**", "acme/widgets|ana@fernmail.net"),
            (EntityType::API_KEY, "abc123|Bearer abc123", "Comma|/run/secrets/key|not set yet"),
            (EntityType::HEALTH, "flu", "None"),
        ] {
            believed.split('|').for_each(|value| assert!(could_be(entity, value), "{value}"));
            refused.split('|').for_each(|value| assert!(!could_be(entity, value), "{value}"));
        }
    }
}
