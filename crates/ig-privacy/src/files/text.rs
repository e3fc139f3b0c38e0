//! Plain text, in which a value may depend on what an earlier piece said.

use std::collections::BTreeMap;

use memchr::memmem;

use super::batch::{Batch, Quoting, Splitter};
use super::{FileError, Notice};
use crate::detect::tables::{self, OpenTable};
use crate::encoded::base64_runs;
use crate::passage::{Passage, Syntax};
use crate::text::lines::line_start;
use crate::text::{BadRange, Text};

/// How much of the last piece is read again, for a label or a header that is not yet complete.
const TAIL_LEN: usize = 4096;
/// The tail starts with a whole line, unless that line is longer than this.
const MAX_TAIL_LINE: usize = 1 << 16;

/// How the blocks start and end that must be read whole: keys, and cards with folded lines.
const BLOCKS: [(&str, &str); 3] =
    [("-----BEGIN", "-----END"), ("BEGIN:VCARD", "END:VCARD"), ("BEGIN:VEVENT", "END:VEVENT")];
/// A block that is open for longer than this is not waited for.
const MAX_BLOCK_LEN: usize = 1 << 15;

/// How many SQL tables' definitions are kept.
const MAX_DEFINITIONS: usize = 4096;

#[derive(Default)]
pub(super) struct PlainText {
    /// The context for the next piece: a table's header and last row, or else the last lines.
    context: String,
    /// The `CREATE TABLE` statements so far, by the name of their table.
    definitions: BTreeMap<String, String>,
    has_warned_of_mail: bool,
}

impl Splitter for PlainText {
    fn split(&mut self, batch: &mut Batch<'_>) -> Result<usize, FileError> {
        let piece = batch.piece;
        let open_block = if piece.is_last { None } else { open_block(piece.text) };
        let new = piece.text.try_piece(0..open_block.unwrap_or(piece.text.len()))?;
        if new.is_empty() {
            return Ok(0);
        }
        if !self.has_warned_of_mail && has_base64_part(new) {
            self.has_warned_of_mail = true;
            batch.notices.push(Notice::EncodedMail);
        }
        let mut text = self.definitions_for(new) + &self.context;
        let lead_in = text.len();
        text.push_str(new);
        if !piece.is_last {
            let table = tables::open_at_end(&text);
            if let Some(row) = table.as_ref().and_then(|table| table.unfinished_row) {
                if row <= lead_in {
                    return Ok(0);
                }
                text.truncate(row);
            }
            self.remember(&text, lead_in - self.context.len(), table)?;
        }
        let taken = text.len() - lead_in;
        batch.add(
            0..taken,
            Quoting::None,
            Passage { text: text.into(), syntax: Syntax::Text { lead_in } },
        );
        Ok(taken)
    }
}

pub(super) fn has_base64_part(text: &str) -> bool {
    const LONGEST_HEADER: usize = 48;
    memmem::find_iter(text.as_bytes(), "64").any(|digits| {
        let line = text.before(digits + 2, LONGEST_HEADER).rsplit(['\n', '\r']).next();
        line.is_some_and(base64_runs::is_base64_header)
    })
}

impl PlainText {
    /// The definitions of the tables that `new` may add rows to.
    fn definitions_for(&self, new: &str) -> String {
        let mut needed = String::new();
        for (table, definition) in &self.definitions {
            if self.context.contains(table) || new.contains(table) {
                needed.extend([definition, ";\n\n"]);
            }
        }
        needed
    }

    /// Keeps what later pieces need of `text`, whose own part starts at `start`.
    fn remember(
        &mut self,
        text: &str,
        start: usize,
        table: Option<OpenTable>,
    ) -> Result<(), BadRange> {
        let own = text.try_piece(start..text.len())?;
        for (table, definition) in tables::definitions(own) {
            if self.definitions.len() < MAX_DEFINITIONS {
                self.definitions.insert(table.into(), definition.into());
            }
        }
        self.context = match table {
            Some(OpenTable { header, last_row, .. }) => {
                // Rows after an unfinished one were cut off, and come again with the next piece.
                let last_row = last_row.min(text.len());
                [text.try_piece(header)?, text.try_piece(last_row..text.len())?].concat()
            }
            None => tail(own).into(),
        };
        Ok(())
    }
}

fn tail(text: &str) -> &str {
    let start = text.floor_char_boundary(text.len().saturating_sub(TAIL_LEN));
    let line = line_start(text, start);
    let start = if start - line <= MAX_TAIL_LINE { line } else { start };
    text.split_at(start).1
}

/// The start of the line that begins a block or wrapped base64, if that has not ended.
fn open_block(text: &str) -> Option<usize> {
    let (before, tail) = text.as_bytes().split_at(text.len().saturating_sub(MAX_BLOCK_LEN));
    let open = BLOCKS.iter().filter_map(|(opening, closing)| {
        let begin = before.len() + memmem::rfind(tail, opening.as_bytes())?;
        let has_ended = memmem::find(text.bytes_from(begin), closing.as_bytes()).is_some();
        if has_ended { None } else { Some(line_start(text, begin)) }
    });
    open.chain(base64_runs::open_run(text)).min()
}
