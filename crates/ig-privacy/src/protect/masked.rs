//! A text as the detectors see it: with one filler in place of each placeholder.
//!
//! So `[PHONE_1]` is no cue, and what is found beside a placeholder does not depend on its number.
//! That lets a search see a text as it will be, before the vault has been asked.

use std::{borrow::Cow, ops::Range};

const FILLER: &str = "[~~~~~~~]";

pub(super) struct Masked<'a> {
    pub(super) text: Cow<'a, str>,
    /// Where the fillers are.
    pub(super) fillers: Vec<Range<usize>>,
    /// Where each of them ends in the original.
    original_ends: Vec<usize>,
}

impl<'a> Masked<'a> {
    /// `hidden` are in order, and apart.
    #[inline]
    pub(super) fn new(original: &'a str, hidden: &[Range<usize>]) -> Self {
        let mut masked =
            Self { text: original.into(), fillers: Vec::new(), original_ends: Vec::new() };
        if !hidden.is_empty() {
            masked.hide(original, hidden);
        }
        masked
    }

    fn hide(&mut self, original: &str, hidden: &[Range<usize>]) {
        let (mut text, mut copied) = (String::with_capacity(original.len() + FILLER.len()), 0);
        for range in hidden {
            text.extend([original.get(copied..range.start).unwrap_or_default(), FILLER]);
            self.fillers.push(text.len() - FILLER.len()..text.len());
            copied = range.end;
        }
        self.original_ends = hidden.iter().map(|range| range.end).collect();
        self.text = (text + original.get(copied..).unwrap_or_default()).into();
    }

    /// Where the original has `range`, which touches no filler's inside.
    pub(super) fn in_original(&self, range: Range<usize>) -> Range<usize> {
        let before =
            self.fillers.partition_point(|filler| filler.end <= range.start).checked_sub(1);
        let ends =
            before.and_then(|index| self.fillers.get(index).zip(self.original_ends.get(index)));
        let start = ends.map_or(range.start, |(filler, end)| range.start - filler.end + end);
        start..start + range.len()
    }
}
