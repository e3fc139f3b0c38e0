//! Restores the text of one answer for the person who reads it.

use std::mem;

use ig_privacy::StreamRestorer;
use ig_privacy::json::Node;

use super::context::Context;
use crate::error::Error;
use crate::json::{Edits, Read};

const JSON_FENCE: &str = "```json";

/// An answer's text. It may come in several parts, which a host joins and shows as one.
#[derive(Default)]
pub(super) struct Text {
    /// One restorer serves all parts, so that a link which opens in one part is still open in the
    /// next.
    prose: Option<StreamRestorer>,
    part: Part,
    mode: Mode,
    ended: Vec<Part>,
}

#[derive(Default)]
struct Part {
    written: String,
    shown: String,
}

#[derive(Default)]
enum Mode {
    /// The part's first characters are held back, until they show whether it is JSON.
    #[default]
    Undecided,
    Prose,
    Json(Box<StreamRestorer>),
    Unchanged,
}

impl Text {
    /// Takes the next piece of the current part, and returns what can be shown.
    pub(super) fn push(&mut self, context: &Context, piece: &str) -> String {
        self.part.written.push_str(piece);
        let shown = match self.mode {
            Mode::Undecided if is_undecided(&self.part.written) => String::new(),
            Mode::Undecided => self.decide(context),
            _ => self.restore(piece),
        };
        self.part.shown.push_str(&shown);
        shown
    }

    /// Ends the current part, and returns what was held back of it.
    pub(super) async fn end(&mut self, context: &Context) -> Result<String, Error> {
        if self.part.written.is_empty() {
            return Ok(String::new());
        }
        let mut rest = String::new();
        if matches!(self.mode, Mode::Undecided) {
            rest = self.decide(context);
        }
        rest.extend(self.restorer().map(StreamRestorer::end_part));
        self.mode = Mode::Undecided;
        let mut part = mem::take(&mut self.part);
        part.shown.push_str(&rest);
        context.remember_text(&part.written, &part.shown).await?;
        self.ended.push(part);
        Ok(rest)
    }

    /// Restores a whole part, which is the member of `holder` with this key.
    pub(super) async fn whole(
        &mut self,
        context: &Context,
        holder: Node<'_>,
        key: &str,
        edits: &mut Edits,
    ) -> Result<(), Error> {
        if let Some(string) = holder.string(key) {
            let shown = self.push(context, &holder.text_of(key)) + &self.end(context).await?;
            edits.set_text(string, &shown);
        }
        Ok(())
    }

    /// What was shown of a part that has ended. If two parts read alike and only one was restored,
    /// it is not known which this is, so it keeps its placeholders.
    pub(super) fn shown_before<'a>(&'a self, written: &'a str) -> Option<&'a str> {
        let mut alike = self.ended.iter().filter(|part| part.written == written);
        let first = alike.next()?;
        Some(if alike.all(|part| part.shown == first.shown) { &first.shown } else { written })
    }

    /// What the model wrote of the current part, or else of the last one.
    pub(super) fn written(&self) -> &str {
        let last = self.ended.last().filter(|_| self.part.written.is_empty());
        &last.unwrap_or(&self.part).written
    }

    /// Chooses the mode, and restores what was held back until now.
    fn decide(&mut self, context: &Context) -> String {
        let held = self.part.written.clone();
        let start = held.trim_start();
        self.mode = match context.settings.for_person() {
            None => Mode::Unchanged,
            Some((session, options)) if context.asked.wants_json && may_be_json(start) => {
                Mode::Json(Box::new(session.json_stream_restorer(options)))
            }
            Some((session, options)) => {
                let prose = self.prose.get_or_insert_with(|| session.stream_restorer(options));
                // JSON that was requested only by the prompt may be parsed, or may be shown as
                // Markdown.
                prose.escape_values(looks_like_json(start));
                Mode::Prose
            }
        };
        self.restore(&held)
    }

    fn restore(&mut self, piece: &str) -> String {
        self.restorer().map_or_else(|| piece.into(), |restorer| restorer.push(piece))
    }

    fn restorer(&mut self) -> Option<&mut StreamRestorer> {
        match &mut self.mode {
            Mode::Prose => self.prose.as_mut(),
            Mode::Json(restorer) => Some(restorer),
            Mode::Undecided | Mode::Unchanged => None,
        }
    }
}

fn is_undecided(written: &str) -> bool {
    const LONGEST_WAIT: usize = 64;
    let start = written.trim_start();
    let may_be_fence = start.len() < JSON_FENCE.len() && JSON_FENCE.starts_with(start);
    written.len() < LONGEST_WAIT && (may_be_fence || start.trim_end() == "[")
}

/// Whether a text that starts like this may be JSON. A `[` before a capital letter opens a
/// placeholder, not an array.
fn may_be_json(start: &str) -> bool {
    let is_list = |rest: &str| !rest.starts_with(|first: char| first.is_ascii_uppercase());
    start.starts_with(['{', '"']) || start.strip_prefix('[').is_some_and(is_list)
}

fn looks_like_json(start: &str) -> bool {
    let is_list = |rest: &str| rest.trim_start().starts_with(['{', '"']);
    start.starts_with('{')
        || start.starts_with(JSON_FENCE)
        || start.strip_prefix('[').is_some_and(is_list)
}
