//! A server's `envFile`, read as the desktop clients read it.
//!
//! Rust's dotenv libraries follow a shell, so they would cut a password short at a `$`, and refuse
//! a value with a space or a Windows path.

use ig_core::SecretString;

/// The variables in their order. An error names a line, and never quotes it.
pub(crate) fn parse(text: &str) -> Result<Vec<(String, SecretString)>, String> {
    let text = SecretString::from(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
    let mut variables = Vec::new();
    let mut rest = text.expose().trim_start();
    while !rest.is_empty() {
        if rest.starts_with('#') {
            rest = after_line(rest);
        } else {
            let (name, value, after) = assignment(rest).ok_or_else(|| {
                let before = text.expose().strip_suffix(rest).unwrap_or_default();
                let line = before.matches('\n').count() + 1;
                format!("line {line} is not NAME=VALUE, or its quotes do not match")
            })?;
            variables.push((name.into(), value));
            rest = after;
        }
        rest = rest.trim_start();
    }
    Ok(variables)
}

/// The name and the value that `text` starts with, and the text that follows their line.
fn assignment(text: &str) -> Option<(&str, SecretString, &str)> {
    let (name, value) = text.strip_prefix("export ").unwrap_or(text).split_once(['=', ':'])?;
    let name = name.trim_matches([' ', '\t']);
    if name.is_empty() || name.contains(char::is_whitespace) {
        return None;
    }
    let value = value.trim_start_matches([' ', '\t']);
    let Some(quote) = value.chars().next().filter(|first| "\"'`".contains(*first)) else {
        let plain = value.split(['\n', '#']).next()?.trim_end();
        return Some((name, plain.into(), after_line(value)));
    };
    // The closing quote is the first one that is followed by nothing but a comment on its line.
    let quoted = value.strip_prefix(quote)?;
    let (inner, after) = quoted.match_indices(quote).find_map(|(end, _)| {
        let (inner, after) = quoted.split_at_checked(end)?;
        let after = after.strip_prefix(quote)?.trim_start_matches([' ', '\t']);
        (after.is_empty() || after.starts_with(['\n', '#'])).then_some((inner, after))
    })?;
    let value =
        if quote == '"' { inner.replace("\\n", "\n").replace("\\r", "\r") } else { inner.into() };
    Some((name, value.into(), after_line(after)))
}

fn after_line(text: &str) -> &str {
    text.split_once('\n').map_or("", |(_, rest)| rest)
}
