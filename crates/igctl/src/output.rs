//! Data goes to standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use ig_capability::Token;
use ig_core::Printable;

pub(crate) fn data(line: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
}

/// Prints a line to standard error, and ignores a failure to write it.
pub(crate) fn note(line: impl Display) {
    // Standard error is unbuffered, and a line written in pieces can interleave with the log.
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// The token as indented JSON, in the wire's order of fields.
pub(crate) fn indented(token: &Token) -> anyhow::Result<String> {
    indent(token.to_json().expose())
}

/// `json` on several lines that are safe to show in a terminal.
pub(crate) fn indent(json: &str) -> anyhow::Result<String> {
    let mut indented = Vec::new();
    serde_transcode::transcode(
        &mut serde_json::Deserializer::from_str(json),
        &mut serde_json::Serializer::pretty(&mut indented),
    )?;
    let lines = str::from_utf8(&indented)?.lines().map(|line| Printable(line).to_string());
    Ok(lines.collect::<Vec<_>>().join("\n"))
}
