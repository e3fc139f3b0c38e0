use std::path::Path;
use std::str::FromStr;

use super::text::has_base64_part;
use crate::ConfigError;

/// How a file is laid out. All are UTF-8, with or without a byte order mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Plain text.
    Text,
    /// JSON, read whole.
    Json,
    /// A JSON value on each line.
    JsonLines,
    /// Cells between commas, semicolons, tabs or bars. The header says what each column holds.
    Csv,
    /// A mail, read whole and written anew in plain UTF-8. It needs the `eml` feature.
    Eml,
}

impl Format {
    /// The format that a file's extension names, or else text.
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "ndjson" => Self::JsonLines,
            "tsv" => Self::Csv,
            extension => extension.parse().unwrap_or(Self::Text),
        }
    }

    /// Guesses the format from the first bytes, for an input whose name does not indicate one.
    ///
    /// The result is text, unless the input is a single mail with a base64 part, which the text
    /// format could only hide as a whole.
    pub fn of_start(start: &[u8]) -> Self {
        let start = String::from_utf8_lossy(start);
        let lines = start.trim_start_matches('\u{feff}').lines();
        let headers = lines.take_while(|line| !line.is_empty());
        let mut names = headers.filter(|line| !line.starts_with([' ', '\t'])).map(header_name);
        let is_mail = names.clone().all(|name| name.is_some())
            && names.any(|name| name.is_some_and(|name| name.eq_ignore_ascii_case("from")));
        if is_mail && has_base64_part(&start) { Self::Eml } else { Self::Text }
    }
}

fn header_name(line: &str) -> Option<&str> {
    let (name, _) = line.split_once(':')?;
    name.bytes().all(|byte| byte.is_ascii_graphic()).then_some(name)
}

impl FromStr for Format {
    type Err = ConfigError;

    fn from_str(name: &str) -> Result<Self, ConfigError> {
        match name {
            "text" => Ok(Self::Text),
            "json" => Ok(Self::Json),
            "jsonl" => Ok(Self::JsonLines),
            "csv" => Ok(Self::Csv),
            "eml" => Ok(Self::Eml),
            _ => Err(ConfigError::invalid("format", "it must be text, json, jsonl, csv or eml")),
        }
    }
}
