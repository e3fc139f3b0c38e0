//! How an input is laid out and encoded.

use std::io::{self, BufReader, Read};

use clap::Args;
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use ig_core::Printable;
use ig_privacy::files::{FileError, Format, Notice};

use super::input::InputArgument;
use crate::output;

#[derive(Args)]
pub(super) struct FormatFlags {
    /// The input's format: text, json, jsonl, csv or eml [default: by the file's extension. Without
    /// one, a mail with parts in base64 is eml, and the rest is text]
    #[arg(long)]
    format: Option<Format>,
    /// The input's encoding, such as windows-1252. The output is always UTF-8 [default: UTF-8, or
    /// UTF-16 if there is a byte order mark]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
}

impl FormatFlags {
    /// The format that the flag or the file's extension names.
    pub(super) fn named_format(&self, input: &InputArgument) -> Option<Format> {
        self.format.or(input.path().map(Format::of).filter(|format| *format != Format::Text))
    }

    /// `input` as UTF-8. What should be UTF-8 already is not touched, so a bad byte stays an error.
    pub(super) fn decode<R: Read>(&self, input: R) -> impl Read + use<R> {
        let encoding = self.encoding.filter(|encoding| *encoding != UTF_8);
        // The decoder first reads only three bytes, which is too few to detect UTF-8, so buffer the
        // input.
        let claimed = encoding.filter(|encoding| encoding.is_ascii_compatible());
        let input = BufReader::new(NotUtf8 { input, claimed });
        DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .bom_override(true)
            .utf8_passthru(encoding.is_none())
            .build(input)
    }
}

/// Fails if an input is UTF-8 although another encoding was named, which would garble its accents.
struct NotUtf8<R> {
    input: R,
    /// The encoding that the user named. It is `None` once the input has been checked.
    claimed: Option<&'static Encoding>,
}

impl<R: Read> Read for NotUtf8<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.input.read(buffer)?;
        let bytes = buffer.get(..len).unwrap_or_default();
        let Some(claimed) = self.claimed.take_if(|_| !bytes.is_ascii()) else { return Ok(len) };
        let is_utf8 = match str::from_utf8(bytes) {
            // A byte order mark overrides the name.
            Ok(text) => !text.starts_with('\u{feff}'),
            // The read may have ended inside a character.
            Err(error) => {
                error.error_len().is_none() && !bytes.split_at(error.valid_up_to()).0.is_ascii()
            }
        };
        if is_utf8 {
            let name = claimed.name();
            return Err(io::Error::other(format!(
                "it is UTF-8 and not {name}; leave out --encoding (the output of `igctl protect` \
                 is always UTF-8)"
            )));
        }
        Ok(len)
    }
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("no encoding has this name; try windows-1252, utf-16le, macintosh or shift_jis")
}

pub(super) fn warn_of(notices: &[Notice]) {
    for notice in notices {
        output::note(format_args!("warning: {}", Printable(notice)));
    }
}

/// Adds advice about the command-line flags that could fix the error.
pub(super) fn explain(error: FileError) -> anyhow::Error {
    match error {
        FileError::Write(error) => anyhow::Error::new(error).context("cannot write the output"),
        FileError::Encoding(problem) => anyhow::anyhow!(
            "{problem}, or name its encoding, such as --encoding windows-1252 or --encoding utf-16le"
        ),
        error => error.into(),
    }
}
