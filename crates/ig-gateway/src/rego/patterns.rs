//! Gives regexes and globs the meaning that they have in OPA.

use std::sync::Arc;

use regorus::Value;

/// In Go, `\d`, `\s`, `\w` and `\b` are ASCII. Read as Unicode, they would match more, and
/// something as short as `\w{8}` would be over regorus's size limit.
pub(super) fn from_re2(regex: &str) -> Arc<str> {
    let mut translated = String::with_capacity(regex.len());
    let mut symbols = regex.chars();
    while let Some(symbol) = symbols.next() {
        if symbol != '\\' {
            translated.push(symbol);
            continue;
        }
        match symbols.next() {
            Some('d') => translated.push_str("[0-9]"),
            Some('D') => translated.push_str("[^0-9]"),
            Some('s') => translated.push_str(r"[\t\n\f\r ]"),
            Some('S') => translated.push_str(r"[^\t\n\f\r ]"),
            Some('w') => translated.push_str("[0-9A-Za-z_]"),
            Some('W') => translated.push_str("[^0-9A-Za-z_]"),
            Some('b') => translated.push_str(r"(?-u:\b)"),
            Some('B') => translated.push_str(r"(?-u:\B)"),
            // Plain characters in Go, and word boundaries in Rust.
            Some(angle @ ('<' | '>')) => translated.push(angle),
            other => translated.extend(['\\'].into_iter().chain(other)),
        }
    }
    translated.into()
}

/// The regex for a glob. In regorus's own matcher `*` crosses a `:` delimiter, and `**` may stop
/// at a `/`.
pub(super) fn from_glob(glob: &str, delimiters: &Value) -> Option<String> {
    let undelimited = match delimiters {
        Value::Null => ".".to_owned(),
        Value::Array(list) if list.is_empty() => "[^.]".to_owned(),
        Value::Array(list) => {
            let escaped = list.iter().map(|delimiter| {
                let delimiter = delimiter.as_string().ok()?;
                (delimiter.chars().count() == 1).then(|| regex::escape(delimiter))
            });
            format!("[^{}]", escaped.collect::<Option<String>>()?)
        }
        _ => return None,
    };
    let literal = |symbol: char| regex::escape(symbol.encode_utf8(&mut [0; 4]));

    let mut regex = String::from("(?s)^");
    let mut open_braces = 0_usize;
    let mut symbols = glob.chars().peekable();
    while let Some(symbol) = symbols.next() {
        match symbol {
            '*' if symbols.next_if_eq(&'*').is_some() => regex += ".*",
            '*' => regex.extend([&undelimited, "*"]),
            '?' => regex += &undelimited,
            '[' => {
                regex += if symbols.next_if_eq(&'!').is_some() { "[^" } else { "[" };
                while let Some(member) = symbols.next_if(|symbol| *symbol != ']') {
                    match member {
                        '-' => regex.push('-'),
                        '\\' => regex += &literal(symbols.next()?),
                        _ => regex += &literal(member),
                    }
                }
                regex.push(symbols.next()?);
            }
            '{' => {
                open_braces += 1;
                regex += "(?:";
            }
            ',' if open_braces > 0 => regex.push('|'),
            '}' if open_braces > 0 => {
                open_braces -= 1;
                regex.push(')');
            }
            '\\' => regex += &literal(symbols.next()?),
            _ => regex += &literal(symbol),
        }
    }
    Some(regex + "$")
}
