//! Reads an input in whole lines, and yields them as soon as they arrive.

use std::io::{ErrorKind, Read};

use super::{BadRow, FileError, document};
use crate::text::BadRange;
use crate::text::lines::count_lines;

const PIECE_LEN: usize = 1 << 20;

pub(super) struct Reader<'a> {
    input: &'a mut dyn Read,
    buffer: Vec<u8>,
    /// How much of the buffer is input. It is never more than the buffer holds.
    filled: usize,
    /// How much input the next piece needs before it is worth a look.
    wanted: usize,
    line: u64,
    has_ended: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub(super) text: &'a str,
    pub(super) first_line: u64,
    pub(super) is_last: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn new(input: &'a mut dyn Read) -> Self {
        Self { input, buffer: Vec::new(), filled: 0, wanted: 1, line: 1, has_ended: false }
    }

    /// What was not yet consumed, and at least one read more.
    pub(super) fn next_piece(&mut self) -> Result<Option<Piece<'_>>, FileError> {
        if self.has_ended {
            return Ok(None);
        }
        self.fill()?;
        let (bytes, _) = self.buffer.split_at(self.filled);
        if self.line == 1
            && let Some(problem) = document::problem(bytes)
        {
            return Err(FileError::WrongKind(problem));
        }
        let bytes = if self.has_ended { bytes } else { whole_lines(bytes) };
        let unreadable = |offset, problem: &str| {
            let (readable, _) = bytes.split_at(offset);
            let line = self.line + count_lines(readable);
            let problem = format!("{problem}; save the file as UTF-8");
            FileError::Encoding(BadRow { line, problem })
        };
        let text = str::from_utf8(bytes);
        let text = text.map_err(|error| unreadable(error.valid_up_to(), "it is not UTF-8"))?;
        // UTF-16 can also be valid UTF-8, in which the detectors would find nothing.
        if let Some(offset) = memchr::memchr(0, bytes) {
            return Err(unreadable(offset, "it has a zero byte, as UTF-16 and binary files do"));
        }
        Ok(Some(Piece { text, first_line: self.line, is_last: self.has_ended }))
    }

    pub(super) fn consume(&mut self, len: usize) -> Result<(), BadRange> {
        let left = self.filled.checked_sub(len).ok_or(BadRange)?;
        let (consumed, _) = self.buffer.split_at(len);
        self.line += count_lines(consumed);
        self.buffer.copy_within(len..self.filled, 0);
        self.filled = left;
        // Doubling keeps the time linear for a row that spans many reads.
        self.wanted = if self.filled < 1 << 16 { self.filled + 1 } else { self.filled * 2 };
        Ok(())
    }

    fn fill(&mut self) -> Result<(), FileError> {
        if self.buffer.len() < self.wanted {
            let mut larger = vec![0; self.wanted.max(PIECE_LEN)];
            larger.iter_mut().zip(&self.buffer).for_each(|(new, old)| *new = *old);
            self.buffer = larger;
        }
        // A final line without a line break belongs with the lines before it, so read once more to
        // see whether the input ends there.
        let mut may_ask = true;
        while !self.has_ended {
            let (filled, room) = self.buffer.split_at_mut(self.filled);
            if self.filled >= self.wanted {
                let is_in_line = !matches!(filled.last(), Some(b'\n' | b'\r'));
                if !is_in_line || room.is_empty() || !std::mem::take(&mut may_ask) {
                    break;
                }
            }
            match self.input.read(room) {
                Ok(0) => self.has_ended = true,
                Ok(len) if len > room.len() => return Err(BadRange.into()),
                Ok(len) => self.filled += len,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(FileError::Read(error)),
            }
        }
        Ok(())
    }
}

fn whole_lines(bytes: &[u8]) -> &[u8] {
    // A last `\r` may be half of a line end.
    let certain = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    let len = memchr::memrchr2(b'\n', b'\r', certain).map_or(0, |last| last + 1);
    bytes.split_at(len).0
}
