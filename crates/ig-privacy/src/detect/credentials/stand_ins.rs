//! Recognises the dummy values that code, manuals and settings use in place of a secret.

use super::looks_random;
use crate::detect::keys::{self, KeyMeaning};
use crate::text::{count_digits, is_digit, is_identifier, is_one_of};

/// Whether a value stands in for a secret: a variable, a template's slot or an instruction.
pub(crate) fn is_stand_in(value: &str) -> bool {
    const SLOTS: &[&str] = &["${", "{{", "#{", "<%", "...", "…", "***", "[~", "://", "required|"];
    let is_substituted = ["$(", "%(", "%s", "%v"].iter().any(|start| value.starts_with(start));
    let is_wrapped = matches!(
        value.as_bytes(),
        [b'<', .., b'>' | b']'] | [b'{', .., b'}'] | [b'[', .., b']'] | [b'%', .., b'%']
    );
    let is_variable = value.strip_prefix(['$', ':', '@']).is_some_and(is_plain_name);
    let is_instruction = has_word(value, "here xxx xxxx xxxxx placeholder");
    let is_variable_name = value.contains('_') && !value.contains(char::is_lowercase);
    is_wrapped
        || is_variable
        || is_substituted
        || is_one_of(value, "password passwd pass pwd token key string hashed")
        || SLOTS.iter().any(|slot| value.contains(slot))
        || (is_instruction || is_variable_name) && count_digits(value) == 0
        || is_specimen(value)
        || is_version(value)
}

/// Whether it is an example of a key's format, such as `sk-your-key` or `ghp_xxxxxxxx`.
pub(crate) fn is_specimen(value: &str) -> bool {
    has_word(value, "your") || value.ends_with("xxxxxx") || value.ends_with("XXXXXX")
}

/// Whether the value is a version. Manifests list packages named `token` or `password` with one.
pub(crate) fn is_version(value: &str) -> bool {
    let release = value.split('-').next().unwrap_or(value);
    let mut parts = release.trim_start_matches(['^', '~', '>', '<', '=']).split('.');
    let is_part = |part: &str| (1..=3).contains(&part.len()) && part.bytes().all(is_digit);
    (0..3).all(|_| parts.next().is_some_and(is_part)) && parts.next().is_none()
}

/// Whether a value names a field, as `"db_password"` does. People do choose `"secret"`, though.
pub(crate) fn is_field_name(value: &str) -> bool {
    keys::meaning(value) != KeyMeaning::Other && (!value.contains("ecret") || value.contains('_'))
}

/// Whether a string is about a password: a form's message, or the selector of its input.
pub(crate) fn is_about_password(value: &str) -> bool {
    const TELLING: &str = "password must should cannot required enter invalid please characters";
    value.split(' ').count() > 4
        || value.contains(' ') && has_word(value, TELLING)
        || value.starts_with(['#', '.']) && value.contains("assword")
        || value.ends_with(':')
}

/// A call, a path, an index or a type, such as `request.password`, `args[1]` or `&Option<String>`.
pub(crate) fn is_code(word: &str) -> bool {
    let word = word.trim_start_matches(['&', '*', '!', '(', '[', '$', '@', '+', '_']);
    let (name, rest) = word.split_at(word.bytes().take_while(|&byte| is_identifier(byte)).count());
    if is_technical(word) || is_java_object(word) {
        return true;
    }
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit()) && !looks_random(name);
    let continues_as_code = match rest.as_bytes() {
        [] => return is_plain_name(name),
        [b':', b':', ..] | [b'-', b'>', ..] | [b'?', b'.', ..] | [b'!', b'(' | b'[', ..] => true,
        [b'.', next, ..] => !next.is_ascii_digit() && is_plain_name(name) && !looks_random(rest),
        [b')' | b']', ..] => is_plain_name(name) && !rest.contains(char::is_alphanumeric),
        [b'(' | b'[' | b'<' | b'{', ..] => {
            let has_symbols = rest.contains(['@', '#', '%', '^', '!'])
                || rest.contains(['$', '*', '+', '&']) && count_digits(rest) > 0;
            !has_symbols && (is_plain_name(name) || rest.ends_with([')', ']', '>']))
        }
        _ => false,
    };
    is_name && continues_as_code
}

/// Whether it is in camel case and ends as the names of types do: `SecretStr`, `S3AccessKey`.
pub(crate) fn is_type_name(word: &str) -> bool {
    const ENDINGS: &str = "str string bytes field input hash key token provider type credentials";
    let last_hump = word.rfind(char::is_uppercase).filter(|&at| at > 0);
    word.bytes().all(is_identifier)
        && last_hump.and_then(|at| word.get(at..)).is_some_and(|hump| is_one_of(hump, ENDINGS))
}

/// Whether it starts with a technical term such as `sha256`, whose digits would otherwise make it
/// look like a password, and continues like ordinary text.
fn is_technical(word: &str) -> bool {
    const TERMS: &str = "u8 u16 u32 u64 i32 i64 int32 int64 uint8 uint32 uint64 base32 base64 utf8 \
                         utf-8 md5 sha1 sha256 sha512 sha-1 sha-256 sha-512 aes256 aes-256 argon2 \
                         pbkdf2 oauth2 ed25519 x25519";
    let Some(first_digit) = word.bytes().take(6).position(is_digit) else { return false };
    let end =
        first_digit + word.bytes().skip(first_digit).take_while(|&byte| is_digit(byte)).count();
    word.split_at_checked(end).is_some_and(|(term, rest)| {
        is_one_of(term, TERMS) && (count_digits(rest) == 0 || rest.contains('('))
    })
}

/// Whether it is how Java prints an object: `android.os.Binder@5e1a9c3`.
fn is_java_object(word: &str) -> bool {
    let Some((path, hash)) = word.trim_end_matches([')', '}', ']']).split_once('@') else {
        return false;
    };
    let Some((package, class)) = path.rsplit_once('.') else { return false };
    package.starts_with(char::is_lowercase)
        && package.contains('.')
        && class.starts_with(char::is_uppercase)
        && (5..=8).contains(&hash.len())
        && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn has_word(value: &str, list: &str) -> bool {
    value.split(['_', '-', ' ', '.']).any(|word| is_one_of(word, list))
}

fn is_plain_name(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
}

/// Whether a word without quotes is a secret rather than a word of a sentence or of a program.
pub(crate) fn looks_chosen(word: &str) -> bool {
    let has_digit = word.bytes().any(|byte| byte.is_ascii_digit());
    // A trailing `!` or `**` is punctuation or Markdown, not part of the word.
    let unadorned = word.trim_end_matches("**").trim_end_matches('!');
    let has_symbol = unadorned.bytes().any(|byte| b"!@#$%^&*+".contains(&byte));
    // A date, or a range such as `8-64`.
    let is_measure = word.len() <= 10
        && word.contains('-')
        && word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    word.len() >= 4
        && (has_digit || has_symbol)
        && !is_measure
        && !is_code(word)
        && !is_stand_in(word)
}
