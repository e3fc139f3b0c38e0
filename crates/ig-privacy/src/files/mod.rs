//! Protects and restores whole files. Every byte that is not replaced stays as it was.
//!
//! All formats but JSON go through in pieces, so memory grows only with the longest row and with
//! the vault. A value is then caught from the piece in which it is first found, about 1 MB, onwards.

mod batch;
mod csv;
mod lines;
mod reader;

use std::io::{self, Read, Write};
use std::{fmt, path::Path, str::FromStr};

use batch::{Batch, Splitter};
use reader::Reader;

use crate::passage::Passage;
use crate::protect::Protector;
use crate::vault::Waiting;
use crate::{ConfigError, Error, RestoreOptions, Session, restore};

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
}

/// A row that could not be read, and so was left out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
#[non_exhaustive]
pub struct BadRow {
    /// The line on which it starts, counted from 1.
    pub line: u64,
    /// What is wrong. It never quotes the row.
    pub problem: String,
}

/// Why a file was not finished. What was written until then is sound.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// Nothing from this line on can be understood.
    #[error(transparent)]
    Unreadable(BadRow),
    /// The input failed.
    #[error("cannot read the input: {0}")]
    Read(io::Error),
    /// The output failed.
    #[error("cannot write the output: {0}")]
    Write(io::Error),
    /// The engine failed.
    #[error(transparent)]
    Privacy(#[from] Error),
}

/// A file to go through, and where the result goes.
pub struct Transfer<'a> {
    /// How the input is laid out.
    pub format: Format,
    /// What to read.
    pub input: &'a mut dyn Read,
    /// Where to write. It is flushed after each piece.
    pub output: &'a mut dyn Write,
    /// Told of each row that is left out. The rest of the file still goes through.
    pub on_bad_row: &'a mut dyn FnMut(BadRow),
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
}

impl FromStr for Format {
    type Err = ConfigError;

    fn from_str(name: &str) -> Result<Self, ConfigError> {
        match name {
            "text" => Ok(Self::Text),
            "json" => Ok(Self::Json),
            "jsonl" => Ok(Self::JsonLines),
            "csv" => Ok(Self::Csv),
            _ => Err(ConfigError::invalid("format", "it must be text, json, jsonl or csv")),
        }
    }
}

impl Transfer<'_> {
    /// Protects the file, with every detector. Each value is stored before its placeholder is written.
    pub fn protect(self, session: &Session) -> Result<(), FileError> {
        let mut protector = Protector::new(session, Waiting::Blocking);
        self.run(session, |passages| pollster::block_on(protector.protect_part(passages)))
    }

    /// Restores the file, with all that the store has of the scope.
    pub fn restore(self, session: &Session, options: &RestoreOptions) -> Result<(), FileError> {
        self.run(session, |passages| {
            // The other end of a pipe may still be protecting.
            pollster::block_on(session.refresh())?;
            restore::restore(session, passages, options)
        })
    }

    fn run(
        self,
        session: &Session,
        mut change: impl FnMut(&mut [Passage<'_>]) -> Result<(), Error>,
    ) -> Result<(), FileError> {
        let mut splitter: Box<dyn Splitter> = match self.format {
            Format::Text => Box::new(lines::Text::default()),
            Format::Json => Box::new(lines::Json),
            Format::JsonLines => Box::new(lines::JsonLines),
            Format::Csv => Box::new(csv::Csv::new(session.classifier())),
        };
        let (mut reader, mut out) = (Reader::new(self.input), String::new());
        while let Some(piece) = reader.next_piece()? {
            let mut batch = Batch::new(piece);
            let taken = splitter.split(&mut batch).map_err(FileError::Unreadable)?;
            batch.bad_rows.drain(..).for_each(&mut *self.on_bad_row);
            change(&mut batch.passages)?;
            batch.write(taken, &mut out);
            let written = self.output.write_all(out.as_bytes());
            written.and_then(|()| self.output.flush()).map_err(FileError::Write)?;
            out.clear();
            reader.consume(taken);
        }
        Ok(())
    }
}

impl fmt::Debug for Transfer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transfer").field("format", &self.format).finish_non_exhaustive()
    }
}
