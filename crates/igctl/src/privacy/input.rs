//! The file or standard input that a command reads, and its progress bar.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;
use ig_core::Printable;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output;

#[derive(Args)]
pub(crate) struct InputArgument {
    /// The file to read [default: standard input]
    file: Option<PathBuf>,
}

pub(super) struct Input {
    pub(super) reader: Box<dyn BufRead>,
    pub(super) progress: Progress,
    /// The file under `reader`, if it is one that can be read twice.
    file: Option<File>,
}

pub(super) struct Progress {
    bar: ProgressBar,
    bad_rows: u64,
}

impl InputArgument {
    pub(crate) fn path(&self) -> Option<&Path> {
        self.file.as_deref().filter(|path| *path != Path::new("-"))
    }

    pub(crate) fn read_text(&self) -> anyhow::Result<String> {
        io::read_to_string(self.open()?.reader).context("cannot read the text")
    }

    /// Opens the input, and waits until it has data or has ended.
    pub(super) fn open(&self) -> anyhow::Result<Input> {
        let name = self.path().map_or("standard input".into(), |path| path.display().to_string());
        let cannot_read = || format!("cannot read {name}");
        let file = self.path().map(File::open).transpose().with_context(cannot_read)?;
        let metadata = file.as_ref().and_then(|file| file.metadata().ok());
        let size = metadata.filter(|it| it.is_file()).map(|it| it.len());
        let regular = file.as_ref().filter(|_| size.is_some()).map(File::try_clone);
        let regular = regular.transpose().with_context(cannot_read)?;
        let bar = bar(size.filter(|size| *size > 0))?;
        let source: Box<dyn Read> = match file {
            Some(file) => Box::new(file),
            None => Box::new(io::stdin()),
        };
        let mut reader = BufReader::with_capacity(1 << 20, bar.wrap_read(source));
        reader.fill_buf().with_context(cannot_read)?;
        Ok(Input {
            reader: Box::new(reader),
            progress: Progress { bar, bad_rows: 0 },
            file: regular,
        })
    }
}

impl Input {
    /// What has arrived and was not yet read.
    pub(super) fn start(&mut self) -> anyhow::Result<&[u8]> {
        self.reader.fill_buf().context("cannot read the input")
    }

    /// Lets `read` make a first pass over the input, and then rewinds it. `None` if it is a pipe.
    pub(super) fn read_ahead<T>(
        &mut self,
        read: impl FnOnce(&mut dyn Read) -> T,
    ) -> anyhow::Result<Option<T>> {
        let Some(file) = &mut self.file else { return Ok(None) };
        let bar = &self.progress.bar;
        bar.inc_length(bar.length().unwrap_or(0));
        let outcome = read(&mut self.reader);
        // Discard what is still buffered, or it would be read before the start of the file.
        io::copy(&mut self.reader, &mut io::sink()).context("cannot read the input")?;
        file.rewind().context("cannot read the input a second time")?;
        Ok(Some(outcome))
    }
}

/// A progress bar. It is drawn only on a terminal, and not if standard output is a terminal too.
fn bar(size: Option<u64>) -> anyhow::Result<ProgressBar> {
    let (bar, template) = match size {
        _ if io::stdout().is_terminal() => return Ok(ProgressBar::hidden()),
        Some(size) => (ProgressBar::new(size), "{wide_bar} {bytes}/{total_bytes} {eta}"),
        None => (ProgressBar::no_length(), "{spinner} {bytes} {bytes_per_sec}"),
    };
    Ok(bar
        .with_style(ProgressStyle::with_template(template)?)
        .with_finish(ProgressFinish::AndClear))
}

impl Progress {
    pub(super) fn bad_row(&mut self, problem: impl std::fmt::Display) {
        self.bad_rows += 1;
        self.bar.suspend(|| output::note(format_args!("error: {}", Printable(problem))));
    }

    /// Fails if any row was bad.
    pub(super) fn finish(self) -> anyhow::Result<()> {
        self.bar.finish_and_clear();
        let rows = if self.bad_rows == 1 { "row was" } else { "rows were" };
        ensure!(self.bad_rows == 0, "{} {rows} left out; the rest is complete", self.bad_rows);
        Ok(())
    }
}
