use std::io;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

/// The lines of a pipe that are not blank, in bounded memory.
pub(crate) struct Lines<R> {
    reader: R,
    limit: usize,
    is_skipping: bool,
}

pub(crate) enum Line {
    Whole(Vec<u8>),
    /// Given as soon as the limit is passed. The rest of that line is skipped.
    TooLong,
}

impl<R: AsyncBufRead + Unpin> Lines<R> {
    pub(crate) fn new(reader: R, limit: usize) -> Self {
        Self { reader, limit, is_skipping: false }
    }

    pub(crate) async fn next(&mut self) -> io::Result<Option<Line>> {
        loop {
            let (mut line, most) = (Vec::new(), (self.limit as u64).saturating_add(1));
            if (&mut self.reader).take(most).read_until(b'\n', &mut line).await? == 0 {
                return Ok(None);
            }
            let is_cut = line.len() > self.limit && !line.ends_with(b"\n");
            match (std::mem::replace(&mut self.is_skipping, is_cut), is_cut) {
                (false, true) => return Ok(Some(Line::TooLong)),
                (false, false) if !line.trim_ascii().is_empty() => {
                    return Ok(Some(Line::Whole(line)));
                }
                _ => {}
            }
        }
    }
}
