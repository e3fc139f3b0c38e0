//! Slides a window over a text of any length.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;

use ig_privacy_traits::{Detection, DetectorError};

use super::classifier::{TokenClassifier, WINDOW};
use super::spans::Spans;
use super::vocabulary::Vocabulary;
use crate::text::Text;

/// The number of tokens at each end of a window that serve only as context. The adjacent window
/// labels them, so every word is labelled once, with context on both sides.
const MARGIN: usize = 16;

/// A text that is partly read. Only a window of it is ever held as pieces.
pub(super) struct SlidingWindow {
    text: String,
    /// The byte up to which the text has been cut into pieces.
    cut: usize,
    pieces: VecDeque<Token>,
    /// How many of `pieces` the previous window has judged.
    judged: usize,
    spans: Spans,
}

struct Token {
    id: u32,
    /// The word that it starts. Models are trained to label a word's first piece only.
    word: Option<Range<usize>>,
}

impl SlidingWindow {
    pub(super) fn new(text: &str) -> Self {
        Self {
            text: text.into(),
            cut: 0,
            pieces: VecDeque::new(),
            judged: 0,
            spans: Spans::default(),
        }
    }

    /// Runs the model once. After the last window, returns all that was found.
    pub(super) fn next_window(
        &mut self,
        classifier: &TokenClassifier,
    ) -> Result<Option<Vec<Detection>>, DetectorError> {
        self.fill(&classifier.vocabulary)?;
        let is_last = self.pieces.len() <= WINDOW;
        let end = if is_last { WINDOW } else { WINDOW - MARGIN };

        let tags = classifier.tag(self.pieces.iter().take(WINDOW).map(|piece| piece.id))?;
        for (piece, tag) in self.pieces.iter().zip(tags).take(end).skip(self.judged) {
            if let Some(word) = piece.word.clone() {
                self.spans.push(&self.text, word, tag);
            }
        }
        if is_last {
            return Ok(Some(mem::take(&mut self.spans).finish()));
        }
        self.pieces.drain(..end - MARGIN);
        self.judged = MARGIN;
        Ok(None)
    }

    /// Cuts words until there is more than a window of pieces, or no more text.
    fn fill(&mut self, vocabulary: &Vocabulary) -> Result<(), DetectorError> {
        while self.pieces.len() <= WINDOW
            && let Some(word) = vocabulary.next_word(&self.text, self.cut)
        {
            self.cut = word.end;
            let ids = vocabulary.pieces(self.text.piece(word.clone()))?;
            let mut word = Some(word);
            self.pieces.extend(ids.into_iter().map(|id| Token { id, word: word.take() }));
        }
        Ok(())
    }
}
