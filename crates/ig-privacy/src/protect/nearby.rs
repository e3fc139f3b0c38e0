//! Which parts of a text must be searched again, once some values in it are hidden.
//!
//! Detectors judge a position by the text around it. Far from every replacement that text is
//! unchanged, and so is the result.

use std::ops::Range;

use crate::text::Text;

/// How far a cue may stand from its value.
const REACH: usize = 104;

/// A line of up to this many bytes may be judged as a whole, as a command or a chat's post is.
const SHORT_LINE: usize = 400;

/// A text of up to this many bytes is searched again as a whole.
const SHORT_TEXT: usize = 2048;

/// Returns the stretches of `text` around the `replaced` ranges. Both are sorted and disjoint.
pub(super) fn stretches(
    text: &str,
    replaced: impl Iterator<Item = Range<usize>>,
) -> Vec<Range<usize>> {
    let mut stretches: Vec<Range<usize>> = Vec::new();
    if text.len() <= SHORT_TEXT {
        stretches.push(0..text.len());
        return stretches;
    }
    for range in replaced {
        let line = short_line_around(text, &range).unwrap_or(range.clone());
        let covered = stretches.last().map_or(0, |last| last.end);
        let start =
            sentence_start(text, covered, line.start.min(range.start.saturating_sub(REACH)));
        let end = word_end(text, covered.max(line.end).max(range.end + REACH));
        match stretches.last_mut() {
            Some(last) if start <= last.end => last.end = end,
            _ => stretches.push(start..end),
        }
    }
    stretches
}

fn short_line_around(text: &str, range: &Range<usize>) -> Option<Range<usize>> {
    let before = text.before(range.start, SHORT_LINE);
    let after = text.after(range.end, SHORT_LINE);
    let head = memchr::memrchr(b'\n', before.as_bytes()).map_or(0, |line_break| line_break + 1);
    let tail = memchr::memchr(b'\n', after.as_bytes()).unwrap_or(after.len());
    let line = range.start - before.len() + head..range.end + tail;
    (line.len() <= SHORT_LINE).then_some(line)
}

/// The last start of a line or a sentence from `floor` up to `at`, or else `floor`. A search that
/// began inside a name or a number could take the rest of it for another.
fn sentence_start(text: &str, floor: usize, at: usize) -> usize {
    let between = text.as_bytes().get(floor..at).unwrap_or_default();
    let ends_sentence = |sign: &usize| {
        // A title or an initial is shorter than this.
        let follows_word =
            || text.run_start(*sign, 4, |byte| byte.is_ascii_lowercase()) + 4 == *sign;
        text.byte(*sign) == b'\n' || text.byte(sign + 1) == b' ' && follows_word()
    };
    let mut signs = memchr::memrchr2_iter(b'\n', b'.', between).map(|offset| floor + offset);
    signs.find(ends_sentence).map_or(floor, |sign| sign + 1)
}

/// The first white space from `at` on, or else the end of the text.
fn word_end(text: &str, at: usize) -> usize {
    memchr::memchr2(b' ', b'\n', text.bytes_from(at)).map_or(text.len(), |offset| at + offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stretch_has_whole_sentences_and_words_and_leaves_out_what_is_far() {
        let sentence = "Dr. Lee wrote a rather long letter. ";
        let text = sentence.repeat(200);
        let found = stretches(&text, [1000..1003, 1100..1103, 5000..5003].into_iter());
        assert_eq!(found.len(), 2);
        assert!(found[0].start <= 1000 - REACH && found[0].end >= 1103 + REACH);
        for stretch in found {
            assert!(text.piece(stretch.clone()).starts_with(" Dr. Lee"));
            assert_eq!(text.byte(stretch.end), b' ');
            assert!(stretch.len() < 400);
        }
    }
}
