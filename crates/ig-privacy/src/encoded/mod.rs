//! Finds known values in a text that writes some of their characters as escapes.
//!
//! The text around each escape is decoded and searched again, and what is found there is placed
//! back in the source. A text with no escapes costs one vectorised scan.

pub mod base64;
pub(crate) mod base64_runs;
mod escapes;
pub(crate) mod file_text;
mod mime_words;
pub(crate) mod new_values;

use std::ops::Range;

use self::escapes::Encoding;
use crate::text::Text;
use crate::text::marks::Marks;

/// The order in which encodings are undone. Each may wrap the later ones, and some wrap themselves.
const LAYERS: &[Encoding] = &[
    Encoding::Wide,
    Encoding::Backslash,
    Encoding::QuotedPrintable,
    Encoding::Html,
    Encoding::Spaces,
    Encoding::Percent,
    Encoding::Html,
    Encoding::Percent,
    Encoding::Backslash,
];

/// Room for the rest of a nested escape, and for the neighbours that show where a word ends.
const MARGIN: usize = 32;

/// What a search must know about the values that it looks for.
#[derive(Clone, Copy, Default)]
pub(crate) struct EncodedSearch {
    /// In bytes.
    longest: usize,
    has_space: bool,
}

impl EncodedSearch {
    pub(crate) fn include(&mut self, value: &str) {
        self.longest = self.longest.max(value.len());
        self.has_space = self.has_space || value.contains(' ');
    }

    /// Runs `search` on each decoded form of `text`, and returns its matches as ranges of `text`.
    /// They may repeat, and include some that need no decoding.
    pub(crate) fn find<T>(
        self,
        text: &str,
        search: impl Fn(&str, &mut Vec<(Range<usize>, T)>),
    ) -> Vec<(Range<usize>, T)> {
        let mut found = Vec::new();
        for region in self.regions(text) {
            let mut inside = Vec::new();
            let source = text.piece(region.clone());
            self.search_layers(source, LAYERS, &search, &mut inside);
            for (range, tag) in inside {
                let range = region.start + range.start..region.start + range.end;
                // The region's edge may have cut a word in two.
                let is_at_cut = range.start == region.start && region.start > 0
                    || range.end == region.end && region.end < text.len();
                if !is_at_cut {
                    found.push((range, tag));
                }
            }
        }
        found
    }

    /// The parts of `text` that are near enough to an escape for a value to reach it.
    fn regions(self, text: &str) -> Vec<Range<usize>> {
        let mut regions: Vec<Range<usize>> = Vec::new();
        let is_short_and_plain = text.len() < 32 && !text.bytes().any(escapes::is_sign);
        if self.longest == 0 || is_short_and_plain {
            return regions;
        }
        let reach = self.longest + MARGIN;
        let mut candidates = Marks::new(text, |sign, next| {
            escapes::may_start(sign, next) | (self.has_space & (sign == b'+') & (next != b' '))
        });
        // No sign stands before the first byte.
        let mut from = 1;
        while let Some(after_sign) = candidates.first_from(from) {
            from = after_sign + 1;
            let Some(escape) = escapes::at(text, after_sign - 1) else { continue };
            let start = text.floor_char_boundary(escape.start.saturating_sub(reach));
            let end = text.floor_char_boundary(escape.end + reach);
            match regions.last_mut() {
                Some(last) if start <= last.end => last.end = last.end.max(end),
                _ => regions.push(start..end),
            }
        }
        regions
    }

    fn search_layers<T>(
        self,
        text: &str,
        layers: &[Encoding],
        search: &impl Fn(&str, &mut Vec<(Range<usize>, T)>),
        found: &mut Vec<(Range<usize>, T)>,
    ) {
        let Some((&encoding, inner_layers)) = layers.split_first() else { return };
        let is_of_use = encoding != Encoding::Spaces || self.has_space;
        let decoded = if is_of_use { encoding.decode(text) } else { None };
        if let Some(decoded) = &decoded {
            let first = found.len();
            search(&decoded.text, found);
            self.search_layers(&decoded.text, inner_layers, search, found);
            for (range, _) in found.iter_mut().skip(first) {
                *range = decoded.in_source(range.clone());
            }
        }
        if decoded.is_none() || encoding.is_ambiguous() {
            self.search_layers(text, inner_layers, search, found);
        }
    }
}
