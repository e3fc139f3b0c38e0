//! Secrets in the lines of an environment file, such as `DB_PASSWORD=k9;Xv(2`.
//!
//! Such a value needs no quotes and runs to the end of its line, whatever signs it has.

use ig_privacy_traits::{Detection, EntityType};

use super::delimited::is_type;
use crate::detect::confidence;
use crate::detect::credentials::{is_code, is_stand_in};
use crate::detect::keys;
use crate::text::{Text, count_digits, is_digit, is_letter};

const LONGEST_NAME: usize = 64;
const LONGEST_PREFIX: usize = 128;
const LONGEST_VALUE: usize = 256;

/// The secret after the `=` at `sign`, if its line sets one variable and does nothing else.
pub(super) fn secret(text: &str, sign: usize, entity: EntityType) -> Option<Detection> {
    if text.byte(sign) != b'=' || !starts_its_line(text, sign) {
        return None;
    }
    let start = sign + 1;
    let value = rest_of_line(text, start)?;
    let is_secret = match entity {
        EntityType::PASSWORD => is_password(value),
        // Keys without such signs are told from ordinary words by how random they look.
        EntityType::API_KEY => {
            let has_signs = value.contains(['!', '@', '#', '%', '^', '&', '*', ';']);
            value.len() >= 12 && has_signs && count_digits(value) > 0 && is_password(value)
        }
        _ => false,
    };
    is_secret.then(|| Detection::new(entity, start..start + value.len(), confidence::LABELLED))
}

/// Whether the name before `sign` is in capitals, and is the first thing on its line. It may follow
/// `export`, a list's hyphen, or what `diff`, `grep` and `cat -n` put before a line.
fn starts_its_line(text: &str, sign: usize) -> bool {
    let is_in_name = |byte: u8| byte.is_ascii_uppercase() || is_digit(byte) || byte == b'_';
    let name = text.run_start(sign, LONGEST_NAME, is_in_name);
    let prefix = text.before(name, LONGEST_PREFIX).rsplit(['\n', '\r']).next().unwrap_or_default();
    let last = prefix.trim_end_matches("export ").trim_end().chars().next_back();
    name < sign
        && !prefix.contains(['"', '\'', '`', '(', '<'])
        && last.is_none_or(|it| it.is_ascii_digit() || "+-:#→\u{feff}".contains(it))
}

/// The value at `start`, without a comment after it. `None` if a command seems to follow it.
fn rest_of_line(text: &str, start: usize) -> Option<&str> {
    let end = text.run_end(start, LONGEST_VALUE, |byte| byte >= b' ');
    let line = text.piece(start..text.floor_char_boundary(end));
    let line = line.split(" #").next().unwrap_or(line);
    // In a log, the next line may follow an escaped line break.
    let value = line.split(r"\n").next().unwrap_or(line).trim_end_matches(r"\r").trim_end();
    let is_phrase = value.bytes().all(|byte| is_letter(byte) || byte == b' ');
    let is_alone = is_phrase && !value.starts_with(' ') || !value.contains(' ');
    (is_alone && end - start < LONGEST_VALUE && !has_next_setting(value)).then_some(value)
}

/// Whether it is the start of a connection string, as in `PWD=hunter2;UID=ines`.
fn has_next_setting(value: &str) -> bool {
    let is_name = |name: &str| name.len() >= 3 && name.bytes().all(is_letter);
    let mut later = value.split([';', '&']).skip(1);
    later.any(|part| part.split_once('=').is_some_and(|(name, _)| is_name(name)))
}

fn is_password(value: &str) -> bool {
    // A program may set a constant or pass an argument in the same way.
    let has_signs_of_code = value.contains(['"', '\'', '_'])
        || value.contains("env")
        || value.ends_with([',', '(', ';'])
        || value.ends_with("()");
    let is_statement = has_signs_of_code && is_code(value.trim_end_matches([',', ';']));
    value.len() >= 4
        && !value.starts_with(['"', '\'', '`', '\\', '/'])
        && !is_statement
        && !is_type(value)
        && !is_stand_in(value)
        && keys::could_be(EntityType::PASSWORD, value)
}
