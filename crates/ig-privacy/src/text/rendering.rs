//! Renders a text as a reader would see it: without colour codes, and with escaped letters decoded.
//!
//! Codes and escapes split words or attach stray letters to them, so the detectors scan the
//! rendered text instead.

use std::ops::Range;

use ig_privacy_traits::Detection;

use super::{Text, is_digit};

const ESCAPE: u8 = 0x1b;
/// The first byte of a no-break space, which is read as a space.
const NO_BREAK_LEAD: u8 = 0xc2;
/// How programs and their logs write [`ESCAPE`] after a backslash.
const SPELLED_ESCAPES: [&str; 6] = ["u001b", "x1b", "033", "e", "u{1b}", "x{1b}"];
const LONGEST_PARAMETERS: usize = 48;

pub(crate) struct Rendering {
    pub(crate) text: String,
    boundaries: Vec<Boundary>,
}

/// Where a replacement ends, here and in the source.
struct Boundary {
    here: usize,
    in_source: usize,
    /// How much of the source it took, if it left nothing to see.
    hidden: usize,
}

/// Where a code or an escape ends, and what is seen in its place.
struct Escape {
    end: usize,
    seen: Option<char>,
}

impl Rendering {
    /// `None` if the source reads as it is.
    pub(crate) fn of(source: &str) -> Option<Self> {
        let mut from = 0;
        let replacements = std::iter::from_fn(|| {
            loop {
                let start = from
                    + memchr::memchr3(
                        ESCAPE,
                        b'\\',
                        NO_BREAK_LEAD,
                        source.as_bytes().get(from..)?,
                    )?;
                // Each level of nested JSON doubles the backslashes.
                let body = source.run_end(start, source.len(), |byte| byte == b'\\');
                from = body.max(start + 1);
                let replacement = if body > start {
                    spelled_code(source, body).or_else(|| escaped_letter(source, body))
                } else if source.byte(start) == NO_BREAK_LEAD {
                    (source.after(start, 2) == "\u{a0}")
                        .then_some(Escape { end: start + 2, seen: Some(' ') })
                } else {
                    terminal_code(source, from)
                };
                if let Some(Escape { end, seen }) = replacement {
                    from = end;
                    return Some((start..end, seen));
                }
            }
        });
        Self::replacing(source, replacements)
    }

    /// `source` with a character, or nothing, in place of each range. One that overlaps an earlier
    /// one is passed over. `None` if there are no replacements.
    pub(crate) fn replacing(
        source: &str,
        replacements: impl Iterator<Item = (Range<usize>, Option<char>)>,
    ) -> Option<Self> {
        let mut text = String::new();
        let mut boundaries = Vec::new();
        let mut copied = 0;
        for (range, seen) in replacements {
            if range.start >= copied {
                text.push_str(source.piece(copied..range.start));
                text.extend(seen);
                let hidden = if seen.is_none() { range.len() } else { 0 };
                boundaries.push(Boundary { here: text.len(), in_source: range.end, hidden });
                copied = range.end;
            }
        }
        (copied > 0).then(|| Self { text: text + source.piece(copied..source.len()), boundaries })
    }

    /// Runs `scan` on the rendered text, and maps its detections back to the source.
    pub(crate) fn scan(
        &self,
        found: &mut Vec<Detection>,
        scan: impl FnOnce(&str, &mut Vec<Detection>),
    ) {
        let first = found.len();
        scan(&self.text, found);
        for detection in found.iter_mut().skip(first) {
            detection.range = self.in_source(detection.range.clone());
        }
    }

    /// Where a piece of the source is in this text. An edge inside a code moves to the code's end.
    pub(crate) fn place_of(&self, range: &Range<usize>) -> Range<usize> {
        let place = |at: usize| {
            let next = self.boundaries.partition_point(|boundary| boundary.in_source <= at);
            let last = next.checked_sub(1).and_then(|index| self.boundaries.get(index));
            let here = last.map_or(at, |last| last.here + at - last.in_source);
            let limit = self.boundaries.get(next).map_or(self.text.len(), |next| next.here);
            self.text.ceil_char_boundary(here.min(limit))
        };
        place(range.start)..place(range.end)
    }

    /// Where a piece of this text is in the source. Codes at its edges stay outside.
    pub(crate) fn in_source(&self, range: Range<usize>) -> Range<usize> {
        let past = |boundaries_before: usize, at: usize| {
            let boundary = self.boundaries.get(boundaries_before.wrapping_sub(1));
            boundary.map_or(at, |boundary| boundary.in_source + at - boundary.here)
        };
        let start = past(
            self.boundaries.partition_point(|boundary| boundary.here <= range.start),
            range.start,
        );
        let next = self.boundaries.partition_point(|boundary| boundary.here < range.end);
        match self.boundaries.get(next).filter(|boundary| boundary.here == range.end) {
            Some(boundary) => start..boundary.in_source - boundary.hidden,
            None => start..past(next, range.end),
        }
    }
}

/// The code whose [`ESCAPE`] is spelled at `start`.
fn spelled_code(source: &str, start: usize) -> Option<Escape> {
    let is_there = |name: &&str| source.after(start, name.len()).eq_ignore_ascii_case(name);
    terminal_code(source, start + SPELLED_ESCAPES.into_iter().find(is_there)?.len())
}

/// The code whose [`ESCAPE`] ends at `start`.
fn terminal_code(source: &str, start: usize) -> Option<Escape> {
    let is_parameter = |byte| is_digit(byte) || matches!(byte, b';' | b':' | b'?');
    let last = source.run_end(start + 1, LONGEST_PARAMETERS, is_parameter);
    let seen = match (source.byte(start), source.byte(last)) {
        // Colours, and what `grep` and `tput` write beside them, take no room.
        (b'[', b'm' | b'K') | (b'(', b'B') => None,
        // The other codes move the cursor, which separates words.
        (b'[', b'A'..=b'Z' | b'a'..=b'z') => Some(' '),
        _ => return None,
    };
    Some(Escape { end: last + 1, seen })
}

/// A letter beyond ASCII, as JSON writes it (`\u00e9`) or as Python writes bytes (`\xc3\xa9`).
fn escaped_letter(source: &str, start: usize) -> Option<Escape> {
    let hex = |at: usize, size: usize| u32::from_str_radix(source.get(at..at + size)?, 16).ok();
    let (code, end) = match source.byte(start) {
        b'u' => (hex(start + 1, 4)?, start + 5),
        b'x' if source.after(start + 3, 2) == r"\x" => {
            let lead = hex(start + 1, 2).filter(|lead| (0xc2..0xe0).contains(lead))?;
            let trail = hex(start + 5, 2).filter(|trail| (0x80..0xc0).contains(trail))?;
            ((lead & 0x1f) << 6 | trail & 0x3f, start + 7)
        }
        _ => return None,
    };
    let letter =
        char::from_u32(code).filter(|letter| !letter.is_ascii() && letter.is_alphabetic())?;
    Some(Escape { end, seen: Some(letter) })
}
