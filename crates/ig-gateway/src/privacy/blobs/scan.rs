//! Finds placeholders and blocked markers inside base64, wherever that stands in a JSON text.

use ig_privacy::files::base64::decode_base64;

use std::sync::LazyLock;

use regex::{Regex, bytes};

static PATTERNS: LazyLock<Option<Patterns>> = LazyLock::new(Patterns::new);

struct Patterns {
    /// Matches a run of base64 that is long enough for the shortest placeholder, across any number
    /// of lines.
    run: Regex,
    /// Matches the base64 of a `[` and a capital letter, at each of the three offsets, in 8-bit and
    /// 16-bit text. Few ordinary words match.
    bracket: Regex,
    escape: Regex,
    marker: bytes::Regex,
}

impl Patterns {
    fn new() -> Option<Self> {
        let bracket = "W[01]|[FVl1]t.[M-X]|[BFJNRVZdhlptx159]b[Q-X]|WwB|[FVl1]sA[Q-W]|bA[EF]";
        Some(Self {
            run: Regex::new(r"(?:[A-Za-z0-9+/_-]|\\+[/rnu]){12,}").ok()?,
            bracket: Regex::new(bracket).ok()?,
            escape: Regex::new(r"\\+(?:[/rn]|u002[bBfF])?").ok()?,
            marker: bytes::Regex::new(r"\[[A-Z][A-Z0-9_]*_[A-Za-z0-9]+\]").ok()?,
        })
    }
}

/// The decoded texts that look like placeholders or markers, each followed by a space. It is empty
/// for an ordinary call.
pub(super) fn encoded_markers(json: &str) -> String {
    let mut found = String::new();
    let Some(patterns) = &*PATTERNS else { return found };
    for run in patterns.run.find_iter(json) {
        let symbols = patterns.escape.replace_all(run.as_str(), unescape);
        if !patterns.bracket.is_match(&symbols) {
            continue;
        }
        // A word or a path may run into the base64, so it may start at any offset.
        for lead in ["", "A", "AA", "AAA"] {
            let mut whole = [lead, &symbols].concat();
            whole.push_str(&"A".repeat(whole.len().next_multiple_of(4) - whole.len()));
            let mut decoded = decode_base64(&whole).unwrap_or_default();
            // Dropping the zero bytes turns a marker in UTF-16 into ASCII.
            decoded.retain(|byte| *byte != 0);
            for marker in patterns.marker.find_iter(&decoded) {
                found.push_str(&String::from_utf8_lossy(marker.as_bytes()));
                found.push(' ');
            }
        }
    }
    found
}

/// The symbol that an escape stands for. A line break stands for none.
fn unescape(escape: &regex::Captures<'_>) -> &'static str {
    match escape.get(0).and_then(|whole| whole.as_str().chars().last()) {
        Some('/' | 'f' | 'F') => "/",
        Some('b' | 'B') => "+",
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ig_privacy::files::base64::encode_base64;

    #[test]
    fn a_marker_is_found_at_every_offset_in_either_width() {
        for capital in 'A'..='Z' {
            for lead in ["", "a", "ab", "???>>>"] {
                let marker = format!("[{capital}MAIL_1]");
                let text = format!("{lead}{marker}");
                let wide: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
                for bytes in [text.as_bytes(), &wide] {
                    let base64 = encode_base64(bytes).replace('/', r"\/").replace('+', r"\u002B");
                    let json = format!(r#"{{"a":"word\n{base64}"}}"#);
                    assert_eq!(encoded_markers(&json), format!("{marker} "), "{json}");
                }
            }
        }
        assert_eq!(encoded_markers(r#"{"path":"/srv/results/W0rld/defaultValue"}"#), "");
    }
}
