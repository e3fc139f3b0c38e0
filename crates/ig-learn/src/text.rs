//! Escapes the names that agents and servers chose, so that they cannot inject TOML.

use std::fmt;

use ig_core::Printable;

/// A TOML string. JSON's escapes are TOML's too.
pub(crate) fn quoted(text: &str) -> String {
    Printable(serde_json::Value::from(text)).to_string()
}

/// One line of comment, whatever `text` holds.
pub(crate) fn comment(f: &mut fmt::Formatter<'_>, text: impl fmt::Display) -> fmt::Result {
    writeln!(f, "# {}", Printable(text))
}

/// Formats a count. A single occurrence is pointed out, since it may have been a mistake or an
/// attack.
pub(crate) fn seen(count: u64) -> String {
    if count == 1 { "seen only once".into() } else { format!("seen {count} times") }
}
