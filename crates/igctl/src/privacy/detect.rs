use std::io::{self, BufRead, BufReader, Write};

use anyhow::Context;
use clap::Args;
use ig_privacy::files::{self, Format};
use ig_privacy::{Detection, EntityType, Policy, Privacy};
use serde::{Deserialize, Serialize};

use super::format::{self, FormatFlags};
use super::input::{Input, InputArgument};
use super::policy::PolicyFlags;

/// Find the personal data in a text, and print its types and byte offsets as JSON
#[derive(Args)]
#[command(after_help = "Example:\n  echo 'Mail ines@fernmail.net' | igctl detect")]
pub(crate) struct Detect {
    /// Read one {"text": ...} object per line, and print one result per line
    #[arg(long, conflicts_with = "format")]
    jsonl: bool,
    #[command(flatten)]
    flags: FormatFlags,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    input: InputArgument,
}

#[derive(Deserialize)]
struct Question {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Spans(Vec<Span>),
    Error(&'static str),
}

#[derive(Serialize)]
struct Span {
    start: usize,
    end: usize,
    r#type: EntityType,
    confidence: f32,
}

impl Detect {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        let config = self.policy.read()?;
        let Input { reader, mut progress, .. } = self.input.open()?;
        let mut reader = BufReader::new(self.flags.decode(reader));
        if !self.jsonl {
            let session = Privacy::builder().policy(config).build()?.session("detect");
            let format = self.flags.named_format(&self.input).unwrap_or(Format::Text);
            let findings =
                files::detect(&session, format, &mut reader, &mut |row| progress.bad_row(row));
            let findings = findings.map_err(format::explain)?;
            print(&answer(findings.detections))?;
            format::warn_of(&findings.notices);
            return progress.finish();
        }
        let policy = Policy::default().layered(config)?;
        for (line, number) in reader.split(b'\n').zip(1_u64..) {
            let line = line.context("cannot read the input")?;
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            match serde_json::from_slice(line) {
                Ok(ig_core::strict::Object(Question { text })) => print(&spans(&policy, &text)?)?,
                Err(_) if line.is_empty() => crate::output::data("")?,
                // The parser's message may quote the line, so it is not shown. Printing an answer
                // keeps the output lines aligned with the input.
                Err(_) => {
                    let problem = "expected a JSON object in UTF-8 whose `text` is a string";
                    progress.bad_row(format_args!("line {number}: {problem}"));
                    print(&Answer::Error(problem))?;
                }
            }
        }
        progress.finish()
    }
}

fn spans(policy: &Policy, text: &str) -> anyhow::Result<Answer> {
    Ok(answer(pollster::block_on(policy.detect(text))?))
}

fn answer(detections: Vec<Detection>) -> Answer {
    let spans = detections.into_iter().map(|found| Span {
        start: found.range.start,
        end: found.range.end,
        r#type: found.entity,
        confidence: found.confidence,
    });
    Answer::Spans(spans.collect())
}

fn print(answer: &Answer) -> anyhow::Result<()> {
    Ok(io::stdout().write_all((serde_json::to_string(answer)? + "\n").as_bytes())?)
}
