//! Labelled texts: one `{"text", "spans": [{"start", "end", "type"}]}` to a line.

use std::{collections::BTreeSet, fs, path::Path};

use anyhow::{Context, Result, ensure};
use ig_privacy::Detection;
use serde::Deserialize;

#[derive(Debug, Deserialize)]
pub(super) struct Row {
    pub(super) text: String,
    pub(super) spans: BTreeSet<Span>,
}

/// A labelled or a predicted value, in UTF-8 bytes.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(super) struct Span {
    pub(super) start: usize,
    pub(super) end: usize,
    #[serde(rename = "type")]
    pub(super) kind: String,
}

impl From<Detection> for Span {
    fn from(Detection { entity, range, .. }: Detection) -> Self {
        Self { start: range.start, end: range.end, kind: entity.to_string() }
    }
}

pub(super) fn read(file: &Path) -> Result<Vec<Row>> {
    let (bytes, file) = (fs::read(file), file.display());
    let bytes = bytes.with_context(|| format!("cannot read {file}"))?;
    let rows = (1..)
        .zip(bytes.split(|&byte| byte == b'\n'))
        .filter(|(_, line)| !line.trim_ascii().is_empty())
        .map(|(number, line)| parse(line).with_context(|| format!("{file}:{number}")))
        .collect::<Result<Vec<_>>>()?;
    ensure!(!rows.is_empty(), "{file} has no texts");
    Ok(rows)
}

fn parse(line: &[u8]) -> Result<Row> {
    let row: Row = serde_json::from_slice(line).context("not a labelled text")?;
    for Span { start, end, .. } in &row.spans {
        let length = row.text.len();
        ensure!(
            start <= end && *end <= length,
            "{start}..{end} is not within the text's {length} bytes"
        );
    }
    Ok(row)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_line_is_named_and_an_empty_file_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let refusal = |contents: &[u8]| {
            fs::write(&file, contents).unwrap();
            let error = format!("{:#}", read(file.path()).unwrap_err());
            error.strip_prefix(file.path().to_str().unwrap()).unwrap().to_owned()
        };
        assert_eq!(refusal(b"\n \n"), " has no texts");
        assert!(refusal(b"\n\xff").starts_with(":2: not a labelled text"));
        assert!(
            refusal(b"{\"text\":\"\",\"spans\":[]}\r\n\n{\"text\":\"\"}")
                .starts_with(":3: not a labelled text: missing field `spans`")
        );
        assert_eq!(
            refusal(br#"{"text":"ab","spans":[{"start":1,"end":3,"type":"PERSON"}]}"#),
            ":1: 1..3 is not within the text's 2 bytes"
        );
    }
}
