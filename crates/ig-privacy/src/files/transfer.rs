use std::fmt;
use std::io::{self, Read, Write};

use super::batch::Batch;
use super::pieces::Reading;
use super::{BadRow, FileError, Format, Notice};
use crate::passage::Passage;
use crate::protect::Protector;
use crate::vault::WaitMode;
use crate::{Error, RestoreOptions, Session, restore};

/// An input file to protect or restore, and the output to write to.
///
/// ```
/// # use ig_privacy::*;
/// # let session = Privacy::new()?.session("chat");
/// use ig_privacy::files::{Format, Transfer};
///
/// let mut output = Vec::new();
/// let transfer = Transfer {
///     format: Format::Csv,
///     input: &mut "id,password\n7,hunter2\n".as_bytes(),
///     output: &mut output,
///     on_bad_row: &mut |row| eprintln!("{row}"),
/// };
/// transfer.protect(&session)?;
/// assert_eq!(output, b"id,password\n7,[BLOCKED_PASSWORD]\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[expect(clippy::exhaustive_structs, reason = "callers write it as a literal")]
pub struct Transfer<'a> {
    /// How the input is laid out.
    pub format: Format,
    /// What to read.
    pub input: &'a mut dyn Read,
    /// Where to write. It is flushed after each piece.
    pub output: &'a mut dyn Write,
    /// Called for each row that is left out. The rest of the file is still processed.
    pub on_bad_row: &'a mut dyn FnMut(BadRow),
}

/// A first pass over a file, which finds its values and writes no output.
///
/// Protecting the file [after this pass](Transfer::protect_after) also hides the mentions of a
/// value that come before the piece in which it is detected.
///
/// ```
/// # use ig_privacy::*;
/// # let session = Privacy::new()?.session("chat");
/// use ig_privacy::files::{Format, Preview, Transfer};
///
/// let file = "tr0ub4dor\npassword=tr0ub4dor\n";
/// let preview = Preview::read(&session, Format::Text, &mut file.as_bytes())?;
/// let mut output = Vec::new();
/// let transfer = Transfer {
///     format: Format::Text,
///     input: &mut file.as_bytes(),
///     output: &mut output,
///     on_bad_row: &mut drop,
/// };
/// transfer.protect_after(preview)?;
/// assert!(output.starts_with(b"[BLOCKED_PASSWORD]\n"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Preview<'a> {
    session: &'a Session,
    protector: Protector<'a>,
}

impl<'a> Preview<'a> {
    /// Reads `input` to its end, and stores its values.
    ///
    /// # Errors
    ///
    /// If the input or the engine fails. Problems in the file's content are left for the second
    /// pass.
    pub fn read(
        session: &'a Session,
        format: Format,
        input: &mut dyn Read,
    ) -> Result<Self, FileError> {
        let mut protector = session.protector(WaitMode::Blocking).for_file();
        protector.is_preview = true;
        let transfer = Transfer { format, input, output: &mut io::sink(), on_bad_row: &mut drop };
        // JSON is protected in one piece anyway.
        if format != Format::Json {
            match transfer.protect_with(session, &mut protector) {
                Ok(_)
                | Err(
                    FileError::Unreadable(_) | FileError::Encoding(_) | FileError::WrongKind(_),
                ) => {}
                Err(error) => return Err(error),
            }
        }
        protector.is_preview = false;
        Ok(Self { session, protector })
    }
}

impl Transfer<'_> {
    /// Protects the file, with every detector. Each value is stored before its placeholder is written.
    ///
    /// # Errors
    ///
    /// If the input, the output or the engine fails, or the file cannot be understood.
    pub fn protect(self, session: &Session) -> Result<(), FileError> {
        self.protect_with_notices(session, None).map(drop)
    }

    /// As [`protect`](Self::protect), for the file that `preview` has read, from its start again.
    ///
    /// # Errors
    ///
    /// If the input, the output or the engine fails, or the file cannot be understood.
    pub fn protect_after(self, preview: Preview<'_>) -> Result<(), FileError> {
        self.protect_with_notices(preview.session, Some(preview)).map(drop)
    }

    /// Protects the file, after its `preview` if it had one, and returns what the user should know.
    ///
    /// # Errors
    ///
    /// If the input, the output or the engine fails, or the file cannot be understood.
    pub fn protect_with_notices(
        self,
        session: &Session,
        preview: Option<Preview<'_>>,
    ) -> Result<Vec<Notice>, FileError> {
        if let Some(mut preview) = preview {
            return self.protect_with(preview.session, &mut preview.protector);
        }
        if self.format != Format::Eml {
            return self
                .protect_with(session, &mut session.protector(WaitMode::Blocking).for_file());
        }
        // A mail is read whole anyway, so preview it: its body may identify a value in its subject.
        let mut mail = Vec::new();
        self.input.read_to_end(&mut mail).map_err(FileError::Read)?;
        let mut preview = Preview::read(session, self.format, &mut mail.as_slice())?;
        let Self { format, output, on_bad_row, .. } = self;
        let transfer = Transfer { format, input: &mut mail.as_slice(), output, on_bad_row };
        transfer.protect_with(session, &mut preview.protector)
    }

    fn protect_with(
        self,
        session: &Session,
        protector: &mut Protector<'_>,
    ) -> Result<Vec<Notice>, FileError> {
        self.run(session, |passages| pollster::block_on(protector.protect_part(passages)))
    }

    /// Restores the file, with all that the store has of the scope.
    ///
    /// # Errors
    ///
    /// If the input, the output or the engine fails, or the file cannot be understood.
    pub fn restore(self, session: &Session, options: &RestoreOptions) -> Result<(), FileError> {
        self.run(session, |passages| {
            // In a pipeline, the process that writes the input may still be adding placeholders.
            session.refresh_sync()?;
            restore::restore(&session.scope, &session.policy.0, passages, options).map(drop)
        })
        .map(drop)
    }

    fn run(
        self,
        session: &Session,
        mut change: impl FnMut(&mut [Passage<'_>]) -> Result<(), Error>,
    ) -> Result<Vec<Notice>, FileError> {
        let mut out = String::new();
        let visit = &mut |batch: &mut Batch<'_>, taken| {
            change(&mut batch.passages)?;
            out.clear();
            batch.write(taken, &mut out)?;
            let written = self.output.write_all(out.as_bytes());
            written.and_then(|()| self.output.flush()).map_err(FileError::Write)
        };
        Reading { session, on_bad_row: self.on_bad_row, visit }.read(self.format, self.input)
    }
}

impl fmt::Debug for Preview<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Preview").finish_non_exhaustive()
    }
}

impl fmt::Debug for Transfer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transfer").field("format", &self.format).finish_non_exhaustive()
    }
}
