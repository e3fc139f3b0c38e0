//! Restores streamed JSON. Placeholders occur only in strings, so all else is output at once.

use super::text_stream::{PartRestorer, WORD_BREAK};
use crate::json::{self, Offsets, Tree};
use crate::loose::SPELLING_LIMIT;
use crate::passage::Syntax;
use crate::text::{Text, is_identifier};

#[derive(Default)]
pub(super) struct JsonStream {
    /// The opening brackets of the objects and arrays that the stream is in.
    containers: Vec<char>,
    expects_key: bool,
    string: Option<OpenString>,
}

/// A string whose closing quote has not come yet.
struct OpenString {
    /// The part that has not been output yet, still escaped.
    held: String,
    /// Where in `held` an escape starts that is not complete.
    open_escape: Option<usize>,
    state: StringState,
}

#[derive(Clone, Copy)]
enum StringState {
    /// A key, which goes out whole.
    Key,
    /// It may still turn out to be nested JSON, or a number's placeholder, which loses its quotes.
    Undecided,
    /// It starts like JSON. Only its end shows whether it is, which decides how values are escaped.
    MaybeJson,
    /// Its start has been output, and `context` stands in for that part.
    Text { context: &'static str },
}

impl JsonStream {
    pub(super) fn push(&mut self, piece: &str, restorer: &mut PartRestorer) -> String {
        let mut out = String::with_capacity(piece.len());
        for character in piece.chars() {
            match &mut self.string {
                None => self.push_outside_strings(character, &mut out),
                Some(string) if character == '"' && string.open_escape.is_none() => {
                    string.close(restorer, &mut out);
                    self.string = None;
                }
                Some(string) => string.push(character),
            }
        }
        if let Some(string) = &mut self.string {
            string.release(restorer, &mut out);
        }
        out
    }

    /// Ends the stream. The buffered part of an unclosed string is returned unchanged.
    pub(super) fn flush(&mut self) -> String {
        match std::mem::take(self).string {
            None => String::new(),
            Some(OpenString { held, state: StringState::Text { .. }, .. }) => held,
            Some(OpenString { held, .. }) => format!("\"{held}"),
        }
    }

    fn push_outside_strings(&mut self, character: char, out: &mut String) {
        match character {
            '"' => {
                let state =
                    if self.expects_key { StringState::Key } else { StringState::Undecided };
                self.string = Some(OpenString { held: String::new(), open_escape: None, state });
                return;
            }
            '{' | '[' => {
                self.containers.push(character);
                self.expects_key = character == '{';
            }
            '}' | ']' => {
                self.containers.pop();
                self.expects_key = false;
            }
            ',' => self.expects_key = self.containers.last() == Some(&'{'),
            ':' => self.expects_key = false,
            _ => {}
        }
        out.push(character);
    }
}

impl OpenString {
    fn push(&mut self, character: char) {
        if self.open_escape.is_none() && character == '\\' {
            self.open_escape = Some(self.held.len());
        }
        self.held.push(character);
        if let Some(start) = self.open_escape {
            let escape = if self.held.byte(start + 1) == b'u' { r"\u0000" } else { r"\n" };
            if self.held.len() >= start + escape.len() {
                self.open_escape = None;
            }
        }
    }

    fn close(&self, restorer: &mut PartRestorer, out: &mut String) {
        let restored = match self.state {
            StringState::Key => {
                out.push('"');
                restorer.restore("{\"", &self.held, "\":0}", Syntax::Json) + "\""
            }
            StringState::Undecided | StringState::MaybeJson => {
                restorer.restore("", &format!("\"{}\"", self.held), "", Syntax::Json)
            }
            StringState::Text { context } => restorer.end_of_string(context, &self.held) + "\"",
        };
        out.push_str(&restored);
    }

    /// Writes as much of the string as no later piece can change.
    fn release(&mut self, restorer: &mut PartRestorer, out: &mut String) {
        if matches!(self.state, StringState::Key | StringState::MaybeJson) {
            return;
        }
        let (written, _) = self.held.split_at(self.open_escape.unwrap_or(self.held.len()));
        if Tree::parse(&format!("\"{written}\"")).is_err() {
            // Its escapes cannot be read, so it goes out as it came.
            if matches!(self.state, StringState::Undecided) {
                out.push('"');
            }
            restorer.pass(written);
            out.push_str(written);
            self.forget(written.len(), WORD_BREAK);
            return;
        }
        let text = json::unescape(written);
        let context = match self.state {
            StringState::Text { context } => context,
            _ if may_be_json(&text) || may_be_one_placeholder(&text) => {
                if text.len() >= SPELLING_LIMIT {
                    self.state = StringState::MaybeJson;
                }
                return;
            }
            _ => {
                out.push('"');
                WORD_BREAK
            }
        };
        let cut = restorer.cut(context, &text);
        let len = Offsets::new(written).in_source(cut.len);
        let (finished, _) = written.split_at(len);
        out.push_str(&restorer.open_string(context, finished));
        self.forget(len, cut.context);
    }

    /// Drops the first `len` bytes, which have gone out.
    fn forget(&mut self, len: usize, context: &'static str) {
        self.held.drain(..len);
        self.open_escape = self.open_escape.map(|start| start - len);
        self.state = StringState::Text { context };
    }
}

/// Whether a text with this start could be JSON, or JSON that was serialised again.
fn may_be_json(start: &str) -> bool {
    match start.trim_ascii_start().as_bytes() {
        // A type's name, unlike `NaN`, has no small letter.
        [b'[', b'A'..=b'Z', second, ..] => second.is_ascii_lowercase(),
        [] | [b'"'] | [b'{' | b'[', ..] | [b'"', b'{' | b'[' | b'\\', ..] => true,
        _ => false,
    }
}

fn may_be_one_placeholder(start: &str) -> bool {
    start.len() < SPELLING_LIMIT
        && !start.starts_with(char::is_lowercase)
        && start.bytes().all(|byte| is_identifier(byte) || br"[]\".contains(&byte))
}
