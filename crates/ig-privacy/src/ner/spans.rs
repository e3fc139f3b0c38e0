//! Joins tagged words into values.

use std::ops::Range;

use ig_privacy_traits::{Detection, EntityType};

use super::labels::Tag;
use crate::text::Text;

#[derive(Default)]
pub(super) struct Spans {
    found: Vec<Detection>,
    open: Option<Span>,
}

/// A value that the next word may continue.
struct Span {
    entity: EntityType,
    /// From its first word to its last. Punctuation counts only between two words.
    range: Range<usize>,
    /// Where it ends with the punctuation after it.
    reach: usize,
    confidences: Vec<f32>,
}

impl Spans {
    /// Takes the next word or symbol of `text`.
    pub(super) fn push(&mut self, text: &str, range: Range<usize>, tag: Option<Tag>) {
        let word = text.piece(range.clone());
        let is_placeholder = word.starts_with("[~");
        let Some(tag) = tag.filter(|_| !is_placeholder) else { return self.close() };
        if !self.open.as_ref().is_some_and(|span| span.is_continued(text, range.start, tag)) {
            self.close();
        }

        if word.starts_with(char::is_alphanumeric) {
            let span = self.open.get_or_insert_with(|| Span::new(tag.entity, range.start));
            span.range.end = range.end;
            span.confidences.push(tag.confidence);
        }
        if let Some(span) = &mut self.open {
            span.reach = range.end;
        }
    }

    pub(super) fn finish(mut self) -> Vec<Detection> {
        self.close();
        self.found
    }

    fn close(&mut self) {
        if let Some(Span { entity, range, confidences, .. }) = self.open.take() {
            let mean = confidences.iter().sum::<f32>() / confidences.len() as f32;
            self.found.push(Detection::new(entity, range, mean));
        }
    }
}

impl Span {
    fn new(entity: EntityType, start: usize) -> Self {
        Self { entity, range: start..start, reach: start, confidences: Vec::new() }
    }

    fn is_continued(&self, text: &str, next: usize, tag: Tag) -> bool {
        let gap = text.piece(self.reach..next);
        // The model sees no white space, so it may start a new value inside `Jean-Luc`, or continue
        // one into the next line or column.
        let is_joined = gap.is_empty() || !(tag.begins || gap.contains(['\n', '\r', '\t']));
        tag.entity == self.entity && is_joined
    }
}
