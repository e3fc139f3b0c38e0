//! Case and printability as Go has them: one character at a time, by the tables of Unicode 15.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

use crate::value::Value;

/// The characters in OPA's Unicode tables, as a regex class. Rust's tables have more.
pub(super) const KNOWN: &str = r"\p{Age=15.0}";

type Class = LazyLock<Option<Regex>>;

static KNOWN_CLASS: Class = LazyLock::new(|| Regex::new(KNOWN).ok());
static PRINTABLE_CLASS: Class =
    LazyLock::new(|| Regex::new(&format!(r"[\pL\pM\pN\pP\pS&&{KNOWN}]")).ok());

pub(super) fn lower(text: &Value) -> Option<Value> {
    // Only `İ` has a lower case of several characters, and Go keeps the `i` of those.
    convert(text, str::to_ascii_lowercase, |symbol| symbol.to_lowercase().next())
}

pub(super) fn upper(text: &Value) -> Option<Value> {
    convert(text, str::to_ascii_uppercase, |symbol| match symbol {
        // For these, Go uses a single-character upper case, where Rust gives two characters.
        'ᾀ'..='ᾇ' | 'ᾐ'..='ᾗ' | 'ᾠ'..='ᾧ' => char::from_u32(u32::from(symbol) + 8),
        'ᾳ' | 'ῃ' | 'ῳ' => char::from_u32(u32::from(symbol) + 9),
        _ if symbol.to_uppercase().len() > 1 => Some(symbol),
        _ => symbol.to_uppercase().next(),
    })
}

/// Fails on a case pair that is newer than OPA's Unicode tables, where OPA's result depends on its
/// build.
fn convert(
    text: &Value,
    on_ascii: fn(&str) -> String,
    on_symbol: fn(char) -> Option<char>,
) -> Option<Value> {
    let text = text.as_str()?;
    if text.is_ascii() {
        return Some(on_ascii(text).into());
    }
    let is_known = |symbol: char| symbol.is_ascii() || is_in(&KNOWN_CLASS, symbol);
    let converted = text
        .chars()
        .map(|old| on_symbol(old).filter(|new| *new == old || (is_known(old) && is_known(*new))));
    converted.collect::<Option<String>>().map(Value::from)
}

/// Whether a regex that ignores case pairs this letter with another only since Unicode 15.
pub(super) fn has_newer_folding(symbol: char) -> bool {
    matches!(
        u32::from(symbol),
        0x19b | 0x264 | 0x1c89 | 0x1c8a | 0x1fd3 | 0x1fe3 | 0xa7cb..=0xa7dc | 0xfb05 | 0xfb06 | 0x10d50..=0x10d85
    )
}

/// `text` as a string literal of Go.
pub(super) fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for symbol in text.chars() {
        let code = u32::from(symbol);
        match symbol {
            '"' | '\\' => quoted.extend(['\\', symbol]),
            ' '..='~' => quoted.push(symbol),
            '\x07'..='\r' => {
                quoted.extend(['\\'].into_iter().chain("abtnvfr".chars().nth(code as usize - 7)))
            }
            '\0'..='\x7f' => quoted += &format!("\\x{code:02x}"),
            _ if is_in(&PRINTABLE_CLASS, symbol) => quoted.push(symbol),
            '\0'..='\u{ffff}' => quoted += &format!("\\u{code:04x}"),
            _ => quoted += &format!("\\U{code:08x}"),
        }
    }
    quoted + "\""
}

fn is_in(class: &Class, symbol: char) -> bool {
    class.as_ref().is_some_and(|class| class.is_match(&*symbol.encode_utf8(&mut [0; 4])))
}
