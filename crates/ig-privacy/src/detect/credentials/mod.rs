//! Secrets. They are blocked for good, so a false alarm costs as much as a miss.

pub(super) mod pem;
pub(super) mod phrases;
pub(super) mod tokens;
pub(super) mod url;

use super::{
    keys::{self, KeyMeaning},
    text::{count_digits, is_alphanumeric, is_identifier, is_one_of},
};

/// Whether a value stands in for a secret: a variable, a template's slot or an instruction.
pub(super) fn is_stand_in(value: &str) -> bool {
    const SLOTS: &[&str] = &["${", "{{", "#{", "<%", "...", "…", "***", "[~", "://"];
    let is_substituted = ["$(", "%(", "%s", "%v"].iter().any(|start| value.starts_with(start));
    let is_wrapped = matches!(
        value.as_bytes(),
        [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] | [b'%', .., b'%']
    );
    let is_variable = value.strip_prefix(['$', ':', '@']).is_some_and(is_plain_name);
    let mut words = value.split(['_', '-', ' ', '.']);
    let is_instruction = words.any(|word| is_one_of(word, "your here xxx xxxx xxxxx placeholder"));
    let is_variable_name = value.contains('_') && !value.contains(char::is_lowercase);
    is_wrapped
        || is_variable
        || is_substituted
        || is_one_of(value, "password passwd pass pwd token key string")
        || SLOTS.iter().any(|slot| value.contains(slot))
        || (is_instruction || is_variable_name) && count_digits(value) == 0
}

/// Whether a value names a field, as `"db_password"` does. People do choose `"secret"`, though.
pub(super) fn is_field_name(value: &str) -> bool {
    keys::meaning(value) != KeyMeaning::Other && (!value.contains("ecret") || value.contains('_'))
}

/// Whether a word without quotes is a secret rather than a word of a sentence or of a program.
pub(super) fn looks_chosen(word: &str) -> bool {
    let has_digit = word.bytes().any(|byte| byte.is_ascii_digit());
    let has_symbol = word.trim_end_matches('!').bytes().any(|byte| b"!@#$%^&*+".contains(&byte));
    word.len() >= 4 && (has_digit || has_symbol) && !is_code(word) && !is_stand_in(word)
}

/// Whether a value looks generated: long, and often changing between letters and digits or cases.
pub(super) fn looks_random(value: &str) -> bool {
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let changes = value.bytes().zip(value.bytes().skip(1)).filter(|&(left, right)| {
        // A capital followed by small letters is just a word.
        is_alphanumeric(left)
            && is_alphanumeric(right)
            && class(left) != class(right)
            && !(left.is_ascii_uppercase() && right.is_ascii_lowercase())
    });
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    // Names in camel case change as often, but have far fewer capitals.
    let is_unlike_name = count_digits(value) > 0 || capitals * 4 > value.len();
    let needed = value.len() / if is_unlike_name { 6 } else { 4 };
    value.len() >= 12 && changes.count() >= needed.clamp(3, 12)
}

/// A call, a path, an index or a type, such as `request.password`, `args[1]` or `&Option<String>`.
pub(super) fn is_code(word: &str) -> bool {
    let word = word.trim_start_matches(['&', '*', '!', '(', '[', '$', '@', '+', '_']);
    let (name, rest) = word.split_at(word.bytes().take_while(|&byte| is_identifier(byte)).count());
    if rest.is_empty() {
        return is_plain_name(name)
            || is_one_of(name, "u8 u16 u32 u64 i32 i64 int32 int64 uint32 uint64");
    }
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit()) && !looks_random(name);
    let continues_as_code = match rest.as_bytes() {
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

fn is_plain_name(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
}
