//! Finds the base64 in a text, such as a mail's body in an API's reply or in a raw mail.

use std::ops::Range;

use ig_core::SecretString;

use super::base64::decode_base64;
use super::file_text::FileText;
use crate::text::lines::line_start;
use crate::text::marks::{self, BLOCK};
use crate::text::{Text, is_alphanumeric};

/// Fewer symbols hold less than a phone number.
const SHORTEST: usize = 16;
/// Programs wrap base64 at 60, 64 or 76 symbols.
const SHORTEST_FULL_LINE: usize = 60;
/// How far a mail's header may stand above its part.
const LONGEST_HEADERS: usize = 4096;

/// The stretches of `text` that may be base64, in order. Most are only long words.
pub(crate) fn runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        while at + SHORTEST <= text.len() {
            // A bit stays set where a run of 1 + 1 + 2 + 4 + 8 symbols starts.
            let symbols = marks::mask(text, at, |_, byte| is_symbol(byte));
            let long_runs = [1, 2, 4, 8].iter().fold(symbols, |runs, shift| runs & runs >> shift);
            if long_runs == 0 {
                // Only the run at the end of the block can still turn out to be long.
                at += BLOCK - symbols.leading_ones() as usize;
                continue;
            }
            let start = text.past_escape(at + long_runs.trailing_zeros() as usize);
            at = wrapped_end(text, start);
            return Some(start..at);
        }
        None
    })
}

/// The text that `run` stands for. `None` if it is binary data, or no base64.
pub(crate) fn text_of(run: &str) -> Option<SecretString> {
    if !starts_as_text(run) {
        return None;
    }
    let symbols = run.replace(r"\r", "").replace(r"\n", "").replace('\\', "");
    let text = FileText::decode(&decode_base64(&symbols)?)?.text;
    // Any bytes can be read as Latin-1, but no language has an accent on every other letter.
    let odd = text.chars().filter(|it| matches!(it, '\u{7f}'..='\u{ff}')).count();
    (odd * 5 <= text.len()).then(|| text.into())
}

/// Whether the headers of a mail's part stand right above `start`, and say that it is in base64.
pub(crate) fn is_mail_part(text: &str, start: usize) -> bool {
    if !matches!(text.behind(start, 1), b'\n' | b'\r') {
        return false;
    }
    let mut above = text.before(start, LONGEST_HEADERS).lines().rev();
    above.next().is_some_and(str::is_empty)
        && above.take_while(|line| !line.is_empty()).any(is_base64_header)
}

/// Whether `line` is the header by which a part of a mail says that it is in base64.
pub(crate) fn is_base64_header(line: &str) -> bool {
    line.split_once(':').is_some_and(|(name, value)| {
        name.eq_ignore_ascii_case("content-transfer-encoding")
            && value.trim().eq_ignore_ascii_case("base64")
    })
}

/// The start of the line on which a run starts that may go on after the end of `text`.
pub(crate) fn open_run(text: &str) -> Option<usize> {
    let mut rest = text.trim_ascii_end();
    let mut open = None;
    loop {
        let start = line_start(rest, rest.len());
        let line = rest.piece(start..rest.len()).trim_ascii_start();
        // A list of hashes is not base64, and must not stall streaming output.
        let is_full_line = line.len() >= SHORTEST_FULL_LINE
            && line.bytes().all(is_symbol)
            && !line.bytes().all(|byte| byte.is_ascii_hexdigit());
        if !is_full_line {
            return open;
        }
        open = Some(start);
        rest = rest.piece(0..start).trim_ascii_end();
    }
}

fn is_symbol(byte: u8) -> bool {
    is_alphanumeric(byte) | (byte == b'+') | (byte == b'/') | (byte == b'-') | (byte == b'_')
}

/// Where the run at `start` ends, after all its lines and its padding.
fn wrapped_end(text: &str, start: usize) -> usize {
    let mut line = start..symbols_end(text, start);
    while line.len() >= SHORTEST_FULL_LINE
        && let Some(next) = next_wrapped_line(text, line.end)
    {
        line = next;
    }
    text.run_end(line.end, 2, |byte| byte == b'=')
}

/// The symbols after the line break at `end`, if their line holds nothing else.
fn next_wrapped_line(text: &str, end: usize) -> Option<Range<usize>> {
    let mut breaks = ["\r\n", "\n", r"\r\n", r"\n"].into_iter();
    let line_break = breaks.find(|it| text.bytes_from(end).starts_with(it.as_bytes()))?;
    let start = text.run_end(end + line_break.len(), 64, |byte| matches!(byte, b' ' | b'\t'));
    let end = symbols_end(text, start);
    let padded_end = text.run_end(end, 2, |byte| byte == b'=');
    let is_alone = matches!(text.byte(padded_end), 0 | b'\r' | b'\n' | b'\\' | b'"' | b'\'' | b'<');
    // Two hyphens start the boundary of a mail's part, or the last line of a key.
    (start < end && is_alone && text.after(start, 2) != "--").then_some(start..end)
}

/// Some programs write each slash of a JSON string as `\/`.
fn symbols_end(text: &str, start: usize) -> usize {
    let mut end = text.run_end(start, text.len(), is_symbol);
    while text.bytes_from(end).starts_with(br"\/") {
        end = text.run_end(end + 1, text.len(), is_symbol);
    }
    end
}

/// Checks the first bytes, which cheaply rules out nearly all words, hashes and images.
fn starts_as_text(run: &str) -> bool {
    const LEN: usize = SHORTEST / 4 * 3;
    let symbols = run.bytes().filter(|byte| *byte != b'\\').take(SHORTEST);
    let bits = symbols.fold(0_u128, |bits, symbol| bits << 6 | u128::from(value_of(symbol)));
    let bytes = bits.to_be_bytes();
    let (_, bytes) = bytes.split_at(bytes.len() - LEN);
    // Every other byte of UTF-16 is a zero.
    let is_plain = |byte: &&u8| matches!(byte, 0 | b'\t' | b'\n' | b'\r' | b' '..=b'~');
    bytes.iter().filter(is_plain).count() + 3 >= LEN
        || str::from_utf8(bytes).err().is_none_or(|cut| cut.error_len().is_none())
}

fn value_of(symbol: u8) -> u8 {
    match symbol {
        b'A'..=b'Z' => symbol - b'A',
        b'a'..=b'z' => symbol - b'a' + 26,
        b'0'..=b'9' => symbol - b'0' + 52,
        b'+' | b'-' => 62,
        _ => 63,
    }
}
