//! The framing of MCP on stdio: one message on each line.

use std::io;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::jsonrpc::on_one_line;
use crate::memory::{Intake, LARGE_BYTES};

/// Reads the lines of a pipe that are not blank, in bounded memory.
///
/// ```
/// use ig_mcp::{Line, LineReader, write_line};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let mut pipe = Vec::new();
/// write_line(&mut pipe, "{\n}".into()).await?;
/// let mut lines = LineReader::new(pipe.as_slice(), 1024);
/// assert_eq!(lines.next().await?, Some(Line::Whole(b"{ }\n".into())));
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct LineReader<R> {
    reader: R,
    limit: usize,
    /// Whether the reader is skipping the rest of a line that was too long.
    is_skipping: bool,
}

/// What a [`LineReader`] found.
#[derive(Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "a line either fits or does not")]
pub enum Line {
    /// A line, with its line break if it had one.
    Whole(Vec<u8>),
    /// Returned as soon as a line exceeds the limit. The rest of that line is skipped.
    TooLong,
}

impl<R: AsyncBufRead + Unpin> LineReader<R> {
    /// Accepts lines of up to `limit` bytes, not counting the line feed.
    pub fn new(reader: R, limit: usize) -> Self {
        Self { reader, limit, is_skipping: false }
    }

    /// The next line, or `None` at the end of the input.
    ///
    /// # Errors
    ///
    /// Fails if the pipe fails.
    pub async fn next(&mut self) -> io::Result<Option<Line>> {
        self.next_counted(None).await
    }

    /// As [`next`](Self::next), and `intake` counts the bytes of the line that is returned.
    pub(crate) async fn next_counted(
        &mut self,
        intake: Option<&Intake>,
    ) -> io::Result<Option<Line>> {
        loop {
            let line = self.read_up_to_limit(intake).await?;
            if line.is_empty() {
                return Ok(None);
            }
            let is_cut = line.len() > self.limit && !line.ends_with(b"\n");
            let was_skipping = std::mem::replace(&mut self.is_skipping, is_cut);
            if !was_skipping && !line.trim_ascii().is_empty() && !is_cut {
                return Ok(Some(Line::Whole(line)));
            }
            drop(intake.and_then(Intake::end_message));
            if !was_skipping && is_cut {
                return Ok(Some(Line::TooLong));
            }
        }
    }

    /// Reads to the end of the line or the input, or to one byte past the limit.
    async fn read_up_to_limit(&mut self, intake: Option<&Intake>) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        while line.len() <= self.limit && !line.ends_with(b"\n") {
            let most = (self.limit - line.len()).min(LARGE_BYTES) + 1;
            let mut piece = (&mut self.reader).take(most as u64);
            let reading = piece.read_until(b'\n', &mut line);
            let bytes = match intake {
                Some(intake) => {
                    let bytes = intake.receive(reading).await.map_err(io::Error::other)??;
                    intake.count(bytes).await;
                    bytes
                }
                None => reading.await?,
            };
            if bytes == 0 {
                break;
            }
        }
        Ok(line)
    }
}

/// Writes a JSON message as one line. The caller flushes the pipe.
///
/// # Errors
///
/// Fails if the pipe fails.
pub async fn write_line(pipe: &mut (impl AsyncWrite + Unpin), message: String) -> io::Result<()> {
    let mut line = on_one_line(message);
    line.push(b'\n');
    pipe.write_all(&line).await
}
