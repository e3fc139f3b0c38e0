//! Finds the placeholders that are inside the URL of a link or an image.
//!
//! Renderers disagree on what a link is, so no single parser is enough. Each syntax has its own
//! independent parser, which errs towards seeing a URL. They read the output text, since a restored
//! value can also start a URL.

mod bare;
mod html;
mod markdown;
mod space;
mod tail;

use std::ops::Range;

use bare::BareAddress;
use html::Html;
use markdown::Markdown;
use space::is_space;

use crate::passage::{Leaf, Role};

pub(super) use bare::undecided_from;

/// Follows one text, which may come in pieces.
#[derive(Default)]
pub(super) struct LinkGuard {
    markdown: Markdown,
    html: Html,
    word: BareAddress,
    /// How much of the current piece it has read.
    position: usize,
    /// Whether the line has more than spaces and the `>` of block quotes.
    line_has_text: bool,
    is_after_return: bool,
    /// Whether the current piece is a part of a JSON string that goes on in the next.
    pub(super) is_in_open_string: bool,
}

impl LinkGuard {
    /// Passes over the first bytes of the next piece, which are no part of the text.
    pub(super) fn skip(&mut self, bytes: usize) {
        self.position = bytes;
    }

    /// Whether the marker at `range` must stay as it is. Ask about each one of `piece`, in order.
    pub(super) fn withholds(&mut self, piece: &str, range: &Range<usize>, value: &str) -> bool {
        let (Some(before), Some(after)) =
            (piece.get(self.position..range.start), piece.get(range.end..))
        else {
            return true;
        };
        self.read(before);
        self.position = range.start;
        self.word.withholds(value, after)
            || self.markdown.is_in_address()
            || self.html.is_in_value()
    }

    /// Notes that the marker last asked about, which ends at `end`, goes out as `text`.
    pub(super) fn replace(&mut self, end: usize, text: &str) {
        self.read(text);
        self.position = end;
        self.word.end_value();
        self.markdown.end_value();
    }

    /// Reads the rest of a piece. Each string of a JSON text counts as a line.
    pub(super) fn finish(&mut self, piece: &Leaf<'_>) {
        if let Some(rest) = piece.text.get(std::mem::take(&mut self.position)..) {
            self.read(rest);
        }
        if !matches!(piece.role, Role::Text { .. }) && !self.is_in_open_string {
            self.read("\n");
        }
    }

    /// Reads text that goes out as it is.
    pub(super) fn read(&mut self, text: &str) {
        for char in text.chars() {
            let is_after_return = std::mem::replace(&mut self.is_after_return, char == '\r');
            match char {
                '\n' if is_after_return => {}
                '\n' | '\r' => {
                    if !std::mem::take(&mut self.line_has_text) {
                        self.markdown.end_paragraph();
                    }
                    self.pass_on('\n');
                }
                // A renderer drops the marks of a block quote, so they close no tag.
                '>' if !self.line_has_text => {}
                _ => {
                    self.line_has_text |= !is_space(char);
                    self.pass_on(char);
                }
            }
        }
    }

    fn pass_on(&mut self, char: char) {
        self.markdown.read(char);
        self.html.read(char);
        self.word.read(char);
        if char == '>' && self.html.has_ended_a_word() {
            self.word = BareAddress::default();
        }
    }
}
