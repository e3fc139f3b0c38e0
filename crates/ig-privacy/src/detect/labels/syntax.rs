//! Tells configuration files, whose values need no quotes, from code, whose bare words are
//! variables.

use crate::text::{Text, is_identifier};

/// How far above a setting the header of its section is sought, in bytes.
const LONGEST_SECTION: usize = 256;

/// The syntax around a label, which says what may end its value and how far to trust it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LabelSyntax {
    /// `?a=b&c=d`
    Query,
    /// `A=b` in an environment file, `a = b` in an INI file, or `a=b;` in a connection string.
    Setting,
    /// `a: b`
    Colon,
    /// `a = b`, as a program has it.
    Assignment,
}

impl LabelSyntax {
    pub(super) fn is_of_programs(self) -> bool {
        matches!(self, Self::Colon | Self::Assignment)
    }

    /// The syntax of the sign at `sign`, whose value starts at `start`.
    pub(super) fn of(text: &str, sign: usize, start: usize) -> Self {
        if text.byte(sign) != b'=' {
            return if text.byte(sign + 1) == b'=' { Self::Assignment } else { Self::Colon };
        }
        let key_end = text.run_start(sign, 24, is_padding);
        let key_start =
            text.run_start(key_end, 48, |byte| is_identifier(byte) || b".-[]".contains(&byte));
        let key = text.piece(key_start..key_end);
        let value_end = text.run_end(start, 64, |byte| byte.is_ascii_graphic() && byte != b'&');
        if key.is_empty() || key_end < sign || start > sign + 1 {
            let is_setting = is_padding(text.byte(sign + 1))
                && matches!(text.byte(value_end), 0 | b'\n' | b'\r')
                && is_line_of_settings(text, key_start, text.piece(start..value_end));
            return if is_setting { Self::Setting } else { Self::Assignment };
        }
        match text.behind(key_start, 1) {
            b'?' | b'&' => Self::Query,
            _ if is_next_parameter(text, value_end) => Self::Query,
            0 | b'\n' | b';' => Self::Setting,
            _ if key.starts_with("--") || !key.contains(char::is_lowercase) => Self::Setting,
            _ => Self::Assignment,
        }
    }
}

/// Whether `&name=` is at `at`. An `=` on the next line belongs to the next setting.
fn is_next_parameter(text: &str, at: usize) -> bool {
    text.byte(at) == b'&'
        && text.byte(text.run_end(at, 23, |byte| byte > b' ' && byte != b'=')) == b'='
}

/// Whether the line is a setting. Under a `[section]` header every line is. Elsewhere it must not
/// be indented or look like code.
fn is_line_of_settings(text: &str, key_start: usize, value: &str) -> bool {
    let line_start = text.run_start(key_start, 16, is_padding);
    let is_statement = line_start < key_start
        || value.contains(['_', ';', ','])
        || text.after(key_start, 5) == "self.";
    let is_header = |line: &str| line.starts_with('[') && line.ends_with(']');
    matches!(text.behind(line_start, 1), 0 | b'\n')
        && (!is_statement || text.before(line_start, LONGEST_SECTION).lines().any(is_header))
}

pub(super) fn is_padding(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}
