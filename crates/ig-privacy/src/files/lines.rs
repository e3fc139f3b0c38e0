//! Text, JSON and JSON Lines.

use memchr::memmem;

use super::BadRow;
use super::batch::{Batch, Quoting, Splitter};
use super::reader::line_end;
use crate::Error;
use crate::json::Tree;
use crate::passage::{Passage, Syntax};

/// How much of the last piece is read again, for a label on the line before its value.
const LEAD_IN_LEN: usize = 512;

/// A PEM block that is open for longer than this is no key.
const MAX_PEM_LEN: usize = 1 << 15;

#[derive(Default)]
pub(super) struct Text {
    lead_in: String,
}

pub(super) struct Json;
pub(super) struct JsonLines;

impl Splitter for Text {
    fn split(&mut self, batch: &mut Batch<'_>) -> Result<usize, BadRow> {
        let all = batch.piece.text;
        let unfinished = (!batch.piece.is_last).then(|| open_pem_block(all.as_bytes())).flatten();
        let taken = unfinished.unwrap_or(all.len());
        if taken > 0 {
            let syntax = Syntax::Text { lead_in: self.lead_in.len() };
            let text = std::mem::take(&mut self.lead_in) + batch.source(0..taken);
            let tail = text.ceil_char_boundary(text.len().saturating_sub(LEAD_IN_LEN));
            self.lead_in = text.get(tail..).unwrap_or_default().into();
            batch.add(0..taken, Quoting::None, Passage { text: text.into(), syntax });
        }
        Ok(taken)
    }
}

/// The start of the line that begins a PEM block, if the block has not ended.
fn open_pem_block(text: &[u8]) -> Option<usize> {
    let (before, tail) = text.split_at(text.len().saturating_sub(MAX_PEM_LEN));
    let begin = before.len() + memmem::rfind(tail, b"-----BEGIN")?;
    let (before, block) = text.split_at(begin);
    let line = memchr::memrchr2(b'\n', b'\r', before).map_or(0, |end| end + 1);
    memmem::find(block, b"-----END").is_none().then_some(line)
}

impl Splitter for Json {
    fn split(&mut self, batch: &mut Batch<'_>) -> Result<usize, BadRow> {
        if !batch.piece.is_last {
            return Ok(0);
        }
        let text = batch.piece.text;
        if let Err(error @ Error::Json { offset, .. }) = Tree::parse(text) {
            return Err(batch.bad_row(offset, error));
        }
        batch.add(
            0..text.len(),
            Quoting::None,
            Passage { text: text.into(), syntax: Syntax::Json },
        );
        Ok(text.len())
    }
}

impl Splitter for JsonLines {
    fn split(&mut self, batch: &mut Batch<'_>) -> Result<usize, BadRow> {
        let mut start = 0;
        while start < batch.piece.text.len() {
            let (end, next) = line_end(batch.piece.text, start);
            let line = batch.source(start..end);
            match Tree::parse(line) {
                Ok(_) => {
                    let passage = Passage { text: line.into(), syntax: Syntax::Json };
                    batch.add(start..end, Quoting::None, passage);
                }
                Err(_) if line.trim_start_matches('\u{feff}').trim().is_empty() => {}
                Err(error) => batch.leave_out(start..next, error),
            }
            start = next;
        }
        Ok(start)
    }
}
