//! Private keys in PEM or OpenPGP armour.

use ig_privacy_traits::{Detection, EntityType};

use crate::detect::confidence;
use crate::detect::lazy_regex::LazyRegex;
use crate::text::Text;

const LONGEST_LINE: usize = 64;
/// Less than this between the markers is a mention of the format, not a key.
const SHORTEST_BODY: usize = 16;

static BEGIN: LazyRegex = LazyRegex::new(r"BEGIN [A-Z0-9\ ]* PRIVATE\ KEY (\ BLOCK)? \ ?-{4,5}");
static END: LazyRegex =
    LazyRegex::new(r"-{4,5}\ ? END [A-Z0-9\ ]* PRIVATE\ KEY (\ BLOCK)? \ ?-{4,5}");
static HEADER: LazyRegex = LazyRegex::new(r"(Proc-Type|DEK-Info|Version|Comment): [^\n\\]*");
/// The separator between two lines of a key, including in quoted mail, comments and string
/// literals.
static LINE_BREAK: LazyRegex = LazyRegex::new(
    r#"([\s"',>\#*] | \\+[nrt"\n] | \ \+\s | //\ | \.\.\. | &\#1[03]; | <br\ ?/?>)*"#,
);

/// The key whose `BEGIN` is at `begin`. One that is cut off ends with its last line of base64.
pub(crate) fn at(text: &str, begin: usize) -> Option<Detection> {
    let start = text.run_start(begin, 5, |byte| matches!(byte, b'-' | b' '));
    let mut end = BEGIN.end(text, begin, LONGEST_LINE)?;
    let mut body = 0;
    let mut was_short = false;
    loop {
        let line = LINE_BREAK.end(text, end, LONGEST_LINE).unwrap_or(end);
        if let Some(marker_end) = END.end(text, line, LONGEST_LINE) {
            end = marker_end;
            break;
        }
        if let Some(header_end) = HEADER.end(text, line, 2 * LONGEST_LINE).filter(|_| body == 0) {
            end = header_end;
            continue;
        }
        let line_end = base64_end(text, line);
        // A short run is the key's last line or its checksum, or else the prose after a cut.
        let is_short = line_end - line < SHORTEST_BODY;
        let is_word = text.byte(line_end) == b' ' && text.byte(line_end + 1).is_ascii_alphabetic();
        if line_end == line || is_short && (is_word || was_short && text.byte(line) != b'=') {
            break;
        }
        body = body + line_end - line;
        end = line_end;
        was_short = is_short;
    }
    let is_cut_short = text.after(end, 3) == "..." && body >= SHORTEST_BODY / 2;
    let is_closed = body > 0 && text.behind(end, 1) == b'-';
    (body >= SHORTEST_BODY || is_cut_short || is_closed)
        .then(|| Detection::new(EntityType::PRIVATE_KEY, start..end, confidence::CERTAIN))
}

/// Returns the end of the base64 at `at`, allowing for slashes that JSON has escaped.
fn base64_end(text: &str, mut at: usize) -> usize {
    loop {
        at = text
            .run_end(at, text.len(), |byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
        if text.after(at, 2) != r"\/" {
            return at;
        }
        at += 2;
    }
}
